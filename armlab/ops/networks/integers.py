"""Dynamic quantisation: scales that each run computes, and products of the raw integers."""

import numpy as np

from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example, Operand
from armlab.memory import Quantization, TensorInfo
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, stored
from armlab.ops.lowering.rules import as_float32, derive, require_numbers
from armlab.ops.lowering.views import valid_if_whole
from armlab.ops.tensor import reductions
from armlab.ops.tensor.convolution import batch_matmul
from armlab.primitives import Convolution, Reshape, Term
from armlab.primitives.tensor.convolution import OPEN

_BYTES = ("uint8", "int8")


@operator("Network", ("result", "scale", "zero_point"))
def dynamic_quantize(x: Term) -> tuple[Term, Term, Term]:
    """Spreads uint8 over the range of this very tensor, widened to include 0.

    It gives the plain integers, and the scale and the zero point that they go with.
    """
    x, zero = as_float32(x), constant(0)
    low = apply("minimum", Formula(lower_as(reductions.min, x)), zero)
    span = apply("maximum", Formula(lower_as(reductions.max, x)), zero) - low
    scale = evaluate(apply("select", span, span / constant(255), constant(1)), "float32")
    zero_point = evaluate((zero - low) / Formula(scale), "uint8")
    # The steps are at most 255, so adding this much and taking it away rounds them.
    large = constant(1.5 * 2**23)
    steps = Formula(x) / Formula(scale) + large - large
    return evaluate(steps + Formula(zero_point), "uint8"), scale, zero_point


@operator(
    "Network",
    example=Example(
        lambda h, w, c: {"a": (h, w), "b": Operand((w, 2), "int8"), "a_zero": (1,)}, size=(3, 4)
    ),
)
def integer_matmul(
    a: Term, b: Term, a_zero: Term | None = None, b_zero: Term | None = None
) -> Term:
    """(a - a_zero) @ (b - b_zero) of uint8 or int8, as float32, ready to be scaled.

    A sum is exact while it stays under 2**24. `a_zero` broadcasts against `a`, and `b_zero` against
    `b`. Shapes are as for `batch_matmul`.
    """
    for term in filter(None, (a, b, a_zero, b_zero)):
        require_numbers(term, _BYTES)
    known = b_zero.constant if b_zero else None
    is_even = b_zero is None or (known is not None and known.min() == known.max())
    by_row = a_zero is None or a_zero.shape[-1:] in ((), (1,))
    fits = len(a.shape) >= 2 and len(b.shape) == 2 and a.shape[-1] == b.shape[0]
    if not (is_even and by_row and fits and b.dtype == (b_zero or b).dtype):
        return lower_as(batch_matmul, _centred(a, a_zero), _centred(b, b_zero))
    # A kernel needs fixed zero points, so it takes the middle of a's range. What that lacks is the
    # same for each element of a row, and meets the sum of each column of b.
    middle = 128 * (a.dtype == "uint8")
    weights = _shifted(b, 0 if known is None else int(known.min()))
    sums = _product(_shifted(a, middle), weights)
    if a_zero is None and not middle:
        return sums
    ones = np.ones((1, b.shape[0]), np.int8)
    columns = _product(_shifted(Term(TensorInfo(ones.shape, "int8"), constant=ones), 0), weights)
    lack = stored(constant(middle) - Formula(a_zero)) if a_zero else constant(middle)
    return evaluate(Formula(sums) + lack * Formula(columns), "float32")


def _centred(x: Term, zero_point: Term | None) -> Term:
    return evaluate(Formula(x) - Formula(zero_point) if zero_point else Formula(x), "float32")


def _shifted(x: Term, zero_point: int) -> Term:
    return Term(derive(x.info, quantization=Quantization(1, zero_point)), Reshape(), (x,))


def _product(a: Term, b: Term) -> Term:
    info = TensorInfo((*a.shape[:-1], b.shape[1]), "float32")
    return valid_if_whole(Term(info, Convolution("IO", OPEN), (a, b)), a, b)
