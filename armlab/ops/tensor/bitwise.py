"""Operators on the bits of integers."""

import numpy as np

from armlab.errors import ArgumentError, DTypeError
from armlab.graph.definition import operator
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate_integers
from armlab.ops.lowering.rules import require_numbers
from armlab.primitives import Term
from armlab.primitives.tensor.elementwise import Opcode

_TYPES = ("bool", "uint8", "int8", "uint16", "int16", "uint32", "int32")


@operator("Pixels")
def bitwise_and(a: Term, b: Term) -> Term:
    """The bits that are set in both. Shapes broadcast as in NumPy.

    The tensors need one type, of up to 32 bits; one may be a whole number, or a list of one for
    each channel. OpenCV also takes the bits of floats, and a mask.
    """
    return _combined("and", a, b)


@operator("Pixels")
def bitwise_or(a: Term, b: Term) -> Term:
    """The bits that are set in either. Shapes and types are as for `bitwise_and`."""
    return _combined("or", a, b)


@operator("Pixels")
def bitwise_xor(a: Term, b: Term) -> Term:
    """The bits that are set in just one. Shapes and types are as for `bitwise_and`."""
    return _combined("xor", a, b)


@operator("Pixels")
def bitwise_not(x: Term) -> Term:
    """Every bit flipped, which inverts a mask."""
    require_numbers(x, _TYPES)
    ones = constant(1 if x.dtype == "bool" else -1)
    return evaluate_integers(apply("xor", Formula(x), ones), x.dtype)


def _combined(opcode: Opcode, a: Term, b: Term) -> Term:
    if _is_number(a):
        a, b = b, a
    require_numbers(a, _TYPES)
    if _is_number(b):
        limits = np.iinfo("uint8" if a.dtype == "bool" else a.dtype)
        low, high = limits.min, 1 if a.dtype == "bool" else limits.max
        if b.constant is not None and not low <= b.constant.min() <= b.constant.max() <= high:
            raise ArgumentError(f"a number must be from {low} to {high} for {a.dtype}")
    else:
        require_numbers(b, _TYPES)
        if a.dtype != b.dtype:
            raise DTypeError(f"it needs one type, not {a.dtype} and {b.dtype}; cast one of them")
    return evaluate_integers(apply(opcode, Formula(a), Formula(b)), a.dtype)


def _is_number(x: Term) -> bool:
    """Numbers and lists arrive as float32."""
    return x.dtype == "float32" and len(x.shape) < 2
