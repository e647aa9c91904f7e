"""Operators that sample an image at a position of its own for each output pixel."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.image_axes import image_axes
from armlab.graph.parameters import FLOAT32_MAX, MAX_SIDE, Matrix, Size
from armlab.ops.lowering.rules import (
    ARITHMETIC_TYPES,
    BorderName,
    BorderValue,
    convert,
    derive,
    make_border,
    picture_size,
    require_numbers,
    require_one_plane,
    span,
    through_float32,
)
from armlab.ops.lowering.views import is_whole, refuse_channel_quantisation, reshaped
from armlab.primitives import Term, Warp
from armlab.primitives.image.stencil import Rows

Interpolation = Literal["nearest", "bilinear"]
OutputSize = Annotated[tuple[int, int] | None, Size(suggested=(224, 224))]

_TILTED = ((0.98, 0.17, 0), (-0.17, 0.98, 20))
_KEYSTONED = ((1, 0, 0), (0, 1, 0), (0, 0.001, 1))
_CANDIDATE_ROWS = 512  # for the top and bottom of a valid region


class _SourceSize(Size):
    def recorded(self, operands: Sequence[Term | None]) -> tuple[int, int] | None:
        x, *maps = operands
        are_fixed = any(each and each.constant is not None for each in maps)
        return picture_size(x) if x and are_fixed else None


@operator("Geometry", example=Example(parameters={"matrix": ((1, 0.25, -0.5), (0, 1, 1))}))
def warp_affine(
    x: Term,
    matrix: Annotated[Rows, Matrix(shape=(2, 3), initial=_TILTED)],
    size: OutputSize = None,
    interpolation: Interpolation = "bilinear",
    *,
    inverse: bool = False,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """Moves the pixel at column x and row y to `matrix` @ (x, y, 1). The matrix is 2 by 3.

    The result has `size`, (height, width), or else the input's. With `inverse` the matrix goes from
    the output to the input, which is how Compute Library takes it, but column by column. Positions
    are rounded to 1/16384 of a pixel, and "nearest" rounds halves up, where Compute Library rounds
    down. OpenCV takes (width, height), its default border is a constant 0, and its older versions
    round positions to 1/32.

    With an undefined border, the valid region is a largest rectangle that reads only valid pixels.
    """
    full = np.array([*matrix, (0, 0, 1)], float)
    return _by_matrix(x, full, size, interpolation, inverse, border, border_value)


@operator("Geometry", example=Example(parameters={"matrix": ((1, 0, 0), (0, 1, 0), (0.05, 0, 1))}))
def warp_perspective(
    x: Term,
    matrix: Annotated[Rows, Matrix(shape=(3, 3), initial=_KEYSTONED)],
    size: OutputSize = None,
    interpolation: Interpolation = "bilinear",
    *,
    inverse: bool = False,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """Moves the pixel at (x, y) to (u / w, v / w), where (u, v, w) = `matrix` @ (x, y, 1).

    All else is as for `warp_affine`.
    """
    return _by_matrix(x, np.array(matrix), size, interpolation, inverse, border, border_value)


@operator(
    "Geometry",
    example=Example(
        lambda h, w, c: {
            "map_x": Operand((h, w), "float32", (-1, w)),
            "map_y": Operand((h, w), "float32", (-1, h)),
        }
    ),
)
def remap(
    x: Term,
    map_x: Term,
    map_y: Term,
    interpolation: Interpolation = "bilinear",
    *,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
    source_size: Annotated[tuple[int, int] | None, _SourceSize()] = None,
) -> Term:
    """Samples `x` at column `map_x` and row `map_y`, which have the result's height and width.

    NaN lies beyond the top or the left edge. Rounding and borders differ from OpenCV's as for
    `warp_affine`. The maps may point anywhere, so nothing is known to be valid if the border is
    undefined or a part of `x` is invalid.

    `source_size` is the (height, width) of the pictures that the maps were made for, and another
    size is refused. A graph fills it in if the maps are constants.
    """
    if source_size not in (None, size := picture_size(x)):
        raise ShapeError(
            f"the maps were made for pictures of {source_size}, as (height, width), not {size}; "
            "scale the picture to that size first, or make new maps"
        )
    if len(map_x.shape) != 2 or map_x.shape != map_y.shape:
        raise ShapeError(f"the maps need one shape (H, W), not {map_x.shape} and {map_y.shape}")
    maps = []
    for given in (map_x, map_y):
        require_numbers(given, (*ARITHMETIC_TYPES, "int32", "int64"))
        maps.append(reshaped(convert(given, "float32"), given.shape))
    valid = [
        span(max(a.start, b.start), min(a.stop, b.stop))
        for a, b in zip(map_x.info.valid_region, map_y.info.valid_region, strict=True)
    ]
    if border == "undefined" or not is_whole(x, image_axes(x.info)[:2]):
        valid = [span(0, 0)] * 2
    warp = Warp(interpolation == "bilinear", None, make_border(x, border, border_value))
    return warped(x, warp, map_x.shape, valid, maps)


def _by_matrix(
    x: Term,
    matrix: NDArray[np.float64],
    size: tuple[int, int] | None,
    interpolation: Interpolation,
    inverse: bool,
    border: BorderName,
    border_value: float,
) -> Term:
    axes = image_axes(x.info)
    size = size or (x.shape[axes.height], x.shape[axes.width])
    backwards = matrix if inverse else _inverted(matrix)
    rows = tuple(map(tuple, backwards.tolist()))
    warp = Warp(interpolation == "bilinear", rows, make_border(x, border, border_value))
    return warped(x, warp, size, _valid_rectangle(x, backwards, size, warp.bilinear, border))


def _inverted(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """By cofactors, which keep an affine matrix's last row, and whole numbers, exact."""
    a, b, c = matrix
    cofactors = np.array([np.cross(b, c), np.cross(c, a), np.cross(a, b)]).T
    determinant = float(c @ cofactors[:, 2])
    if abs(cofactors).max() >= abs(determinant) * FLOAT32_MAX:
        raise ArgumentError(
            "the matrix has no inverse: it flattens the image. If it goes from the output to the "
            "input, pass inverse=True"
        )
    return np.asarray(cofactors / determinant)


