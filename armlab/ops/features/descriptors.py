"""Histograms of oriented gradients."""

import math
from itertools import product
from typing import Annotated, Literal

import numpy as np

from armlab.errors import ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.parameters import Integer
from armlab.ops.lowering.batches import as_gray, use
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate
from armlab.ops.lowering.rules import (
    BorderName,
    BorderValue,
    convert,
    derive,
    make_border,
    require_numbers,
    span,
)
from armlab.ops.lowering.views import reshaped, sliced, sliced_along
from armlab.ops.lowering.windows import separable
from armlab.primitives import Histogram, Term

_EPSILON = 1e-5  # keeps a flat block at 0
_HYSTERESIS_LIMIT = 0.2


@operator("Features", example=Example(parameters={"cell": 2, "bins": 3}))
def hog(
    x: Term,
    cell: Annotated[int, Integer(1, 256, slider=(2, 32))] = 8,
    block: Annotated[int, Integer(1, 8)] = 2,
    bins: Annotated[int, Integer(2, 360, slider=(2, 36))] = 9,
    *,
    stride: Annotated[int, Integer(1, 8)] = 1,
    signed: bool = False,
    norm: Literal["l2_hys", "l2", "l1", "none"] = "l2_hys",
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """Histograms of oriented gradients: float32 (block rows, block columns, block² * bins).

    Colour is first turned to gray, and gradients are differences of the two neighbours. Each shares
    its length between the two nearest of `bins` directions over 180 degrees, or 360 if `signed`.
    These are summed over cells of `cell` by `cell` pixels; what is left over at the edges is
    dropped. A block is `block` by `block` cells, listed along the rows, and there is one every
    `stride` cells. It is divided by its `norm`; "l2_hys" then holds it to 0.2 and divides again.

    OpenCV also weighs a block by a Gaussian, shares votes between cells and lists down the columns,
    so its trained detectors do not fit. Nor do Compute Library's: it first adds 0.1 to a block's
    norm for each of its values.
    """
    require_numbers(x)
    make_border(x, border, border_value)
    gray = as_gray(x)
    if min(gray.shape[1:3]) < cell * block:
        raise ShapeError(
            f"a block spans {cell * block} pixels, more than a side of {x.shape}; "
            "lower cell or block"
        )
    dtype = "int16" if x.dtype == "uint8" else "float32"
    gray = gray if x.dtype == "uint8" else convert(gray, dtype)
    dx, dy = (
        Formula(separable(gray, down, along, dtype, border, border_value))
        for down, along in (([1], [-1, 0, 1]), ([-1, 0, 1], [1]))
    )
    cells = _cells(dx, dy, cell, bins, 2 * math.pi if signed else math.pi)
    blocks = _blocks(cells, block, stride)
    if norm != "none":
        blocks = _normalized(blocks, squares=norm != "l1")
    if norm == "l2_hys":
        held = apply("minimum", Formula(blocks), constant(_HYSTERESIS_LIMIT))
        blocks = _normalized(evaluate(held, "float32"), squares=True)
    first = 0 if len(x.shape) == 4 else 1
    return reshaped(blocks, blocks.shape[first:], blocks.info.valid_region[first:])


def _cells(dx: Formula, dy: Formula, cell: int, bins: int, period: float) -> Term:
    """A direction's place is in bins from the centre of the first, round the circle."""
    place = apply("atan2", dy, dx) * constant(bins / period) - constant(0.5)
    turn, last = constant(bins), constant(float(np.nextafter(np.float32(bins), np.float32(0))))
    places = evaluate(
        apply("minimum", place - turn * apply("floor", place / turn), last), "float32"
    )
    length, place = (dx * dx + dy * dy).sqrt(), Formula(places)
    onward = place - apply("floor", place)

    images, height, width, _ = places.shape
    batch, rows, columns, _ = places.info.valid_region
    inside = [span(math.ceil(s.start / cell), s.stop // cell) for s in (rows, columns)]
    shape = (images, height // cell, width // cell, bins)
    info = derive(places.info, shape=shape, layout=None, valid=[batch, *inside, span(0, bins)])
    own, following = (
        Term(info, Histogram((cell, cell), bins, 0, bins), (places, evaluate(votes, "float32")))
        for votes in (length * (constant(1) - onward), length * onward)
    )
    turned = [sliced_along(following, 3, pick) for pick in (range(bins - 1, bins), range(bins - 1))]
    return evaluate(Formula(own) + Formula(use("concatenate", turned, axis=3)[0]), "float32")


def _blocks(cells: Term, block: int, stride: int) -> Term:
    images, rows, columns, bins = cells.shape
    down, along = (
        [range(offset, count - block + offset + 1, stride) for offset in range(block)]
        for count in (rows, columns)
    )
    parts = [sliced(cells, [range(images), y, x, range(bins)]) for y, x in product(down, along)]
    return use("concatenate", parts, axis=3)[0]


def _normalized(blocks: Term, squares: bool) -> Term:
    values = Formula(blocks)
    summed = evaluate(values * values, "float32") if squares else blocks
    total = Formula(use("sum", summed, axis=3, keepdims=True)[0])
    size = (total + constant(_EPSILON**2)).sqrt() if squares else total + constant(_EPSILON)
    return evaluate(values / Formula(evaluate(size, "float32")), "float32")
