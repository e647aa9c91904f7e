"""Functions of one tensor: NumPy's, and the activations of networks.

On quantised bytes each is a table of its 256 results, which is computed once.
"""

import builtins
import math
from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np

from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.parameters import Number
from armlab.memory import TensorInfo
from armlab.ops.lowering.formula import (
    Formula,
    apply,
    constant,
    evaluate,
    evaluate_integers,
    nearest_whole,
)
from armlab.ops.lowering.network import Result, activate, look_up, result_quantization, unit_range
from armlab.ops.lowering.rules import ARITHMETIC_TYPES, WIDE_INTEGERS, require_numbers
from armlab.primitives import Term
from armlab.primitives.tensor.elementwise import Opcode

_EVERY_BYTE = {
    name: np.arange(256).astype(name).reshape(1, 1, 1, 256) for name in ("uint8", "int8")
}
_POSITIVE = Example(lambda h, w, c: {"x": Operand(span=(0.1, 2.5))})


@operator("Arithmetic")
def abs(x: Term, *, quantization: Result = None) -> Term:
    """The magnitude, in the same type.

    A quantised tensor stands for its real values, and the result is quantised like it unless
    `quantization` is given.
    """
    return _map(x, builtins.abs, quantization, keeps_type=True)


@operator("Arithmetic")
def negative(x: Term, *, quantization: Result = None) -> Term:
    """-x. Types are as for `abs`."""
    return _map(x, _opcode("negate"), quantization, keeps_type=True)


@operator("Arithmetic")
def exp(x: Term, *, quantization: Result = None) -> Term:
    """e to the power x. Plain integers give float32; quantised ones are as for `abs`."""
    return _map(x, _opcode("exp"), quantization)


@operator("Arithmetic", example=_POSITIVE)
def log(x: Term, *, quantization: Result = None) -> Term:
    """The natural logarithm. Types are as for `exp`."""
    return _map(x, _opcode("log"), quantization)


@operator("Arithmetic", example=_POSITIVE)
def sqrt(x: Term, *, quantization: Result = None) -> Term:
    """The square root. Types are as for `exp`."""
    return _map(x, Formula.sqrt, quantization)


@operator("Arithmetic", example=_POSITIVE)
def rsqrt(x: Term, *, quantization: Result = None) -> Term:
    """1 / sqrt(x). Types are as for `exp`."""
    return _map(x, lambda value: constant(1) / value.sqrt(), quantization)


@operator("Network")
def relu(x: Term, *, quantization: Result = None) -> Term:
    """max(x, 0). Types are as for `abs`."""
    return _map(x, lambda value: activate(value, "relu"), quantization, keeps_type=True)


@operator("Network", example=Example(lambda h, w, c: {"x": Operand(span=(-3, 9))}))
def relu6(x: Term, *, quantization: Result = None) -> Term:
    """x, held between 0 and 6. Types are as for `abs`."""
    return _map(x, lambda value: activate(value, "relu6"), quantization, keeps_type=True)


@operator("Network")
def leaky_relu(
    x: Term,
    slope: Annotated[float, Number(slider=(0, 1), step=0.01)] = 0.2,
    *,
    quantization: Result = None,
) -> Term:
    """x where it is positive, and x * slope elsewhere. Types are as for `exp`."""
    return _map(x, lambda value: apply("prelu", value, constant(slope)), quantization)


@operator("Network")
def hard_swish(x: Term, *, quantization: Result = None) -> Term:
    """x * relu6(x + 3) / 6. Types are as for `exp`."""
    return _map(x, _opcode("hard_swish"), quantization)


@operator("Network")
def logistic(x: Term, *, quantization: Result = None) -> Term:
    """1 / (1 + exp(-x)). Types are as for `exp`, but a quantised result spans 0 to 1 by default."""
    return _map(x, _opcode("logistic"), quantization or unit_range(x, signed=False))


@operator("Network")
def tanh(x: Term, *, quantization: Result = None) -> Term:
    """The hyperbolic tangent.

    Types are as for `exp`, but a quantised result spans -1 to 1 by default.
    """
    return _map(x, _opcode("tanh"), quantization or unit_range(x, signed=True))


@operator("Network")
def gelu(x: Term, approximate: bool = False, *, quantization: Result = None) -> Term:
    """x times the chance that a standard normal value is below it. Types are as for `exp`.

    `approximate` takes that chance as (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2.
    """

    def weigh(value: Formula) -> Formula:
        if approximate:  # (1 + tanh(t)) / 2 is logistic(2 t)
            gain = 2 * math.sqrt(2 / math.pi)
            cubic = (value * value * constant(0.044715 * gain) + constant(gain)) * value
            return value * apply("logistic", cubic)
        half = value * constant(0.5)
        return half + half * apply("erf", value * constant(math.sqrt(0.5)))

    return _map(x, weigh, quantization)


