"""The demosaic, the box mean of any size, and the tile lookup that ends CLAHE."""

from itertools import product
from typing import Any

import numpy as np

from armlab.explain.context import Place, Rule, RuleContext, show
from armlab.explain.elementwise import divided
from armlab.primitives import Box, Demosaic, TileLookup


def _demosaic(context: RuleContext, pattern: Demosaic) -> Any:
    context.stage.title = "Demosaic, bilinear"
    (plane, y, x, channel), extent = context.place, context.extent(context.term)
    inner = min(max(y, 1), extent.y - 2), min(max(x, 1), extent.x - 2)
    if inner != (y, x):
        context.stage.lines.append(("the edge copies", "row {}, column {}".format(*inner)))

    def has_colour(place: tuple[int, ...]) -> bool:
        return (place[0] ^ pattern.row) % 2 + (place[1] ^ pattern.column) % 2 == channel

    around = product(*(range(middle - 1, middle + 2) for middle in inner))
    places = [inner] if has_colour(inner) else filter(has_colour, around)
    sources = [context.read_at(Place(plane, row, column, 0)) for row, column in places]
    for source in sources:
        context.row(source, working="has this colour")
    total = context.line("sum", "", np.int64(sum(int(source.value) for source in sources)))
    return divided(context, total, len(sources))


def _box(context: RuleContext, box: Box) -> Any:
    context.stage.title = f"Mean of {box.height} × {box.width}"
    context.walk.check_limit(area := box.height * box.width)
    top, left, total = context.place.y - box.height // 2, context.place.x - box.width // 2, 0
    for y, x in np.ndindex(box.height, box.width):
        context.row(source := context.pixel(box.border, top + y, left + x))
        total += int(source.value)
    return divided(context, context.line("sum", "", np.int64(total)), area)


def _tiles_around(position: int, side: int, count: int) -> tuple[list[int], Any]:
    """The two tiles, and the weight of the second."""
    first, weight = divmod(np.float32(position) * (1 / np.float32(side)) - np.float32(0.5), 1)
    return [min(max(int(first) + k, 0), count - 1) for k in (0, 1)], weight


def _tile_lookup(context: RuleContext, lookup: TileLookup) -> Any:
    context.stage.title = "Blend of four tiles' tables"
    (plane, y, x, _), grid = context.place, context.extent(context.term.inputs[1])
    context.row(level := context.read_at(context.place), working="picks an entry of each table")
    rows, down = _tiles_around(y, lookup.tile_height, grid.y)
    columns, across = _tiles_around(x, lookup.tile_width, grid.x)

    def blend(what: str, first: Any, second: Any, weight: Any) -> Any:
        numbers = f"{show(first)} × {show(1 - weight)} + {show(second)} × {show(weight)}"
        return context.line(what, numbers, first * (1 - weight) + second * weight)

    blends = []
    for row, name in zip(rows, ("upper tiles", "lower tiles"), strict=True):
        pair = [context.read_at(Place(plane, row, at, int(level.value)), 1) for at in columns]
        context.row(*pair, working=f"of the {name}")
        blends.append(blend(name, np.float32(pair[0].value), np.float32(pair[1].value), across))
    return context.saturate(context.round(blend("both", blends[0], blends[1], down), "to even"))


RULES: dict[type, Rule] = {Demosaic: _demosaic, Box: _box, TileLookup: _tile_lookup}
