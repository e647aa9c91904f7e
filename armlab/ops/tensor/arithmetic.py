"""Arithmetic on two tensors, element by element."""

from typing import Annotated

import numpy as np

from armlab.errors import DTypeError
from armlab.graph.definition import operator
from armlab.graph.parameters import Number
from armlab.ops.lowering.formula import (
    Formula,
    apply,
    constant,
    evaluate,
    evaluate_integers,
    evaluate_wrapping,
)
from armlab.ops.lowering.network import (
    Activation,
    Result,
    activate,
    changes_values,
    result_quantization,
    scale_and_zero_point,
)
from armlab.ops.lowering.rules import ARITHMETIC_TYPES, WIDE_INTEGERS, Overflow, require_numbers
from armlab.primitives import Term
from armlab.primitives.tensor.elementwise import Opcode


@operator("Arithmetic")
def add(
    a: Term,
    b: Term,
    *,
    overflow: Overflow = "saturate",
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """The sum of two tensors.

    Shapes broadcast and types promote as in NumPy, except that a number, or a list of one for each
    channel, keeps the other operand's type. Integers of 8 and 16 bits round to nearest and
    saturate, as in OpenCV, or keep their low bits if `overflow` is "wrap"; int32 and int64 are
    exact, and always wrap round. Quantised tensors stand for their real values, and the result is
    quantised like the first of them unless `quantization` is given.
    """
    return _combine(_of("add", a, b), a, b, activation, quantization, overflow)


@operator("Arithmetic")
def subtract(
    a: Term,
    b: Term,
    *,
    overflow: Overflow = "saturate",
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """a - b. Shapes and types combine as in `add`."""
    return _combine(_of("subtract", a, b), a, b, activation, quantization, overflow)


@operator("Arithmetic")
def multiply(
    a: Term,
    b: Term,
    scale: Annotated[float, Number(slider=(0, 2), step=0.001)] = 1.0,
    *,
    overflow: Overflow = "saturate",
    activation: Activation = "none",
    quantization: Result = None,
) -> Term:
    """The product of two tensors and `scale`.

    Shapes and types combine as in `add`. `scale=1 / 255` applies a uint8 mask.
    """
    product = _of("multiply", a, b)
    scaled = product if scale == 1 else product * constant(scale)
    return _combine(scaled, a, b, activation, quantization, overflow)


@operator("Arithmetic")
def divide(
    a: Term, b: Term, *, activation: Activation = "none", quantization: Result = None
) -> Term:
    """a / b. Shapes and types combine as in `add`.

    int32 rounds towards zero, and gives 0 where b is 0.
    """
    return _combine(_of("divide", a, b), a, b, activation, quantization)


@operator("Arithmetic")
def floor_divide(a: Term, b: Term, *, quantization: Result = None) -> Term:
    """a / b, rounded down. Shapes and types combine as in `add`; int32 gives 0 where b is 0."""
    return _combine(_of("floor_divide", a, b), a, b, "none", quantization)


@operator("Arithmetic")
def maximum(a: Term, b: Term, *, quantization: Result = None) -> Term:
    """The larger of a and b, or NaN if either is. Shapes and types combine as in `add`."""
    return _combine(_of("maximum", a, b), a, b, "none", quantization)


@operator("Arithmetic")
def minimum(a: Term, b: Term, *, quantization: Result = None) -> Term:
    """The smaller of a and b, or NaN if either is. Shapes and types combine as in `add`."""
    return _combine(_of("minimum", a, b), a, b, "none", quantization)


@operator("Arithmetic")
def squared_difference(a: Term, b: Term, *, quantization: Result = None) -> Term:
    """(a - b) squared. Shapes and types combine as in `add`."""
    difference = _of("subtract", a, b)
    return _combine(difference * difference, a, b, "none", quantization)


@operator("Arithmetic")
def absolute_difference(a: Term, b: Term, *, overflow: Overflow = "saturate") -> Term:
    """|a - b|, as OpenCV's `absdiff`. Shapes and types combine as in `add`."""
    return _combine(abs(_of("subtract", a, b)), a, b, "none", None, overflow)


@operator("Arithmetic")
def blend(
    a: Term,
    b: Term,
    alpha: Annotated[float, Number(slider=(0, 1), step=0.01)] = 0.5,
    beta: Annotated[float | None, Number(slider=(-1, 1), step=0.01, suggested=0.5)] = None,
    offset: Annotated[float, Number(slider=(-128, 128))] = 0,
) -> Term:
    """alpha a + beta b + offset, where `beta` is 1 - alpha unless it is given.

    Shapes and types combine as in `add`. It is OpenCV's `addWeighted`. Compute Library's weighted
    accumulation gives alpha to the new image and 1 - alpha to the accumulator, and truncates.
    """
    _refuse_wide_integers(a, b)
    mixed = Formula(a) * constant(alpha) + Formula(b) * constant(
        1 - alpha if beta is None else beta
    )
    return _combine(mixed + constant(offset) if offset else mixed, a, b, "none", None)


def _refuse_wide_integers(*terms: Term) -> None:
    if wide := [term.dtype for term in terms if term.dtype in WIDE_INTEGERS]:
        raise DTypeError(f"it does not take {wide[0]}; convert it with cast first")


def _of(opcode: Opcode, a: Term, b: Term) -> Formula:
    return apply(opcode, Formula(a), Formula(b))


def _combine(
    value: Formula,
    a: Term,
    b: Term,
    activation: Activation,
    asked: tuple[float, int] | None,
    overflow: Overflow = "saturate",
) -> Term:
    quantized = [term for term in (a, b) if scale_and_zero_point(term)]
    quantization = result_quantization((*quantized, a)[0], asked)
    dtype = _quantized_type(quantized, a, b) if quantized else _result_type(a, b)
    if changes_values(activation, dtype, quantization):
        value = activate(value, activation)
    if dtype in WIDE_INTEGERS:
        return evaluate_integers(value, dtype)
    if overflow == "wrap":
        if quantized:
            raise DTypeError("quantised tensors always saturate; leave overflow out")
        return evaluate_wrapping(value, dtype)
    return evaluate(value, dtype, quantization)


def _quantized_type(quantized: list[Term], a: Term, b: Term) -> str:
    for term in (a, b):
        if term not in quantized and term.dtype != "float32":
            raise DTypeError(
                f"it cannot combine a quantised tensor with plain {term.dtype}; "
                "quantize one or dequantize the other"
            )
    return quantized[0].dtype


def _result_type(a: Term, b: Term) -> str:
    require_numbers(a, (*ARITHMETIC_TYPES, *WIDE_INTEGERS))
    require_numbers(b, (*ARITHMETIC_TYPES, *WIDE_INTEGERS))
    if wide := {a.dtype, b.dtype}.intersection(WIDE_INTEGERS):
        return max(wide)
    fewer, more = sorted((a, b), key=lambda term: len(term.shape))
    if len(fewer.shape) < min(2, len(more.shape)):
        return more.dtype
    promoted = np.promote_types(a.dtype, b.dtype).name
    if promoted not in ARITHMETIC_TYPES:
        raise DTypeError(f"no 16-bit type holds both {a.dtype} and {b.dtype}; cast one of them")
    return promoted


@operator("Network")
def prelu(x: Term, slope: Term, *, quantization: Result = None) -> Term:
    """x where it is positive, and x * slope elsewhere. Shapes and types combine as in `add`."""
    _refuse_wide_integers(x, slope)
    return _combine(_of("prelu", x, slope), x, slope, "none", quantization)
