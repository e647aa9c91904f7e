"""Gaussian and Laplacian pyramids."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any

import numpy as np

from armlab.errors import ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.image_axes import image_axes
from armlab.graph.parameters import Integer
from armlab.ops.image.geometry import resample
from armlab.ops.lowering.formula import Formula, evaluate
from armlab.ops.lowering.rules import (
    BorderName,
    BorderValue,
    make_border,
    require_numbers,
    through_float32,
)
from armlab.primitives import Term
from armlab.primitives.image.resize import Resampling, SourcePosition

Levels = Annotated[int, Integer(1, 17)]


def _level_names(parameters: Mapping[str, Any]) -> list[str]:
    return [f"level{index}" for index in range(parameters["levels"])]


@operator("Geometry", outputs=_level_names)
def gaussian_pyramid(
    x: Term, levels: Levels = 3, *, border: BorderName = "replicate", border_value: BorderValue = 0
) -> tuple[Term, ...]:
    """`levels` images: first `x`, then each half the size of the last, rounded up.

    A level is the even rows and columns of the last one, blurred by 1 4 6 4 1. With the border
    "reflect" that is OpenCV's `pyrDown`. Compute Library truncates, and samples the odd pixels of
    an even side.
    """
    return tuple(_gaussian_levels(x, levels, border, border_value))


@operator("Geometry", outputs=_level_names)
def laplacian_pyramid(
    x: Term, levels: Levels = 3, *, border: BorderName = "replicate", border_value: BorderValue = 0
) -> tuple[Term, ...]:
    """The detail that each level of `gaussian_pyramid` has over the next, and then its last level.

    A detail is a level less the next one enlarged: int16 for uint8 and int8, and else float32.
    Enlarging is OpenCV's `pyrUp`, except at the edges, where that has no choice of border. Compute
    Library subtracts the blurred level instead, so its pyramid does not give the image back.
    """
    blurred = _gaussian_levels(x, levels, border, border_value)
    dtype = "int16" if x.info.dtype.itemsize == 1 else "float32"
    details = (
        evaluate(Formula(fine) - Formula(_enlarged(coarse, fine, border, border_value)), dtype)
        for fine, coarse in pairwise(blurred)
    )
    return (*details, blurred[-1])


@operator(
    "Geometry",
    example=Example(
        lambda h, w, c: {"detail": (h, w, c), "coarse": ((h + 1) // 2, (w + 1) // 2, c)}
    ),
)
def reconstruct_pyramid(
    levels: Sequence[Term], *, border: BorderName = "replicate", border_value: BorderValue = 0
) -> Term:
    """The image that these levels of `laplacian_pyramid` add up to, in the last level's type.

    With the same border, an integer image comes back exactly.
    """
    for level in levels:
        require_numbers(level)
        image_axes(level.info)
    image = levels[-1]
    for detail in levels[-2::-1]:
        if (expected := _halved_shape(detail)) != image.shape:
            raise ShapeError(
                f"the level after {detail.shape} must be {expected}, not {image.shape}; "
                "list them from the largest to the smallest"
            )
        enlarged = _enlarged(image, detail, border, border_value)
        image = evaluate(Formula(enlarged) + Formula(detail), image.dtype)
    return image


def _gaussian_levels(x: Term, count: int, border: BorderName, border_value: float) -> list[Term]:
    require_numbers(x)
    image_axes(x.info)
    levels = [x]
    while len(levels) < count:
        tables = [_halving((side + 1) // 2) for side in _sides(levels[-1])]
        levels.append(_resampled(levels[-1], tables, border, border_value))
    return levels


def _enlarged(x: Term, like: Term, border: BorderName, border_value: float) -> Term:
    return _resampled(x, [_doubling(side) for side in _sides(like)], border, border_value)


def _resampled(x: Term, tables: list[Resampling], border: BorderName, border_value: float) -> Term:
    make_border(x, border, border_value)
    return through_float32(x, lambda image: resample(image, tables, border, border_value))


def _sides(x: Term) -> tuple[int, int]:
    axes = image_axes(x.info)
    return x.shape[axes.height], x.shape[axes.width]


def _halved_shape(x: Term) -> tuple[int, ...]:
    axes = image_axes(x.info)[:2]
    return tuple((side + 1) // 2 if axis in axes else side for axis, side in enumerate(x.shape))


def _halving(outputs: int) -> Resampling:
    weights = np.array([1, 4, 6, 4, 1], np.float32) / np.float32(16)
    first = np.arange(-2, 2 * outputs - 2, 2, dtype=np.int32)
    return Resampling(first, np.tile(weights, (outputs, 1)), SourcePosition(2, 1))


def _doubling(outputs: int) -> Resampling:
    weights = np.array([[1, 6, 1], [0, 4, 4]], np.float32) / np.float32(8)
    index = np.arange(outputs)
    return Resampling((index // 2 - 1).astype(np.int32), weights[index % 2], SourcePosition(1, 2))
