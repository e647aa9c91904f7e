"""Operators that pick the best: elements by their size, and boxes by their scores."""

import math
from typing import Annotated

import numpy as np

from armlab.errors import ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example, Operand
from armlab.graph.parameters import FLOAT32_MAX, DType, Integer, Number
from armlab.memory import TensorInfo
from armlab.memory.info import MAX_AXIS
from armlab.ops.lowering.network import real_values, scale_and_zero_point
from armlab.ops.lowering.rules import ARITHMETIC_TYPES, WIDE_INTEGERS, convert, require_numbers
from armlab.ops.lowering.views import find_axis, reshaped, sliced, transposed, valid_if_whole
from armlab.ops.tensor.gathering import gather_elements
from armlab.primitives import NonMaxSuppression, Term, TopK

_MOST_BOXES = 1 << 24  # whose numbers float32 holds


@operator("Network", ("values", "indices"), example=Example(parameters={"axis": 1}))
def top_k(
    x: Term,
    k: Annotated[int, Integer(1, MAX_AXIS, slider=(1, 10), initial=1)],
    axis: Annotated[int, Integer(-6, 5)] = -1,
    dtype: Annotated[str, DType(WIDE_INTEGERS)] = "int32",
    *,
    smallest: bool = False,
) -> tuple[Term, Term]:
    """The `k` largest, or `smallest`, elements along `axis`, in order, and their indices.

    Of equal elements the earlier comes first. NaN is larger than any number.
    """
    if scale_and_zero_point(x) is None:
        require_numbers(x, ARITHMETIC_TYPES + WIDE_INTEGERS)
    rank = len(x.shape)
    axis = find_axis(axis, rank, x.shape)
    if k > x.shape[axis]:
        raise ShapeError(f"axis {axis} of {x.shape} does not have {k} elements")
    order = [*range(axis), *range(axis + 1, rank), axis]
    rows = transposed(convert(x, "float32") if x.dtype == "float16" else x, order)
    *others, length = rows.shape
    planes = reshaped(rows, (math.prod(others), 1, 1, length))
    places = Term(TensorInfo((math.prod(others), 1, 1, k), "int32"), TopK(smallest), (planes,))
    indices = transposed(reshaped(places, (*others, k)), [order.index(a) for a in range(rank)])
    values = lower_as(gather_elements, x, indices, axis=axis)
    return valid_if_whole(values, x), valid_if_whole(convert(indices, dtype), x)


@operator(
    "Network",
    lambda parameters: ("indices", *["scores"] * parameters["gives_scores"], "count"),
    example=Example(
        lambda h, w, c: {
            "boxes": Operand((w, 4), span=(0, 1)),
            "scores": Operand((w,), span=(0, 1)),
        },
        {"most": 4},
    ),
)
def suppress_boxes(
    boxes: Term,
    scores: Term,
    most: Annotated[int, Integer(1, 65536, slider=(1, 100))] = 10,
    *,
    iou_threshold: Annotated[float, Number(0, 1, (0, 1), 0.01)] = 0.5,
    score_threshold: Annotated[
        float | None, Number(slider=(0, 1), step=0.01, suggested=0.5)
    ] = None,
    gives_scores: bool = True,
) -> tuple[Term, ...]:
    """Keeps up to `most` of the best boxes, none of which overlaps a better one by `iou_threshold`.

    `boxes` is (N, 4), two opposite corners each, and `scores` is (N,). A box must score more than
    `score_threshold`. It gives the int32 indices and the float32 scores of those kept, best first
    and then zeros, and their int32 count. Without `gives_scores`, the scores are left out.
    """
    if len(scores.shape) != 1 or boxes.shape != (*scores.shape, 4) or boxes.shape[0] > _MOST_BOXES:
        raise ShapeError(
            f"it needs boxes (N, 4) and scores (N,), not {boxes.shape} and {scores.shape}"
        )
    least = np.float32(-FLOAT32_MAX if score_threshold is None else score_threshold)
    primitive = NonMaxSuppression(
        classes=1,
        detections=most,
        classes_per_box=1,
        per_class=0,
        score_threshold=float(np.nextafter(least, np.float32(FLOAT32_MAX))),
        iou_threshold=float(np.nextafter(np.float32(iou_threshold), np.float32(-1))),
        scales=(1, 1, 1, 1),
        takes_corners=True,
    )
    corners = reshaped(real_values(boxes), (1, 1, *boxes.shape))
    operands = corners, reshaped(real_values(scores), (1, 1, *scores.shape, 1)), corners
    table = Term(TensorInfo((1, 1, 1, 6 * most + 1), "float32"), primitive, operands)
    picks: list[range | int] = [range(4 * most, 5 * most), range(5 * most, 6 * most), 6 * most]
    indices, kept, count = (
        valid_if_whole(sliced(table, [0, 0, 0, p]), boxes, scores) for p in picks
    )
    return convert(indices, "int32"), *[kept] * gives_scores, convert(count, "int32")
