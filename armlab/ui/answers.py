"""What a result means: the best classes, a mask, or boxes, points and flow over an image."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import ImageColor

from armlab.formats.preprocessing import is_network
from armlab.graph.operator import OPERATORS
from armlab.graph.overlay import Overlay
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.ui.shared import pictures
from armlab.ui.shared.colours import PALETTE
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.pictures import Array, Scale

_BEST = 5
_LEAST_BOX_SCORE = 0.5
_MOST_MARKS = 2000
_ARROWS_ALONG_A_SIDE = 24
_SMALLEST_MASK_SIDE = 16
_MASK_PICTURE_SIDE = 640
_KEEPS_VALUES = ("quantize", "dequantize", "reshape", "squeeze", "reinterpret", "cast")


def _label(labels: Sequence[str], index: int) -> str:
    return (labels[index] if 0 <= index < len(labels) else "") or f"class {index}"


def _class_colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


@dataclass(frozen=True, eq=False)
class Ranking:
    scores: Contents
    labels: Sequence[str]

    @cached_property
    def best(self) -> list[dict[str, Any]]:
        scores = np.nan_to_num(self.scores.real.ravel().astype(np.float32))
        order = np.argsort(-scores, kind="stable")[:_BEST].tolist()
        return [
            {"index": i, "label": _label(self.labels, i), "score": float(scores[i])} for i in order
        ]

    @property
    def summary(self) -> str:
        return str(self.best[0]["label"])


@dataclass(frozen=True, eq=False)
class Marks:
    """Places are in the image's pixels, from its top left corner."""

    kind: str
    image: Contents
    marks: list[dict[str, Any]]
    summary: str


