"""Lowers the filters that look at a centred window, and finds what stays valid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.graph.image_axes import image_axes
from armlab.memory import TensorInfo
from armlab.ops.lowering.rules import BorderName, derive, make_border, span
from armlab.primitives import Filter, Stencil, Term

MAX_WINDOW = 63


def windowed(x: Term, sides: Sequence[int], dtype: str, border: BorderName) -> TensorInfo:
    """The type of a filter's result, whose valid region has shrunk by the window's radius."""
    valid = list(x.info.valid_region)
    for axis, side in zip(image_axes(x.info)[:2], sides, strict=True):
        radius, start, stop = side // 2, valid[axis].start, valid[axis].stop
        # A defined border stands in for what lies beyond the image, but not for invalid pixels.
        keeps_start = border != "undefined" and start == 0
        keeps_stop = border != "undefined" and stop == x.shape[axis]
        valid[axis] = span(
            0 if keeps_start else start + radius, stop if keeps_stop else stop - radius
        )
    return derive(x.info, dtype=dtype, valid=valid)


def centred(window: NDArray[Any]) -> NDArray[Any]:
    """Zeros after an even side make it odd, which puts its centre where OpenCV has it."""
    return np.pad(window, [(0, 1 - side % 2) for side in window.shape])


def separable(
    x: Term,
    vertical: Sequence[float],
    horizontal: Sequence[float],
    dtype: str,
    border: BorderName,
    border_value: float,
    shift: int = 0,
) -> Term:
    info = windowed(x, (len(vertical), len(horizontal)), dtype, border)
    edge = make_border(x, border, border_value)
    return Term(info, Filter(tuple(vertical), tuple(horizontal), shift, edge), (x,))


def stencil(
    x: Term,
    weights: NDArray[Any],
    dtype: str,
    border: BorderName,
    border_value: float,
    divisor: int = 1,
) -> Term:
    rows = tuple(map(tuple, weights.tolist()))
    primitive = Stencil(rows, divisor, make_border(x, border, border_value))
    return Term(windowed(x, weights.shape, dtype, border), primitive, (x,))
