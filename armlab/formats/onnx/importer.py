"""Turns an .onnx file into a graph of armlab's operators."""

from contextlib import suppress
from pathlib import Path

from google.protobuf.message import DecodeError
from onnx import ModelProto, defs

from armlab.errors import ArgumentError, ArmlabError, FormatError
from armlab.formats.onnx.assembly import assemble
from armlab.formats.onnx.builder import Builder, Call, TrialSizeError, Value
from armlab.formats.onnx.tensors import Declaration, Weights, text_of, working_type
from armlab.formats.onnx.translator import Scope, Translator, own_opset
from armlab.graph.metadata import Metadata
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.memory.info import DTYPE_NAMES
from armlab.primitives import Term

# Lengths to try on free axes, until the model takes one. They decide nothing but ranks.
_TRIAL_LENGTHS = (256, 224, 32, 16000, 1)


def loads(data: bytes, name: str, signature: str | None = None) -> Structure:
    """Weights in other files are read only if `name` is the path of the model itself."""
    if signature is not None:
        raise ArgumentError(f"'{name}' is an ONNX model, which has no signature {signature!r}")
    try:
        model, weights = _parse(data), Weights(_own_path(name, len(data)))
        inputs = _inputs(model)
        if any(declared.free_axes for declared in inputs.values()):
            for length in _TRIAL_LENGTHS:
                with suppress(TrialSizeError):
                    return _translate(model, weights, inputs, length, is_strict=True)
        return _translate(model, weights, inputs, _TRIAL_LENGTHS[0], is_strict=False)
    except ArmlabError as error:
        raise FormatError(f"cannot open '{name}': {error}") from None


def weight_files(data: bytes) -> list[str]:
    """Empty for a damaged file, which opening then refuses."""
    with suppress(FormatError):
        entries = (e for tensor in _parse(data).graph.initializer for e in tensor.external_data)
        return sorted({text_of(entry.value) for entry in entries if entry.key == "location"})
    return []


def _parse(data: bytes) -> ModelProto:
    try:
        model: ModelProto = ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise FormatError("it is damaged or cut short, or is no ONNX model") from None
    if not model.graph.output:
        raise FormatError("it has no graph with outputs, so it is cut short or is no ONNX model")
    opset, newest = own_opset(model), defs.onnx_opset_version()
    if not model.opset_import:
        raise FormatError("it names no opset, so it is damaged or cut short")
    if opset > newest:
        raise FormatError(f"it has opset {opset}, past {newest}; upgrade the onnx package")
    return model


def _own_path(name: str, size: int) -> Path | None:
    """A file that was dropped on the Lab has a name, but lies in no folder."""
    with suppress(OSError, ValueError):
        if Path(name).is_file() and Path(name).stat().st_size == size:
            return Path(name)
    return None


def _inputs(model: ModelProto) -> dict[str, Declaration]:
    """Older files also list their weights as inputs."""
    weights = {tensor.name for tensor in model.graph.initializer}
    return {v.name: Declaration.of(v) for v in model.graph.input if v.name not in weights}


def _translate(
    model: ModelProto,
    weights: Weights,
    inputs: dict[str, Declaration],
    length: int,
    is_strict: bool,
) -> Structure:
    stored = sum(weights.array(tensor).nbytes for tensor in model.graph.initializer)
    builder = Builder(max(stored, model.ByteSize() * (not stored)), is_strict)
    translator, scope = Translator(model, weights, builder), Scope({}, own_opset(model))
    batches = {
        each.shape[0] for each in inputs.values() if len(each.shape or ()) > 1 and each.shape
    }
    given: dict[Value, Declaration] = {}
    for name, declared in inputs.items():
        shape = [
            each if isinstance(each, int) else 1 if _is_batch(declared, axis, batches) else length
            for axis, each in enumerate(declared.shape or ())
        ]
        value, scope.values[name] = _input(builder, text_of(name), declared, shape)
        given[value] = declared
    results = translator.graph(model.graph, scope)
    outputs = {
        text_of(each.name): _output(builder, text_of(each.name), Declaration.of(each), value)
        for each, value in zip(model.graph.output, results, strict=True)
    }
    described = {entry.key: text_of(entry.value) for entry in model.metadata_props}
    metadata = Metadata(
        description=text_of(model.doc_string),
        version=str(model.model_version or ""),
        author=described.get("model_author", described.get("author", "")),
        license=described.get("model_license", described.get("license", "")),
    )
    return assemble(builder.calls, given, outputs, translator.declared, metadata)


def _is_batch(declared: Declaration, axis: int, batches: set[int | str]) -> bool:
    shape = declared.shape or ()
    return (axis == 0 and len(shape) > 1) or shape[axis] in batches - {"", "?"}


def _input(
    builder: Builder, name: str, declared: Declaration, shape: list[int]
) -> tuple[Value, Value]:
    """The graph's input, and what its readers get."""
    builder.stem = name
    fits = declared.dtype in DTYPE_NAMES and declared.shape is not None
    info = TensorInfo(shape, declared.dtype if fits else "float32")
    value = Value(info.dtype.name, len(shape), Term(info), name=name)
    if not fits:
        rank = None if declared.shape is None else len(shape)
        return value, _unsupported(builder, "Input", value, declared, rank)
    return value, _converted(builder, value, working_type(declared.dtype) or declared.dtype)


def _output(builder: Builder, name: str, declared: Declaration, value: Value) -> Value:
    builder.stem = name
    if value.is_empty:
        return _unsupported(builder, "Output", None, declared._replace(dtype="no elements"), None)
    if declared.dtype and declared.dtype not in DTYPE_NAMES:
        return _unsupported(builder, "Output", value, declared, None)
    if declared.dtype != "float16" or value.dtype != "float32":
        return value
    result = _converted(builder, value, "float16")
    if value.name == name:
        value.name, result.name = f"{name}/float32", name
    return result


def _converted(builder: Builder, value: Value, dtype: str) -> Value:
    return value if value.dtype == dtype else builder.emit("cast", [value], {"dtype": dtype})[0]


def _unsupported(
    builder: Builder, kind: str, source: Value | None, declared: Declaration, rank: int | None
) -> Value:
    if declared.dtype in DTYPE_NAMES:
        reason = "with no stated rank"
    else:
        reason = f"of {declared.dtype}" if declared.dtype else "that is no tensor"
    return builder.add(Call(kind, [source], {}, (), reason), [Value("float32", rank)])[0]
