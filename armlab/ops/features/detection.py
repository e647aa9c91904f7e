"""From a detector's raw scores to a short list of boxes."""

from typing import Annotated

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Integer, Number, Numbers
from armlab.memory import TensorInfo
from armlab.ops.lowering.network import real_values
from armlab.ops.lowering.views import reshaped, sliced, valid_if_whole
from armlab.primitives import NonMaxSuppression, Term

Count = Annotated[int, Integer(1, 4096)]
Share = Annotated[float, Number(slider=(0, 1), step=0.01)]


@operator(
    "Network",
    outputs=("boxes", "classes", "scores", "count"),
    overlay=Overlay("boxes", "boxes", count="count", scores="scores", classes="classes"),
    example=Example(
        lambda h, w, c: {
            "encodings": (1, h, 4),
            "class_scores": Operand((1, h, c + 2), span=(0, 1)),
            "anchors": Operand((h, 4), span=(0.2, 0.8)),
        },
        {"detections": 4},
    ),
)
def detect_boxes(
    encodings: Term,
    class_scores: Term,
    anchors: Term,
    *,
    detections: Count = 10,
    score_threshold: Share = 0.5,
    iou_threshold: Share = 0.6,
    background: bool = True,
    classes_per_box: Count = 1,
    per_class: Annotated[int | None, Integer(1, 2**31 - 1, suggested=100)] = None,
    scales: Annotated[tuple[float, ...], Numbers()] = (10, 10, 5, 5),
) -> tuple[Term, ...]:
    """Decodes an SSD's boxes, and keeps the best that overlap no better one by `iou_threshold`.

    `anchors` is (N, 4): y, x, height and width. `encodings` is (batch, N, 4 or more): the moves of
    the centre and the logarithms of the sides, times `scales`. `class_scores` is (batch, N,
    classes), with one more in front if there is a `background`.

    It gives float32 boxes (top, left, bottom, right), classes and scores, best first and then
    zeros, and the count of boxes. Boxes compete by their best class, and each gives
    `classes_per_box` entries. With `per_class`, each class keeps up to that many boxes by itself.
    """
    shapes = encodings.shape, class_scores.shape, anchors.shape
    fit = len(shapes[0]) == 3 and shapes[0][2] >= 4 and shapes[0][:2] == shapes[1][:-1]
    if not fit or shapes[2] != (shapes[0][1], 4) or shapes[1][2] <= background:
        raise ShapeError(
            "it needs encodings of (batch, N, 4), scores of (batch, N, classes) and anchors of "
            f"(N, 4), not {shapes[0]}, {shapes[1]} and {shapes[2]}"
        )
    if len(scales) != 4 or 0 in scales:
        raise ArgumentError(f"scales must be four numbers other than 0, not {scales}")
    primitive = NonMaxSuppression(
        classes=class_scores.shape[2] - background,
        detections=detections,
        classes_per_box=classes_per_box,
        per_class=per_class or 0,
        score_threshold=score_threshold,
        iou_threshold=iou_threshold,
        scales=scales,
    )
    batch, entries = class_scores.shape[0], detections * classes_per_box
    planes = zip((encodings, class_scores, anchors), (batch, batch, 1), strict=True)
    operands = tuple(reshaped(real_values(x), (count, 1, *x.shape[-2:])) for x, count in planes)
    table = Term(TensorInfo((batch, 1, 1, 6 * entries + 1), "float32"), primitive, operands)
    ends = 4 * entries, 5 * entries, 6 * entries
    picks: list[range | int] = [*map(range, (0, *ends), ends), ends[-1]]
    boxes, *others = (sliced(table, [range(batch), 0, 0, pick]) for pick in picks)
    results = reshaped(boxes, (batch, entries, 4)), *others
    return tuple(valid_if_whole(result, encodings, class_scores, anchors) for result in results)
