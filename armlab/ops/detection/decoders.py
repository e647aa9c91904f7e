"""A decoder for each family of detector. All give what `suppress_detections` gives."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.parameters import Integer, Integers, Numbers, Size
from armlab.ops.detection import anchors
from armlab.ops.detection.suppression import (
    BOXES,
    RESULTS,
    Count,
    Kept,
    Share,
    as_corners,
    best_class,
    columns,
    model_values,
    suppress,
    table_of,
)
from armlab.ops.lowering.batches import use
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, stored
from armlab.ops.lowering.rules import convert
from armlab.ops.lowering.views import reshaped, sliced_along, transposed, valid_if_whole
from armlab.primitives import Term

Strides = Annotated[tuple[int, ...], Integers(1, 4096)]
_WITH_KEYPOINTS = replace(BOXES, keypoints="keypoints")


def _yolo_outputs(parameters: Mapping[str, Any]) -> tuple[str, ...]:
    return (*RESULTS, *("keypoints", "keypoint_scores") * bool(parameters["keypoints"]))


@operator(
    "Detection",
    _yolo_outputs,
    replace(_WITH_KEYPOINTS, keypoint_scores="keypoint_scores"),
    Example(
        lambda h, w, c: {"x": Operand((1, 4, 6 + c), span=(0, 1))},
        {"size": (8, 16), "version": "yolox", "most": 2},
    ),
)
def decode_yolo(
    x: Term,
    size: Annotated[tuple[int, int], Size(initial=(640, 640))],
    version: Literal["v5", "v8", "yolox"] = "v8",
    *,
    normalized: bool = False,
    keypoints: Annotated[int, Integer(0, 1024, slider=(0, 33))] = 0,
    most: Count = 20,
    score_threshold: Share = 0.3,
    iou_threshold: Share = 0.45,
) -> tuple[Term, ...]:
    """The boxes that a YOLO finds in a picture of `size`, (height, width).

    "v8", and later ones like it, give (batch, 4 + classes, N): the centre, the sides and the
    scores. "v5" gives (batch, N, 5 + classes), with the chance of any object before the classes.
    Both count in pixels, unless they are `normalized`, as their exports to TFLite are. "yolox" is
    like "v5", but counts from the cells of its grids, with the logarithms of the sides.

    The results are those of `suppress_detections`. A "v8" pose model has `keypoints` for each box,
    which come as (x, y) in shares of the sides, with their scores.
    """
    first = 4 if version == "v8" else 5
    needed, form = first + 3 * keypoints, "(batch, {}, N)" if version == "v8" else "(batch, N, {})"
    if len(x.shape) != 3 or x.shape[1 if version == "v8" else 2] <= needed:
        raise ShapeError(f"{version!r} gives {form.format(f'{needed} + classes')}, not {x.shape}")
    if version == "v8" and x.shape[1] > x.shape[2]:
        raise ShapeError(f"'v8' gives more boxes than numbers for each, not {x.shape}; is it 'v5'?")
    if keypoints and version != "v8":
        raise ArgumentError(f"only 'v8' has keypoints, and the version is {version!r}")
    rows = transposed(model_values(x), (0, 2, 1)) if version == "v8" else model_values(x)
    classes, scores = best_class(columns(rows, first, rows.shape[2] - 3 * keypoints))
    if version != "v8":
        scores = evaluate(Formula(scores) * Formula(columns(rows, 4, 5)), "float32")
    boxes, unit = columns(rows, 0, 4), (1, 1) if normalized and version != "yolox" else size
    corners = as_corners(_from_grids(boxes, size) if version == "yolox" else boxes, "xywh", unit)
    kept = suppress(corners, classes, scores, most, score_threshold, iou_threshold)
    results = kept.results(kept.rows_of(corners), classes, scores)
    if keypoints:
        shape = (x.shape[0], most, keypoints)
        points = reshaped(kept.rows_of(columns(rows, -3 * keypoints, None)), (*shape, 3))
        places = evaluate(Formula(columns(points, 0, 2)) / constant(unit[::-1], (2,)), "float32")
        results += places, reshaped(columns(points, 2, 3), shape)
    return tuple(valid_if_whole(each, x) for each in results)


@operator(
    "Detection",
    (*RESULTS, "keypoints"),
    _WITH_KEYPOINTS,
    Example(
        lambda h, w, c: {"regressors": Operand((1, 4, 6), span=(0, 9)), "logits": (1, 4, 1)},
        {"size": (8, 16), "strides": (8,), "most": 2},
    ),
)
def decode_mediapipe(
    regressors: Term,
    logits: Term,
    size: Annotated[tuple[int, int], Size(initial=(128, 128))],
    *,
    strides: Annotated[tuple[int, ...] | None, Integers(1, 4096, suggested=(8, 16, 16, 16))] = None,
    most: Count = 10,
    score_threshold: Share = 0.5,
    iou_threshold: Share = 0.3,
) -> tuple[Term, ...]:
    """The faces, palms or bodies that one of MediaPipe's detectors finds in a picture of `size`.

    `regressors` is (batch, N, 4 + 2 keypoints), and `logits` is (batch, N, 1). The anchors of the
    published detectors follow from N and `size`; for another, give the `strides` of its layers. As
    in MediaPipe, a result is the mean of all the boxes that it hides, weighted by their scores.

    The results are those of `suppress_detections`, and then each box's keypoints, as (x, y) in
    shares of the sides.
    """
    shapes = regressors.shape, logits.shape
    if (
        len(shapes[0]) != 3
        or shapes[1] != (*shapes[0][:2], 1)
        or shapes[0][2] not in range(6, 999, 2)
    ):
        raise ShapeError(
            "it needs regressors of (batch, N, 4 + 2 keypoints) and logits of (batch, N, 1), "
            f"not {shapes[0]} and {shapes[1]}"
        )
    batch, count, length = regressors.shape
    strides = strides or anchors.mediapipe_strides(size, count)
    if not strides or count % anchors.count_cells(size, strides):
        raise ShapeError(
            f"{count:,} anchors do not fit a picture of {size}; give the model's own size, "
            "and its strides if it is not one of MediaPipe's own"
        )
    centres = anchors.mediapipe_centres(size, strides, count // anchors.count_cells(size, strides))
    moves, pairs = model_values(regressors), length // 2 - 2
    corners = as_corners(columns(moves, 0, 4), "xywh", size)
    corners = evaluate(Formula(corners) + Formula(table_of(np.tile(centres, 2))), "float32")
    points = Formula(columns(moves, 4, None)) / constant(size[::-1] * pairs, (2 * pairs,))
    placed = evaluate(points + Formula(table_of(np.tile(centres[:, ::-1], pairs))), "float32")
    scores = evaluate(apply("logistic", Formula(model_values(logits))), "float32")
    kept = suppress(corners, None, scores, most, score_threshold, iou_threshold)
    weights = _hidden_by(kept, corners, scores, score_threshold, iou_threshold)
    boxes, placed = (_weighted_means(kept, weights, each) for each in (corners, placed))
    zeros = evaluate(Formula(scores) > constant(1), "float32")
    results = *kept.results(boxes, zeros, scores), reshaped(placed, (batch, most, pairs, 2))
    return tuple(valid_if_whole(each, regressors, logits) for each in results)


@operator(
    "Detection",
    RESULTS,
    BOXES,
    Example(
        lambda h, w, c: {"encodings": (1, 9, 4), "class_scores": (1, 9, c + 2)},
        {"size": (16, 16), "strides": (16, 32), "most": 2},
    ),
)
def decode_ssd(
    encodings: Term,
    class_scores: Term,
    size: Annotated[tuple[int, int], Size(initial=(300, 300))],
    *,
    strides: Strides = (16, 32, 64, 128, 256, 512),
    scales: Annotated[tuple[float, ...], Numbers(meaning="two of them")] = (0.2, 0.95),
    aspect_ratios: Annotated[tuple[float, ...], Numbers(meaning="a list")] = (1, 2, 0.5, 3, 1 / 3),
    logits: bool = True,
    background: bool = True,
    most: Count = 10,
    score_threshold: Share = 0.5,
    iou_threshold: Share = 0.6,
) -> tuple[Term, ...]:
    """The boxes that an SSD finds in a picture of `size`, with the anchors that TensorFlow makes.

    There is a layer for each of `strides`, whose anchors grow from the first of `scales` to the
    second. The first layer has three in a cell. The others have one for each of `aspect_ratios`,
    and a square between two scales. The defaults are SSD MobileNet's. For any other anchors, use
    `detect_boxes`, which also describes the inputs. Scores that are `logits` get a logistic first.

    The results are those of `suppress_detections`, but here boxes of all classes compete.
    """
    if len(scales) != 2 or min(*scales, *aspect_ratios) <= 0 or not strides:
        raise ArgumentError("it needs strides, two scales and aspect ratios, all of them above 0")
    shapes = anchors.ssd_shapes(len(strides), scales, aspect_ratios)
    count = sum(
        len(s) * anchors.count_cells(size, [n]) for s, n in zip(shapes, strides, strict=True)
    )
    if encodings.shape[1:2] != (count,):
        raise ShapeError(
            f"these parameters give {count:,} anchors, so it needs encodings of (batch, {count}, 4)"
            f", not {encodings.shape}"
        )
    encodings, class_scores = model_values(encodings), model_values(class_scores)
    if logits:
        class_scores = evaluate(apply("logistic", Formula(class_scores)), "float32")
    boxes, classes, scores, found = use(
        "detect_boxes",
        [encodings, class_scores, table_of(anchors.ssd_anchors(size, strides, shapes))],
        detections=most,
        score_threshold=score_threshold,
        iou_threshold=iou_threshold,
        background=background,
    )
    return boxes, convert(classes, "int32"), scores, convert(found, "int32")


def _from_grids(boxes: Term, size: tuple[int, int]) -> Term:
    """YOLOX's centres and sides, in pixels."""
    if (count := anchors.count_cells(size, anchors.YOLO_STRIDES)) != boxes.shape[1]:
        raise ShapeError(
            f"'yolox' has {count:,} boxes for a picture of {size}, but these are "
            f"{boxes.shape[1]:,}; give the size of the model's input"
        )
    cells = anchors.yolox_cells(size, anchors.YOLO_STRIDES)
    starts, strides = (Formula(table_of(part[None])) for part in (cells[:, :2], cells[:, [2, 2]]))
    parts = Formula(columns(boxes, 0, 2)) + starts, apply("exp", Formula(columns(boxes, 2, 4)))
    return use("concatenate", [evaluate(part * strides, "float32") for part in parts], axis=2)[0]


