"""What a result means: the best classes, a mask, or boxes, points and flow over an image."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NotRequired, TypedDict

import numpy as np
from PIL import ImageColor

from armlab.formats.preprocessing import is_network
from armlab.graph.metadata import TensorMetadata
from armlab.graph.operator import OPERATORS
from armlab.graph.overlay import Overlay
from armlab.graph.structure import Node, Structure
from armlab.reports.answers import (
    LEAST_BOX_SCORE,
    Detection,
    RankedClass,
    best_classes,
    detections,
    holds_class_numbers,
    holds_scores,
    label_of,
    last_operator,
    overlays,
)
from armlab.ui.shared import pictures
from armlab.ui.shared.colours import PALETTE
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.pictures import Array, Scale

_MOST_MARKS = 2000
_ARROWS_ALONG_A_SIDE = 24
_SMALLEST_MASK_SIDE = 16
_MASK_PICTURE_SIDE = 640


class Mark(TypedDict):
    at: list[float]  # a point's x and y, or two of them: a box's corners or an arrow's ends
    label: NotRequired[str]
    colour: NotRequired[str]


class ClassShare(TypedDict):
    label: str
    share: float
    colour: str | None


def _class_colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


@dataclass(frozen=True, eq=False)
class Ranking:
    scores: Contents
    meaning: TensorMetadata

    @cached_property
    def best(self) -> list[RankedClass]:
        return best_classes(np.nan_to_num(self.scores.real.astype(np.float32)), self.meaning)

    @property
    def summary(self) -> str:
        return self.best[0].label


@dataclass(frozen=True, eq=False)
class Marks:
    """Places are in the image's pixels, from its top left corner."""

    kind: str
    image: Contents
    marks: list[Mark]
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
        return label_of(self.labels, index)

    @cached_property
    def legend(self) -> list[ClassShare]:
        """The classes that cover most of the image."""
        found, counts = np.unique(self.classes, return_counts=True)
        largest = sorted(zip(counts.tolist(), found.tolist(), strict=True), reverse=True)
        return [
            ClassShare(
                label=self.label(index),
                share=count / self.classes.size,
                colour=_class_colour(index) if index else None,
            )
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


def find_answers(structure: Structure, tensors: Mapping[str, Contents]) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    producers = structure.producers()
    for value in structure.outputs.values() if is_network(structure) else ():
        if value in tensors and (answer := _of_output(value, structure, producers, tensors)):
            answers[value] = answer
    for node, overlay, fields in overlays(structure):
        if node.outputs[0] in tensors and (
            marks := _marks(node, overlay, fields, structure, tensors)
        ):
            answers |= dict.fromkeys(node.outputs, marks)
    return answers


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


def _of_output(
    value: str, structure: Structure, producers: Mapping[str, Node], tensors: Mapping[str, Contents]
) -> Answer | None:
    contents, meaning = tensors[value], structure.metadata.tensor(value)
    shape, chain = contents.array.shape, list(_upstream(value, producers))
    if contents.is_vector:
        return Ranking(contents, meaning) if holds_scores(structure, value, shape) else None
    labels, last = meaning.labels, last_operator(structure, value)
    photo = _photo(chain, producers, tensors)
    if len(shape) < 3 or shape[0] > 1 or min(shape[1:3]) < _SMALLEST_MASK_SIDE:
        return None
    is_scores = len(shape) == 4 and (last in ("softmax", "logistic") or bool(labels))
    is_real = contents.info.quantization is not None or contents.array.dtype.kind == "f"
    is_mask = holds_class_numbers(contents.info) or (is_scores and is_real)
    return Mask(contents, photo, labels) if is_mask and _is_image(photo) else None


def _marks(
    node: Node,
    overlay: Overlay,
    fields: Mapping[str, str],
    structure: Structure,
    tensors: Mapping[str, Contents],
) -> Marks | None:
    producers = structure.producers()
    chain = list(_upstream(fields.get("over", node.inputs[0]), producers))
    images = [tensors[value] for value in chain if _is_image(tensors[value])]
    if not images:
        return None
    real = {value: tensors[value].real for value in fields.values()}
    parts = {field: real[value] for field, value in fields.items()}
    # Boxes are shares of the sides, and so fit the photo as it was before any resize.
    is_stretched = overlay.kind == "boxes" and not overlay.over
    image = _photo(chain, producers, tensors) if is_stretched else images[0]
    if "classes" in fields:
        return _detections(detections(structure, fields, real), image)
    if overlay.kind == "boxes":
        return _boxes(parts, image)
    ends = parts["places"]
    if overlay.kind == "flow" and "starts" not in parts:
        return _dense_flow(ends, image)
    starts = [parts["starts"].reshape(-1, 2)] if overlay.kind == "flow" else []
    places = np.hstack([*starts, ends.reshape(-1, 2)]) + 0.5
    kept = _filled(parts, places)
    marks = [Mark(at=place) for place in places[kept[:_MOST_MARKS]].tolist()]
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
    marks = [Mark(at=place) for place in places[_filled({}, places)].tolist()]
    return Marks("flow", image, marks, f"an arrow every {step} pixels")


def _in_pixels(boxes: Array, image: Contents) -> Array:
    """Left, top, right and bottom, from top, left, bottom and right as shares."""
    height, width = image.plane.shape[:2]
    return np.asarray(boxes.reshape(-1, 4)[:, [1, 0, 3, 2]] * np.tile([width, height], 2))


def _boxes(parts: Mapping[str, Array], image: Contents) -> Marks:
    places = _in_pixels(parts["places"], image)
    filled = _filled(parts, places)
    scores = parts.get("scores", np.ones(len(places))).ravel()
    kept = places[filled[scores[filled] >= LEAST_BOX_SCORE][:_MOST_MARKS]]
    boxes = [Mark(at=box) for box in kept[kept.any(axis=1)].tolist()]
    return Marks("boxes", image, boxes, f"{len(boxes):,} boxes")


def _detections(found: Sequence[Detection], image: Contents) -> Marks:
    kept = [each for each in found if each.score >= LEAST_BOX_SCORE][:_MOST_MARKS]
    places = _in_pixels(np.array([each.box for each in kept]), image).tolist()
    marks = [
        Mark(at=at, label=f"{each.label} {each.score:.2f}", colour=_class_colour(each.number))
        for each, at in zip(kept, places, strict=True)
    ]
    weak = f"{len(found) - len(kept)} under {LEAST_BOX_SCORE} not drawn"
    named = ", ".join(dict.fromkeys(each.label for each in kept)) or "nothing"
    return Marks("boxes", image, marks, f"{named}; {weak}" if len(kept) < len(found) else named)