@dataclass(frozen=True, eq=False)
class Mask:
    scores: Contents
    image: Contents
    labels: Sequence[str]
    kind = "mask"

    @cached_property
    def classes(self) -> Array:
        """One channel is the likelihood of class 1, and integers are classes already."""
        values = self.scores.real[0]
        if values.dtype.kind in "iu":
            return np.asarray(values).reshape(values.shape[:2])
        found: Array = values.argmax(-1) if values.shape[2] > 1 else values[..., 0] > 0.5
        return found.astype(np.int32)

    def label(self, index: int) -> str:
        if self.scores.array.shape[3:] == (1,) and len(self.labels) < 2:
            return (self.labels or ["foreground"])[0] if index == 1 else "background"
        return _label(self.labels, index)

    @cached_property
    def legend(self) -> list[dict[str, Any]]:
        """The classes that cover most of the image."""
        found, counts = np.unique(self.classes, return_counts=True)
        largest = sorted(zip(counts.tolist(), found.tolist(), strict=True), reverse=True)
        return [
            {"label": self.label(index), "share": count / self.classes.size}
            | {"colour": _class_colour(index) if index else None}
            for count, index in largest[: len(PALETTE)]
        ]

    @property
    def summary(self) -> str:
        return ", ".join(each["label"] for each in self.legend if each["colour"]) or "background"

    @cached_property
    def stretched(self) -> Array:
        """The class under each pixel of `picture`."""
        sides = pictures.sampled(self.image.plane, _MASK_PICTURE_SIDE, _MASK_PICTURE_SIDE).shape
        picks = (
            (2 * np.arange(side) + 1) * length // (2 * side)
            for side, length in zip(sides, self.classes.shape, strict=False)
        )
        return self.classes[np.ix_(*picks)]

    @cached_property
    def picture(self) -> Array:
        """The image, tinted where a class is and dimmed where class 0 is."""
        photo = pictures.sampled(self.image.plane, _MASK_PICTURE_SIDE, _MASK_PICTURE_SIDE)[..., :3]
        colours = np.array([ImageColor.getrgb(colour) for colour in PALETTE], np.uint16)
        tint = colours[self.stretched % len(PALETTE)] * (self.stretched != 0)[..., np.newaxis]
        return np.asarray((Scale.of(photo).levels(photo) + tint) // 2, np.uint8)


Answer = Ranking | Marks | Mask


def class_counts(structure: Structure, infos: Mapping[str, TensorInfo]) -> dict[str, int | None]:
    """How many labels each value could take: any number, if its elements are classes."""
    counts: dict[str, int | None] = {}
    for node, overlay in _overlays(structure):
        if overlay.classes and (value := _values_of(node).get(overlay.classes)):
            return {value: None}
    for value in structure.outputs.values():
        if (info := infos.get(value)) and info.shape:
            counts[value] = None if _holds_classes(info) else info.shape[-1]
    return counts


def find_answers(structure: Structure, tensors: Mapping[str, Contents]) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    producers = structure.producers()
    for value in structure.outputs.values() if is_network(structure) else ():
        if value in tensors and (answer := _of_output(value, structure, producers, tensors)):
            answers[value] = answer
    for node, overlay in _overlays(structure):
        if node.outputs[0] in tensors and (
            marks := _marks(node, overlay, structure, producers, tensors)
        ):
            answers |= dict.fromkeys(node.outputs, marks)
    return answers


def _overlays(structure: Structure) -> Iterator[tuple[Node, Overlay]]:
    for node in structure.nodes.values():
        if (operator := OPERATORS.get(node.operator)) and operator.overlay:
            yield node, operator.overlay


def _values_of(node: Node) -> dict[str, str | None]:
    operator = OPERATORS[node.operator]
    names = (*operator.ports, *operator.output_names(node.parameters))
    return dict(zip(names, (*node.inputs, *node.outputs), strict=False))


def _upstream(value: str | None, producers: Mapping[str, Node]) -> Iterator[str]:
    """The value, and then the first input of each node that leads to it."""
    while value is not None:
        yield value
        value = producers[value].inputs[0] if value in producers else None


def _is_image(contents: Contents) -> bool:
    return min(contents.plane.shape[:2]) > 4 and not contents.has_maps


def _photo(
    chain: list[str], producers: Mapping[str, Node], tensors: Mapping[str, Contents]
) -> Contents:
    """The earliest image that a model's input is a stretched copy of, with no crop or turn."""
    photo = before = tensors[chain[-1]]
    for value in reversed(chain[:-1]):
        now, operator = tensors[value], OPERATORS[producers[value].operator]
        if not _is_image(now):
            break
        moves = operator.family == "Geometry" or now.plane.shape[:2] != before.plane.shape[:2]
        if moves and operator.name not in ("scale", "pad"):
            photo = now
        before = now
    return photo


def _holds_classes(info: TensorInfo) -> bool:
    is_index = info.dtype.name in ("int32", "int64") and info.quantization is None
    return is_index and len(info.shape) >= 3 and info.shape[3:] in ((), (1,))


def _of_output(
    value: str, structure: Structure, producers: Mapping[str, Node], tensors: Mapping[str, Contents]
) -> Answer | None:
    contents, labels = tensors[value], structure.metadata.tensor(value).labels
    shape, chain = contents.array.shape, list(_upstream(value, producers))
    operators = (producers[each].operator for each in chain if each in producers)
    last = next((name for name in operators if name not in _KEEPS_VALUES), None)
    if contents.is_vector:
        is_scores = len(labels) == math.prod(shape) or last == "softmax"
        return Ranking(contents, labels) if is_scores else None
    photo = _photo(chain, producers, tensors)
    if len(shape) < 3 or shape[0] > 1 or min(shape[1:3]) < _SMALLEST_MASK_SIDE:
        return None
    is_scores = len(shape) == 4 and (last in ("softmax", "logistic") or bool(labels))
    is_real = contents.info.quantization is not None or contents.array.dtype.kind == "f"
    is_mask = _holds_classes(contents.info) or (is_scores and is_real)
    return Mask(contents, photo, labels) if is_mask and _is_image(photo) else None


def _marks(
    node: Node,
    overlay: Overlay,
    structure: Structure,
    producers: Mapping[str, Node],
    tensors: Mapping[str, Contents],
) -> Marks | None:
    values = _values_of(node)
    chain = list(_upstream(values[overlay.over] if overlay.over else node.inputs[0], producers))
    images = [tensors[value] for value in chain if _is_image(tensors[value])]
    if not images:
        return None
    parts = {
        field: tensors[value].real
        for field, name in vars(overlay).items()
        if field != "kind" and (value := values.get(name))
    }
    # Boxes are shares of the sides, and so fit the photo as it was before any resize.
    is_stretched = overlay.kind == "boxes" and not overlay.over
    image = _photo(chain, producers, tensors) if is_stretched else images[0]
    if overlay.kind == "boxes":
        classes = values.get(overlay.classes or "") or ""
        return _boxes(parts, image, structure.metadata.tensor(classes).labels)
    ends = parts["places"]
    if overlay.kind == "flow" and "starts" not in parts:
        return _dense_flow(ends, image)
    starts = [parts["starts"].reshape(-1, 2)] if overlay.kind == "flow" else []
    places = np.hstack([*starts, ends.reshape(-1, 2)]) + 0.5
    kept = _filled(parts, places)
    marks = [{"at": place} for place in places[kept[:_MOST_MARKS]].tolist()]
    return Marks(overlay.kind, image, marks, f"{len(kept):,} {'arrows' if starts else 'points'}")


def _filled(parts: Mapping[str, Array], places: Array) -> Array:
    filled = np.isfinite(places).all(axis=1)
    if "count" in parts:
        filled &= np.arange(len(places)) < parts["count"].ravel()[0]
    if "found" in parts:
        filled &= parts["found"].ravel() != 0
    return np.flatnonzero(filled)


def _dense_flow(moves: Array, image: Contents) -> Marks:
    moves = moves.reshape(moves.shape[-3:])
    step = max(1, max(moves.shape[:2]) // _ARROWS_ALONG_A_SIDE)
    y, x = np.indices(moves.shape[:2])[:, step // 2 :: step, step // 2 :: step].reshape(2, -1)
    starts = np.column_stack([x, y]) + 0.5
    places = np.hstack([starts, starts + moves[y, x]])
    marks = [{"at": place} for place in places[_filled({}, places)].tolist()]
    return Marks("flow", image, marks, f"an arrow every {step} pixels")


def _boxes(parts: Mapping[str, Array], image: Contents, labels: Sequence[str]) -> Marks:
    height, width = image.plane.shape[:2]
    places = parts["places"].reshape(-1, 4)[:, [1, 0, 3, 2]] * np.tile([width, height], 2)
    scores = parts.get("scores", np.ones(len(places))).ravel()
    filled = _filled(parts, places)
    kept = filled[scores[filled] >= _LEAST_BOX_SCORE][:_MOST_MARKS]
    if "classes" not in parts:
        boxes = [{"at": box} for box in places[kept[places[kept].any(axis=1)]].tolist()]
        return Marks("boxes", image, boxes, f"{len(boxes):,} boxes")
    classes = parts["classes"].ravel()
    names = [_label(labels, int(classes[i])) for i in kept]
    marks = [
        {"at": places[i].tolist(), "label": f"{name} {scores[i]:.2f}"}
        | {"colour": _class_colour(int(classes[i]))}
        for i, name in zip(kept, names, strict=True)
    ]
    weak = f"{len(filled) - len(kept)} under {_LEAST_BOX_SCORE} not drawn"
    found = ", ".join(dict.fromkeys(names)) or "nothing"
    return Marks("boxes", image, marks, f"{found}; {weak}" if len(kept) < len(filled) else found)
