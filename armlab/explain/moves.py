"""The primitives that move elements without changing them."""

import math
from typing import Any

import numpy as np

from armlab.explain.context import Place, Rule, RuleContext, reindexed
from armlab.explain.explanation import Element, Index
from armlab.primitives import Concatenate, Copy, Gather, Lookup, Pad, Reshape, Select, View


def broadcast(index: Index, shape: tuple[int, ...]) -> Index:
    trailing = index[len(index) - len(shape) :]
    return tuple(0 if length == 1 else at for at, length in zip(trailing, shape, strict=True))


def _copy(context: RuleContext, _: Copy) -> Element:
    return context.read(broadcast(context.index, context.term.inputs[0].shape))


def _reshape(context: RuleContext, _: Reshape) -> Any:
    """It keeps the bytes in order, but may read them as another type, such as complex as pairs."""
    source, size = context.term.inputs[0], context.dtype.itemsize
    if source.info.dtype == context.dtype:
        return context.read(reindexed(context.index, context.term.shape, source.shape))
    count, source_size = math.prod(source.shape), source.info.dtype.itemsize
    (flat,) = reindexed(context.index, context.term.shape, (math.prod(context.term.shape),))
    first, skipped = divmod(flat * size, source_size)
    places = range(first, first + max(1, size // source_size))
    sources = [context.read(reindexed((at,), (count,), source.shape)) for at in places]
    is_part = source.info.dtype.kind == "c"
    context.stage.title = "Take a part" if is_part else f"Read the bytes as {context.dtype}"
    for each in sources:
        context.row(each, working=f"its {'imaginary' if skipped else 'real'} part" * is_part)
    held = b"".join(each.value.tobytes() for each in sources)
    return np.frombuffer(held, context.dtype, 1, skipped)[0]


def _view(context: RuleContext, view: View) -> Element:
    index = list(view.starts)
    for axis, step, at in zip(view.axes, view.steps, context.index, strict=True):
        index[axis] += step * at
    return context.read(tuple(index))


def _concatenate(context: RuleContext, join: Concatenate) -> Element:
    index, port = list(context.index), 0
    while index[join.axis] >= (length := context.term.inputs[port].shape[join.axis]):
        index[join.axis] -= length
        port += 1
    return context.read(tuple(index), port)


def _pad(context: RuleContext, pad: Pad) -> Element:
    plane, y, x, channel = context.place
    place = Place(plane, y - pad.top, x - pad.left, channel - pad.front)
    filler = Element("padding", (), np.frombuffer(pad.value, context.dtype, 1)[0])
    has_channel = 0 <= place.channel < context.extent(context.term.inputs[0]).channel
    return context.sample(place, pad.mode, filler) if has_channel else filler


def _gather(context: RuleContext, gather: Gather) -> Any:
    context.stage.title = "Gather"
    place, row = context.place, 0
    plane = place.plane % context.extent(context.term.inputs[1]).plane
    for axis, length in enumerate(gather.lengths):
        given = context.read_at(Place(plane, place.y, axis, 0), 1)
        picked = min(max(int(given.value) + length * (int(given.value) < 0), 0), length - 1)
        context.row(given, working=f"picks {picked} of 0 to {length - 1}")
        row = row * length + picked
    found = context.read_at(place._replace(y=row))
    context.row(found, working="unchanged")
    return found.value


def _lookup(context: RuleContext, _: Lookup) -> Any:
    context.stage.title = "Look up in a table of 256, made once"
    key = context.read(context.index)
    byte = int(key.value) % 256
    shape = context.term.inputs[1].shape
    tables = math.prod(shape) // 256  # one, or one for each plane
    entry = context.read(reindexed((context.place.plane % tables, byte), (tables, 256), shape), 1)
    context.row(key, working=f"its byte picks entry {byte}")
    context.row(entry)
    return entry.value


def _select(context: RuleContext, _: Select) -> Any:
    context.stage.title = "Select"
    indices = [broadcast(context.index, source.shape) for source in context.term.inputs]
    condition = context.read(indices[0])
    port, verdict = (1, "is not 0, so a") if condition.value else (2, "is 0, so b")
    context.row(condition, working=f"{verdict} is taken")
    context.row(chosen := context.read(indices[port], port), working="unchanged")
    return chosen.value


RULES: dict[type, Rule] = {
    Copy: _copy,
    Reshape: _reshape,
    View: _view,
    Concatenate: _concatenate,
    Pad: _pad,
    Gather: _gather,
    Lookup: _lookup,
    Select: _select,
}
