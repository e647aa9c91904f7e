"""Operators that cope with uneven light: CLAHE, and thresholds that follow the picture."""

import math
from typing import Annotated, Literal

import numpy as np

from armlab.errors import ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example
from armlab.graph.parameters import Integer, Integers, Number
from armlab.memory import TensorInfo
from armlab.ops.image.filters import MAX_BOX_SIDE, box_blur
from armlab.ops.lowering.batches import as_planes, channel_shape, from_planes, use, valid_part
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, evaluate_integers
from armlab.ops.lowering.rules import convert, derive, require_numbers
from armlab.ops.lowering.views import reshaped, sliced, sliced_along, valid_if_whole
from armlab.ops.lowering.windows import weighted_mean
from armlab.primitives import Histogram, Scan, Term, TileLookup

_LEVELS = np.arange(256)
_MOST_PIXELS = 2**27  # for which Otsu's sums fit their types
# OpenCV's weights for its small Gaussians, from the edge to the centre, in 256ths.
_SMALL_GAUSSIANS = {3: (64, 128), 5: (16, 64, 96), 7: (8, 28, 56, 72), 9: (4, 13, 30, 51, 60)}


@operator("Statistics", example=Example(parameters={"tiles": (2, 2)}))
def clahe(
    x: Term,
    clip_limit: Annotated[float, Number(0, 256, (0, 10), 0.1)] = 2.0,
    tiles: Annotated[tuple[int, int], Integers(1, 256, count=2)] = (8, 8),
) -> Term:
    """Equalises the histogram of each tile of a uint8 image, and blends between the tiles.

    `tiles` counts them down and then across, where OpenCV counts across first. No level may take
    more than `clip_limit` times its even share of a tile, which keeps noise down; 0 sets no limit.
    Each channel is equalised by itself.
    """
    require_numbers(x, ("uint8",))
    planes = counted = as_planes(x)
    count, height, width, _ = planes.shape
    if height <= tiles[0] or width <= tiles[1]:
        raise ShapeError(f"an image of {height} x {width} is too small for {tiles} tiles")
    if height % tiles[0] or width % tiles[1]:  # OpenCV then extends both sides
        widths = 0, tiles[0] - height % tiles[0], 0, tiles[1] - width % tiles[1]
        (counted,) = use("pad", planes, widths=widths, mode="reflect")
    tile = counted.shape[1] // tiles[0], counted.shape[2] // tiles[1]
    grid, area = (count, *tiles, 256), math.prod(tile)
    counts = Term(TensorInfo(grid, "int32"), Histogram(tile, 256, 0, 256), (counted,))
    counts = reshaped(counts, (math.prod(grid[:3]), 1, 256, 1))
    if clip_limit:
        counts = _clipped(counts, max(int(clip_limit * area / 256), 1))
    up_to = Formula(convert(_running_sums(counts), "float32"))
    tables = evaluate(up_to * constant(float(np.float32(255) / np.float32(area))), "uint8")
    blended = Term(derive(planes.info), TileLookup(*tile), (planes, reshaped(tables, grid)))
    return valid_if_whole(from_planes(blended, x), x)


@operator("Statistics")
def otsu_level(x: Term) -> Term:
    """The level that best parts the valid pixels of a uint8 image in two, by Otsu's method.

    Give it to `threshold`. It is uint8, and has the shape () for a gray image, (C,) for one with
    channels, and (N, C) for a batch. An image of one level gives 0, as in OpenCV.
    """
    require_numbers(x, ("uint8",))
    planes = valid_part(as_planes(x))
    count, height, width, _ = planes.shape
    if height * width > _MOST_PIXELS:
        raise ShapeError(f"it takes images of up to 2**27 pixels, not {height} x {width}")
    histogram = reshaped(use("histogram", planes)[0], (count, 1, 256, 1))
    counts = Formula(histogram)

    def weighed(weights: np.ndarray) -> Term:
        return _running_sums(
            evaluate_integers(counts * constant(tuple(weights), (256, 1)), "int32")
        )

    dark = _running_sums(histogram)
    if 255 * height * width < 2**31:
        mass = weighed(_LEVELS)
    else:  # a level's two halves are summed apart, so that int32 holds the sums
        high, low = (Formula(weighed(half)) for half in np.divmod(_LEVELS, 16))
        mass = evaluate_integers(high * constant(16) + low, "int64")
    pixels, total = (Formula(sliced_along(each, 2, range(255, 256))) for each in (dark, mass))
    gap, shares = (
        Formula(convert(evaluate_integers(exact, "int64"), "float32"))
        for exact in (
            total * Formula(dark) - pixels * Formula(mass),
            Formula(dark) * (pixels - Formula(dark)),
        )
    )
    between = evaluate(apply("select", shares, gap * gap / shares, constant(0)), "float32")
    return reshaped(convert(use("argmax", between, axis=2)[0], "uint8"), channel_shape(x))


@operator("Filters", example=Example(parameters={"size": 3}))
def adaptive_threshold(
    x: Term,
    size: Annotated[int, Integer(3, MAX_BOX_SIDE, odd=True, slider=(3, 151))] = 11,
    offset: Annotated[float, Number(-256, 256, (-30, 30))] = 2,
    method: Literal["mean", "gaussian"] = "mean",
    *,
    invert: bool = False,
) -> Term:
    """A uint8 mask: 255 where a uint8 image is above the mean round it, less `offset`.

    The mean is over `size` by `size` pixels, plain or weighted by a Gaussian, and is rounded. With
    `invert` the dark parts are 255 instead. It is OpenCV's `adaptiveThreshold`.
    """
    require_numbers(x, ("uint8",))
    if method == "mean":
        mean = lower_as(box_blur, x, size=size)
    else:
        taps = _gaussian(size)
        mean = weighted_mean(convert(x, "float32"), taps, taps, "uint8", "replicate", 0)
    darker = Formula(mean) - Formula(x)
    if invert:
        return evaluate((darker > constant(math.floor(offset) - 0.5)) * constant(255), "uint8")
    return evaluate((constant(math.ceil(offset)) > darker) * constant(255), "uint8")


def _gaussian(size: int) -> list[float]:
    if half := _SMALL_GAUSSIANS.get(size):
        return [weight / 256 for weight in (*half, *half[-2::-1])]
    weights = np.exp(-0.5 * ((np.arange(size) - size // 2) / (0.15 * size + 0.35)) ** 2)
    return list((weights / weights.sum()).tolist())


def _running_sums(counts: Term) -> Term:
    """Along the 256 levels of (N, 1, 256, 1)."""
    sums = Term(TensorInfo((counts.shape[0], 2, 257, 1), "int32"), Scan(), (counts,))
    return sliced(sums, [range(counts.shape[0]), range(1, 2), range(1, 257), range(1)])


def _clipped(counts: Term, limit: int) -> Term:
    """What is over the limit goes to all levels alike, and the remainder to evenly spaced ones."""
    most = Term(TensorInfo((), "int32"), constant=np.array(min(limit, 2**31 - 1), np.int32))
    kept = evaluate_integers(apply("minimum", Formula(counts), Formula(most)), "int32")
    over = evaluate_integers(Formula(counts) - Formula(kept), "int32")
    spare = Formula(use("sum", over, axis=2, keepdims=True)[0])
    level = constant(tuple(_LEVELS), (256, 1))
    rest = apply("and", spare, constant(255))
    spacing = apply("maximum", constant(256) / rest, constant(1))
    turn = level / spacing
    extra = apply("equal", turn * spacing, level) * (rest > turn)
    even = apply("shift_right", spare, constant(8))
    return evaluate_integers(Formula(kept) + even + extra, "int32")
