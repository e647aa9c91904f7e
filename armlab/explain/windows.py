"""The primitives that read a window of an image: filters and pooling."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.explain.context import Rule, RuleContext, show
from armlab.explain.elementwise import add_zero_point, divided
from armlab.explain.explanation import Element
from armlab.primitives import Filter, Rank, Reduce, Stencil
from armlab.primitives.border import Border


def _under(
    context: RuleContext, window: NDArray[Any], border: Border
) -> Iterator[tuple[Element, Any]]:
    """The element under each entry of a centred window that is not zero, with that entry."""
    top, left = context.place.y - window.shape[0] // 2, context.place.x - window.shape[1] // 2
    for y, x in np.argwhere(window).tolist():
        yield context.pixel(border, top + y, left + x), window[y, x]


def _correlate(
    context: RuleContext, weights: NDArray[np.float64], divisor: int, border: Border
) -> Any:
    shown = np.float32 if context.dtype == np.float32 else np.int64
    total = np.float64(0)
    for source, weight in _under(context, weights, border):
        part = weight * source.value
        context.row(source, working=f"× {show(shown(weight))} = {show(shown(part))}")
        total += part
    total = context.line("sum", "", shown(total))
    if context.dtype != np.float32:
        return divided(context, total, divisor)
    context.sums_floats()
    return total


def _as_given(weights: Any) -> NDArray[np.float64]:
    """Kernels are handed float32 weights."""
    return np.array(weights, np.float32).astype(np.float64)


def _filter(context: RuleContext, taps: Filter) -> Any:
    context.stage.title = f"Separable filter, {len(taps.vertical)} × {len(taps.horizontal)}"
    weights = np.outer(_as_given(taps.vertical), _as_given(taps.horizontal))
    return _correlate(context, weights, 2**taps.shift, taps.border)


def _stencil(context: RuleContext, stencil: Stencil) -> Any:
    context.stage.title = f"Filter, {len(stencil.weights)} × {len(stencil.weights[0])}"
    return _correlate(context, _as_given(stencil.weights), stencil.divisor, stencil.border)


def _rank(context: RuleContext, rank: Rank) -> Any:
    context.stage.title = "Rank"
    values = []
    for source, _ in _under(context, np.array(rank.mask), rank.border):
        context.row(source)
        values.append(context.dtype.type(np.inf) if np.isnan(source.value) else source.value)
    values.sort()
    context.stage.lines.append(("sort", ", ".join(map(show, values))))
    return context.line(f"take number {rank.index + 1} of {len(values)}", "", values[rank.index])


def _reduce(context: RuleContext, reduce: Reduce) -> Any:
    across = context.extent(context.term).x // (1 + reduce.pairs)
    is_second, column = divmod(context.place.x, across)
    if is_second and reduce.reduction == "min":
        reduce = replace(reduce, reduction="max")
    context.stage.title = f"{reduce.reduction.title()} of {reduce.size[0]} × {reduce.size[1]}"
    context.walk.check_limit(reduce.size[0] * reduce.size[1])
    extent, values = context.extent(context.term.inputs[0]), []
    top = context.place.y * reduce.stride[0] - reduce.before[0]
    left = column * reduce.stride[1] - reduce.before[1]
    for y, x in product(range(top, top + reduce.size[0]), range(left, left + reduce.size[1])):
        place = context.place._replace(y=y, x=x)
        if 0 <= y < extent.y and 0 <= x < extent.x:
            context.row(source := context.read_at(place))
            values.append(source.value)
        else:
            context.note_outside(place, None)
    if reduce.reduction in ("sum", "mean"):
        return _summed(context, reduce, values, bool(is_second))
    found = getattr(np, reduce.reduction)(values)
    return context.line(f"{reduce.reduction} of {len(values)}", "", context.dtype.type(found))


def _summed(context: RuleContext, reduce: Reduce, values: list[Any], squares: bool) -> Any:
    count = len(values)
    divisor = count if reduce.reduction == "mean" else 1
    if context.dtype == np.float32:
        context.sums_floats()
        total = context.line(f"sum of {count}", "", np.float32(sum(map(float, values))))
        if divisor == 1:
            return total
        return context.line("divide", f"{show(total)} ÷ {divisor}", total / np.float32(divisor))
    terms = (int(value) ** (1 + squares) for value in values)
    total = context.line(f"sum of {count}{' squares' * squares}", "", sum(terms))
    if reduce.factor:
        factor, (zero_in, zero_out) = np.float32(reduce.factor), reduce.zero_points
        given, result = context.scale_of(0), context.scale_of(None)
        if given and result:
            context.line(
                "factor", f"input scale {show(given)} ÷ result scale {show(result)}", factor
            )
        numbers = f"({show(total)} − {count} × {show(zero_in)}) × {show(factor)} ÷ {divisor}"
        scaled = np.float32(total - count * zero_in) * factor / np.float32(divisor)
        rounded = context.round(context.line("rescale", numbers, scaled), "away from zero")
        return context.saturate(add_zero_point(context, rounded, zero_out))
    if divisor > 1:
        mean = context.line("divide", f"{show(total)} ÷ {divisor}", total / divisor)
        if context.dtype.itemsize <= 2:
            total = context.round(mean, "away from zero")
        else:
            total = context.line("drop the fraction", "", int(mean))
    return context.keep_low_bits(int(total))


RULES: dict[type, Rule] = {
    Filter: _filter,
    Stencil: _stencil,
    Rank: _rank,
    Reduce: _reduce,
}
