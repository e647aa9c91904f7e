"""Neighbourhood filters, and the magnitude of their gradients."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np

from armlab.errors import DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.image_axes import image_axes
from armlab.graph.parameters import Integer, Number
from armlab.graph.primitives import Filter, Term
from armlab.ops._formula import Formula, evaluate
from armlab.ops._rules import (
    BorderName,
    BorderValue,
    convert,
    derive,
    make_border,
    require_numbers,
    span,
    through_float32,
)

_WEIGHT_BITS = 8  # of a uint8 filter's weights, on each axis


@operator("Filters")
def gaussian_blur(
    x: Term,
    size: Annotated[int, Integer(1, 63, odd=True)] = 3,
    sigma: Annotated[float | None, Number(0.01, 1000, (0.1, 10), 0.1, suggested=1.5)] = None,
    *,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """Blurs with a Gaussian of `size` by `size` pixels.

    Without `sigma` the weights are binomial: 1 2 1, or 1 4 6 4 1, and so on. For uint8 they are
    rounded to multiples of 1/256, which changes no binomial weight up to size 9.
    """
    require_numbers(x)
    make_border(x, border, border_value)
    if sigma is None:
        weights = np.array(_binomial(size))
    else:
        weights = np.exp(-0.5 * ((np.arange(size) - size // 2) / sigma) ** 2)
    weights /= weights.sum()

    def blur(image: Term) -> Term:
        taps, bits = _fixed_point(weights) if image.dtype == "uint8" else (weights.tolist(), 0)
        return _filter(image, taps, taps, image.dtype, border, border_value, shift=2 * bits)

    return through_float32(x, blur)


@operator("Filters", outputs=("dx", "dy"))
def sobel(
    x: Term,
    size: Literal[3, 5, 7] = 3,
    *,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> tuple[Term, Term]:
    """The horizontal and vertical gradients, (dx, dy).

    They are int16, saturated, for a uint8 image, and float32 for any other.
    """
    require_numbers(x)
    make_border(x, border, border_value)
    smooth = _binomial(size)
    slope = np.convolve(_binomial(size - 1), [-1, 1]).tolist()
    image, dtype = (x, "int16") if x.dtype == "uint8" else (convert(x, "float32"), "float32")
    return (
        _filter(image, smooth, slope, dtype, border, border_value),
        _filter(image, slope, smooth, dtype, border, border_value),
    )


@operator("Filters")
def magnitude(dx: Term, dy: Term, norm: Literal["l2", "l1"] = "l2") -> Term:
    """The gradient's length: sqrt(dx² + dy²) for "l2", |dx| + |dy| for "l1". It keeps the type."""
    require_numbers(dx)
    require_numbers(dy)
    if dx.shape != dy.shape:
        raise ShapeError(f"dx is {dx.shape} but dy is {dy.shape}; they need one shape")
    if dx.dtype != dy.dtype:
        raise DTypeError(f"dx is {dx.dtype} but dy is {dy.dtype}; they need one type")
    a, b = Formula(dx), Formula(dy)
    return evaluate(abs(a) + abs(b) if norm == "l1" else (a * a + b * b).sqrt(), dx.dtype)


def _binomial(size: int) -> list[float]:
    return [float(math.comb(size - 1, k)) for k in range(size)]


def _fixed_point(weights: Sequence[float] | np.ndarray) -> tuple[list[float], int]:
    """Symmetric whole taps that sum to exactly 2^bits, with the fewest bits that hold them.

    Rounding the running sum keeps the error of each tap from piling up across an edge.
    """
    bits = _WEIGHT_BITS
    running = np.rint(np.cumsum(weights[: len(weights) // 2]) * 2**bits)
    side = np.diff(running, prepend=0)
    taps = np.concatenate([side, [2**bits - 2 * side.sum()], side[::-1]])
    while bits and not (taps % 2).any():
        taps, bits = taps / 2, bits - 1
    return taps.tolist(), bits


def _filter(
    x: Term,
    vertical: Sequence[float],
    horizontal: Sequence[float],
    dtype: str,
    border: BorderName,
    border_value: float,
    shift: int = 0,
) -> Term:
    axes = image_axes(x.info)
    valid = list(x.info.valid_region)
    for axis, taps in ((axes.height, vertical), (axes.width, horizontal)):
        radius, start, stop = len(taps) // 2, valid[axis].start, valid[axis].stop
        # A defined border stands in for what lies beyond the image, but not for invalid pixels.
        keeps_start = border != "undefined" and start == 0
        keeps_stop = border != "undefined" and stop == x.shape[axis]
        valid[axis] = span(
            0 if keeps_start else start + radius, stop if keeps_stop else stop - radius
        )
    edge = make_border(x, border, border_value)
    primitive = Filter(tuple(vertical), tuple(horizontal), shift, edge)
    return Term(derive(x.info, dtype=dtype, valid=valid), primitive, (x,))
