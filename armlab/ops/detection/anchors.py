"""The places at which each family of detector makes its guesses."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

Table = NDArray[np.float64]

YOLO_STRIDES = (8, 16, 32)
# Of the faces near and far, the palms, the poses, and the faces in a back camera.
_MEDIAPIPE_STRIDES = ((8, 16, 16, 16), (4,), (8, 16, 32, 32, 32), (16, 32, 32, 32))


def _grid(size: Sequence[int], stride: int) -> tuple[int, int]:
    return math.ceil(size[0] / stride), math.ceil(size[1] / stride)


def count_cells(size: Sequence[int], strides: Sequence[int]) -> int:
    return sum(math.prod(_grid(size, stride)) for stride in strides)


def _centres(size: Sequence[int], stride: int) -> Table:
    """Each cell's y and x, as shares of the sides."""
    grid = _grid(size, stride)
    return np.asarray((np.indices(grid).reshape(2, -1).T + 0.5) / grid)


def yolox_cells(size: Sequence[int], strides: Sequence[int]) -> Table:
    """Each cell's column, row and stride."""
    levels = (
        (np.indices(_grid(size, stride)).reshape(2, -1)[::-1].T, stride) for stride in strides
    )
    return np.vstack([np.c_[cells, np.full(len(cells), float(stride))] for cells, stride in levels])


def mediapipe_strides(size: Sequence[int], count: int) -> tuple[int, ...] | None:
    """Those of the published detector that has `count` anchors at this size."""
    fitting = (s for s in _MEDIAPIPE_STRIDES if count == count_cells(size, s) * min(len(s), 2))
    return next(fitting, None)


def mediapipe_centres(size: Sequence[int], strides: Sequence[int], each: int) -> Table:
    """y and x. Layers in a row with one stride share their cells, and have `each` anchors there."""
    levels = ((stride, each * len([*layers])) for stride, layers in groupby(strides))
    return np.vstack([_centres(size, stride).repeat(count, axis=0) for stride, count in levels])


def ssd_shapes(
    layers: int, scales: Sequence[float], aspect_ratios: Sequence[float]
) -> list[list[tuple[float, float]]]:
    """Each layer's anchors as (scale, width over height), as TensorFlow's detectors have them."""
    steps = pairwise([*np.linspace(scales[0], scales[1], layers).tolist(), 1])
    shapes = [[*((s, r) for r in aspect_ratios), (math.sqrt(s * after), 1)] for s, after in steps]
    return [[(0.1, 1), (scales[0], 2), (scales[0], 0.5)], *shapes[1:]]


def ssd_anchors(
    size: Sequence[int], strides: Sequence[int], shapes: Sequence[Sequence[tuple[float, float]]]
) -> Table:
    """y, x, height and width, as shares of the sides."""
    layers = []
    for stride, layer in zip(strides, shapes, strict=True):
        centres = _centres(size, stride)
        sides = np.array([(scale / ratio**0.5, scale * ratio**0.5) for scale, ratio in layer])
        sides *= min(size) / np.array(size)
        layers.append(np.c_[centres.repeat(len(layer), axis=0), np.tile(sides, (len(centres), 1))])
    return np.vstack(layers)
