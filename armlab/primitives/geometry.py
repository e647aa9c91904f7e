"""How a step sees a tensor's bytes: as planes of rows."""

import functools
import math
from itertools import pairwise
from typing import NamedTuple

from armlab.memory import TensorInfo
from armlab.memory.info import with_strides


class Geometry(NamedTuple):
    """Axis 0 counts planes and axis 1 rows, as in the core's `al_operand`."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]


def with_four_axes(shape: tuple[int, ...], strides: tuple[int, ...]) -> Geometry:
    before, after = {0: (3, 1), 1: (2, 1), 2: (1, 1), 3: (1, 0)}.get(len(shape), (0, 0))
    return Geometry((1,) * before + shape + (1,) * after, (0,) * before + strides + (0,) * after)


def contiguous_rows(info: TensorInfo, channels_first: bool) -> Geometry | None:
    """As (planes, height, width, channels), or None if the elements of a row are apart."""
    return _contiguous_rows(info.shape, info.strides, info.dtype.itemsize, channels_first)


@functools.lru_cache(1024)  # every pass asks it of every operand
def _contiguous_rows(
    shape: tuple[int, ...], strides: tuple[int, ...], element: int, channels_first: bool
) -> Geometry | None:
    shape, strides = with_four_axes(shape, strides)
    if channels_first:
        shape, strides = (*shape, 1), (*strides, 0)
    *planes, height, width, channels = shape
    plane_stride = merged_stride(tuple(planes), strides[:-3])
    contiguous = _is_packed(shape[-2:], strides[-2:], element)
    if plane_stride is None or not contiguous or math.prod(planes) >= 2**31:
        return None
    return Geometry(
        (math.prod(planes), height, width, channels),
        (plane_stride, strides[-3] if height > 1 else 0, channels * element, element),
    )


def broadcast_rows(info: TensorInfo, output: TensorInfo) -> Geometry | None:
    """Contiguous rows, once the axes are lined up with the output's last ones, as in NumPy."""
    if missing := len(output.shape) - len(info.shape):
        aligned = TensorInfo((1,) * missing + info.shape, info.dtype)
        info = with_strides(aligned, (0,) * missing + info.strides, info.offset)
    return contiguous_rows(info, channels_first=output.layout == "NCHW")


def matrix_rows(info: TensorInfo) -> Geometry | None:
    """Each matrix is a plane, and each of its rows is one pixel."""
    *planes, rows, columns = (1, *info.shape)
    *outer, pitch, step = (0, *info.strides)
    element, plane_stride = info.dtype.itemsize, merged_stride(tuple(planes), tuple(outer))
    if plane_stride is None or (columns > 1 and step != element) or math.prod(planes) >= 2**31:
        return None
    return Geometry(
        (math.prod(planes), rows, 1, columns), (plane_stride, pitch, columns * element, element)
    )


def packed_as(info: TensorInfo, output: TensorInfo) -> Geometry | None:
    """Elements with no gap between them, seen in the output's shape."""
    if not _is_packed(info.shape, info.strides, info.dtype.itemsize):
        return None
    return with_four_axes(output.shape, TensorInfo(output.shape, output.dtype).strides)


def merged_stride(shape: tuple[int, ...], strides: tuple[int, ...]) -> int | None:
    """The one stride that walks all these axes in order; 0 for a single element."""
    axes = [(length, stride) for length, stride in zip(shape, strides, strict=True) if length > 1]
    for (_, outer), (length, inner) in pairwise(axes):
        if outer != length * inner:
            return None
    return axes[-1][1] if axes else 0


def _is_packed(shape: tuple[int, ...], strides: tuple[int, ...], element: int) -> bool:
    return math.prod(shape) == 1 or merged_stride(shape, strides) == element
