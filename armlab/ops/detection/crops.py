"""Cuts out a box that the pipeline itself has found, and maps points in it back."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Integer, Number
from armlab.ops.detection.suppression import columns
from armlab.ops.image.framing import FrameSize
from armlab.ops.image.warps import Interpolation, warped
from armlab.ops.lowering.batches import use
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, stored
from armlab.ops.lowering.network import real_values
from armlab.ops.lowering.rules import BorderValue, make_border, size_of_picture, span
from armlab.ops.lowering.views import is_whole, reshaped, sliced_along
from armlab.primitives import Term, Warp

_NOWHERE = (0, 0, -9, 0, 0, -9)  # a matrix that reads only the border


@operator(
    "Detection",
    ("crop", "coverage", "placement"),
    Overlay("crop", "placement", over="x", scores="coverage"),
    Example(
        lambda h, w, c: {"boxes": Operand((4,), "float32", (0, 1), is_sorted=True)},
        {"size": (4, 4)},
    ),
)
def crop_box(
    x: Term,
    boxes: Term,
    angles: Term | None = None,
    *,
    size: FrameSize,
    interpolation: Interpolation = "bilinear",
    index: Annotated[int, Integer(0, 2**20, slider=(0, 9))] = 0,
    normalized: bool = True,
    grow: Annotated[float, Number(0.01, 100, (0.5, 3), 0.05)] = 1,
    square: bool = False,
    fill: BorderValue = 0,
) -> tuple[Term, Term, Term]:
    """Cuts a box that is a value out of an image, and scales it to `size`, (height, width).

    The last axis of `boxes` is (top, left, bottom, right): in pixels if their type is an integer or
    they are not `normalized`, and else, as for a plain list, in shares of the sides. It takes the
    box at `index`, so by default a decoder's best. The box is made `square`, if asked, and its
    sides are multiplied by `grow`. With `angles`, one for each box, it is turned clockwise about
    its centre by so many degrees.

    What lies outside the image is `fill`, and so is all of an empty box, such as a decoder gives
    when it finds nothing. `coverage` is the share of the box, as given, that lies in the image: 0
    says that the crop shows nothing. `placement` is the 2 by 3 matrix that takes (x, y, 1) in the
    crop to the image, both in shares of their sides; see `uncrop`.
    """
    count = math.prod(boxes.shape) // 4
    if boxes.shape[-1:] != (4,):
        raise ShapeError(f"the last axis of boxes must hold a box's 4 numbers, not {boxes.shape}")
    if angles and math.prod(angles.shape) != count:
        raise ShapeError(f"it needs an angle for each of {count} boxes, not {angles.shape}")
    if index >= count:
        raise ArgumentError(f"index must be less than the {count} boxes, not {index}")
    height, width = sides = size_of_picture(x)
    box = Formula(_row(boxes, count, index))
    is_shares = normalized and (boxes.info.dtype.kind == "f" or boxes.info.quantization)
    pixels = evaluate(box * constant(sides * 2 if is_shares else (1,) * 4, (4,)), "float32")
    top, left, bottom, right = (Formula(columns(pixels, side, side + 1)) for side in range(4))

    def inside(start: Formula, end: Formula, length: int) -> Formula:
        """The share of a side that is in the image. It is 0 unless that is a number above 0."""
        ends = constant(0), constant(length)
        part = apply("clamp", end, *ends) - apply("clamp", start, *ends)
        return stored(apply("select", part > ends[0], part / (end - start), ends[0]))

    coverage = evaluate(inside(top, bottom, height) * inside(left, right, width), "float32")
    lengths = [right - left, bottom - top]
    lengths = [apply("maximum", *lengths)] * 2 if square else lengths
    across, down = (
        stored(stored(length * constant(grow)) * direction)
        for length, direction in zip(
            lengths, _axes(angles and _row(angles, count, index)), strict=True
        )
    )
    centre = stored(
        (left + right) * _six((0, 0, 0.5, 0, 0, 0)) + (top + bottom) * _six((0,) * 5 + (0.5,))
    )

    def matrix(rows: int, columns: int, start: float) -> Formula:
        """To the image's pixels, from a grid over the crop whose first point is at `start`."""
        along = _six((1 / columns, 0, start / columns - 0.5) * 2)
        return across * along + down * _six((0, 1 / rows, start / rows - 0.5) * 2) + centre

    def unless_empty(value: Formula, otherwise: ArrayLike) -> Term:
        return evaluate(apply("select", Formula(coverage), value, _six(otherwise)), "float32")

    sampled = unless_empty(matrix(*size, 0.5) - _six((0, 0, 0.5) * 2), _NOWHERE)
    placement = unless_empty(matrix(1, 1, 0) / _six(np.repeat([width, height], 3)), [0] * 6)
    warp = Warp(
        interpolation == "bilinear", tuple(map(tuple, np.eye(3))), make_border(x, "constant", fill)
    )
    valid = [span(0, side * is_whole(x)) for side in size]
    crop = warped(x, warp, size, valid, [reshaped(sampled, (6,))])
    return crop, reshaped(coverage, ()), reshaped(placement, (2, 3))


@operator(
    "Detection",
    ("pixels", "shares"),
    Overlay("keypoints", "shares", over="image", source="keypoints"),
    Example(
        lambda h, w, c: {
            "keypoints": Operand((3, 2), "float32", (0, 1)),
            "placement": Operand((2, 3), "float32", (0, 0.5)),
        }
    ),
)
def uncrop(keypoints: Term, image: Term, placement: Term) -> tuple[Term, Term]:
    """Maps keypoints found in a crop back onto `image`, by the `placement` that `crop_box` gave.

    The last axis of `keypoints` is (x, y), in shares of the crop's sides. Both results are float32
    and have its shape: in the image's `pixels` from its outer edge, and in `shares` of its sides.
    """
    if keypoints.shape[-1:] != (2,) or placement.shape != (2, 3):
        raise ShapeError(
            "it needs keypoints of (..., 2) and a placement of (2, 3), "
            f"not {keypoints.shape} and {placement.shape}"
        )
    points = reshaped(real_values(keypoints), (math.prod(keypoints.shape) // 2, 2))
    across, down, start = (Formula(sliced_along(real_values(placement), 1, k)) for k in range(3))
    moved = stored(Formula(columns(points, 0, 1)) * across + Formula(columns(points, 1, 2)) * down)
    shares = evaluate(moved + start, "float32")
    pixels = evaluate(Formula(shares) * constant(size_of_picture(image)[::-1], (2,)), "float32")
    return reshaped(pixels, keypoints.shape), reshaped(shares, keypoints.shape)


def _row(x: Term, count: int, index: int) -> Term:
    """In float32, as the channels of one pixel."""
    rows = reshaped(x, (1, count, math.prod(x.shape) // count))
    return real_values(sliced_along(rows, 1, range(index, index + 1)))


def _six(numbers: ArrayLike) -> Formula:
    """One for each element of a 2 by 3 matrix."""
    return constant(tuple(np.ravel(numbers)), (1, 1, 6))


def _axes(degrees: Term | None) -> list[Formula]:
    """The directions of the crop's rows and columns: three times the x, then three times the y."""
    quarters = [np.repeat(turns, 3) * math.pi / 2 for turns in ((1, 0), (2, 1))]
    if degrees is None:
        return [_six(np.sin(phases).round()) for phases in quarters]
    turned = (Formula(degrees) * constant(math.pi / 180) + _six(phases) for phases in quarters)
    return [Formula(use("sin", evaluate(radians, "float32"))[0]) for radians in turned]
