"""Sines, powers and remainders, each as a few elementwise programs."""

import math

import numpy as np

from armlab.errors import DTypeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.ops.lowering.formula import (
    Formula,
    apply,
    as_integers,
    constant,
    evaluate,
    evaluate_integers,
    stored,
)
from armlab.ops.lowering.rules import WIDE_INTEGERS, as_float32, convert, require_numbers
from armlab.primitives import Term

_TYPES = ("float32", *WIDE_INTEGERS)
# These add up to pi. The first three have so few bits that their products with a count are exact.
_PI_PARTS = (3.140625, 127 / 2**17, -183 / 2**27)
_LAST_PART = math.pi - math.fsum(_PI_PARTS)
_SINE_SERIES = [(-1) ** k / math.factorial(2 * k + 1) for k in range(1, 6)]
_MOST_FACTORS = 8


@operator("Arithmetic")
def sin(x: Term) -> Term:
    """The sine of radians, in float32: to within 1e-6 up to 100,000, and less exact beyond."""
    return _sine(x, 0)


@operator("Arithmetic")
def cos(x: Term) -> Term:
    """The cosine of radians, in float32. It is as exact as `sin`."""
    return _sine(x, 0.5)


def _sine(x: Term, shift: float) -> Term:
    """sin(x + shift pi), by Taylor's series round the nearest multiple of pi."""
    rest = Formula(as_float32(x))
    halves = stored(apply("floor", rest * constant(1 / math.pi) + constant(0.5 + shift)))
    count = halves - constant(shift)
    for part in (*_PI_PARTS, _LAST_PART):
        rest -= count * constant(part)
    rest, two, limit = stored(rest), constant(2), constant(1.6)
    rest = apply("clamp", rest, apply("negate", limit), limit)  # for an x of no exact meaning
    is_odd = halves - apply("floor_divide", halves, two) * two
    angle = stored(apply("select", is_odd, apply("negate", rest), rest))
    square, tail = angle * angle, constant(_SINE_SERIES[-1])
    for coefficient in _SINE_SERIES[-2::-1]:
        tail = tail * square + constant(coefficient)
    return evaluate(angle + stored(tail * square) * angle, "float32")


@operator(
    "Arithmetic",
    example=Example(
        lambda h, w, c: {"x": Operand(span=(0.5, 4)), "exponent": Operand(span=(0, 3))}
    ),
)
def power(x: Term, exponent: Term) -> Term:
    """x to the power `exponent`, in float32, int32 or int64. Shapes broadcast as in NumPy.

    A negative float needs a whole exponent, and otherwise gives NaN. Integers need a whole one.
    They wrap round, and a negative power of one is rounded towards zero.
    """
    require_numbers(x, _TYPES)
    require_numbers(exponent, _TYPES)
    known = exponent.constant
    is_single = known is not None and known.size == 1 and len(exponent.shape) <= len(x.shape)
    number = float(np.asarray(known).item()) if is_single else math.nan
    finish = evaluate if x.dtype == "float32" else evaluate_integers
    if number in range(1, _MOST_FACTORS + 1):
        return finish(math.prod([base := Formula(x)] * (int(number) - 1), start=base), x.dtype)
    if x.dtype != "float32":
        return _whole_power(x, as_integers(exponent))
    if number in (0.5, -0.5, -1):
        root = Formula(x) if number == -1 else Formula(x).sqrt()
        return evaluate(root if number > 0 else constant(1) / root, "float32")
    base, times = Formula(x), Formula(convert(exponent, "float32"))
    zero, one, two = constant(0), constant(1), constant(2)
    is_one = apply("equal", times, zero) + apply("equal", abs(base), one)
    size = stored(apply("select", is_one, one, apply("exp", times * apply("log", abs(base)))))
    parity = times - apply("floor_divide", times, two) * two
    odd = apply("select", apply("equal", parity, one), apply("negate", size), constant(math.nan))
    return evaluate(
        apply("select", zero > base, apply("select", parity, odd, size), size), "float32"
    )


def _whole_power(x: Term, exponent: Term) -> Term:
    """By squaring, from the exponent's lowest bit. Past 63, only -1, 0 and 1 would fit."""

    def held(formula: Formula) -> Formula:
        return Formula(evaluate_integers(formula, x.dtype))

    base, times, one = Formula(x), Formula(exponent), constant(1)
    result, square, size = one, base, held(abs(times))
    for bit in range(6):
        is_set = apply("and", size, constant(1 << bit))
        result, square = (
            held(apply("select", is_set, result * square, result)),
            held(square * square),
        )
    inverse = apply("select", abs(base) > one, constant(0), result)
    result = apply("select", base, result, apply("equal", size, constant(0)))
    return evaluate_integers(apply("select", constant(0) > times, inverse, result), x.dtype)


@operator("Arithmetic", example=Example(lambda h, w, c: {"b": Operand(span=(1, 3))}))
def remainder(a: Term, b: Term, *, truncate: bool = False) -> Term:
    """a - b floor(a / b), which has the sign of b, in float32, int32 or int64.

    With `truncate` it has the sign of a, as in C. Shapes broadcast as in NumPy. Integers give 0
    where b is 0. A float's result is right to within a rounding of `a`.
    """
    require_numbers(a, _TYPES)
    require_numbers(b, _TYPES)
    x, y, zero = Formula(a), Formula(b), constant(0)
    if a.dtype != "float32":
        quotient = apply("divide" if truncate else "floor_divide", x, y)
        return evaluate_integers(apply("select", y, x - quotient * y, zero), a.dtype)
    if b.dtype != "float32":
        raise DTypeError(f"it needs one type, not float32 and {b.dtype}; cast one of them")
    quotient = apply("truncate", x / y)
    rest = apply("select", quotient, x - quotient * y, x)  # an infinite b leaves a
    # A quotient that was rounded up to a whole number takes too much away.
    is_over = zero > rest * x
    rest = apply("select", is_over, rest + apply("select", x > zero, abs(y), zero - abs(y)), rest)
    if truncate:
        return evaluate(rest, "float32")
    rest = stored(rest)
    differs = (rest > zero) * (zero > y) + (zero > rest) * (y > zero)
    return evaluate(apply("select", differs, rest + y, rest), "float32")
