"""Operators that change the type of the elements."""

from typing import Annotated

import numpy as np

from armlab.errors import DTypeError
from armlab.graph.definition import operator
from armlab.graph.parameters import DType, Number, ScaleAndZeroPoint
from armlab.memory import Quantization
from armlab.ops.lowering.formula import (
    Formula,
    apply,
    constant,
    evaluate,
    evaluate_integers,
    evaluate_wrapping,
    raw,
)
from armlab.ops.lowering.network import QUANTIZED_TYPES, Result, real_values, requantize
from armlab.ops.lowering.rules import (
    ARITHMETIC_TYPES,
    Overflow,
    convert,
    derive,
    full_scale,
    require_numbers,
)
from armlab.primitives import Reshape, Term

_ALL_TYPES = (*ARITHMETIC_TYPES, "uint32", "int32", "uint64", "int64", "bool")


@operator("Pixels")
def cast(
    x: Term,
    dtype: Annotated[str, DType(_ALL_TYPES, initial="float32")],
    *,
    truncate: bool = False,
) -> Term:
    """The same values in another type. Integers round half to even and saturate; NaN gives 0.

    `truncate` casts as C and TFLite do: a float loses its fraction, an integer loses the high bits
    that do not fit, and a quantised tensor gives its raw integers.
    """
    x = raw(x) if truncate else x
    require_numbers(x, _ALL_TYPES)
    target = np.dtype(dtype)
    if not truncate or target.kind not in "iu" or np.can_cast(x.dtype, target):
        return convert(x, dtype)
    if x.info.dtype.kind == "f":
        return evaluate(apply("truncate", Formula(x)), dtype)
    if x.info.dtype.itemsize == target.itemsize == 8:
        raise DTypeError(f"it cannot truncate {x.dtype} to {dtype}; leave truncate out")
    return evaluate_integers(Formula(x), dtype)


@operator("Colour")
def convert_depth(
    x: Term,
    dtype: Annotated[str, DType(ARITHMETIC_TYPES, initial="float32")],
    scale: Annotated[float | None, Number(slider=(0, 4), step=0.01, suggested=1)] = None,
    offset: Annotated[float, Number(slider=(-128, 128))] = 0,
    *,
    overflow: Overflow = "saturate",
) -> Term:
    """x * scale + offset in another type. By default white stays white, where `cast` keeps values.

    White is an integer type's highest value, and 1 for floats. OpenCV's `convertTo` has a scale of
    1 by default. Compute Library's shift right by n is `scale=2**-n`, but rounds down.
    """
    require_numbers(x)
    scaled = Formula(x) * constant(
        full_scale(dtype) / full_scale(x.dtype) if scale is None else scale
    )
    value = scaled + constant(offset) if offset else scaled
    return evaluate_wrapping(value, dtype) if overflow == "wrap" else evaluate(value, dtype)


@operator("Network")
def quantize(
    x: Term,
    quantization: Annotated[tuple[float, int], ScaleAndZeroPoint(initial=(1 / 128, 0))],
    dtype: Annotated[str, DType(QUANTIZED_TYPES)] = "int8",
) -> Term:
    """round(x / scale) + zero_point, saturated. A quantised `x` is requantised.

    Ties go to even; when requantising they go away from zero, as in TFLite.
    """
    if x.info.quantization is None:
        require_numbers(x)
    return requantize(x, dtype, Quantization(*quantization))


@operator("Network")
def dequantize(x: Term) -> Term:
    """The float32 values that a tensor stands for. One that is not quantised is only converted."""
    return real_values(x)


@operator("Network")
def reinterpret(x: Term, quantization: Result = None) -> Term:
    """The same raw integers under another `quantization`, or under none. No byte changes."""
    if x.info.dtype.kind not in "iu":
        raise DTypeError(f"it takes integers, not {x.dtype}; see quantize")
    info = derive(x.info, quantization=quantization and Quantization(*quantization))
    return Term(info, Reshape(), (x,))
