"""A resize: where an output pixel lies in the input, and how the pixels there are weighed."""

import math
from typing import Any

import numpy as np

from armlab._native import lib
from armlab.explain.context import Rule, RuleContext, show
from armlab.primitives import Resize
from armlab.primitives.image.resize import Resampling

_WEIGHT_UNIT, _ROW_UNIT = 1 << lib.AL_RESIZE_WEIGHT_BITS, 1 << lib.AL_RESIZE_ROW_BITS


def _locate(context: RuleContext, axis: str, table: Resampling, output: int) -> None:
    if (position := table.position) is None:
        return
    inputs, outputs, before, after, takes, in_float32 = position
    ratio, lines = f"{inputs}/{outputs}", context.stage.lines
    if takes == "area":
        start, stop = (show(np.float32(at * inputs / outputs)) for at in (output, output + 1))
        numbers = f"from {output} × {ratio} = {start} to {output + 1} × {ratio} = {stop}"
        lines.append((f"source {axis}s", numbers))
        return
    at = np.float32((output + before) * inputs / outputs - after)
    if in_float32:
        at = np.float32(output + before) * (np.float32(inputs) / np.float32(outputs)) - after
    start = f"({output} + {before})" if before else str(output)
    context.line(f"source {axis}", f"{start} × {ratio}" + f" − {after}" * bool(after), at)
    if takes != "blend":
        lines.append((takes, f"{show(at)} → {table.first[output]}"))


def _taps(table: Resampling, output: int) -> list[tuple[int, np.float32]]:
    taps = enumerate(table.weights[output], start=int(table.first[output]))
    return [(position, weight) for position, weight in taps if weight]


def _fixed_point_taps(table: Resampling, output: int) -> list[tuple[int, float]]:
    second = min(round(float(table.weights[output, 1]) * _WEIGHT_UNIT) / _WEIGHT_UNIT, 1)
    taps = enumerate((1 - second, second), start=int(table.first[output]))
    return [(position, weight) for position, weight in taps if weight]


def _blend_bytes(context: RuleContext, resize: Resize) -> Any:
    """Doubles hold these sums exactly."""
    context.stage.title = "Resize, along each row first"
    total, parts = 0.0, []
    for row, row_weight in _fixed_point_taps(resize.vertical, context.place.y):
        products = []
        for column, weight in _fixed_point_taps(resize.horizontal, context.place.x):
            source = context.pixel(resize.border, row, column)
            products.append(weight * int(source.value))
            context.row(source, working=f"× {show(weight)} = {show(products[-1])}")
        partial = math.floor(sum(products) * _ROW_UNIT + 0.5) / _ROW_UNIT
        working = " + ".join(map(show, products)) if len(products) > 1 else ""
        rounding = f", to the nearest 1/{_ROW_UNIT}" * (partial != sum(products))
        context.line(f"row {show(row)}", working + rounding, partial)
        parts.append(f"{show(partial)} × {show(row_weight)}")
        total += row_weight * partial
    context.line("blend", " + ".join(parts), total)
    return context.saturate(context.round(total, "up"))


def _resize(context: RuleContext, resize: Resize) -> Any:
    rows, columns = (
        _taps(resize.vertical, context.place.y),
        _taps(resize.horizontal, context.place.x),
    )
    _locate(context, "row", resize.vertical, context.place.y)
    _locate(context, "column", resize.horizontal, context.place.x)
    if resize.vertical.weights.shape[1] == resize.horizontal.weights.shape[1] == 1:
        context.stage.title = "Resize, from one pixel"
        source = context.pixel(resize.border, rows[0][0], columns[0][0])
        context.row(source, working="unchanged")
        return source.value
    taps = resize.vertical.weights.shape[1], resize.horizontal.weights.shape[1]
    if context.dtype == np.uint8 and taps == (2, 2):
        return _blend_bytes(context, resize)
    context.walk.check_limit(len(rows) * len(columns))
    down = context.extent(context.term).y <= context.extent(context.term.inputs[0]).y
    context.stage.title = "Resize, " + (
        "down each column first" if down else "along each row first"
    )
    total, parts = np.float32(0), []
    for outer, outer_weight in columns if down else rows:
        partial, products = np.float32(0), []
        for inner, weight in rows if down else columns:
            source = context.pixel(resize.border, *((inner, outer) if down else (outer, inner)))
            products.append(weight * np.float32(source.value))
            context.row(source, working=f"× {show(weight)} = {show(products[-1])}")
            partial += products[-1]
        line = f"{'column' if down else 'row'} {show(outer)}"
        context.line(line, " + ".join(map(show, products)) if len(products) > 1 else "", partial)
        parts.append(f"{show(partial)} × {show(outer_weight)}")
        total += outer_weight * partial
    context.line("blend", " + ".join(parts), total)
    return total if context.dtype == np.float32 else context.saturate(context.round(total, "up"))


RULES: dict[type, Rule] = {Resize: _resize}
