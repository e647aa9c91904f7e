"""Filters with weights of the user's own."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError
from armlab.graph.definition import operator
from armlab.graph.parameters import DType, Matrix, Numbers
from armlab.ops.lowering.rules import (
    ARITHMETIC_TYPES,
    BorderName,
    BorderValue,
    convert,
    make_border,
    require_numbers,
)
from armlab.ops.lowering.windows import MAX_WINDOW, centred, separable, stencil
from armlab.primitives import Term
from armlab.primitives.image.stencil import Rows

ResultType = Annotated[str | None, DType(ARITHMETIC_TYPES)]
Taps = Annotated[tuple[float, ...], Numbers(initial=(0.25, 0.5, 0.25), meaning="a list of them")]
_SHARPEN = ((0, -1, 0), (-1, 5, -1), (0, -1, 0))


@operator("Filters")
def filter2d(
    x: Term,
    kernel: Annotated[Rows, Matrix(max_side=MAX_WINDOW, initial=_SHARPEN)],
    *,
    dtype: ResultType = None,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """Correlates each channel with a `kernel` of up to 63 by 63 weights.

    The kernel is not flipped, and its centre is at (height // 2, width // 2), as in OpenCV's
    `filter2D`. The result has the type of `x` unless `dtype` is given; "int16" keeps the negative
    results of a uint8 image. Integer results may differ from OpenCV's by 1, and its default border
    is "reflect". Compute Library takes whole weights, divides by a scale (by their sum if the scale
    is 0) and truncates; here the weights are used as they are.
    """
    require_numbers(x)
    make_border(x, border, border_value)
    weights, dtype = centred(np.array(kernel)), dtype or x.dtype
    if _can_stay_whole(x, dtype) and (divisor := _divisor_for(weights)):
        return stencil(x, np.rint(weights * divisor), dtype, border, border_value, divisor)
    return stencil(convert(x, "float32"), weights, dtype, border, border_value)


@operator("Filters")
def separable_filter(
    x: Term,
    vertical: Taps,
    horizontal: Taps,
    *,
    dtype: ResultType = None,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """`filter2d` with the outer product of two lists of up to 63 weights, in less time.

    OpenCV's `sepFilter2D` takes the horizontal list first.
    """
    require_numbers(x)
    make_border(x, border, border_value)
    if (longest := max(len(vertical), len(horizontal))) > MAX_WINDOW:
        raise ArgumentError(f"a list holds 1 to {MAX_WINDOW} weights, not {longest}")
    down, along = centred(np.array(vertical)), centred(np.array(horizontal))
    dtype, down_bits, along_bits = dtype or x.dtype, _exact_bits(down), _exact_bits(along)
    if _can_stay_whole(x, dtype) and down_bits is not None and along_bits is not None:
        down, along, shift = down * 2**down_bits, along * 2**along_bits, down_bits + along_bits
        return separable(x, down.tolist(), along.tolist(), dtype, border, border_value, shift)
    image = convert(x, "float32")
    return separable(image, down.tolist(), along.tolist(), dtype, border, border_value)


def _can_stay_whole(x: Term, dtype: str) -> bool:
    return x.dtype == "uint8" and dtype in ("uint8", "int16")


def _divisor_for(weights: NDArray[np.float64]) -> int | None:
    """The power of two for a uint8 stencil, if one moves no result by more than a tenth."""
    for bits in range(22, -1, -1):
        whole = np.rint(weights * 2**bits)
        if abs(whole).max() < 2**15 and abs(whole).sum() <= 2**23:
            return 2**bits if 255 * abs(whole / 2**bits - weights).sum() <= 0.1 else None
    return None


def _exact_bits(taps: NDArray[np.float64]) -> int | None:
    """The fewest fraction bits that make these the whole taps of a uint8 filter, if any do."""
    for bits in range(13):
        if not (taps * 2**bits % 1).any():
            return bits if abs(taps).sum() * 2**bits <= 256 else None
    return None