def warped(
    x: Term, warp: Warp, size: Sequence[int], region: Sequence[slice], maps: Sequence[Term] = ()
) -> Term:
    refuse_channel_quantisation(x)
    require_one_plane(x)
    shape, valid = list(x.shape), list(x.info.valid_region)
    axes = image_axes(x.info)
    for axis, length, known in zip((axes.height, axes.width), size, region, strict=True):
        if shape[axis] > MAX_SIDE:
            raise ShapeError(f"it reads images of up to {MAX_SIDE} pixels a side, not {x.shape}")
        shape[axis], valid[axis] = length, known

    def sample(image: Term) -> Term:
        return Term(derive(image.info, shape=shape, valid=valid), warp, (image, *maps))

    if not warp.bilinear:
        return sample(x)
    require_numbers(x)
    return through_float32(x, sample)


def _valid_rectangle(
    x: Term, backwards: NDArray[np.float64], size: Sequence[int], bilinear: bool, border: BorderName
) -> list[slice]:
    """Each edge that must not be crossed keeps the output to one side of a line."""
    axes, slack, lines = image_axes(x.info), 1e-6 if bilinear else 0.499, []
    # Of the two sides of a horizon, the one that holds the output's centre is taken.
    backwards = backwards * (1 if backwards[2] @ (size[1] / 2, size[0] / 2, 1) >= 0 else -1)
    depth = backwards[2]
    for position, axis in zip(backwards, (axes.width, axes.height), strict=False):
        valid = x.info.valid_region[axis]
        if valid.start == valid.stop:
            return [span(0, 0)] * 2
        both = border == "undefined" or (border == "reflect" and not is_whole(x, [axis]))
        if both or valid.start > 0:
            lines.append(position - (valid.start - slack) * depth)
        if both or valid.stop < x.shape[axis]:
            lines.append((valid.stop - 1 + slack) * depth - position)
    if not lines:
        return [span(0, length) for length in size]
    return _largest_rectangle([*lines, depth], *size)


def _largest_rectangle(lines: list[NDArray[np.float64]], height: int, width: int) -> list[slice]:
    """Where every line has line @ (x, y, 1) >= 0. That is convex, so two rows bound a rectangle."""
    starts, stops = np.zeros(height), np.full(height, float(width))
    for slope, by_row, offset in lines:
        rest = by_row * np.arange(height) + offset
        with np.errstate(over="ignore"):
            if slope > 0:
                starts = np.maximum(starts, np.ceil(-rest / slope))
            elif slope < 0:
                stops = np.minimum(stops, np.floor(-rest / slope) + 1)
            else:
                stops[rest < 0] = 0
    rows = np.flatnonzero(starts < stops)
    if not len(rows):
        return [span(0, 0)] * 2
    rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), _CANDIDATE_ROWS)).round().astype(int)]
    left = np.maximum.outer(starts[rows], starts[rows])
    right = np.minimum.outer(stops[rows], stops[rows])
    areas = np.maximum(right - left, 0) * (rows - rows[:, None] + 1)
    top, bottom = np.unravel_index(areas.argmax(), areas.shape)
    return [span(rows[top], rows[bottom] + 1), span(left[top, bottom], right[top, bottom])]
