"""Where tensors lie in their buffers, and whether they meet."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.memory import TensorInfo
from armlab.memory.info import reach, with_strides


def from_first_byte(info: TensorInfo) -> TensorInfo:
    """The same strides, in a buffer that spans its elements and no more."""
    return with_strides(info, info.strides, reach(info.shape, info.strides)[0])


def overlap(a: TensorInfo, a_buffer: int, b: TensorInfo, b_buffer: int) -> bool:
    """Whether two tensors, whose buffers start at these addresses, have a byte in common."""
    if a_buffer + a.nbytes <= b_buffer or b_buffer + b.nbytes <= a_buffer:
        return False
    return bool(np.shares_memory(_footprint(a, a_buffer), _footprint(b, b_buffer)))


def same_elements(a: TensorInfo, a_buffer: int, b: TensorInfo, b_buffer: int) -> bool:
    """Whether each element of one lies on the very bytes of the same element of the other."""
    if (a.shape, a.dtype.itemsize) != (b.shape, b.dtype.itemsize):
        return False
    axes = zip(a.shape, a.strides, b.strides, strict=True)
    in_step = all(length == 1 or ours == theirs for length, ours, theirs in axes)
    return in_step and a_buffer + a.offset == b_buffer + b.offset


def _footprint(info: TensorInfo, buffer: int) -> NDArray[Any]:
    """An array for NumPy's overlap solver, which is never read. NumPy refuses the address 0."""
    interface = {
        "version": 3,
        "shape": info.shape,
        "strides": info.strides,
        "typestr": info.dtype.str,
        "data": (buffer + info.offset + 64, True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
