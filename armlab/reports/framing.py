"""Traces a model's picture back to the photo that it was scaled, framed or cut from."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node
from armlab.memory import TensorInfo
from armlab.ops.image.bayer import BAYER_FORMATS
from armlab.ops.image.framing import letterbox_placement
from armlab.ops.image.yuv import YUV_FORMATS

Array = NDArray[Any]
_SMALLEST_SIDE = 5


class Framing(NamedTuple):
    """Each move is a 2 by 3 matrix, or the name of a value that holds one. The last comes first."""

    photo: str
    moves: tuple[Array | str, ...] = ()

    def onto_photo(self, points: Array, real: Mapping[str, Array]) -> Array:
        """From (x, y) to (x, y), both as shares of the sides."""
        for move in reversed(self.moves):
            matrix = real[move] if isinstance(move, str) else move
            points = points @ matrix[:, :2].T + matrix[:, 2]
        return points


def upstream(value: str | None, producers: Mapping[str, Node]) -> Iterator[str]:
    """The value, and then the first input of each node that leads to it."""
    seen = set()  # a faulty pipeline may have a cycle
    while value is not None and value not in seen:
        seen.add(value)
        yield value
        value = next(iter(producers[value].inputs), None) if value in producers else None


def size_of(info: TensorInfo) -> tuple[int, int] | None:
    """A picture's height and width. None for another tensor."""
    shape = info.shape[1:] if len(info.shape) == 4 else info.shape
    if info.layout == "NCHW" or (info.layout is None and len(shape) == 3 and shape[0] == 3):
        shape = (*shape[1:], shape[0])
    has_colours = len(shape) > 1 and shape[2:] in ((), (1,), (3,), (4,))
    return (shape[0], shape[1]) if has_colours and min(shape[:2]) >= _SMALLEST_SIDE else None


def framing_of(
    value: str,
    producers: Mapping[str, Node],
    infos: Mapping[str, TensorInfo],
    through_frames: bool = True,
) -> Framing:
    """From the last picture before `value` to the earliest photo whose pixels it can be put on.

    Without `through_frames`, that is the earliest of which it is merely a stretched copy.
    """
    first, *others = reversed([*upstream(value, producers)])
    framing, before = Framing(first), size_of(infos[first])
    for each in others:
        node, now = producers[each], size_of(infos[each])
        is_layer = len(infos[each].shape) == 4 and _family(node) not in ("Geometry", "Detection")
        if now is None or (is_layer and before not in (None, now) and node.operator != "pad"):
            break
        move = _move(node, before, now) if before and now and through_frames else None
        if move is not None:
            framing = Framing(framing.photo, (*framing.moves, move))
        elif _makes_a_new_picture(node, before != now):
            framing = Framing(each)
        before = now
    return framing


def _move(node: Node, before: tuple[int, int], now: tuple[int, int]) -> Array | str | None:
    """What takes shares of the node's result to shares of its input."""
    if node.operator == "crop_box":
        return node.outputs[2]
    if node.operator == "crop":
        sides, start = np.divide(now, before), np.divide(node.parameters["origin"], before)
    elif node.operator == "letterbox":
        inner, filling = letterbox_placement(before, now, node.parameters["align"])
        sides, start = np.divide(now, inner), -np.divide(filling, inner)
    else:
        return None
    return np.column_stack([np.diag(sides[::-1]), start[::-1]])


def _makes_a_new_picture(node: Node, is_resized: bool) -> bool:
    if node.operator in ("scale", "pad"):  # a network pads by a pixel or two
        return False
    is_raw = node.parameters.get("source") in (*YUV_FORMATS, *BAYER_FORMATS)
    return is_resized or is_raw or node.operator == "crop_box" or _family(node) == "Geometry"


def _family(node: Node) -> str:
    return OPERATORS[node.operator].family if node.operator in OPERATORS else ""


def coverages(value: str | None, producers: Mapping[str, Node]) -> list[str]:
    """Of each `crop_box` before the value. If one is 0, the value says nothing of the photo."""
    nodes = (producers.get(each) for each in upstream(value, producers))
    return [node.outputs[1] for node in nodes if node and node.operator == "crop_box"]
