"""Pipeline files: one JSON document of plain data, described in docs/pipelines.md.

A file that is malformed is refused. One whose graph is merely faulty (a cycle, a dangling port, an
unknown operator, a parameter out of range) loads whole, so that it can be mended in the Lab.
"""

import base64
import dataclasses
import json
import re
import reprlib
import sys
import typing
from collections.abc import Collection
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from armlab.errors import ArmlabError, FormatError
from armlab.graph.constants import Constant
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.operator import OPERATORS
from armlab.graph.recorded import record_parameters
from armlab.graph.structure import (
    MAX_NODES,
    Node,
    Structure,
    UnsupportedOperator,
    check_name,
    value_names,
)
from armlab.memory import Quantization, TensorInfo

FORMAT, VERSION = "armlab-pipeline", 2
MAX_NESTING = 32
_TOO_DEEP = f"its lists and objects are nested past the limit of {MAX_NESTING}"
_SURROGATE = re.compile("[\ud800-\udfff]")
_READABLE_ELEMENTS = 64  # a larger constant is written as base64
_NODE_KEYS = (
    *("operator", "inputs", "outputs", "parameters"),
    *("computed", "unsupported", "declared_types", "backend"),
)
_JSON_NAMES = {dict: "an object", list: "a list", str: "text", int: "a whole number"}

T = TypeVar("T")


def dumps(structure: Structure) -> str:
    """One line for each input, constant, node and output, so that changes diff well."""

    def placed(name: str, **fields: Any) -> dict[str, Any]:
        entry = {"name": name, **fields, "position": structure.positions.get(name)}
        return {key: value for key, value in entry.items() if value is not None}

    sections = {
        "inputs": [placed(name, **_type(info)) for name, info in structure.inputs.items()],
        "constants": [placed(name, **_constant(a)) for name, a in structure.constants.items()],
        "nodes": [
            placed(
                node.name,
                operator=node.operator,
                inputs=node.inputs,
                outputs=None if _has_plain_output(node) else node.outputs,
                parameters=dict(node.parameters),
                computed=node.computed or None,
                unsupported=node.unsupported and node.unsupported.reason,
                declared_types=_declared_types(node) or None,
                backend=node.backend,
            )
            for node in structure.nodes.values()
        ],
        "outputs": [{"name": name, "value": value} for name, value in structure.outputs.items()],
    }
    lines = [f'  "format": "{FORMAT}"', f'  "version": {VERSION}']
    if structure.metadata != Metadata():
        described = _set_fields(structure.metadata)
        tensors = described.pop("tensors", {})
        lines.append(f'  "metadata": {json.dumps(described, ensure_ascii=False)}')
        sections["tensors"] = [{"value": name, **_set_fields(t)} for name, t in tensors.items()]
    for key, entries in sections.items():
        rows = ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
        lines.append(f'  "{key}": [\n{rows}\n  ]' if entries else f'  "{key}": []')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def loads(data: bytes, name: str) -> Structure:
    try:
        document = json.loads(data, object_pairs_hook=_without_repeats, parse_constant=_not_json)
    except RecursionError:
        raise FormatError(f"{name}: {_TOO_DEEP}") from None
    except ValueError as error:
        raise FormatError(f"{name} is not a pipeline file: its JSON is invalid ({error})") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FormatError(f'{name} is not a pipeline file: it lacks "format": "{FORMAT}"')
    try:
        return _read(document)
    except ArmlabError as error:
        raise FormatError(f"{name}: {error}") from None


def _read(document: dict[str, Any]) -> Structure:
    version = _field(document, "version", int)
    if not 1 <= version <= VERSION:
        advice = "; a newer armlab wrote it, so upgrade" if version > VERSION else ""
        raise FormatError(
            f"it has format version {version}, but this armlab reads 1 to {VERSION}{advice}"
        )
    _check_plain(document)
    if version == 1:
        _migrate_from_1(document)
    readers = {
        "inputs": _read_input,
        "constants": _read_constant,
        "nodes": _read_node,
        "outputs": _read_output,
        "tensors": _read_tensor_metadata,
    }
    _only(document, ["format", "version", "metadata", *readers])
    described = _field(document, "metadata", dict, {})
    structure = Structure(metadata=Metadata(**_typed_fields(Metadata, described)))
    for key, read in readers.items():
        entries = _field(document, key, list, [])
        if len(entries) > MAX_NODES:
            raise FormatError(f"it has {len(entries):,} {key}; the limit is {MAX_NODES:,}")
        for index, entry in enumerate(entries):
            try:
                if not isinstance(entry, dict):
                    raise FormatError(f"it must be an object, not {reprlib.repr(entry)}")
                read(structure, entry)
            except ArmlabError as error:
                raise FormatError(f"{key}[{index}]: {error}") from None
    given = {*structure.inputs, *structure.constants, *structure.producers()}
    for output, value in structure.outputs.items():
        if value not in given:
            raise FormatError(f"output {output!r} is {value!r}, which nothing in the file gives")
    record_parameters(structure, structure.nodes.values())
    return structure


