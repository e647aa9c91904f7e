"""What a translation may ask about one ONNX node, and how it answers with armlab's operators."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import AttributeProto, helper

from armlab.errors import FormatError
from armlab.formats.onnx.builder import Builder, UnsupportedError, Value
from armlab.formats.onnx.tensors import Weights, text_of, type_name, working_type
from armlab.graph.operator import OPERATORS

Operand = Value | NDArray[Any] | np.generic | None
Translation = Callable[["OperatorContext"], Value | Sequence[Value | None]]

TRANSLATIONS: dict[str, Translation] = {}


def translates(*kinds: str) -> Callable[[Translation], Translation]:
    """Registers it. An operator outside ONNX's own domain is like "com.microsoft.QGemm"."""

    def register(translation: Translation) -> Translation:
        TRANSLATIONS.update(dict.fromkeys(kinds, translation))
        return translation

    return register


@dataclass
class OperatorContext:
    kind: str
    opset: int
    inputs: Sequence[Value | None]
    wanted: Sequence[bool]  # for each output, whether the file names it
    attributes: Mapping[str, AttributeProto]
    builder: Builder
    weights: Weights
    # The scale and zero point of the result, if it is to be computed on quantised inputs.
    quantization: tuple[float, int] | None = None
    has_requantized: bool = False
    read: set[str] = field(default_factory=set)  # an attribute that nobody reads is unsupported

    def input(self, index: int = 0) -> Value:
        if index >= len(self.inputs) or (value := self.inputs[index]) is None:
            raise FormatError(f"its input {index + 1} is missing")
        return value

    def optional(self, index: int) -> Value | None:
        value = self.inputs[index] if index < len(self.inputs) else None
        return None if value is None or value.is_empty else value

    def all_inputs(self) -> list[Value]:
        return [self.input(index) for index in range(len(self.inputs) or 1)]

    def wants(self, output: int) -> bool:
        return output < len(self.wanted) and self.wanted[output]

    def attribute(self, name: str, kind: int, default: Any = None) -> Any:
        self.read.add(name)
        if (found := self.attributes.get(name)) is None:
            return default
        if found.type != kind:
            raise FormatError(f"its attribute {name!r} has the wrong type")
        return helper.get_attribute_value(found)

    def integer(self, name: str, default: int | None = None) -> int:
        if (found := self.attribute(name, AttributeProto.INT, default)) is None:
            raise FormatError(f"its attribute {name!r} is missing")
        return int(found)

    def flag(self, name: str, default: bool = False) -> bool:
        return bool(self.integer(name, default))

    def number(self, name: str, default: float) -> float:
        return float(self.attribute(name, AttributeProto.FLOAT, default))

    def integers(self, name: str, default: Sequence[int] = ()) -> list[int]:
        return list(self.attribute(name, AttributeProto.INTS, default))

    def text(self, name: str, default: str) -> str:
        return text_of(self.attribute(name, AttributeProto.STRING, default))

    def choice(self, name: str, default: str, meanings: Mapping[str, str]) -> str:
        if (given := self.text(name, default)) not in meanings:
            raise UnsupportedError(f"with {name} {given!r}")
        return meanings[given]

    def tensor(self, name: str) -> Value | None:
        found = self.attribute(name, AttributeProto.TENSOR)
        return None if found is None else constant_of(found, self.weights)

    def ignore(self, *names: str) -> None:
        """For attributes that change no result."""
        self.read.update(names)

    def listed(self, index: int, name: str) -> Value | None:
        """Whole numbers that newer opsets give as an input, and older ones as an attribute."""
        numbers = self.integers(name)
        return Value.of(np.array(numbers, np.int64)) if numbers else self.optional(index)

    def known(self, value: Value, what: str) -> NDArray[Any]:
        if value.array is None:
            raise UnsupportedError(f"whose {what} is not a constant")
        return value.array

    def rank(self, value: Value) -> int:
        if value.rank is None:
            raise UnsupportedError("after a node that cannot run, which hides its input's rank")
        return value.rank

    def fixed_shape(self, value: Value, axes: Sequence[int] | None = None) -> tuple[int, ...]:
        """Its shape, of which these axes, or all, then keep their lengths in every plan."""
        if value.term is None:
            raise UnsupportedError("after a node that cannot run, which hides its input's shape")
        shape = value.term.shape
        fixed = list(value.fixed_shape or [-1] * len(shape))
        for axis in range(len(shape)) if axes is None else axes:
            fixed[axis] = shape[axis]
        value.fixed_shape = tuple(fixed)
        return shape

    def emit(self, operator: str, /, *operands: Operand, **parameters: Any) -> Value:
        return self.emit_several(operator, *operands, **parameters)[0]

    def emit_several(self, operator: str, /, *operands: Operand, **parameters: Any) -> list[Value]:
        values = [
            each if each is None or isinstance(each, Value) else Value.of(each) for each in operands
        ]
        rescales = any(each.name == "quantization" for each in OPERATORS[operator].parameters)
        if self.quantization and rescales and "quantization" not in parameters:
            if self.has_requantized:  # the first result would be clipped to the range of the last
                raise UnsupportedError("in several quantised steps")
            self.has_requantized, parameters["quantization"] = True, self.quantization
        return self.builder.emit(operator, values, parameters)

    def cast(self, value: Value, dtype: str) -> Value:
        """As ONNX casts: a float loses its fraction, and an integer its high bits."""
        if value.dtype == dtype:
            return value
        if value.as_real and dtype == "float32":
            return value.as_real
        if value.is_empty:
            return Value.of(np.asarray(value.array, dtype))
        return self.emit("cast", value, dtype=dtype, truncate=np.dtype(dtype).kind in "iu")


def constant_of(tensor: Any, weights: Weights) -> Value:
    value, file_type = Value.of(weights.array(tensor)), type_name(tensor.data_type)
    value.file_type = file_type
    value.dtype = working_type(file_type) or file_type
    return value
