"""What a translation sees of one operator in a file, and what it answers with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.reader import OperatorRecord
from armlab.graph.constants import Constant
from armlab.graph.source_operator import SourceOperator
from armlab.memory import TensorInfo

_MAX_NUMBERS = 4096
_ACTIVATIONS = ("none", "relu", "relu_n1_to_1", "relu6", "tanh")


@dataclass(frozen=True, eq=False)
class ComputedTensor:
    """A value that is computed in each run. One that follows from shapes alone is `known` too."""

    name: str
    info: TensorInfo
    known: NDArray[Any] | None = None
    is_variable: bool = False  # a recurrent layer's state


@dataclass(frozen=True, eq=False)
class ConstantTensor:
    """A constant, which joins the graph when a node first reads it."""

    name: str
    constant: Constant

    @property
    def info(self) -> TensorInfo:
        return self.constant.info

    @property
    def known(self) -> NDArray[Any]:
        return self.constant.array

    @cached_property
    def real(self) -> "ConstantTensor":
        """The float32 values that it stands for."""
        values, quantization = self.known, self.info.quantization
        if values.dtype.kind == "c":
            raise GraphError("on complex weights")
        with np.errstate(all="ignore"):
            values = values if quantization is None else quantization.dequantize(values)
            return ConstantTensor(self.name, Constant.of(values.astype(np.float32, copy=False)))


class Call:
    """One of armlab's operators on operands, which may be other calls."""

    def __init__(self, operator: str, /, *operands: "Operand | None", **parameters: Any) -> None:
        self.operator, self.operands, self.parameters = operator, operands, parameters
        self.source: SourceOperator | None = None


Operand: TypeAlias = ComputedTensor | ConstantTensor | Call


class OperatorContext:
    """Raises `FormatError` for what no valid file has, and `GraphError` for what armlab lacks."""

    def __init__(
        self,
        record: OperatorRecord,
        inputs: Sequence[ComputedTensor | ConstantTensor | NDArray[Any] | str | None],
        results: Sequence[TensorInfo],
    ) -> None:
        """An input may also be an empty array, or the reason why it cannot be read."""
        self._inputs, self.results = inputs, results
        self.options: Mapping[str, Any] = record.options
        self.custom_options = record.custom_options or b""
        self.used_shapes = False  # whether a parameter came from some value's shape

    def __len__(self) -> int:
        return len(self._inputs)

    def __getitem__(self, index: int) -> ComputedTensor | ConstantTensor:
        if (found := self.optional(index)) is None:
            raise FormatError(f"it lacks its input {index}")
        return found

    def optional(self, index: int) -> ComputedTensor | ConstantTensor | None:
        found = self._inputs[index] if index < len(self._inputs) else None
        if isinstance(found, str | np.ndarray):
            raise GraphError(found if isinstance(found, str) else f"its input {index} is empty")
        return found

    def info(self, index: int) -> TensorInfo | None:
        found = self._inputs[index] if index < len(self._inputs) else None
        if isinstance(found, np.ndarray):
            return TensorInfo((1,), found.dtype)
        return found.info if isinstance(found, ComputedTensor | ConstantTensor) else None

    def array(self, index: int) -> NDArray[Any]:
        """An input that armlab takes as a parameter, and so must know before any run."""
        if index < len(self) and isinstance(empty := self._inputs[index], np.ndarray):
            return empty
        source = self[index]
        if source.known is None:
            raise GraphError(f"its input {index} must be a constant, or follow from shapes alone")
        if source.known.size > _MAX_NUMBERS:
            raise FormatError(f"its input {index} is a parameter of {source.known.size:,} numbers")
        self.used_shapes |= isinstance(source, ComputedTensor)
        return source.known

    def integers(self, index: int, count: int | None = None) -> tuple[int, ...]:
        array = self.array(index)
        if array.dtype.kind not in "iu" or count not in (None, array.size):
            wanted = "whole numbers" if count is None else f"{count} whole numbers"
            raise FormatError(f"its input {index} is {array.dtype} {array.shape}, not {wanted}")
        return tuple(array.ravel().tolist())

    def option(self, name: str, default: Any = 0) -> Any:
        return self.options.get(name, default)

    @property
    def result(self) -> TensorInfo:
        return self.results[0]

    @property
    def quantization(self) -> tuple[Any, Any] | None:
        """The result's, as operators take it."""
        found = self.result.quantization
        return None if found is None else (found.scale, found.zero_point)

    @property
    def padding(self) -> str:
        if (code := self.option("padding")) not in (0, 1):
            raise GraphError(f"with the padding number {code}")
        return "valid" if code else "same"

    @property
    def stride(self) -> tuple[int, int]:
        return self.option("stride_h"), self.option("stride_w")

    @property
    def activation(self) -> str:
        code: int = self.option("fused_activation_function")
        if not 0 <= code < len(_ACTIVATIONS):
            raise GraphError(f"with the fused activation number {code}")
        return _ACTIVATIONS[code]

    def refuse_activation(self) -> None:
        """For an operator to which the schema gives one that no runtime applies."""
        if self.activation != "none":
            raise GraphError(f"with the fused activation {self.activation}")


Translation: TypeAlias = Callable[[OperatorContext], Call | ConstantTensor]
TRANSLATIONS: dict[str, Translation] = {}
CUSTOM_TRANSLATIONS: dict[str, Translation] = {}


def translates(kind: str, custom: bool = False) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        (CUSTOM_TRANSLATIONS if custom else TRANSLATIONS)[kind] = translation
        return translation

    return register
