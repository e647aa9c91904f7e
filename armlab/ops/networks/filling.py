"""Operators that fill a shape, by repeating a tensor or by counting, and the choice of a branch."""

import math
from typing import Annotated

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.operator import OPERATORS
from armlab.graph.parameters import Integer, Integers
from armlab.memory import TensorInfo
from armlab.memory.info import MAX_AXIS
from armlab.ops.lowering.formula import Formula, evaluate, evaluate_integers
from armlab.ops.lowering.rules import WIDE_INTEGERS, require_numbers
from armlab.ops.lowering.views import refuse_channel_quantisation, reshaped, valid_if_whole
from armlab.primitives import Copy, Term

Lengths = Annotated[tuple[int, ...], Integers(1, MAX_AXIS, initial=(1,))]
_MOST_COUNTED = 1 << 24  # float32 holds every whole number up to here


@operator("Shapes", example=Example(parameters={"shape": (2, 1, 1, 1)}))
def broadcast_to(x: Term, shape: Lengths) -> Term:
    """Repeats x along its axes of length 1, and along new first axes, to fill `shape`.

    Where `shape` has a 1, x keeps its own length.
    """
    try:
        return _repeated(x, np.broadcast_shapes(x.shape, shape))
    except ValueError as error:
        raise ShapeError(f"{x.shape} does not broadcast to {shape}") from error.__cause__


@operator("Shapes", example=Example(parameters={"repeats": (2, 3)}))
def tile(x: Term, repeats: Lengths) -> Term:
    """Lays copies of x side by side. `repeats` has their number for each of its last axes."""
    if len(repeats) > len(x.shape):
        raise ArgumentError(f"repeats may have {len(x.shape)} numbers for {x.shape}, not {repeats}")
    for axis, count in enumerate(repeats, start=len(x.shape) - len(repeats)):
        before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
        rows = reshaped(x, (math.prod(before), 1, length * math.prod(after), 1))
        copies = _repeated(rows, (rows.shape[0], count, *rows.shape[2:]))
        x = reshaped(copies, (*before, count * length, *after))
    return x


def _repeated(x: Term, shape: tuple[int, ...]) -> Term:
    refuse_channel_quantisation(x)
    if shape == x.shape:
        return x
    info = TensorInfo(shape, x.dtype, quantization=x.info.quantization)
    return valid_if_whole(Term(info, Copy(), (x,)), x)


@operator("Shapes", example=Example(lambda h, w, c: {"start": (1, 1), "step": (1, 1)}))
def arange(
    start: Term, step: Term, count: Annotated[int, Integer(1, _MOST_COUNTED, initial=8)]
) -> Term:
    """start, start + step and so on, to `count` numbers of float32, int32 or int64."""
    for term in (start, step):
        require_numbers(term, ("float32", *WIDE_INTEGERS))
        if math.prod(term.shape) != 1:
            raise ShapeError(f"start and step must be single numbers, not of shape {term.shape}")
    numbers = Term(TensorInfo(count, start.dtype), constant=np.arange(count, dtype=start.dtype))
    finish = evaluate if start.dtype == "float32" else evaluate_integers
    first, stride = (Formula(reshaped(term, ())) for term in (start, step))
    return finish(first + Formula(numbers) * stride, start.dtype)


@operator(
    "Shapes",
    example=Example(
        lambda h, w, c: {"then": (h, w), "otherwise": (h, w), "condition": Operand((1,), "bool")}
    ),
)
def choose(then: Term | None, otherwise: Term | None, condition: Term) -> Term:
    """All of `then` or all of `otherwise`, as the one element of `condition` says.

    Both are computed. If the condition is known when compiling, as one on shapes is, the two may
    differ in shape, and the one that it does not choose may be left out.
    """
    if math.prod(condition.shape) != 1:
        raise ShapeError(f"the condition must be one element, not of shape {condition.shape}")
    if condition.constant is not None:
        if chosen := then if condition.constant.item() else otherwise:
            return chosen
        raise ShapeError("these shapes take a branch that the graph does not have")
    if then is None or otherwise is None or then.shape != otherwise.shape:
        raise ShapeError("a condition that changes from run to run needs two values of one shape")
    return OPERATORS["where"].lower([reshaped(condition, ()), then, otherwise], {})[0]
