"""Keeps the best of a detector's many boxes. Every decoder ends here."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from armlab.errors import DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Integer, Number, Size
from armlab.memory import TensorInfo
from armlab.ops.lowering.batches import use
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, stored
from armlab.ops.lowering.network import real_values
from armlab.ops.lowering.rules import convert
from armlab.ops.lowering.views import reshaped, sliced, sliced_along, valid_if_whole
from armlab.primitives import NonMaxSuppression, Term

Count = Annotated[int, Integer(1, 4096, slider=(1, 100))]
Share = Annotated[float, Number(0, 1, (0, 1), 0.01)]
PixelsOf = Annotated[tuple[int, int] | None, Size(suggested=(320, 320))]

RESULTS = ("boxes", "classes", "scores", "count")
BOXES = Overlay("boxes", "boxes", count="count", scores="scores", classes="classes")
_MOST_BOXES = 1 << 24  # whose numbers float32 holds
_REACH = 4  # of a competing box from the picture's corner, in sides of the picture


class Kept(NamedTuple):
    """`indices` is int32 (batch, most), and `total` is float32 (batch,)."""

    indices: Term
    total: Term

    def rows_of(self, x: Term) -> Term:
        """Of float32 (batch, N, any), with zeros past the count."""
        batch, most = self.indices.shape
        count = Formula(reshaped(self.total, (batch, 1, 1)))
        is_filled = count > constant(tuple(range(most)), (most, 1))
        (rows,) = use("gather", [x, self.indices], axis=1, batch_dims=1)
        return evaluate(apply("select", is_filled, Formula(rows), constant(0)), "float32")

    def results(self, boxes: Term, classes: Term, scores: Term) -> tuple[Term, ...]:
        """The four of `RESULTS`, from boxes that are picked already."""
        classes, scores = (reshaped(self.rows_of(x), self.indices.shape) for x in (classes, scores))
        return boxes, convert(classes, "int32"), scores, convert(self.total, "int32")


@operator(
    "Detection",
    RESULTS,
    BOXES,
    Example(
        lambda h, w, c: {
            "boxes": Operand((1, w, 4), span=(0, 1)),
            "class_scores": Operand((1, w, c + 1), span=(0, 1)),
        },
        {"most": 4},
    ),
)
def suppress_detections(
    boxes: Term,
    class_scores: Term,
    *,
    order: Literal["yxyx", "xyxy", "xywh"] = "yxyx",
    size: PixelsOf = None,
    background: bool = False,
    most: Count = 10,
    score_threshold: Share = 0.5,
    iou_threshold: Share = 0.5,
) -> tuple[Term, ...]:
    """Keeps the best of boxes that are decoded already, and have a score for each class.

    `boxes` is (batch, N, 4): two corners in `order`, or for "xywh" the centre and the sides. They
    are shares of the picture's sides, or pixels if `size` gives its (height, width). `class_scores`
    is (batch, N, classes), with one more in front if there is a `background`. A box has its best
    class, and is dropped if a better one of that class overlaps it by over `iou_threshold`.

    It gives up to `most` float32 boxes, as (top, left, bottom, right) in shares of the sides, their
    int32 classes and their scores. The best is first, and zeros follow the last. `count` says how
    many there are, and may be 0. Boxes may reach past the picture.
    """
    shapes = boxes.shape, class_scores.shape
    fit = len(shapes[0]) == 3 and shapes[0][2] == 4 and shapes[0][:2] == shapes[1][:-1]
    if not fit or shapes[1][2] <= background:
        raise ShapeError(
            "it needs boxes of (batch, N, 4) and scores of (batch, N, classes), "
            f"not {shapes[0]} and {shapes[1]}"
        )
    corners = as_corners(real_values(boxes), order, size or (1, 1))
    classes, scores = best_class(columns(model_values(class_scores), background, None))
    kept = suppress(corners, classes, scores, most, score_threshold, iou_threshold)
    results = kept.results(kept.rows_of(corners), classes, scores)
    return tuple(valid_if_whole(each, boxes, class_scores) for each in results)


def model_values(x: Term) -> Term:
    """A model's output in float32. Plain integers have lost the scale that gave them meaning."""
    if x.info.dtype.kind in "iub" and x.info.quantization is None:
        raise DTypeError(f"it takes floats or quantised values, not plain {x.dtype}")
    return real_values(x)


def table_of(values: ArrayLike) -> Term:
    array = np.array(values, np.float32, order="C")
    return Term(TensorInfo(array.shape, "float32"), constant=array)


def columns(x: Term, start: int, stop: int | None) -> Term:
    """A part of the last axis."""
    return sliced_along(x, len(x.shape) - 1, range(x.shape[-1])[start:stop])


def as_corners(boxes: Term, order: str, size: tuple[int, ...]) -> Term:
    """(top, left, bottom, right), as shares of `size`."""
    first, second = columns(boxes, 0, 2), columns(boxes, 2, 4)
    if order != "yxyx":
        first, second = (sliced_along(each, 2, range(1, -1, -1)) for each in (first, second))
    ends, sides = [Formula(first), Formula(second)], constant(size, (2,))
    if order == "xywh":
        ends = [ends[0] + ends[1] * constant(half) for half in (-0.5, 0.5)]
    return use("concatenate", [evaluate(end / sides, "float32") for end in ends], axis=2)[0]


def best_class(class_scores: Term) -> tuple[Term, Term]:
    """Each box's class and score, both float32 (batch, N, 1)."""
    (classes,), (scores,) = (use(f, class_scores, axis=2, keepdims=True) for f in ("argmax", "max"))
    return convert(classes, "float32"), scores


def suppress(
    corners: Term, classes: Term | None, scores: Term, most: int, least: float, overlap: float
) -> Kept:
    batch, count, _ = corners.shape
    if count > _MOST_BOXES:
        raise ShapeError(f"it takes up to {_MOST_BOXES:,} boxes, not {count:,}")
    if classes is not None:  # each class is moved to where it meets no other
        near = apply("clamp", Formula(corners), constant(-_REACH), constant(_REACH))
        corners = evaluate(near + stored(Formula(classes) * constant(2 * _REACH)), "float32")
    primitive = NonMaxSuppression(1, most, 1, 0, least, overlap, (1, 1, 1, 1), takes_corners=True)
    boxes = reshaped(corners, (batch, 1, count, 4))
    operands = boxes, reshaped(scores, (batch, 1, count, 1)), boxes
    table = Term(TensorInfo((batch, 1, 1, 6 * most + 1), "float32"), primitive, operands)
    indices = sliced(table, [range(batch), 0, 0, range(4 * most, 5 * most)])
    return Kept(convert(indices, "int32"), sliced(table, [range(batch), 0, 0, 6 * most]))
