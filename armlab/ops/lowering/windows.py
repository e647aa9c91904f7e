"""Lowers the filters that look at a centred window, and finds what stays valid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.graph.image_axes import image_axes
from armlab.memory import TensorInfo
from armlab.ops.lowering.rules import BorderName, convert, derive, make_border, span
from armlab.primitives import Filter, Resize, Stencil, Term
from armlab.primitives.image.resize import Resampling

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
    """A result of `dtype`, from sums of the type of `x`: uint8 or float32."""
    edge, (written, ordered) = make_border(x, border, border_value), _sums(x, dtype)
    info = windowed(x, (len(vertical), len(horizontal)), written, border)
    taps = tuple(vertical), tuple(horizontal)
    return convert(Term(info, Filter(*taps, shift, edge, ordered), (x,)), dtype)


def weighted_mean(
    x: Term,
    vertical: Sequence[float],
    horizontal: Sequence[float],
    dtype: str,
    border: BorderName,
    border_value: float,
) -> Term:
    """`separable` for float32 and any number of taps, which sum to 1 and are not negative."""
    taps = [np.array(each) for each in (vertical, horizontal)]
    if max(map(len, taps)) <= MAX_WINDOW:
        down, across = (centred(each).tolist() for each in taps)
        return separable(x, down, across, dtype, border, border_value)
    lengths = [x.shape[axis] for axis in image_axes(x.info)[:2]]
    tables = [
        Resampling(
            np.arange(length, dtype=np.int32) - len(each) // 2,
            np.broadcast_to(each.astype(np.float32), (length, len(each))),
        )
        for length, each in zip(lengths, taps, strict=True)
    ]
    resize = Resize(tables[0], tables[1], make_border(x, border, border_value))
    return convert(Term(windowed(x, [*map(len, taps)], "float32", border), resize, (x,)), dtype)


def stencil(
    x: Term,
    weights: NDArray[Any],
    dtype: str,
    border: BorderName,
    border_value: float,
    divisor: int = 1,
) -> Term:
    """As `separable`, with any window of weights."""
    rows, (written, ordered) = tuple(map(tuple, weights.tolist())), _sums(x, dtype)
    primitive = Stencil(rows, divisor, make_border(x, border, border_value), ordered)
    return convert(Term(windowed(x, weights.shape, written, border), primitive, (x,)), dtype)


def _sums(x: Term, dtype: str) -> tuple[str, bool]:
    """The type that the primitive writes, and whether it must keep the order of its sums.

    Rounding a float32 sum again would turn a difference in its last bit into a whole level.
    """
    return ("float32", dtype != "float32") if x.dtype == "float32" else (dtype, False)
