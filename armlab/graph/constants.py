"""Numbers, lists, arrays and tensors that a graph holds, such as weights."""

import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentTypeError
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.primitives import Term


@dataclass(frozen=True, eq=False)
class Constant:
    info: TensorInfo
    array: NDArray[Any]  # packed, aligned and read-only

    @classmethod
    def of(cls, array: NDArray[Any], quantization: Quantization | None = None) -> "Constant":
        """Takes the array over: nobody may write to it afterwards."""
        info = TensorInfo(array.shape, array.dtype, quantization=quantization)
        array = np.require(array, requirements=["C", "ALIGNED"])
        array.flags.writeable = False
        return cls(info, array)

    def __reduce__(self) -> tuple[Any, ...]:
        """An array may come out of a pickle writable, or not aligned."""
        return Constant.of, (self.array, self.info.quantization)

    def term(self) -> Term:
        return Term(self.info, constant=self.array)


def as_constant(operand: Any) -> Constant:
    """A private copy. Numbers and lists become float32; arrays and tensors keep their type."""
    if isinstance(operand, Tensor):
        return Constant.of(operand.numpy(), operand.info.quantization)
    if isinstance(operand, np.ndarray):
        return Constant.of(np.array(operand, order="C"))
    try:
        numbers = np.array(operand)
    except ValueError:
        numbers = np.array(None)
    if numbers.dtype.kind not in "biuf":
        raise ArgumentTypeError(
            f"it needs an array, a tensor, a graph value or numbers, not {reprlib.repr(operand)}"
        )
    return Constant.of(numbers.astype(np.float32))
