"""Fourier transforms and complex numbers."""

import math
from typing import Annotated

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.parameters import Integers
from armlab.memory import TensorInfo
from armlab.ops.lowering.formula import Formula, evaluate
from armlab.ops.lowering.network import real_values
from armlab.ops.lowering.views import reshaped, valid_if_whole
from armlab.primitives import Fft, Mix, Reshape, Term

Lengths = Annotated[tuple[int, int] | None, Integers(1, 1 << 20, count=2, suggested=(256, 256))]


@operator("Spectra", example=Example(size=(4, 8)))
def rfft2(x: Term, size: Lengths = None) -> Term:
    """The Fourier transform over the last two axes, as `numpy.fft.rfft2`, in complex64.

    `x` is first cut, or padded with zeros, to `size`: (rows, columns), both powers of two. By
    default each side is padded to the next one. The result has columns / 2 + 1 columns.
    """
    if len(x.shape) < 2:
        raise ShapeError(f"it needs at least two axes, not {x.shape}; reshape a signal to (1, -1)")
    *outer, height, width = x.shape
    rows, columns = size or (1 << (side - 1).bit_length() for side in (height, width))
    if rows.bit_count() != 1 or columns.bit_count() != 1:
        raise ArgumentError(f"size must be powers of two, not {size}")
    planes, kept = math.prod(outer), columns // 2 + 1
    matrices = reshaped(real_values(x), (planes, 1, height, width))
    pairs = Term(TensorInfo((planes, 1, rows, 2 * kept), "float32"), Fft(columns), (matrices,))
    return valid_if_whole(
        Term(TensorInfo((*outer, rows, kept), "complex64"), Reshape(), (pairs,)), x
    )


@operator("Spectra")
def complex_abs(x: Term) -> Term:
    """The float32 magnitude of each complex number. Real numbers have no imaginary part."""
    if x.dtype != "complex64":
        return evaluate(abs(Formula(real_values(x))), "float32")
    *outer, width = x.shape or (1,)
    shape = (math.prod(outer), width)
    parts = Formula(Term(TensorInfo((*shape, 2), "float32"), Reshape(), (x,)))
    squares = evaluate(parts * parts, "float32")
    sums = Term(TensorInfo((*shape, 1), "float32"), Mix(((1, 1),)), (squares,))
    return valid_if_whole(reshaped(evaluate(Formula(sums).sqrt(), "float32"), x.shape), x)
