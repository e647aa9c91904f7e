"""What a translation sees of one operator in a file, and the table of translations."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite import schema
from armlab.formats.tflite.calls import (
    Call,
    ComputedTensor,
    ConstantTensor,
    Element,
    Length,
    Tensor,
)
from armlab.formats.tflite.reader import OperatorRecord
from armlab.graph.computed import MAX_NUMBERS
from armlab.memory import TensorInfo

_ACTIVATIONS = ("none", "relu", "relu_n1_to_1", "relu6", "tanh", "sign_bit")
CLAMPS = _ACTIVATIONS[:4]

# An input may also be an empty array, or the error that reading it raises.
Input: TypeAlias = Tensor | NDArray[Any] | FormatError | GraphError | None


class OperatorContext:
    """Raises `FormatError` for what no valid file has, and `GraphError` for what is unsupported.

    It notes which options were asked for, so that none can be ignored by oversight.
    """

    def __init__(
        self,
        record: OperatorRecord,
        inputs: Sequence[Input],
        results: Sequence[TensorInfo],
        intermediates: Sequence[TensorInfo],
    ) -> None:
        self._record, self._inputs = record, inputs
        self._asked: set[str] = set()
        self.results, self.intermediates = results, intermediates
        self.custom_options = record.custom_options or b""

    def __len__(self) -> int:
        return len(self._inputs)

    def __getitem__(self, index: int) -> Tensor:
        if (found := self.optional(index)) is None:
            raise FormatError(f"it lacks its input {index}")
        return found

    def optional(self, index: int) -> Tensor | None:
        found = self._input(index)
        if isinstance(found, Exception):
            raise found
        if isinstance(found, np.ndarray):
            raise GraphError(f"its input {index} is empty")
        if isinstance(found, ComputedTensor) and found.is_variable:
            raise GraphError(f"reading the variable {found.name!r}")
        return found

    def variable(self, index: int) -> TensorInfo:
        if not isinstance(found := self._input(index), ComputedTensor) or not found.is_variable:
            raise GraphError("with a state that is not a variable of its own")
        return found.info

    def rank(self, index: int) -> int | None:
        """None if the file leaves it out, and it cannot be derived before the size is chosen."""
        found = self[index]
        if isinstance(found, ComputedTensor) and found.declared_shape is not None:
            return len(found.declared_shape) or None
        return len(found.info.shape)

    def is_list(self, index: int) -> bool:
        """Whether the input is there, and is a list of whole numbers."""
        found = self._input(index)
        if isinstance(found, np.ndarray):
            return found.dtype.kind == "i"
        is_whole = isinstance(found, Tensor) and found.info.dtype.kind == "i"
        return is_whole and self.rank(index) in (1, None)

    def array(self, index: int) -> NDArray[Any]:
        """An input that armlab takes as a parameter, and that must be a constant."""
        if isinstance(empty := self._input(index), np.ndarray):
            return empty
        if not isinstance(found := self[index], ConstantTensor):
            raise GraphError(f"its input {index} must be a constant")
        if found.known.size > MAX_NUMBERS:
            raise FormatError(f"its input {index} is a parameter of {found.known.size:,} numbers")
        return found.known

    def integers(self, index: int, count: int | None = None) -> tuple[int, ...]:
        array = self.array(index)
        _check_integers(index, array.dtype, array.shape, count)
        return tuple(array.ravel().tolist())

    def lengths(self, index: int, count: int | None = None) -> tuple[Length, ...]:
        """Whole numbers for a parameter, which the model may compute from shapes."""
        if not isinstance(found := self._input(index), ComputedTensor):
            return self.integers(index, count)
        if not found.is_static:
            raise GraphError(f"its input {index} must be a constant, or follow from shapes alone")
        shape = found.declared_shape or found.info.shape
        _check_integers(index, found.info.dtype, shape, None if self.rank(index) is None else count)
        if (count := count or math.prod(shape)) > MAX_NUMBERS:
            raise FormatError(f"its input {index} is a parameter of {count:,} numbers")
        return tuple(Element(found, place, count) for place in range(count))

    def require_one_kind(self, *indices: int) -> None:
        """These inputs and the result must be all real or all whole numbers."""
        types = [*(self[index].info.dtype for index in indices), self.result.dtype]
        if len({dtype.kind == "f" for dtype in types}) > 1:
            raise FormatError(f"it mixes the types {' and '.join(sorted({*map(str, types)}))}")

    def option(self, name: str, default: Any = 0) -> Any:
        self._asked.add(name)
        return self._record.options.get(name, default)

    def choice(self, name: str, meanings: Sequence[str]) -> str:
        """An option that is an enumeration."""
        code: int = self.option(name)
        if not 0 <= code < len(meanings):
            raise FormatError(f"its {name} is {code}, which has no meaning")
        return meanings[code]

    def confirm(self, name: str, actual: int | np.dtype[Any]) -> None:
        """For an option that repeats a count or a type which the tensors show. 0 is none."""
        code = self.option(name)
        said = code if isinstance(actual, int) else schema.TYPE_NAMES.get(code, code)
        if code and str(said) != str(actual):
            raise FormatError(f"its {name} is {said}, but its tensors say {actual}")

    def refuse_other_options(self) -> None:
        """Whatever the translation did not ask for must have its default."""
        record = self._record
        defaults = schema.defaults(record.table) if record.table else {}
        is_own = record.custom_options is None and record.table == schema.options_table(record.kind)
        for name, value in record.options.items():
            if (value or 0) == (defaults.get(name) or 0):
                continue
            if not is_own:
                raise FormatError(f"it has another operator's options, {record.table}")
            if name not in self._asked:
                raise GraphError(f"with the option {name}")

    @property
    def result(self) -> TensorInfo:
        return self.results[0]

    @property
    def quantization(self) -> tuple[Any, Any] | None:
        """The result's, as operators take it."""
        if (found := self.result.quantization) is None:
            return None
        if found.axis is not None:
            raise GraphError("giving a result that is quantised by channel")
        return found.scale, found.zero_point

    def activation(self, supported: Sequence[str] = CLAMPS) -> str:
        if (name := self.choice("fused_activation_function", _ACTIVATIONS)) not in supported:
            raise GraphError(f"with the fused activation {name}")
        return name

    def _input(self, index: int) -> Input:
        return self._inputs[index] if index < len(self._inputs) else None


def _check_integers(
    index: int, dtype: np.dtype[Any], shape: tuple[int, ...], count: int | None
) -> None:
    if dtype.kind not in "iu" or count not in (None, math.prod(shape)):
        wanted = "whole numbers" if count is None else f"{count} whole numbers"
        raise FormatError(f"its input {index} is {dtype} {shape}, not {wanted}")


Translation: TypeAlias = Callable[[OperatorContext], Call | ConstantTensor]
TRANSLATIONS: dict[str, Translation] = {}
CUSTOM_TRANSLATIONS: dict[str, Translation] = {}


def translates(kind: str, custom: bool = False) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        (CUSTOM_TRANSLATIONS if custom else TRANSLATIONS)[kind] = translation
        return translation

    return register
