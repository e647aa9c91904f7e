"""Running sums and products, in as many elementwise steps as an axis's length has bits."""

import math
from typing import Annotated

from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example, Operand
from armlab.graph.parameters import Integer, Integers
from armlab.ops.lowering.rules import WIDE_INTEGERS, convert, require_numbers
from armlab.ops.lowering.views import find_axis, reshaped, sliced_along, valid_if_whole
from armlab.ops.tensor.arithmetic import add, multiply
from armlab.ops.tensor.blocks import pad
from armlab.primitives import Term


@operator("Reductions")
def cumsum(
    x: Term,
    axis: Annotated[int, Integer(-6, 5)] = 0,
    *,
    exclusive: bool = False,
    reverse: bool = False,
) -> Term:
    """Each element plus all before it along `axis`, in float32, int32 or int64.

    uint8 gives int64. `exclusive` leaves the element itself out, and `reverse` sums those after it.
    """
    x = _widened(x)
    sums = _as_rows(x, find_axis(axis, len(x.shape), x.shape))
    length = sums.shape[1]

    def shifted(rows: Term, by: int) -> Term:
        padded = lower_as(pad, rows, widths=(0, by, 0, 0) if reverse else (by, 0, 0, 0))
        return sliced_along(padded, 1, range(by * reverse, by * reverse + length))

    sums = shifted(sums, 1) if exclusive else sums
    for bit in range((length - 1).bit_length()):
        sums = lower_as(add, sums, shifted(sums, 1 << bit))
    return valid_if_whole(reshaped(sums, x.shape, layout=x.info.layout), x)


@operator("Reductions", example=Example(lambda h, w, c: {"x": Operand(span=(-2, 2))}, {"axis": 1}))
def product(
    x: Term,
    axis: Annotated[tuple[int, ...] | None, Integers(-6, 5, suggested=(0,))] = None,
    *,
    keepdims: bool = False,
) -> Term:
    """The product over some axes, or over all, in the types of `cumsum`. Integers wrap round."""
    x = _widened(x)
    rank, result = len(x.shape), x
    axes = range(rank) if axis is None else {find_axis(each, rank, x.shape) for each in axis}
    for each in axes:
        rows = _as_rows(result, each)
        while (length := rows.shape[1]) > 1:
            rows = lower_as(pad, rows, widths=(0, length % 2, 0, 0), value=1)
            halves = (sliced_along(rows, 1, range(k, rows.shape[1], 2)) for k in (0, 1))
            rows = lower_as(multiply, *halves)
        result = reshaped(rows, (*result.shape[:each], 1, *result.shape[each + 1 :]))
    kept = [length for a, length in enumerate(result.shape) if keepdims or a not in axes]
    return valid_if_whole(reshaped(result, kept), x)


def _widened(x: Term) -> Term:
    require_numbers(x, ("uint8", "float32", *WIDE_INTEGERS))
    return convert(x, "int64") if x.dtype == "uint8" else x


def _as_rows(x: Term, axis: int) -> Term:
    before, after = math.prod(x.shape[:axis]), math.prod(x.shape[axis + 1 :])
    return reshaped(x, (before, x.shape[axis], after, 1))
