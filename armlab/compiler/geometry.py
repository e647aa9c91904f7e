"""How a step sees a tensor's bytes: as planes of rows."""

import math
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.graph.convolution import Convolution
from armlab.graph.external import External
from armlab.graph.primitives import (
    Concatenate,
    Copy,
    Elementwise,
    Primitive,
    Reshape,
    Transfer,
    View,
)
from armlab.graph.vision import Warp
from armlab.memory import TensorInfo
from armlab.memory.info import reach, with_strides


class Geometry(NamedTuple):
    """Axis 0 counts planes and axis 1 rows, as in the core's `al_operand`."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]


def from_first_byte(info: TensorInfo) -> TensorInfo:
    """The same strides, in a buffer that spans its elements and no more."""
    return with_strides(info, info.strides, reach(info.shape, info.strides)[0])


def viewed(view: View, source: TensorInfo, result: TensorInfo) -> TensorInfo:
    """The type `result`, lying on the bytes of `source` that the view shows."""
    first = sum(index * stride for index, stride in zip(view.starts, source.strides, strict=True))
    strides = [source.strides[a] * step for a, step in zip(view.axes, view.steps, strict=True)]
    return with_strides(result, strides, source.offset + first)


def geometry(primitive: Primitive, info: TensorInfo, output: TensorInfo) -> Geometry | None:
    """One operand of the step that writes `output`, or None if no kernel takes its strides."""
    if isinstance(primitive, Elementwise) and (missing := len(output.shape) - len(info.shape)):
        aligned = TensorInfo((1,) * missing + info.shape, info.dtype)
        info = with_strides(aligned, (0,) * missing + info.strides, info.offset)
    if isinstance(primitive, Copy | Concatenate | View):
        missing = len(output.shape) - len(info.shape)
        strides = (s if n > 1 else 0 for n, s in zip(info.shape, info.strides, strict=True))
        return _with_four_axes(output.shape, (0,) * missing + tuple(strides))
    if isinstance(primitive, External):
        return geometry(Reshape(), info, info)
    if isinstance(primitive, Reshape | Transfer):
        if not _is_packed(info.shape, info.strides, info.dtype.itemsize):
            return None
        return _with_four_axes(output.shape, TensorInfo(output.shape, output.dtype).strides)
    if isinstance(primitive, Convolution) and primitive.of_matrices:
        return _matrix_rows(info)
    if isinstance(primitive, Warp) and len(info.shape) == 2 and len(output.shape) == 4:
        return _for_every_plane(info, output)
    return _contiguous_rows(info, channels_first=output.layout == "NCHW")


def _with_four_axes(shape: tuple[int, ...], strides: tuple[int, ...]) -> Geometry:
    before, after = {0: (3, 1), 1: (2, 1), 2: (1, 1), 3: (1, 0)}.get(len(shape), (0, 0))
    return Geometry((1,) * before + shape + (1,) * after, (0,) * before + strides + (0,) * after)


def _contiguous_rows(info: TensorInfo, channels_first: bool) -> Geometry | None:
    shape, strides = _with_four_axes(info.shape, info.strides)
    if channels_first:
        shape, strides = (*shape, 1), (*strides, 0)
    *planes, height, width, channels = shape
    element = info.dtype.itemsize
    plane_stride = _merged_stride(tuple(planes), strides[:-3])
    contiguous = _is_packed(shape[-2:], strides[-2:], element)
    if plane_stride is None or not contiguous or math.prod(planes) >= 2**31:
        return None
    return Geometry(
        (math.prod(planes), height, width, channels),
        (plane_stride, strides[-3] if height > 1 else 0, channels * element, element),
    )


def _for_every_plane(info: TensorInfo, output: TensorInfo) -> Geometry | None:
    """One (H, W) operand, repeated for each plane of a batch."""
    seen = _contiguous_rows(info, channels_first=False)
    planes = math.prod(output.shape[: 2 if output.layout == "NCHW" else 1])
    return seen and Geometry((planes, *seen.shape[1:]), seen.strides)


def _matrix_rows(info: TensorInfo) -> Geometry | None:
    """Each matrix is a plane, and each of its rows is one pixel."""
    *planes, rows, columns = (1, *info.shape)
    *outer, pitch, step = (0, *info.strides)
    element, plane_stride = info.dtype.itemsize, _merged_stride(tuple(planes), tuple(outer))
    if plane_stride is None or (columns > 1 and step != element) or math.prod(planes) >= 2**31:
        return None
    return Geometry(
        (math.prod(planes), rows, 1, columns), (plane_stride, pitch, columns * element, element)
    )


def _is_packed(shape: tuple[int, ...], strides: tuple[int, ...], element: int) -> bool:
    return math.prod(shape) == 1 or _merged_stride(shape, strides) == element


def _merged_stride(shape: tuple[int, ...], strides: tuple[int, ...]) -> int | None:
    """The one stride that walks all these axes in order; 0 for a single element."""
    axes = [(length, stride) for length, stride in zip(shape, strides, strict=True) if length > 1]
    for (_, outer), (length, inner) in pairwise(axes):
        if outer != length * inner:
            return None
    return axes[-1][1] if axes else 0


def overlap(a: TensorInfo, a_buffer: int, b: TensorInfo, b_buffer: int) -> bool:
    """Whether two tensors, whose buffers start at these addresses, have a byte in common."""
    if a_buffer + a.nbytes <= b_buffer or b_buffer + b.nbytes <= a_buffer:
        return False
    return bool(np.shares_memory(_footprint(a, a_buffer), _footprint(b, b_buffer)))


def same_elements(a: TensorInfo, a_buffer: int, b: TensorInfo, b_buffer: int) -> bool:
    """Whether each element of one lies on the very bytes of the same element of the other."""
    alike = (a.shape, a.strides, a.dtype.itemsize) == (b.shape, b.strides, b.dtype.itemsize)
    return alike and a_buffer + a.offset == b_buffer + b.offset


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