@operator("Network")
def hard_sigmoid(
    x: Term,
    slope: Annotated[float, Number(slider=(0, 1), step=0.01)] = 1 / 6,
    offset: Annotated[float, Number(slider=(0, 1), step=0.01)] = 0.5,
    *,
    quantization: Result = None,
) -> Term:
    """x * slope + offset, held between 0 and 1. Types are as for `logistic`."""

    def ramp(value: Formula) -> Formula:
        return apply("clamp", value * constant(slope) + constant(offset), constant(0), constant(1))

    return _map(x, ramp, quantization or unit_range(x, signed=False))


@operator("Network")
def elu(
    x: Term,
    alpha: Annotated[float, Number(slider=(0, 2), step=0.01)] = 1.0,
    *,
    quantization: Result = None,
) -> Term:
    """x where it is positive, and alpha (exp(x) - 1) elsewhere. Types are as for `exp`."""

    def bend(value: Formula) -> Formula:
        below = (apply("exp", value) - constant(1)) * constant(alpha)
        return apply("select", value > constant(0), value, below)

    return _map(x, bend, quantization)


@operator("Network")
def softplus(x: Term, *, quantization: Result = None) -> Term:
    """log(1 + exp(x)), computed so that it does not overflow. Types are as for `exp`."""

    def smooth(value: Formula) -> Formula:
        small = apply("exp", apply("negate", builtins.abs(value)))
        # Below this, log(1 + small) is nearer to `small` than float32 can compute it.
        rest = apply("select", small > constant(3e-4), apply("log", small + constant(1)), small)
        return activate(value, "relu") + rest

    return _map(x, smooth, quantization)


@operator("Arithmetic")
def erf(x: Term, *, quantization: Result = None) -> Term:
    """The error function, to within 1e-6. Types are as for `exp`."""
    return _map(x, _opcode("erf"), quantization)


@operator("Arithmetic")
def sign(x: Term, *, quantization: Result = None) -> Term:
    """-1, 0 or 1, as x is negative, zero or positive. NaN stays. Types are as for `abs`."""

    def signum(value: Formula) -> Formula:
        zero = constant(0)
        return apply("select", builtins.abs(value) > zero, (value > zero) - (zero > value), value)

    return _map(x, signum, quantization, keeps_type=True)


@operator("Arithmetic")
def round(
    x: Term,
    towards: Literal["nearest", "down", "up", "zero"] = "nearest",
    *,
    quantization: Result = None,
) -> Term:
    """A whole number beside x. "nearest" takes ties to even. Types are as for `exp`.

    "down" is NumPy's `floor`, "up" its `ceil`, and "zero" its `trunc`.
    """
    rules = {
        "nearest": nearest_whole,
        "down": _opcode("floor"),
        "up": lambda value: apply("negate", apply("floor", apply("negate", value))),
        "zero": _opcode("truncate"),
    }
    return _map(x, rules[towards], quantization)


@operator("Arithmetic", example=Example(parameters={"low": -1, "high": 1.5}))
def clip(
    x: Term,
    low: Annotated[float | None, Number(suggested=0)] = None,
    high: Annotated[float | None, Number(suggested=255)] = None,
    *,
    quantization: Result = None,
) -> Term:
    """x, held between `low` and `high`, of which either may be None. Types are as for `abs`."""

    def hold(value: Formula) -> Formula:
        if low is not None and high is not None:
            return apply("clamp", value, constant(low), constant(high))
        if low is not None:
            return apply("maximum", value, constant(low))
        return value if high is None else apply("minimum", value, constant(high))

    return _map(x, hold, quantization, keeps_type=True)


def _opcode(opcode: Opcode) -> Callable[[Formula], Formula]:
    return lambda value: apply(opcode, value)


def _map(
    x: Term,
    function: Callable[[Formula], Formula],
    asked: tuple[float, int] | None,
    keeps_type: bool = False,
) -> Term:
    quantization = result_quantization(x, asked)
    if quantization is None:
        require_numbers(x, ARITHMETIC_TYPES + WIDE_INTEGERS if keeps_type else ARITHMETIC_TYPES)
        if x.dtype in WIDE_INTEGERS:
            return evaluate_integers(function(Formula(x)), x.dtype)
        keeps_type |= x.info.dtype.kind == "f"
        return evaluate(function(Formula(x)), x.dtype if keeps_type else "float32")
    if (every_byte := _EVERY_BYTE.get(x.dtype)) is None:
        return evaluate(function(Formula(x)), x.dtype, quantization)
    info = TensorInfo(every_byte.shape, x.dtype, quantization=x.info.quantization)
    table = evaluate(function(Formula(Term(info, constant=every_byte))), x.dtype, quantization)
    return look_up(x, table)
