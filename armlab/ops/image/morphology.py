"""Filters that pick one of a window's values by its rank."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError
from armlab.graph.definition import operator
from armlab.graph.parameters import Integer, Matrix
from armlab.ops.lowering.rules import (
    BorderName,
    BorderValue,
    make_border,
    require_numbers,
    through_float32,
)
from armlab.ops.lowering.windows import MAX_WINDOW, centred, windowed
from armlab.primitives import Rank, Term
from armlab.primitives.image.stencil import Rows

Side = Annotated[int, Integer(1, MAX_WINDOW, odd=True)]
Outline = Literal["rectangle", "cross", "ellipse"]
Mask = Annotated[
    Rows | None, Matrix(max_side=MAX_WINDOW, suggested=((0, 1, 0), (1, 1, 1), (0, 1, 0)))
]


@operator("Filters")
def erode(
    x: Term,
    size: Side = 3,
    shape: Outline = "rectangle",
    *,
    mask: Mask = None,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """The lowest value in a `shape` of `size` by `size` pixels, channel by channel.

    A `mask` replaces both: it takes the pixels where it is not 0, and its centre is at
    (height // 2, width // 2). NaN counts as infinity. By default OpenCV leaves out what lies beyond
    the image, which for the three shapes gives the same as "replicate".
    """
    return _ranked(x, _window(size, shape, mask), lambda count: 0, border, border_value)


@operator("Filters")
def dilate(
    x: Term,
    size: Side = 3,
    shape: Outline = "rectangle",
    *,
    mask: Mask = None,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """The highest value in a window, which is given as for `erode`.

    As in OpenCV, a mask is not mirrored.
    """
    return _ranked(x, _window(size, shape, mask), lambda count: count - 1, border, border_value)


@operator("Filters")
def median_blur(
    x: Term,
    size: Side = 3,
    shape: Outline = "rectangle",
    *,
    mask: Mask = None,
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
) -> Term:
    """The median of a window, which is given as for `erode`.

    Of an even number of pixels it is the higher of the middle two. OpenCV has only squares and the
    replicated border, and past size 5 only uint8.
    """
    return _ranked(x, _window(size, shape, mask), lambda count: count // 2, border, border_value)


def _window(size: int, shape: Outline, mask: Rows | None) -> NDArray[np.bool_]:
    if mask is not None:
        if not np.any(mask):
            raise ArgumentError("the mask is 0 everywhere, but must take at least one pixel")
        return centred(np.array(mask) != 0)
    radius = size // 2
    y, x = abs(np.mgrid[-radius : radius + 1, -radius : radius + 1])
    half_widths = {
        "rectangle": radius,
        "cross": radius * (y == 0),
        "ellipse": np.rint(np.sqrt(radius**2 - y**2)),
    }
    return np.asarray(x <= half_widths[shape])


def _ranked(
    x: Term,
    window: NDArray[np.bool_],
    index_among: Callable[[int], int],
    border: BorderName,
    border_value: float,
) -> Term:
    require_numbers(x)
    mask = tuple(map(tuple, window.tolist()))
    rank = Rank(mask, index_among(int(window.sum())), make_border(x, border, border_value))
    return through_float32(
        x, lambda image: Term(windowed(image, window.shape, image.dtype, border), rank, (image,))
    )
