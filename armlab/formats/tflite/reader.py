"""A .tflite file as plain records, with every index, length and type checked."""

import functools
import math
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite
from flatbuffers import number_types
from numpy.typing import NDArray

from armlab.errors import ArmlabError, FormatError
from armlab.formats.tflite import schema
from armlab.formats.tflite.schema import IDENTIFIER, VERSION, slot
from armlab.formats.tflite.sparse import densify
from armlab.graph.structure import MAX_NODES, MAX_VALUES
from armlab.memory import Quantization, TensorInfo
from armlab.memory.info import DTYPE_NAMES

# Many tables can point at one vector, and a sparse tensor can be of any size, so a small file
# could otherwise ask for any amount of time and memory.
TABLE_GROWTH, TABLE_FLOOR = 8, 1 << 20
WEIGHT_GROWTH, WEIGHT_FLOOR = 64, 1 << 28
_BUILTIN_CODE_FIELD = 3


@dataclass(frozen=True, eq=False)
class TensorRecord:
    name: str
    info: TensorInfo  # bytes, if `unsupported`
    unsupported: str  # why armlab cannot hold it, if it cannot
    data: NDArray[Any] | None
    is_variable: bool = False
    free_axes: tuple[int, ...] = ()  # `info` has the length 1 there, unless the file gave another

    @property
    def is_empty(self) -> bool:
        return self.data is not None and not self.data.size


@dataclass(frozen=True, eq=False)
class OperatorRecord:
    kind: str  # a built-in's name in capitals, or a custom code
    custom_options: bytes | None  # None for a built-in
    version: int
    inputs: tuple[int, ...]  # -1 for one that is left out
    outputs: tuple[int, ...]
    options: dict[str, Any]
    table: str  # the schema's name for them
    intermediates: tuple[int, ...] = ()
    is_filed: bool = True  # or else inlining has added it


@dataclass(frozen=True)
class Signature:
    """A subgraph, with its author's names for the inputs and the outputs."""

    key: str = ""
    subgraph: int = 0
    tensors: tuple[tuple[str, int], ...] = ()  # each a name and an index


class Allowance:
    """The bytes that a file may still turn into."""

    def __init__(self, nbytes: int, what: str) -> None:
        self._limit, self._left, self._what = nbytes, nbytes, what

    def spend(self, nbytes: int) -> None:
        self._left -= nbytes
        if self._left < 0:
            raise FormatError(
                f"its {self._what} unpack to over {self._limit:,} bytes, the limit for its size"
            )


@dataclass(frozen=True, eq=False)
class Model:
    """One subgraph."""

    tensors: list[TensorRecord]
    operators: list[OperatorRecord]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    metadata: bytes | None


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """A binding checks no offset, and fails in its own ways on one that points outside."""
    try:
        yield
    except ArmlabError as error:
        raise FormatError(f"{what}: {error}") from None
    except (struct.error, ArithmeticError, LookupError, TypeError, ValueError):
        raise FormatError(f"{what} cannot be read, so the file is cut short or damaged") from None


def read_model(data: bytes, subgraph: int = 0) -> Model:
    return _Reader(data).model(subgraph)


def subgraph_reader(data: bytes) -> Callable[[int], Model]:
    """Reads each subgraph once, and all within the limits of one file."""
    return functools.cache(_Reader(data).model)


def read_signatures(data: bytes) -> list[Signature]:
    return _Reader(data).signatures()


def _what_it_is(data: bytes) -> str:
    if not data:
        return "it is empty"
    if data.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer; fetch the model with `git lfs pull`"
    if b"PK\x03\x04" in data[:8]:
        return "it is a ZIP archive; unpack it, and open the .tflite file inside"
    if data.lstrip().startswith(b"<"):
        return "it is a web page; download the model itself"
    return f"bytes 4 to 7 are {data[4:8]!r}, not {IDENTIFIER!r}"


