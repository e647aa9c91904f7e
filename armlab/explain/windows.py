"""The primitives that read a window of an image: filters, resizing and pooling."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.explain.elementwise import add_zero_point, divided
from armlab.explain.explanation import Element
from armlab.explain.work import Rule, Work, show
from armlab.primitives import Filter, Rank, Reduce, Resize, Stencil
from armlab.primitives.border import Border
from armlab.primitives.image.resize import Resampling


def _under(work: Work, window: NDArray[Any], border: Border) -> Iterator[tuple[Element, Any]]:
    """The element under each entry of a centred window that is not zero, with that entry."""
    top, left = work.place.y - window.shape[0] // 2, work.place.x - window.shape[1] // 2
    for y, x in np.argwhere(window).tolist():
        yield work.pixel(border, top + y, left + x), window[y, x]


def _correlate(work: Work, weights: NDArray[np.float64], divisor: int, border: Border) -> Any:
    shown = np.float32 if work.dtype == np.float32 else np.int64
    total = np.float64(0)
    for source, weight in _under(work, weights, border):
        part = weight * source.value
        work.row(source, working=f"× {show(shown(weight))} = {show(shown(part))}")
        total += part
    total = work.line("sum", "", shown(total))
    if work.dtype != np.float32:
        return divided(work, total, divisor)
    work.sums_floats()
    return total


def _as_given(weights: Any) -> NDArray[np.float64]:
    """Kernels are handed float32 weights."""
    return np.array(weights, np.float32).astype(np.float64)


def _filter(work: Work, taps: Filter) -> Any:
    work.stage.title = f"Separable filter, {len(taps.vertical)} × {len(taps.horizontal)}"
    weights = np.outer(_as_given(taps.vertical), _as_given(taps.horizontal))
    return _correlate(work, weights, 2**taps.shift, taps.border)


def _stencil(work: Work, stencil: Stencil) -> Any:
    work.stage.title = f"Filter, {len(stencil.weights)} × {len(stencil.weights[0])}"
    return _correlate(work, _as_given(stencil.weights), stencil.divisor, stencil.border)


def _rank(work: Work, rank: Rank) -> Any:
    work.stage.title = "Rank"
    values = []
    for source, _ in _under(work, np.array(rank.mask), rank.border):
        work.row(source)
        values.append(work.dtype.type(np.inf) if np.isnan(source.value) else source.value)
    values.sort()
    work.stage.lines.append(("sort", ", ".join(map(show, values))))
    return work.line(f"take number {rank.index + 1} of {len(values)}", "", values[rank.index])


def _taps(table: Resampling, output: int) -> list[tuple[int, np.float32]]:
    taps = enumerate(table.weights[output], start=int(table.first[output]))
    return [(position, weight) for position, weight in taps if weight]


def _resize(work: Work, resize: Resize) -> Any:
    rows, columns = _taps(resize.vertical, work.place.y), _taps(resize.horizontal, work.place.x)
    if resize.vertical.weights.shape[1] == resize.horizontal.weights.shape[1] == 1:
        return work.pixel(resize.border, rows[0][0], columns[0][0])
    work.walk.foresee(len(rows) * len(columns))
    down = work.extent(work.term).y <= work.extent(work.term.inputs[0]).y
    work.stage.title = "Resize, " + ("down each column first" if down else "along each row first")
    total, parts = np.float32(0), []
    for outer, outer_weight in columns if down else rows:
        partial, products = np.float32(0), []
        for inner, weight in rows if down else columns:
            source = work.pixel(resize.border, *((inner, outer) if down else (outer, inner)))
            products.append(weight * np.float32(source.value))
            work.row(source, working=f"× {show(weight)} = {show(products[-1])}")
            partial += products[-1]
        line = f"{'column' if down else 'row'} {show(outer)}"
        work.line(line, " + ".join(map(show, products)) if len(products) > 1 else "", partial)
        parts.append(f"{show(partial)} × {show(outer_weight)}")
        total += outer_weight * partial
    work.line("blend", " + ".join(parts), total)
    return total if work.dtype == np.float32 else work.saturate(work.round(total, "up"))


def _reduce(work: Work, reduce: Reduce) -> Any:
    work.stage.title = f"{reduce.reduction.title()} of {reduce.size[0]} × {reduce.size[1]}"
    work.walk.foresee(reduce.size[0] * reduce.size[1])
    extent, values = work.extent(work.term.inputs[0]), []
    top = work.place.y * reduce.stride[0] - reduce.before[0]
    left = work.place.x * reduce.stride[1] - reduce.before[1]
    for y, x in product(range(top, top + reduce.size[0]), range(left, left + reduce.size[1])):
        place = work.place._replace(y=y, x=x)
        if 0 <= y < extent.y and 0 <= x < extent.x:
            work.row(source := work.read_at(place))
            values.append(source.value)
        else:
            work.note_outside(place, None)
    if reduce.reduction in ("sum", "mean"):
        return _summed(work, reduce, values)
    found = getattr(np, reduce.reduction)(values)
    return work.line(f"{reduce.reduction} of {len(values)}", "", work.dtype.type(found))


def _summed(work: Work, reduce: Reduce, values: list[Any]) -> Any:
    count = len(values)
    divisor = count if reduce.reduction == "mean" else 1
    if work.dtype == np.float32:
        work.sums_floats()
        total = work.line(f"sum of {count}", "", np.float32(sum(map(float, values))))
        if divisor == 1:
            return total
        return work.line("divide", f"{show(total)} ÷ {divisor}", total / np.float32(divisor))
    terms = (int(value) ** (1 + reduce.squares) for value in values)
    total = work.line(f"sum of {count}{' squares' * reduce.squares}", "", sum(terms))
    if reduce.factor:
        factor, (zero_in, zero_out) = np.float32(reduce.factor), reduce.zero_points
        numbers = f"({show(total)} − {count} × {show(zero_in)}) × {show(factor)} ÷ {divisor}"
        scaled = np.float32(total - count * zero_in) * factor / np.float32(divisor)
        rounded = work.round(work.line("rescale", numbers, scaled), "away from zero")
        return work.saturate(add_zero_point(work, rounded, zero_out))
    if divisor > 1:
        mean = work.line("divide", f"{show(total)} ÷ {divisor}", total / divisor)
        if work.dtype.itemsize <= 2:
            total = work.round(mean, "away from zero")
        else:
            total = work.line("drop the fraction", "", int(mean))
    return work.keep_low_bits(int(total))


RULES: dict[type, Rule] = {
    Filter: _filter,
    Stencil: _stencil,
    Rank: _rank,
    Resize: _resize,
    Reduce: _reduce,
}
