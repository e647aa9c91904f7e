"""What an export sees of one node, and the table of exports. A tensor is its index in the file."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from armlab.errors import GraphError
from armlab.formats.tflite import schema
from armlab.formats.tflite.context import CLAMPS
from armlab.formats.tflite.exports.integer_forms import MOVES, has_integer_form
from armlab.formats.tflite.graph_writer import GraphWriter
from armlab.graph.constants import Constant
from armlab.graph.structure import Node
from armlab.memory import TensorInfo
from armlab.transforms.builder import LAYERS

_CONVERSIONS = ("quantize", "dequantize", "reinterpret", "cast", "normalize", "convert_pixels")
_INDEXED = ("gather", "gather_nd")
# The first version of each operator that takes int8, where that is not 2.
_INT8_VERSIONS = {"CONV_2D": 3, "DEPTHWISE_CONV_2D": 3, "FULLY_CONNECTED": 5, "TRANSPOSE_CONV": 3}
_INT8_VERSIONS |= dict.fromkeys(
    ("RESHAPE", "QUANTIZE", "HARD_SWISH", "LEAKY_RELU", "PRELU", "TILE", "GATHER_ND"), 1
)


def add_reshape(writer: GraphWriter, name: str, x: int, info: TensorInfo) -> int:
    lengths = np.array(info.shape, np.int32)
    shape = writer.add(f"{name}/shape", TensorInfo(lengths.size or 1, "int32"), lengths)
    writer.operator("RESHAPE", [x, shape], [result := writer.add(name, info)])
    return result


class NodeContext:
    """A quantised node that TFLite has no integer form of is computed on real values."""

    def __init__(
        self,
        writer: GraphWriter,
        node: Node,
        types: Mapping[str, TensorInfo],
        constants: Mapping[str, Constant],
        index_of: Callable[[str | None], int],
    ) -> None:
        self._writer, self._types, self._constants = writer, types, constants
        self._index_of, self._first_own = index_of, len(writer.infos)
        self.node, self.parameters = node, node.parameters
        self.results = [types[value] for value in node.outputs]
        given = [types[value] for value in node.inputs if value]
        self._is_real = node.operator not in _CONVERSIONS and (
            any(info.quantization for info in given)
            and not has_integer_form(node, given, self.results[0])
        )
        if self._is_real:
            self.results = [_real(info) if info.quantization else info for info in self.results]
        self._ports: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.node.inputs)

    def __getitem__(self, port: int) -> int:
        if port not in self._ports:
            self._ports[port] = self._operand(port)
        return self._ports[port]

    @property
    def result(self) -> TensorInfo:
        return self.results[0]

    @property
    def activation(self) -> dict[str, Any]:
        return {"fused_activation_function": CLAMPS.index(self.parameters["activation"])}

    def check_types(self) -> None:
        """armlab's arithmetic on plain pixels saturates, and TFLite has none that does."""
        operator, infos = self.node.operator, [self._types[v] for v in self.node.inputs if v]
        if operator in (*MOVES, *_CONVERSIONS):
            return
        if infos[0].layout == "NCHW" and operator in ("scale", "max_pool", "average_pool"):
            raise GraphError("on an image that is NCHW")
        for value, info in zip(filter(None, self.node.inputs), infos, strict=True):
            is_narrow = info.dtype.itemsize < 4 and info.dtype != bool and not info.quantization
            is_resized = (operator, info.dtype.name) == ("scale", "uint8")
            if is_narrow and not is_resized and value not in self._constants:
                raise GraphError(f"on plain {info.dtype}")

    def info(self, x: int) -> TensorInfo:
        return self._writer.infos[x]

    def shape(self, x: int) -> tuple[int, ...]:
        return self.info(x).shape

    def is_constant(self, port: int) -> bool:
        return self.node.inputs[port] in self._constants

    def raw(self, port: int) -> NDArray[Any]:
        """An input that TFLite needs as a constant."""
        if not self.is_constant(port):
            raise GraphError(f"with an input {port + 1} that is not a constant")
        return self._constants[str(self.node.inputs[port])].array

    def array(self, port: int) -> NDArray[Any]:
        """The real numbers that `raw` stands for."""
        scales = self._types[str(self.node.inputs[port])].quantization
        return self.raw(port) if scales is None else scales.dequantize(self.raw(port))

    def with_rows(self, port: int) -> int:
        """The weights of a convolution along a sequence, as those of one over a single row."""
        info = self._types[str(self.node.inputs[port])]
        if self._is_real or not info.quantization:
            return self.number(self.array(port)[:, None])
        return self.constant(self.raw(port)[:, None], info.dtype, quantization=info.quantization)

    def constant(self, values: ArrayLike, dtype: DTypeLike = "int32", **fields: Any) -> int:
        array = np.array(values, dtype, order="C")
        shape = array.shape if array.size else (1,)
        return self._writer.add(self._name(), TensorInfo(shape, dtype, **fields), array)

    def number(self, values: ArrayLike) -> int:
        return self.constant(values, "float32")

    def variable(self, shape: Sequence[int]) -> int:
        return self._writer.add(self._name(), TensorInfo(shape, "float32"), is_variable=True)

    def emit(
        self,
        kind: str,
        /,
        *inputs: int,
        shape: Sequence[int] | None = None,
        like: TensorInfo | None = None,
        **options: Any,
    ) -> int:
        """Adds an operator. Its result is as the node's, but for a `shape` or a type `like`."""
        like = like or self.result
        lengths = self.result.shape if shape is None else shape
        info = TensorInfo(lengths, like.dtype, quantization=like.quantization)
        return self.emit_several(kind, inputs, [info], **options)[0]

    def emit_several(
        self, kind: str, inputs: Sequence[int], results: Sequence[TensorInfo], **options: Any
    ) -> list[int]:
        outputs = [self._writer.add(self._name(), info) for info in results]
        is_int8 = any(self.info(x).dtype == "int8" for x in inputs if x >= 0)
        version = max(options.pop("version", 1), _INT8_VERSIONS.get(kind, 2) if is_int8 else 1)
        table = schema.options_table(kind) if options.keys() - {"custom"} else None
        self._writer.operator(kind, inputs, outputs, table, version=version, **options)
        return outputs

    def step(self, kind: str, x: int, /, *others: int, **options: Any) -> int:
        """Adds an operator whose result has the type of `x`, and by default its shape."""
        return self.emit(kind, x, *others, like=self.info(x), **{"shape": self.shape(x)} | options)

    def reshape(self, x: int, shape: Sequence[int], like: TensorInfo | None = None) -> int:
        like = like or self.info(x)
        info = TensorInfo(shape, like.dtype, quantization=like.quantization)
        return (
            x if _plain(self.info(x)) == info else add_reshape(self._writer, self._name(), x, info)
        )

    def transpose(self, x: int, axes: Sequence[int]) -> int:
        shape = [self.shape(x)[axis] for axis in axes]
        return self.step("TRANSPOSE", x, self.constant(axes), shape=shape)

    def as_float(self, x: int) -> int:
        if (info := self.info(x)).dtype == "float32":
            return x
        kind = "DEQUANTIZE" if info.quantization else "CAST"
        return self.emit(kind, x, shape=info.shape, like=_real(info))

    def requantize(self, x: int, like: TensorInfo) -> int:
        if (self.info(x).dtype, self.info(x).quantization) == (like.dtype, like.quantization):
            return x
        x = x if self.info(x).quantization else self.as_float(x)
        return self.emit("QUANTIZE", x, shape=self.shape(x), like=like)

    def finish(self, x: int, value: str) -> int:
        """Gives the tensor that an export made the value's scale, shape and name."""
        info = self._types[value]
        x = self.reshape(self.requantize(x, info) if info.quantization else x, info.shape)
        if x < self._first_own or x in self._ports.values():
            x = add_reshape(self._writer, value, x, info)
        self._writer.graph.tensors[x].name = value
        return x

    def _operand(self, port: int) -> int:
        value = self.node.inputs[port]
        if value is None:
            return -1
        info = self._types[value]
        if self._is_real and self.node.operator in LAYERS and port == 2 and info.dtype == "int32":
            of_x, weights = (self._types[str(v)].quantization for v in self.node.inputs[:2])
            assert of_x and weights
            return self.number(self.raw(port) * np.multiply(of_x.scale, weights.scale))
        if value in self._constants:
            wanted = self._type_of_constant(port, info)
            if wanted != info.dtype:
                array = self.array(port)
                if not np.allclose(array.astype(wanted), array):
                    raise GraphError(f"of {wanted} and {info.dtype}")
                return self.constant(array, wanted)
        x = self._index_of(value)
        return self.as_float(x) if self._is_real and info.quantization else x

    def _type_of_constant(self, port: int, info: TensorInfo) -> np.dtype[Any]:
        """A number, or weights of float16, take the type of the values that they meet."""
        if info.quantization:
            return np.dtype("float32") if self._is_real else info.dtype
        others = [self._types[v] for v in self.node.inputs if v and v not in self._constants]
        plain = [each.dtype for each in others if not each.quantization and each.dtype != bool]
        is_number = info.dtype != bool and self.node.operator not in _INDEXED
        return plain[0] if plain and is_number else info.dtype

    def _name(self) -> str:
        return f"{self.node.name}/{len(self._writer.infos)}"


def _real(info: TensorInfo) -> TensorInfo:
    return TensorInfo(info.shape, "float32")


def _plain(info: TensorInfo) -> TensorInfo:
    return TensorInfo(info.shape, info.dtype, quantization=info.quantization)


Export: TypeAlias = Callable[[NodeContext], int | list[int]]
EXPORTS: dict[str, Export] = {}


def exports(*operators: str) -> Callable[[Export], Export]:
    def register(export: Export) -> Export:
        EXPORTS.update(dict.fromkeys(operators, export))
        return export

    return register