class _Reader:
    def __init__(self, data: bytes) -> None:
        if data[4:8] != IDENTIFIER:
            raise FormatError(f"it is not a TensorFlow Lite model: {_what_it_is(data)}")
        self._data = data
        self._tables = Allowance(TABLE_FLOOR + TABLE_GROWTH * len(data), "names and lists")
        self._weights = Allowance(WEIGHT_FLOOR + WEIGHT_GROWTH * len(data), "weights")
        with decoding("the header"):
            self._root = root = tflite.Model.GetRootAs(self._data)
            if root.Version() != VERSION:
                raise FormatError(f"its schema version is {root.Version()}, not {VERSION}")
            if not root.SubgraphsLength():
                raise FormatError("it holds no graph")

    def signatures(self) -> list[Signature]:
        with decoding("its signatures"):
            listed = _limited(self._root.SignatureDefsLength(), MAX_NODES, "signatures")
        return _each("signature", listed, lambda i: self._signature(self._root.SignatureDefs(i)))

    def _signature(self, signature: Any) -> Signature:
        if (subgraph := signature.SubgraphIndex()) >= (count := self._root.SubgraphsLength()):
            raise FormatError(f"it names subgraph {subgraph}, but there are {count}")
        inputs, outputs = signature.InputsLength(), signature.OutputsLength()
        self._tables.spend(64 * (inputs + outputs))
        entries = [*map(signature.Inputs, range(inputs)), *map(signature.Outputs, range(outputs))]
        tensors = [(self._text(entry.Name()), entry.TensorIndex()) for entry in entries]
        named = tuple((name, index) for name, index in tensors if name)
        return Signature(self._text(signature.SignatureKey()), subgraph, named)

    def model(self, subgraph: int) -> Model:
        root = self._root
        with decoding("the header"):
            if not 0 <= subgraph < (count := root.SubgraphsLength()):
                raise FormatError(f"it names subgraph {subgraph}, but there are {count}")
            graph = root.Subgraphs(subgraph)
            self._buffer_count, self._tensor_count = root.BuffersLength(), graph.TensorsLength()
            tensors = _limited(self._tensor_count, MAX_VALUES, "tensors")
            operators = _limited(graph.OperatorsLength(), MAX_NODES, "operators")
            codes = _limited(root.OperatorCodesLength(), MAX_NODES, "operator codes")
            inputs = self._indices(graph.InputsAsNumpy())
            outputs = self._indices(graph.OutputsAsNumpy())
            entries = map(root.Metadata, _limited(root.MetadataLength(), MAX_NODES, "notes"))
            notes = {self._text(entry.Name()): entry.Buffer() for entry in entries}
            metadata = notes.get(schema.METADATA_NAME)
            metadata = None if metadata is None else self._buffer(metadata).tobytes()
        self._codes = _each("operator code", codes, lambda i: self._code(root.OperatorCodes(i)))
        return Model(
            _each("tensor", tensors, lambda index: self._tensor(graph.Tensors(index))),
            _each("operator", operators, lambda index: self._operator(graph.Operators(index))),
            inputs,
            outputs,
            metadata,
        )

    def _list(self, vector: NDArray[Any] | int) -> list[Any]:
        """The binding gives 0 for a vector that is absent."""
        if isinstance(vector, int):
            return []
        self._tables.spend(vector.nbytes)
        return list(vector.tolist())

    def _text(self, raw: bytes | None) -> str:
        self._tables.spend(len(raw or b""))
        text = (raw or b"").decode(errors="replace")
        return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)

    def _indices(self, vector: NDArray[Any] | int, lowest: int = 0) -> tuple[int, ...]:
        indices = tuple(self._list(vector))
        for index in indices:
            if not lowest <= index < self._tensor_count:
                raise FormatError(f"it names tensor {index}, but there are {self._tensor_count}")
        return indices

    def _span(self, vector: NDArray[np.uint8] | int, offset: int, size: int) -> NDArray[np.uint8]:
        """Bytes lie in the table's own vector or, in a large model, after the whole flatbuffer."""
        if offset > 1:
            return np.frombuffer(self._data, np.uint8, size, offset)
        return np.empty(0, np.uint8) if isinstance(vector, int) else vector

    def _buffer(self, index: int) -> NDArray[np.uint8]:
        if index >= self._buffer_count:
            if index:
                raise FormatError(f"it names buffer {index}, but there are {self._buffer_count}")
            return np.empty(0, np.uint8)
        buffer = self._root.Buffers(index)
        return self._span(buffer.DataAsNumpy(), buffer.Offset(), buffer.Size())

    def _code(self, code: Any) -> tuple[str, bool, int]:
        # Either field may be the only one set, and the binding hides the newer one below 127.
        newer = code._tab.GetSlot(slot(_BUILTIN_CODE_FIELD), 0, number_types.Int32Flags)
        number = max(newer, code.DeprecatedBuiltinCode())
        if number == tflite.BuiltinOperator.CUSTOM:
            return self._text(code.CustomCode()) or "CUSTOM", True, code.Version()
        return schema.OPERATOR_NAMES.get(number, f"BUILTIN_{number}"), False, code.Version()

    def _tensor(self, tensor: Any) -> TensorRecord:
        name, shape = self._text(tensor.Name()), self._list(tensor.ShapeAsNumpy())
        kind = schema.TYPE_NAMES.get(tensor.Type(), f"type {tensor.Type()}")
        dtype, raw = "int8" if kind == "int4" else kind, self._buffer(tensor.Buffer())
        lengths = self._list(tensor.ShapeSignatureAsNumpy())
        lengths = lengths if len(lengths) == len(shape) else shape
        free = tuple(axis for axis, length in enumerate(lengths) if length == -1)
        is_empty, shape = 0 in shape, [1 if length in (-1, 0) else length for length in shape]
        if min(shape, default=0) < 0:
            raise FormatError(f"{name!r} has the shape {shape}")
        try:
            if dtype not in DTYPE_NAMES or (kind == "int4" and not raw.size):
                raise FormatError(f"it holds {kind}")
            if tensor._tab.GetSlot(slot(schema.EXTERNAL_BUFFER_FIELD), 0, number_types.Uint32Flags):
                raise FormatError("its values lie in another file")
            info = TensorInfo(shape, dtype, quantization=self._quantization(tensor, shape, dtype))
        except ArmlabError as error:
            opaque, unsupported = TensorInfo((raw.size or 1,), "uint8"), f"{name!r}: {error}"
            return TensorRecord(name, opaque, unsupported, raw if raw.size else None)
        if is_empty:  # a list of no axes, or else a shape that is not known yet
            return TensorRecord(name, info, "", np.empty(0, info.dtype), False, free)
        is_stored = raw.size or tensor.Sparsity() is not None  # sparse zeros take no bytes
        data = self._elements(tensor, name, raw, info, kind) if is_stored else None
        return TensorRecord(name, info, "", data, bool(tensor.IsVariable()), free)

    def _quantization(self, tensor: Any, shape: list[int], dtype: str) -> Quantization | None:
        table = tensor.Quantization()
        if table is None or "int" not in dtype:
            return None
        if table.DetailsType():
            raise FormatError("it is quantised by block, or in a vendor's own way")
        scales = self._list(table.ScaleAsNumpy())
        points = self._list(table.ZeroPointAsNumpy()) or [0]
        if not any(scales):
            return None
        if len(scales) == 1:
            return Quantization(scales[0], points[0])
        # A channel of zeros may have the scale 0, and old converters name axis 3 on a bias.
        least = float(np.finfo(np.float32).smallest_subnormal)
        axis = 0 if len(shape) == 1 else table.QuantizedDimension()
        scales = [scale or least for scale in scales]
        return Quantization(scales, points[0] if len(points) == 1 else points, axis)

    def _elements(
        self, tensor: Any, name: str, raw: NDArray[np.uint8], info: TensorInfo, kind: str
    ) -> NDArray[Any]:
        self._weights.spend(info.nbytes)
        count, sparsity = math.prod(info.shape), tensor.Sparsity()
        needed = (count + 1) // 2 if kind == "int4" else info.nbytes
        if sparsity is None and raw.size < needed:
            raise FormatError(
                f"{name!r} is {kind} {info.shape}, which takes {needed:,} bytes, "
                f"but its buffer has {raw.size:,}"
            )
        flat: NDArray[Any]
        if kind == "int4":
            signed = raw.view(np.int8)
            flat = np.stack([signed << 4, signed], axis=1).ravel() >> 4
        else:
            flat = raw != 0 if kind == "bool" else raw[: raw.size - raw.size % info.dtype.itemsize]
            flat = flat.view(info.dtype)
        if sparsity is not None:
            return densify(sparsity, flat, info.shape)
        return flat[:count].reshape(info.shape)

    def _operator(self, operator: Any) -> OperatorRecord:
        if (index := operator.OpcodeIndex()) >= len(self._codes):
            raise FormatError(f"it names operator code {index}, but there are {len(self._codes)}")
        kind, is_custom, version = self._codes[index]
        large = operator.LargeCustomOptionsOffset(), operator.LargeCustomOptionsSize()
        custom = self._span(operator.CustomOptionsAsNumpy(), *large)
        self._tables.spend(custom.size)
        first = schema.OPTION_TABLES[0].get(operator.BuiltinOptionsType())
        second = schema.OPTION_TABLES[1].get(operator.BuiltinOptions2Type())
        options = self._options(first, operator.BuiltinOptions())
        options |= self._options(second, operator.BuiltinOptions2())
        table = next((name for name in (first, second) if name and name != "NONE"), "")
        inputs = self._indices(operator.InputsAsNumpy(), lowest=-1)
        outputs = self._indices(operator.OutputsAsNumpy())
        raw = custom.tobytes() if is_custom else None
        inner = self._indices(operator.IntermediatesAsNumpy())
        return OperatorRecord(kind, raw, version, inputs, outputs, options, table, inner)

    def _options(self, name: str | None, table: Any) -> dict[str, Any]:
        """Every field under its name in the schema, and a newer one that is set as "field_7"."""
        if table is None or name is None or name == "NONE":
            return {}
        options = getattr(tflite, name)()
        options.Init(table.Bytes, table.Pos)
        fields = {key: self._plain(read(options)) for key, read in schema.accessors(name).items()}
        index = table.Pos - table.Get(number_types.SOffsetTFlags, table.Pos)
        self._tables.spend(index_bytes := table.Get(number_types.VOffsetTFlags, index))
        for number in range(schema.field_count(name), (index_bytes - slot(0)) // 2):
            if not (offset := table.Offset(slot(number))):
                continue
            if (name, number) == ("FullyConnectedOptions", schema.QUANT_SPEC_FIELD):
                spec = table.GetVectorAsNumpy(number_types.Uint8Flags, offset)
                fields["quant_spec"] = self._plain(spec)
            else:
                fields[f"field_{number}"] = True
        return fields

    def _plain(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return tuple(self._list(value))
        if isinstance(value, float) and not math.isfinite(value):
            raise FormatError(f"one of its options is {value}")
        return self._text(value) if isinstance(value, bytes) else value


def _limited(count: int, limit: int, what: str) -> range:
    if count > limit:
        raise FormatError(f"it has {count:,} {what}; the limit is {limit:,}")
    return range(count)


def _each(what: str, indices: range, read: Callable[[int], Any]) -> list[Any]:
    records = []
    for index in indices:
        with decoding(f"{what} {index}"):
            records.append(read(index))
    return records
