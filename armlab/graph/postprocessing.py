"""Applies what a model's metadata says of its scores and its boxes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from armlab.errors import ShapeError
from armlab.graph.metadata import TensorMetadata

_LEAST = 1e-16  # keeps a logarithm finite


def calibrated_scores(
    scores: ArrayLike, metadata: TensorMetadata, classes: ArrayLike | None = None
) -> NDArray[Any]:
    """An output's real scores as its author calibrated them, or else as they are.

    The last axis has a score for each class, unless `classes` gives the class of each score, as
    a detector does. A score becomes scale / (1 + exp(-(slope * transform(score) + offset))). It
    becomes the default score if it is not above its class's least, or its class has no numbers.
    """
    scores, rows = np.asarray(scores), metadata.score_calibration
    if not rows:
        return scores
    count = scores.shape[-1] if scores.ndim else 1
    index = np.arange(count) if classes is None else np.asarray(classes).astype(np.int64)
    # No score is above infinity, so a class with no numbers, or no row, gets the default.
    table = np.array([(*row, -np.inf)[:4] if row else (0, 0, 0, np.inf) for row in (*rows, ())])
    chosen = table[np.where((index >= 0) & (index < len(rows)), index, -1)]
    scale, slope, offset, least = np.moveaxis(chosen, -1, 0)
    x = scores.astype(np.float64)
    if metadata.score_transform != "identity":
        x = np.log(np.maximum(x, _LEAST))
    if metadata.score_transform == "logit":
        x = x - np.log(np.maximum(1 - scores.astype(np.float64), _LEAST))
    calibrated = scale * np.exp(-np.logaddexp(0, -(slope * x + offset)))
    return np.where(scores > least, calibrated, metadata.default_score).astype(np.float32)


def box_corners(boxes: ArrayLike, metadata: TensorMetadata, size: tuple[int, int]) -> NDArray[Any]:
    """An output's real boxes as (top, left, bottom, right), in fractions of the model's input.

    `size` is that input's (height, width). Where the metadata does not describe boxes, they are
    taken to be in that form already.
    """
    boxes = np.asarray(boxes)
    if boxes.shape[-1:] != (4,):
        raise ShapeError(f"boxes have four numbers on their last axis, not the shape {boxes.shape}")
    if metadata.content != "boxes":
        return boxes
    x, y, third, fourth = (boxes[..., place] for place in metadata.box_order or range(4))
    first, second = np.stack([y, x], -1), np.stack([fourth, third], -1)
    if metadata.box_type == "center":
        first = first - second / 2
    if metadata.box_type != "corners":
        second = first + second
    corners = np.concatenate([first, second], -1)
    if metadata.box_coordinates == "pixels":
        corners = corners / np.tile(size, 2)
    return corners.astype(np.float32)
