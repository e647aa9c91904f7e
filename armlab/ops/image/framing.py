"""Operators that cut, mirror, turn and frame an image."""

import math
from typing import Annotated, Literal

import numpy as np

from armlab.errors import ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example, Operand
from armlab.graph.image_axes import image_axes
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import MAX_SIDE, Integer, Integers, Size
from armlab.ops.image.geometry import Interpolation, scale
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.ops.lowering.rules import (
    ARITHMETIC_TYPES,
    BorderValue,
    convert,
    derive,
    require_numbers,
    require_one_plane,
    size_of_picture,
)
from armlab.ops.lowering.views import reshaped, sliced, sliced_along, transposed
from armlab.ops.tensor.blocks import pad
from armlab.primitives import Term

Align = Literal["center", "top_left"]
FrameSize = Annotated[tuple[int, int], Size(initial=(224, 224))]


@operator("Geometry", example=Example(parameters={"origin": (1, 2), "size": None}))
def crop(
    x: Term,
    origin: Annotated[tuple[int, int], Integers(0, MAX_SIDE, count=2, initial=(8, 8))] = (0, 0),
    size: Annotated[tuple[int, int] | None, Size(suggested=(64, 64))] = None,
) -> Term:
    """The part of an image that starts at `origin`, (top, left), and has `size`, (height, width).

    Without a size it reaches the bottom right corner. Where it is safe, no byte is moved. OpenCV's
    rectangles are (x, y, width, height).
    """
    axes, picks = image_axes(x.info), [range(length) for length in x.shape]
    sides = x.shape[axes.height], x.shape[axes.width]
    for index, axis in enumerate((axes.height, axes.width)):
        stop = sides[index] if size is None else origin[index] + size[index]
        if not origin[index] < stop <= sides[index]:
            part = f"{size[0]} x {size[1]} pixels at" if size else "the origin"
            raise ShapeError(f"an image of {sides[0]} x {sides[1]} does not hold {part} {origin}")
        picks[axis] = range(origin[index], stop)
    return sliced(x, picks)


@operator("Geometry")
def flip(x: Term, direction: Literal["horizontal", "vertical", "both"] = "horizontal") -> Term:
    """Mirrors an image. "horizontal" swaps left and right, which is OpenCV's flip code 1."""
    require_one_plane(x)
    axes = image_axes(x.info)
    flipped = {"horizontal": [axes.width], "vertical": [axes.height]}
    for axis in flipped.get(direction, [axes.height, axes.width]):
        x = _reversed(x, axis)
    return x


@operator("Geometry")
def rotate90(x: Term, turns: Annotated[int, Integer(-3, 3)] = 1) -> Term:
    """Turns an image anticlockwise by quarter turns, as `numpy.rot90` does.

    OpenCV's ROTATE_90_CLOCKWISE is `turns=-1`.
    """
    require_one_plane(x)
    axes, turns = image_axes(x.info), turns % 4
    if turns in (1, 2):
        x = _reversed(x, axes.width)
    if turns in (2, 3):
        x = _reversed(x, axes.height)
    if turns % 2 == 0:
        return x
    order = list(range(len(x.shape)))
    order[axes.height], order[axes.width] = axes.width, axes.height
    turned = transposed(x, order)
    return Term(derive(turned.info, layout=x.info.layout), turned.primitive, turned.inputs)


@operator("Geometry", example=Example(parameters={"size": (8, 8)}, size=(3, 6)))
def letterbox(
    x: Term,
    size: FrameSize,
    interpolation: Interpolation = "bilinear",
    *,
    align: Align = "center",
    fill: BorderValue = 0,
) -> Term:
    """Scales an image to fit `size`, (height, width), in its own proportions, and fills the rest.

    The scaled sides are rounded to nearest, and an odd row or column of filling goes to the bottom
    or the right. `unletterbox` maps boxes back.
    """
    axes = image_axes(x.info)
    inner, before = letterbox_placement((x.shape[axes.height], x.shape[axes.width]), size, align)
    widths = [(0, 0)] * len(x.shape)
    for index, axis in enumerate((axes.height, axes.width)):
        widths[axis] = before[index], size[index] - inner[index] - before[index]
    scaled = lower_as(scale, x, size=inner, interpolation=interpolation)
    return lower_as(pad, scaled, widths=widths, value=fill)


@operator(
    "Geometry",
    ("pixels", "shares"),
    Overlay("boxes", "shares", over="image", source="boxes"),
    example=Example(lambda h, w, c: {"boxes": Operand((3, 4), "float32", (0, 1))}),
)
def unletterbox(
    boxes: Term,
    image: Term,
    size: FrameSize,
    *,
    order: Literal["yxyx", "xyxy"] = "yxyx",
    normalized: bool = True,
    align: Align = "center",
) -> tuple[Term, Term]:
    """Maps boxes or keypoints found in `letterbox(image, size)` back onto `image`.

    The last axis of `boxes` holds two corners in `order`, measured from the outer edge: from 0 to 1
    if `normalized`, as TFLite's detectors give them, and else in pixels. Both results are float32.
    `pixels` keeps the order, and `shares` is (top, left, bottom, right) from 0 to 1. Boxes are
    clipped to the image. Keypoints, whose last axis is (x, y), stay in that order and are not.
    """
    require_numbers(boxes, (*ARITHMETIC_TYPES, "int32", "int64"))
    if boxes.shape[-1:] not in ((4,), (2,)):
        raise ShapeError(
            f"the last axis of boxes must hold a box's 4 numbers, or a point's 2, not {boxes.shape}"
        )
    original = size_of_picture(image)
    inner, before = np.array(letterbox_placement(original, size, align))

    def mapped(corners: Term, names: str, extent: tuple[int, int]) -> Term:
        zoom = np.divide(extent, inner)
        gain, offset, limit = (
            constant(tuple(values["yx".index(name)] for name in names), (len(names),))
            for values in (zoom * (size if normalized else 1), zoom * before, extent)
        )
        moved = Formula(convert(corners, "float32")) * gain - offset
        held = apply("clamp", moved, constant(0), limit) if len(names) == 4 else moved
        return evaluate(held, "float32")

    if boxes.shape[-1] == 2:
        return mapped(boxes, "xy", original), mapped(boxes, "xy", (1, 1))
    rows_first = boxes
    if order == "xyxy":
        rows_first = reshaped(
            _reversed(reshaped(boxes, (math.prod(boxes.shape) // 2, 2)), 1), boxes.shape
        )
    return mapped(boxes, order, original), mapped(rows_first, "yxyx", (1, 1))


def _reversed(x: Term, axis: int) -> Term:
    return sliced_along(x, axis, range(x.shape[axis])[::-1])


def letterbox_placement(
    original: tuple[int, int], size: tuple[int, int], align: Align
) -> tuple[list[int], list[int]]:
    """The scaled image's height and width, and the rows and columns in front of it."""
    factor = min(size[0] / original[0], size[1] / original[1])
    inner = [max(1, round(side * factor)) for side in original]
    spare = [side - taken for side, taken in zip(size, inner, strict=True)]
    return inner, [length // 2 if align == "center" else 0 for length in spare]
