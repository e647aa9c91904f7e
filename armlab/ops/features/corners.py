"""Corners, as lists of points with a fixed capacity and a count."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Integer, Number
from armlab.memory import TensorInfo
from armlab.ops.lowering.batches import (
    as_gray,
    batch_shape,
    has_valid_pixels,
    like_one_channel,
    use,
    valid_part,
)
from armlab.ops.lowering.formula import Formula, constant, evaluate
from armlab.ops.lowering.rules import BorderName, BorderValue, convert, make_border, require_numbers
from armlab.ops.lowering.views import reshaped, sliced
from armlab.ops.lowering.windows import MAX_WINDOW, separable, windowed
from armlab.primitives import Copy, FastCorners, Pad, Peaks, Term

Capacity = Annotated[int, Integer(1, 2**20, slider=(1, 2000))]
Block = Annotated[int, Integer(1, MAX_WINDOW, odd=True)]
Sensitivity = Annotated[float, Number(0, 0.25, (0, 0.25), 0.005)]

_LIST = ("points", "scores", "count")
_POINTS = Overlay("points", "points", over="x", count="count", scores="scores")
_RADIUS = 3  # of FAST's circle


@operator("Features")
def harris_response(
    x: Term,
    block: Block = 3,
    k: Sensitivity = 0.04,
    *,
    size: Literal[3, 5, 7] = 3,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """How much each pixel is a corner: det(M) - k trace(M)², as one channel of float32.

    M holds the products of Sobel's gradients of `size`, summed over `block` by `block` pixels.
    Colour is first turned to gray. The scale is that of OpenCV's `cornerHarris`, whose default
    border is "reflect"; so uint8 counts as 0 to 1. Beyond a constant border the gradients are 0.
    Compute Library gives 0 for whatever is not over its threshold.
    """
    return like_one_channel(_response(x, block, k, size, border, border_value), x)


@operator(
    "Features",
    outputs=_LIST,
    overlay=_POINTS,
    example=Example(parameters={"capacity": 4, "spacing": 1}),
)
def harris_corners(
    x: Term,
    capacity: Capacity = 500,
    quality: Annotated[float, Number(0, 1, (0, 0.2), 0.001)] = 0.01,
    spacing: Annotated[int, Integer(0, 64)] = 3,
    *,
    block: Block = 3,
    k: Sensitivity = 0.04,
    size: Literal[3, 5, 7] = 3,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> tuple[Term, Term, Term]:
    """The valid peaks of `harris_response` that reach `quality` times the highest.

    `points` is float32 (capacity, 2) of x and y, and `scores` has their responses. The first
    `count` are filled, the highest first and equals along the rows; the others are (-1, -1) with a
    score of 0. Past the capacity the lowest are dropped, and `count` is the capacity.

    A peak is positive, and the first highest within `spacing` rows and columns. OpenCV's
    `goodFeaturesToTrack` and Compute Library instead go down the list, dropping what is within a
    circle around a point that they kept. OpenCV also leaves out the outermost pixels.
    """
    response = _response(x, block, k, size, border, border_value)
    return _listed(response, Peaks(spacing, drops_ties=False, share=quality), capacity, x)


@operator(
    "Features",
    outputs=_LIST,
    overlay=_POINTS,
    example=Example(parameters={"capacity": 4}, size=(12, 16)),
)
def fast_corners(
    x: Term,
    threshold: Annotated[int, Integer(1, 254)] = 20,
    capacity: Capacity = 500,
    *,
    suppress: bool = True,
    border: BorderName = "undefined",
    border_value: BorderValue = 0,
) -> tuple[Term, Term, Term]:
    """Where 9 in a row, of the 16 pixels on a circle, are all brighter or all darker by a margin.

    The image is uint8, and colour is first turned to gray. The margin must be over `threshold`, and
    a score is the highest threshold that the corner would pass. `suppress` keeps only corners that
    score over their eight neighbours. The list is as for `harris_corners`: past the capacity the
    lowest are dropped.

    With the default border, which leaves out 3 pixels on each side, these are the corners of
    OpenCV's FAST 9-16. OpenCV, and Compute Library on NEON, list them along the rows, not by score.
    """
    require_numbers(x, ("uint8",))
    gray = as_gray(x)
    images, height, width, _ = gray.shape
    edge = make_border(gray, border, border_value)
    padded = Term(
        TensorInfo((images, height + 2 * _RADIUS, width + 2 * _RADIUS, 1), "uint8"),
        Pad(edge.mode, _RADIUS, _RADIUS, 0, bytes([int(edge.value)])),
        (gray,),
    )
    info = windowed(gray, (2 * _RADIUS + 1,) * 2, "uint8", border)
    scores = Term(info, FastCorners(threshold), (padded,))
    return _listed(scores, Peaks(int(suppress), drops_ties=True), capacity, x)


def _response(
    x: Term, block: int, k: float, size: int, border: BorderName, border_value: float
) -> Term:
    require_numbers(x)
    make_border(x, border, border_value)
    gray = as_gray(x)
    if size == 7:  # too steep for int16
        gray = convert(gray, "float32")
    dx, dy = map(Formula, use("sobel", gray, size=size, border=border, border_value=border_value))
    taps = [1 / (2 ** (size - 1) * block * (255 if x.dtype == "uint8" else 1))] * block
    xx, xy, yy = (
        Formula(separable(evaluate(product, "float32"), taps, taps, "float32", border, 0))
        for product in (dx * dx, dx * dy, dy * dy)
    )
    trace = xx + yy
    return evaluate(xx * yy - xy * xy - constant(k) * trace * trace, "float32")


def _listed(scores: Term, peaks: Peaks, capacity: int, x: Term) -> tuple[Term, Term, Term]:
    images = scores.shape[0]
    if has_valid_pixels(scores):
        _, rows, columns, _ = scores.info.valid_region
        scores, peaks = valid_part(scores), replace(peaks, left=columns.start, top=rows.start)
    else:
        zero = Term(TensorInfo((), "uint8"), constant=np.zeros((), np.uint8))
        scores = Term(TensorInfo((images, 1, 1, 1), "uint8"), Copy(), (zero,))
    table = Term(TensorInfo((images, 1, 3 * capacity + 1, 1), "float32"), peaks, (scores,))
    points, heights, count = (
        sliced(table, [range(images), 0, pick, 0])
        for pick in (range(2 * capacity), range(2 * capacity, 3 * capacity), 3 * capacity)
    )
    batch = batch_shape(x)
    return (
        reshaped(points, (*batch, capacity, 2)),
        reshaped(heights, (*batch, capacity)),
        reshaped(convert(count, "int32"), batch),
    )
