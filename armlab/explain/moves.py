"""The primitives that move elements without changing them."""

import math
from typing import Any

import numpy as np

from armlab.explain.explanation import Element, Index
from armlab.explain.work import Place, Rule, Work, reindexed
from armlab.primitives import Concatenate, Copy, Gather, Lookup, Pad, Reshape, View


def broadcast(index: Index, shape: tuple[int, ...]) -> Index:
    trailing = index[len(index) - len(shape) :]
    return tuple(0 if length == 1 else at for at, length in zip(trailing, shape, strict=True))


def _copy(work: Work, _: Copy) -> Element:
    return work.read(broadcast(work.index, work.term.inputs[0].shape))


def _reshape(work: Work, _: Reshape) -> Element:
    return work.read(reindexed(work.index, work.term.shape, work.term.inputs[0].shape))


def _view(work: Work, view: View) -> Element:
    index = list(view.starts)
    for axis, step, at in zip(view.axes, view.steps, work.index, strict=True):
        index[axis] += step * at
    return work.read(tuple(index))


def _concatenate(work: Work, join: Concatenate) -> Element:
    index, port = list(work.index), 0
    while index[join.axis] >= (length := work.term.inputs[port].shape[join.axis]):
        index[join.axis] -= length
        port += 1
    return work.read(tuple(index), port)


def _pad(work: Work, pad: Pad) -> Element:
    plane, y, x, channel = work.place
    place = Place(plane, y - pad.top, x - pad.left, channel - pad.front)
    filler = Element("padding", (), np.frombuffer(pad.value, work.dtype, 1)[0])
    has_channel = 0 <= place.channel < work.extent(work.term.inputs[0]).channel
    return work.sample(place, pad.mode, filler) if has_channel else filler


def _gather(work: Work, gather: Gather) -> Any:
    work.stage.title = "Gather"
    place, row = work.place, 0
    plane = place.plane % work.extent(work.term.inputs[1]).plane
    for axis, length in enumerate(gather.lengths):
        given = work.read_at(Place(plane, place.y, axis, 0), 1)
        picked = min(max(int(given.value) + length * (int(given.value) < 0), 0), length - 1)
        work.row(given, working=f"picks {picked} of 0 to {length - 1}")
        row = row * length + picked
    found = work.read_at(place._replace(y=row))
    work.row(found, working="unchanged")
    return found.value


def _lookup(work: Work, _: Lookup) -> Any:
    work.stage.title = "Look up in a table of 256, made once"
    key = work.read(work.index)
    byte = int(key.value) % 256
    shape = work.term.inputs[1].shape
    tables = math.prod(shape) // 256  # one, or one for each plane
    entry = work.read(reindexed((work.place.plane % tables, byte), (tables, 256), shape), 1)
    work.row(key, working=f"its byte picks entry {byte}")
    work.row(entry)
    return entry.value


RULES: dict[type, Rule] = {
    Copy: _copy,
    Reshape: _reshape,
    View: _view,
    Concatenate: _concatenate,
    Pad: _pad,
    Gather: _gather,
    Lookup: _lookup,
}
