"""Numbers, lists and arrays given to an operator in place of a tensor."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentTypeError
from armlab.memory import Tensor, TensorInfo


def is_literal(operand: object) -> bool:
    return isinstance(operand, int | float | list | tuple | np.generic)


def as_constant(operand: Any) -> NDArray[Any]:
    """A private, read-only copy. Numbers and lists become float32; arrays keep their type."""
    problem = f"it needs an array, a tensor, a graph value or numbers, not {reprlib.repr(operand)}"
    if not is_literal(operand) and not isinstance(operand, np.ndarray | Tensor):
        raise ArgumentTypeError(problem)
    try:
        array = np.array(operand, order="C")
    except ValueError:
        raise ArgumentTypeError(problem) from None
    if is_literal(operand):
        if array.dtype.kind not in "biuf":
            raise ArgumentTypeError(problem)
        array = array.astype(np.float32)
    TensorInfo(array.shape, array.dtype)  # refuses what no tensor can hold
    array.flags.writeable = False
    return array