def _migrate_from_1(document: dict[str, Any]) -> None:
    """Version 1 had "meanings" for "tensors", and one object for what a model's file declared."""
    if "meanings" in document:
        document["tensors"] = document.pop("meanings")
    for node in _field(document, "nodes", list, []):
        if isinstance(node, dict) and (declared := _field(node, "declared", dict, {})):
            _only(declared, ["types", "reason"])
            node["declared_types"] = _field(declared, "types", list)
            node["unsupported"] = _field(declared, "reason", str, "")
        if isinstance(node, dict):
            node.pop("declared", None)


def _check_plain(document: dict[str, Any]) -> None:
    """Refuses what JSON lets through but no file, page or message could hold again."""
    level: list[Any] = [document]
    for _ in range(MAX_NESTING + 1):
        parts, level = level, []
        for part in parts:
            if isinstance(part, list | dict):
                level += part if isinstance(part, list) else [*part, *part.values()]
            elif isinstance(part, int | float) and abs(part) > sys.float_info.max:
                raise FormatError("one of its numbers is too large for any float")
            elif isinstance(part, str) and not part.isascii() and _SURROGATE.search(part):
                raise FormatError(f"the text {reprlib.repr(part)} holds half a character")
    if level:
        raise FormatError(_TOO_DEEP)


def _read_name(structure: Structure, entry: dict[str, Any], *fields: str) -> str:
    _only(entry, ["name", *fields, "position"])
    name = _field(entry, "name", str)
    structure.check_new_name(name)
    if position := _field(entry, "position", list, []):
        if len(position) != 2 or not all(
            type(v) in (int, float) and abs(v) < 1e9 for v in position
        ):
            raise FormatError(f"position must be [x, y], not {reprlib.repr(position)}")
        structure.positions[name] = (position[0], position[1])
    return name


def _type(info: TensorInfo) -> dict[str, Any]:
    quantization = info.quantization and dataclasses.asdict(info.quantization)
    fields = {"shape": info.shape, "dtype": info.dtype.name, "layout": info.layout}
    return fields | {"quantization": quantization}


def _read_info(entry: dict[str, Any]) -> TensorInfo:
    shape, dtype = _field(entry, "shape", list), _field(entry, "dtype", str)
    layout, quantization = _field(entry, "layout", str, "") or None, None
    if fields := _field(entry, "quantization", dict, {}):
        _only(fields, ["scale", "zero_point", "axis"])
        quantization = Quantization(fields.pop("scale", ()), **fields)
    return TensorInfo(shape, dtype, layout=layout, quantization=quantization)


def _read_input(structure: Structure, entry: dict[str, Any]) -> None:
    name = _read_name(structure, entry, "shape", "dtype", "layout", "quantization")
    structure.inputs[name] = _read_info(entry)


def _constant(constant: Constant) -> dict[str, Any]:
    fields, array = _type(constant.info), constant.array
    if array.size <= _READABLE_ELEMENTS and array.dtype.kind != "c" and np.isfinite(array).all():
        # A float's shortest decimal form gives the same float back.
        values = array.astype(str).astype(float) if array.dtype.kind == "f" else array
        return fields | {"values": values.ravel().tolist()}
    return fields | {"base64": base64.b64encode(array.tobytes()).decode()}


def _read_constant(structure: Structure, entry: dict[str, Any]) -> None:
    name = _read_name(structure, entry, "shape", "dtype", "quantization", "values", "base64")
    info = _read_info(entry)
    try:
        if "base64" in entry:
            packed = base64.b64decode(_field(entry, "base64", str), validate=True)
            array = np.frombuffer(packed, info.dtype).reshape(info.shape).copy()
        else:
            values = _field(entry, "values", list)
            kinds = (int, float) if info.dtype.kind == "f" else (int, bool)
            if not all(type(value) in kinds for value in values):
                raise FormatError(f"values must be a flat list of {info.dtype} numbers")
            with np.errstate(over="raise"):
                array = np.array(values, info.dtype).reshape(info.shape)
    except (ValueError, ArithmeticError) as error:
        raise FormatError(f"{name!r} does not hold a {info.dtype} {info.shape}: {error}") from None
    structure.constants[name] = Constant.of(array, info.quantization)


