"""Comparisons, which give masks, and the choice between two tensors by a mask."""

import math
from collections.abc import Callable

import numpy as np

from armlab.errors import ArgumentError, DTypeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.memory import TensorInfo
from armlab.ops.lowering.formula import (
    Formula,
    apply,
    as_integers,
    broadcast_info,
    broadcast_planes,
    constant,
    evaluate,
    evaluate_integers,
)
from armlab.ops.lowering.network import scale_and_zero_point
from armlab.ops.lowering.rules import ARITHMETIC_TYPES, convert, require_numbers
from armlab.ops.lowering.views import refuse_channel_quantisation, reshaped, sliced_along
from armlab.primitives import Reshape, Select, Term

_WIDE_TYPES = ("int32", "uint32", "int64", "uint64")  # which float32 does not hold
_TYPES = ("bool", *ARITHMETIC_TYPES, *_WIDE_TYPES)
_FEW_LEVELS = Example(lambda h, w, c: dict.fromkeys("ab", Operand(span=(0, 2))))

# Makes a comparison's formula from those of a > b, a < b and a == b.
_Relation = Callable[[Formula, Formula, Formula], Formula]


@operator("Arithmetic", example=Example(lambda h, w, c: {"condition": Operand(dtype="bool")}))
def where(condition: Term, a: Term, b: Term) -> Term:
    """`a` where `condition` is not 0, and `b` elsewhere.

    The three shapes broadcast as in NumPy. `a` and `b` need one type, which may be any, and one
    quantisation. A number, or a list of one for each channel, takes the other's type.
    """
    require_numbers(condition, _TYPES)
    a, b = (a, _number_like(b, a)) if _is_number(b) else (_number_like(a, b), b)
    refuse_channel_quantisation(a)
    if (a.dtype, a.info.quantization) != (b.dtype, b.info.quantization):
        raise DTypeError(
            f"a is {a.info} but b is {b.info}; give them one type with cast, or with quantize"
        )
    operands = (
        condition if condition.info.dtype.itemsize == 1 else convert(condition, "bool"),
        a,
        b,
    )
    info = broadcast_info([each.info for each in operands], a.dtype, a.info.quantization)
    return Term(info, Select(), tuple(broadcast_planes(each, info) for each in operands))


@operator("Arithmetic", example=_FEW_LEVELS)
def equal(a: Term, b: Term) -> Term:
    """Where a == b, as a bool mask.

    Shapes broadcast as in NumPy, and types may differ. Integers of 32 and 64 bits are compared
    exactly, and only with integers. Quantised tensors stand for their real values. NaN equals
    nothing, and is neither less nor greater than anything.
    """
    return _compare(a, b, lambda over, under, same: same)


@operator("Arithmetic", example=_FEW_LEVELS)
def not_equal(a: Term, b: Term) -> Term:
    """Where a != b, as a bool mask. Shapes and types are as for `equal`."""
    return _compare(a, b, lambda over, under, same: constant(1) - same)


@operator("Arithmetic", example=_FEW_LEVELS)
def less(a: Term, b: Term) -> Term:
    """Where a < b, as a bool mask. Shapes and types are as for `equal`."""
    return _compare(a, b, lambda over, under, same: under)


@operator("Arithmetic", example=_FEW_LEVELS)
def less_equal(a: Term, b: Term) -> Term:
    """Where a <= b, as a bool mask. Shapes and types are as for `equal`."""
    return _compare(a, b, lambda over, under, same: under + same)


@operator("Arithmetic", example=_FEW_LEVELS)
def greater(a: Term, b: Term) -> Term:
    """Where a > b, as a bool mask. Shapes and types are as for `equal`."""
    return _compare(a, b, lambda over, under, same: over)


@operator("Arithmetic", example=_FEW_LEVELS)
def greater_equal(a: Term, b: Term) -> Term:
    """Where a >= b, as a bool mask. Shapes and types are as for `equal`."""
    return _compare(a, b, lambda over, under, same: over + same)


def _compare(a: Term, b: Term, relation: _Relation) -> Term:
    for each in (a, b):
        if not scale_and_zero_point(each):
            require_numbers(each, _TYPES)
    if not {a.dtype, b.dtype} & {*_WIDE_TYPES}:
        if "float16" in (a.dtype, b.dtype) and not (a.info.quantization or b.info.quantization):
            a, b = _number_like(a, b), _number_like(b, a)  # or 0.1 would equal no element
        return evaluate(relation(*_order(Formula(a), Formula(b))), "bool")
    for each in (a, b):
        require_numbers(each, _TYPES)
    a, b = as_integers(a), as_integers(b)
    if not {a.dtype, b.dtype} & {*_WIDE_TYPES[1:]}:
        return evaluate_integers(relation(*_order(Formula(a), Formula(b))), "bool")
    return evaluate_integers(relation(*_order_of_64_bits(a, b)), "bool")


def _order(a: Formula, b: Formula) -> tuple[Formula, Formula, Formula]:
    return a > b, b > a, apply("equal", a, b)


def _order_of_64_bits(a: Term, b: Term) -> tuple[Formula, Formula, Formula]:
    """Registers have 32 bits, so the high words decide, and the low words settle a tie."""
    dtype = "uint64" if "uint64" in (a.dtype, b.dtype) else "int64"
    for each in (a, b):
        may_be_negative = each.constant is None or each.constant.min() < 0
        if dtype == "uint64" and each.info.dtype.kind == "i" and may_be_negative:
            raise DTypeError(f"no type holds both uint64 and {each.dtype}; cast one of them")
    (a_low, a_high), (b_low, b_high) = (_words(convert(each, dtype)) for each in (a, b))
    # With its top bit flipped, an unsigned word has the order of a signed one.
    top_bit = Formula(Term(TensorInfo((), "int32"), constant=np.array(-(2**31), np.int32)))
    a_low, b_low = (apply("xor", word, top_bit) for word in (a_low, b_low))
    if dtype == "uint64":
        a_high, b_high = (apply("xor", word, top_bit) for word in (a_high, b_high))
    (over, under, tie), low = _order(a_high, b_high), _order(a_low, b_low)
    return apply("select", tie, low[0], over), apply("select", tie, low[1], under), tie * low[2]


def _words(x: Term) -> list[Formula]:
    """The low and the high 32 bits of each element."""
    pairs = Term(TensorInfo((math.prod(x.shape), 2), "int32"), Reshape(), (x,))
    words = (sliced_along(pairs, 1, range(at, at + 1)) for at in (0, 1))
    return [Formula(reshaped(w, x.shape, x.info.valid_region, x.info.layout)) for w in words]


def _is_number(x: Term) -> bool:
    """Numbers and lists arrive as float32 constants."""
    return x.constant is not None and x.dtype == "float32" and len(x.shape) < 2


def _number_like(x: Term, other: Term) -> Term:
    """A number in the other's type, which must hold it unless it is a float or is quantised."""
    if x.constant is None or not _is_number(x):
        return x
    refuse_channel_quantisation(other)
    if quantization := other.info.quantization:
        values = quantization.quantize(x.constant, other.dtype)
    elif other.info.dtype.kind in "fc":
        with np.errstate(over="ignore"):
            values = x.constant.astype(other.dtype)
    else:
        whole = np.asarray(as_integers(x).constant)
        values = whole.astype(other.dtype)
        if (values != whole).any():
            raise ArgumentError(f"{other.dtype} cannot hold {whole[values != whole][0]}")
    info = TensorInfo(x.shape, other.dtype, quantization=quantization)
    return Term(info, constant=np.asarray(values))
