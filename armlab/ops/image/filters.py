"""Neighbourhood filters, and the magnitude of their gradients."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np

from armlab.errors import DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.parameters import Integer, Number
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.ops.lowering.rules import (
    BorderName,
    BorderValue,
    convert,
    make_border,
    require_numbers,
)
from armlab.ops.lowering.windows import separable, stencil, weighted_mean, windowed
from armlab.primitives import Box, Term

MAX_BOX_SIDE = 4096
_SMALL_BOX = 15  # up to this side a stencil sums in 16 bits, which beats running sums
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
    rounded to multiples of 1/256, which changes no binomial weight up to size 9. OpenCV's default
    weights are these up to size 5, and its default border is "reflect". Compute Library truncates.
    """
    require_numbers(x)
    make_border(x, border, border_value)
    if sigma is None:
        weights = np.array(_binomial(size))
    else:
        weights = np.exp(-0.5 * ((np.arange(size) - size // 2) / sigma) ** 2)
    weights /= weights.sum()
    if x.dtype == "uint8":
        taps, bits = _fixed_point(weights)
        return separable(x, taps, taps, "uint8", border, border_value, shift=2 * bits)
    taps = weights.tolist()
    return separable(convert(x, "float32"), taps, taps, x.dtype, border, border_value)


@operator("Filters")
def box_blur(
    x: Term,
    size: Annotated[int, Integer(1, MAX_BOX_SIDE, slider=(1, 151))] = 3,
    *,
    width: Annotated[int | None, Integer(1, MAX_BOX_SIDE, slider=(1, 151), suggested=9)] = None,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """The mean of `size` by `size` pixels, or of `size` rows by `width` columns.

    An even side reaches further up or left, as in OpenCV. For uint8, any size takes about as long.
    OpenCV's default border is "reflect", and Compute Library truncates the mean.
    """
    require_numbers(x)
    edge, sides = make_border(x, border, border_value), (size, width or size)
    if x.dtype != "uint8":
        down, across = ([1 / side] * side for side in sides)
        return weighted_mean(convert(x, "float32"), down, across, x.dtype, border, border_value)
    if all(side % 2 and side <= _SMALL_BOX for side in sides):
        return stencil(x, np.ones(sides), "uint8", border, border_value, math.prod(sides))
    return Term(windowed(x, sides, "uint8", border), Box(*sides, edge), (x,))


@operator("Filters", outputs=("dx", "dy"))
def sobel(
    x: Term,
    size: Literal[3, 5, 7] = 3,
    *,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> tuple[Term, Term]:
    """The horizontal and vertical gradients, (dx, dy).

    They are int16, saturated, for a uint8 image, and float32 for any other. OpenCV's default border
    is "reflect", and Compute Library gives int32 for size 7.
    """
    slope = np.convolve(_binomial(size - 1), [-1, 1]).tolist()
    return _gradients(x, _binomial(size), slope, border, border_value)


@operator("Filters", outputs=("dx", "dy"))
def scharr(
    x: Term, *, border: BorderName = "replicate", border_value: BorderValue = 0
) -> tuple[Term, Term]:
    """Like `sobel` of size 3, but smoothed by 3 10 3, which treats all directions more alike."""
    return _gradients(x, [3, 10, 3], [-1, 0, 1], border, border_value)


@operator("Filters")
def laplacian(
    x: Term,
    size: Literal[1, 3, 5, 7] = 1,
    *,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """The sum of the second derivatives along both axes. Its type is as for `sobel`.

    Size 1 is the four neighbours less 4 times the pixel, and the others smooth as `sobel` does.
    These are OpenCV's kernels; its default border is "reflect".
    """
    image, dtype = _for_derivatives(x, border, border_value)
    curve = np.convolve(_binomial(max(size - 2, 1)), [1, -2, 1])
    across = np.outer(np.array(_binomial(size) if size > 1 else [0, 1, 0]), curve)
    return stencil(image, across + across.T, dtype, border, border_value)


@operator("Filters")
def magnitude(dx: Term, dy: Term, norm: Literal["l2", "l1"] = "l2") -> Term:
    """The gradient's length: sqrt(dx² + dy²) for "l2", |dx| + |dy| for "l1". It keeps the type.

    OpenCV has only "l2", and only for floats.
    """
    a, b = _gradient(dx, dy)
    return evaluate(abs(a) + abs(b) if norm == "l1" else (a * a + b * b).sqrt(), dx.dtype)


@operator("Filters")
def phase(dx: Term, dy: Term, unit: Literal["degrees", "radians"] = "degrees") -> Term:
    """The gradient's direction in float32, from 0 up to a whole turn: 0 is right, and 90° is down.

    OpenCV's default is radians, and it approximates to about 0.3°. Compute Library gives uint8,
    with 256 for a turn, or whole degrees up to 180 when it is unsigned.
    """
    a, b = _gradient(dx, dy)
    angle, turn = apply("atan2", b, a), constant(360 if unit == "degrees" else math.tau)
    if unit == "degrees":
        angle *= constant(180 / math.pi)
    zero = constant(0)
    angle = apply("select", zero > angle, angle + turn, angle)
    # A tiny negative angle has just been rounded to a whole turn.
    return evaluate(apply("select", apply("equal", angle, turn), zero, angle), "float32")


def _gradient(dx: Term, dy: Term) -> tuple[Formula, Formula]:
    require_numbers(dx)
    require_numbers(dy)
    if dx.shape != dy.shape:
        raise ShapeError(f"dx is {dx.shape} but dy is {dy.shape}; they need one shape")
    if dx.dtype != dy.dtype:
        raise DTypeError(f"dx is {dx.dtype} but dy is {dy.dtype}; they need one type")
    return Formula(dx), Formula(dy)


def _for_derivatives(x: Term, border: BorderName, border_value: float) -> tuple[Term, str]:
    """The image to filter, and the result's type."""
    require_numbers(x)
    make_border(x, border, border_value)
    return (x, "int16") if x.dtype == "uint8" else (convert(x, "float32"), "float32")


def _gradients(
    x: Term, smooth: Sequence[float], slope: Sequence[float], border: BorderName, value: float
) -> tuple[Term, Term]:
    image, dtype = _for_derivatives(x, border, value)
    return (
        separable(image, smooth, slope, dtype, border, value),
        separable(image, slope, smooth, dtype, border, value),
    )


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