def _hidden_by(kept: Kept, corners: Term, scores: Term, least: float, overlap: float) -> Term:
    """(batch, most, N): each box's score, in the row of the first kept box that overlaps it."""
    (batch, most), count = kept.indices.shape, corners.shape[1]

    def sides_of(boxes: Term, shape: tuple[int, ...]) -> list[Formula]:
        top, left, bottom, right = (
            Formula(reshaped(sliced_along(boxes, 2, side), shape)) for side in range(4)
        )
        return [top, left, bottom, right, stored((bottom - top) * (right - left))]

    ours = sides_of(kept.rows_of(corners), (batch, most, 1, 1))
    theirs = sides_of(corners, (batch, 1, count, 1))

    def shared(start: int) -> Formula:
        end = apply("minimum", ours[start + 2], theirs[start + 2])
        return stored(apply("maximum", end - apply("maximum", ours[start], theirs[start]), zero))

    zero, score = constant(0), Formula(reshaped(scores, (batch, 1, count, 1)))
    both = shared(0) * shared(1)
    is_over = both > constant(overlap) * (ours[4] + theirs[4] - both)
    overlaps = evaluate(is_over * (both > zero), "float32")
    first = Formula(convert(use("argmax", overlaps, axis=1, keepdims=True)[0], "float32"))
    is_first = apply("equal", first, constant(tuple(range(most)), (most, 1, 1)))
    weights = Formula(overlaps) * is_first * apply("select", constant(least) > score, zero, score)
    return reshaped(evaluate(weights, "float32"), (batch, most, count))


def _weighted_means(kept: Kept, weights: Term, rows: Term) -> Term:
    """A box of no area overlaps none, not even itself, and stays as it is."""
    total = Formula(use("sum", weights, axis=2, keepdims=True)[0])
    means = Formula(use("batch_matmul", [weights, rows])[0]) / total
    return evaluate(apply("select", total, means, Formula(kept.rows_of(rows))), "float32")