def _read_node(structure: Structure, entry: dict[str, Any]) -> None:
    name = _read_name(structure, entry, *_NODE_KEYS)
    operator, inputs = _field(entry, "operator", str), _field(entry, "inputs", list)
    if not all(value is None or isinstance(value, str) for value in inputs):
        raise FormatError(f"the inputs of {name!r} must be names of values, or null")
    parameters = {key: _frozen(v) for key, v in _field(entry, "parameters", dict, {}).items()}
    if entry.get("outputs") is None and operator in OPERATORS:
        outputs = value_names(name, OPERATORS[operator], parameters)
    else:
        outputs = tuple(_field(entry, "outputs", list, [name]))
    computed = _field(entry, "computed", list, [])
    if len(computed) > len(inputs) or not all(isinstance(each, str) for each in computed):
        raise FormatError("computed must name a parameter for each of the node's last inputs")
    node = Node(name, operator, tuple(inputs), outputs, parameters, computed=tuple(computed))
    structure.insert(_with_declared_types(node, entry))
    if entry.get("backend") is not None:
        structure.set_hint(name, _field(entry, "backend", str))


def _has_plain_output(node: Node) -> bool:
    """Whether loading would name its outputs so. A split into one part would get "name.0"."""
    defined = OPERATORS.get(node.operator)
    is_plain = defined is None or (not callable(defined.outputs) and len(defined.outputs) == 1)
    return is_plain and node.outputs == (node.name,)


def _declared_types(node: Node) -> list[dict[str, Any]]:
    types = node.unsupported.types if node.unsupported else node.declared_types
    return [{k: v for k, v in _type(info).items() if v is not None} for info in types]


def _with_declared_types(node: Node, entry: dict[str, Any]) -> Node:
    types, is_unsupported = _field(entry, "declared_types", list, []), "unsupported" in entry
    if not types and not is_unsupported:
        return node
    if len(types) not in (0, len(node.outputs)) or not all(
        isinstance(each, dict) for each in types
    ):
        count = len(node.outputs)
        raise FormatError(f"declared_types must hold an object for each of the {count} outputs")
    infos = tuple(map(_read_info, types))
    if not is_unsupported:
        return replace(node, declared_types=infos)
    return replace(node, unsupported=UnsupportedOperator(infos, _field(entry, "unsupported", str)))


def _set_fields(record: Metadata | TensorMetadata) -> dict[str, Any]:
    """Those that differ from their defaults."""
    defaults = vars(type(record)())
    return {name: value for name, value in vars(record).items() if value != defaults[name]}


def _typed_fields(record: type, entry: dict[str, Any]) -> dict[str, Any]:
    """The entry as arguments for a record whose fields are plain values, or tuples of them."""
    declared = {f.name: f.type for f in dataclasses.fields(record) if f.name != "tensors"}
    _only(entry, declared)
    for key, value in entry.items():
        if not _is_a(declared[key], value):
            raise FormatError(f"{key!r} must be {_title(declared[key])}, not {reprlib.repr(value)}")
    return {key: _frozen(value) for key, value in entry.items()}


def _is_a(kind: Any, value: Any) -> bool:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is tuple:
        return isinstance(value, list) and all(_is_a(arguments[0], item) for item in value)
    if origin is typing.Literal:
        return value in arguments
    return type(value) is kind or (kind is float and type(value) is int)


def _title(kind: Any) -> str:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is tuple:
        return f"a list of {_title(arguments[0])}"
    return " or ".join(map(repr, arguments)) if origin else kind.__name__


def _read_tensor_metadata(structure: Structure, entry: dict[str, Any]) -> None:
    value = _field(entry, "value", str)
    fields = _typed_fields(TensorMetadata, {k: v for k, v in entry.items() if k != "value"})
    # Nobody else has these metadata yet, and a copy for each entry would take quadratic time.
    typing.cast(dict[str, Any], structure.metadata.tensors)[value] = TensorMetadata(**fields)


def _frozen(value: Any, depth: int = 4) -> Any:
    """Lists as the tuples that parameters are kept as."""
    if isinstance(value, list) and depth:
        return tuple(_frozen(item, depth - 1) for item in value)
    return value


def _read_output(structure: Structure, entry: dict[str, Any]) -> None:
    _only(entry, ["name", "value"])
    name = _field(entry, "name", str)
    check_name(name)
    if name in structure.outputs:
        raise FormatError(f"there are two outputs named {name!r}")
    structure.outputs[name] = _field(entry, "value", str)


def _field(entry: dict[str, Any], key: str, kind: type[T], default: T | None = None) -> T:
    value = default if entry.get(key) is None else entry[key]
    if value is None:
        raise FormatError(f"{key!r} is missing")
    if not isinstance(value, kind) or isinstance(value, bool):
        raise FormatError(f"{key!r} must be {_JSON_NAMES[kind]}, not {reprlib.repr(value)}")
    return value


def _only(entry: dict[str, Any], keys: Collection[str]) -> None:
    """A misspelt key would otherwise be ignored, and lost at the next save."""
    if unknown := [key for key in entry if key not in keys]:
        raise FormatError(f"the key {unknown[0]!r} is unknown; the keys are {', '.join(keys)}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    for key, value in pairs:
        if key in entry:
            raise ValueError(f"the key {key!r} appears twice in one object")
        entry[key] = value
    return entry


def _not_json(word: str) -> float:
    raise ValueError(f"{word} is not a number in JSON")
