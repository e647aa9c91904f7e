"""Statistics of an image, channel by channel."""

import math
from typing import Annotated

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Integer, Number
from armlab.memory import TensorInfo
from armlab.ops.lowering.batches import (
    as_batch,
    as_planes,
    channel_shape,
    from_planes,
    like_image,
    use,
    valid_part,
)
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, evaluate_integers
from armlab.ops.lowering.rules import ARITHMETIC_TYPES, convert, derive, require_numbers, span
from armlab.ops.lowering.views import reshaped, sliced, sliced_along
from armlab.primitives import Gather, Histogram, Lookup, Reduce, Scan, Term

_LEVELS = tuple(range(256))
# Threads count bands of rows into bins of their own. A band must be worth clearing those.
_MOST_BANDS, _PIXELS_FOR_A_BIN = 12, 256
_PIXELS_IN_A_PATCH = 2**15  # whose squares fit int32
_MOST_IN_INT32 = 2**31 - 1


@operator("Statistics")
def histogram(
    x: Term,
    bins: Annotated[int, Integer(1, 65536, slider=(1, 256))] = 256,
    low: Annotated[float, Number()] = 0,
    high: Annotated[float, Number(slider=(1, 256))] = 256,
) -> Term:
    """Counts the valid pixels in `bins` even bins, from `low` up to but not including `high`.

    The counts are int32, or int64 for an image of 2**31 pixels or more: (bins,) for (H, W),
    (C, bins) for (H, W, C), and (N, C, bins) for a batch. NaN and values outside the range are left
    out. OpenCV counts in float32, which is inexact past 2**24, and NumPy puts `high` itself in the
    last bin.
    """
    require_numbers(x)
    if not low < high:
        raise ArgumentError(f"low must be less than high, but they are {low:g} and {high:g}")
    return reshaped(_counts(valid_part(as_batch(x)), bins, low, high), (*channel_shape(x), bins))


@operator("Statistics")
def equalize_histogram(x: Term) -> Term:
    """Spreads the levels of a uint8 image evenly over 0 to 255, judging by its valid pixels.

    An image of one level stays as it is. The result is OpenCV's, which takes one channel only;
    here each channel is equalised by itself, which shifts colours.
    """
    require_numbers(x, ("uint8",))
    planes = as_planes(x)
    counted = valid_part(planes)
    count, height, width, _ = counted.shape
    if height * width > _MOST_IN_INT32:
        raise ShapeError(f"it takes images of under 2**31 pixels, not {height} x {width}")
    counts = reshaped(_counts(counted, 256, 0, 256), (count, 1, 256, 1))
    up_to = Formula(sliced(_scanned(counts), [range(count), range(1, 2), range(1, 257), range(1)]))
    total = Formula(Term(TensorInfo((), "int32"), constant=np.array(height * width, np.int32)))
    present = evaluate_integers(apply("select", up_to, up_to, total), "int32")
    darkest = Formula(use("min", present, axis=2, keepdims=True)[0])
    rank, spread = (
        Formula(convert(evaluate_integers(n - darkest, "int32"), "float32")) for n in (up_to, total)
    )
    level = apply("select", spread, rank * (constant(255) / spread), constant(_LEVELS, (256, 1)))
    return from_planes(Term(derive(planes.info), Lookup(), (planes, evaluate(level, "uint8"))), x)


@operator("Statistics")
def integral_image(x: Term) -> Term:
    """At (y, x), the sum of the pixels above row y and left of column x: one more row and column.

    Integers give int32. That wraps round, past 8 million white pixels of uint8, but the sum of a
    box, taken from its four corners in int32, is still right if it fits. Floats give float32, where
    OpenCV gives float64. Compute Library leaves out the first row and column, which are 0.
    """
    require_numbers(x, (*ARITHMETIC_TYPES, "int32"))
    dtype = "float32" if x.info.dtype.kind == "f" else "uint8" if x.dtype == "uint8" else "int32"
    return like_image(_scanned(convert(as_batch(x), dtype)), x)


@operator("Statistics", outputs=("mean", "deviation"))
def mean_deviation(x: Term) -> tuple[Term, Term]:
    """The mean and the standard deviation of the valid pixels, for each channel of each image.

    The deviation divides by the number of pixels, as in OpenCV and Compute Library. Both are
    float32, where OpenCV gives float64, and have the shape (), (C,) or (N, C).
    """
    require_numbers(x)
    image = valid_part(as_batch(x))
    mean, deviation = (_byte_moments if x.dtype == "uint8" else _moments)(image)
    return reshaped(mean, channel_shape(x)), reshaped(deviation, channel_shape(x))


@operator(
    "Statistics",
    outputs=("minimum", "maximum", "places"),
    overlay=Overlay("points", "places", over="x"),
)
def min_max_location(x: Term) -> tuple[Term, Term, Term]:
    """The lowest and the highest valid pixel, and where they are, for each channel of each image.

    The values have the shape (), (C,) or (N, C). `places` is int32 with two more axes: the (x, y)
    of the minimum, then of the maximum. Of equals the first along the rows is named, as in OpenCV;
    Compute Library lists them all. NaN counts as both.
    """
    require_numbers(x, (*ARITHMETIC_TYPES, "int32"))
    planes = as_planes(x)
    image = valid_part(planes)
    extremes, indices = [], []
    for extreme, by_row in zip(("min", "max"), _extremes_of_rows(image), strict=True):
        (y,) = use(f"arg{extreme}", by_row, axis=2, keepdims=True)
        row_info = TensorInfo((image.shape[0], 1, *image.shape[2:]), x.dtype)
        row = Term(row_info, Gather((image.shape[1],)), (image, y))
        indices += [*use(f"arg{extreme}", row, axis=2, keepdims=True), y]
        extremes.append(reshaped(use(extreme, by_row, axis=2)[0], channel_shape(x)))
    (places,) = use("concatenate", indices, axis=3)
    _, rows, columns, _ = planes.info.valid_region
    if rows.start or columns.start:
        corner = constant((columns.start, rows.start) * 2, (4,))
        places = evaluate_integers(Formula(places) + corner, "int32")
    return extremes[0], extremes[1], reshaped(places, (*channel_shape(x), 2, 2))


def _extremes_of_rows(planes: Term) -> list[Term]:
    """Each row's minimum, and its maximum. Each list is one row, since kernels run along rows."""
    count, height, width, _ = planes.shape
    if planes.dtype == "uint8":
        info = TensorInfo((count, height, 2, 1), "uint8")
        return _halves(Term(info, Reduce("min", (1, width), (1, width), pairs=True), (planes,)))
    columns = (use(extreme, planes, axis=2, keepdims=True)[0] for extreme in ("min", "max"))
    return [reshaped(column, (count, 1, height, 1)) for column in columns]


def _halves(pairs: Term) -> list[Term]:
    """The first and the second results of a reduction that gives pairs, each as one row."""
    count, height, width, channels = pairs.shape
    halves = (sliced_along(pairs, 2, range(at, at + width // 2)) for at in (0, width // 2))
    return [reshaped(half, (count, 1, height * width // 2, channels)) for half in halves]


def _moments(batch: Term) -> tuple[Term, Term]:
    """Taken about a first estimate of the mean, whose rounding error they then take away."""

    def average(quantity: Formula) -> Formula:
        return Formula(use("mean", evaluate(quantity, "float32"), axis=(1, 2), keepdims=True)[0])

    estimate = average(Formula(batch))
    away = Formula(batch) - estimate
    shift = average(away)
    mean = apply("select", apply("equal", shift, shift), estimate + shift, estimate)  # or infinite
    variance = apply("maximum", average(away * away) - shift * shift, constant(0))
    return evaluate(mean, "float32"), evaluate(variance.sqrt(), "float32")


def _byte_moments(batch: Term) -> tuple[Term, Term]:
    """From exact sums over patches, taken about the whole number that is nearest the mean."""
    images, height, width, channels = batch.shape
    columns = min(width, _PIXELS_IN_A_PATCH)
    size = min(height, _PIXELS_IN_A_PATCH // columns), columns
    sides = [
        np.diff([*range(0, n, step), n]) for n, step in zip((height, width), size, strict=True)
    ]
    pixels = np.outer(*sides).astype(np.int32).reshape(-1, 1)
    info = TensorInfo((images, len(sides[0]), 2 * len(sides[1]), channels), "int32")
    sums, squares = _halves(Term(info, Reduce("sum", size, size, pairs=True), (batch,)))

    def average(totals: Term) -> Formula:
        (total,) = use("sum", convert(totals, "float32"), axis=(1, 2), keepdims=True)
        return Formula(total) / constant(height * width)

    mean = evaluate(average(sums), "float32")
    centre = Formula(convert(mean, "uint8"))
    counts = Formula(Term(TensorInfo(pixels.shape, "int32"), constant=pixels))
    away = evaluate_integers(Formula(sums) - counts * centre, "int32")
    spread = evaluate_integers(Formula(squares) - centre * (Formula(sums) + Formula(away)), "int32")
    shift = average(away)
    return mean, evaluate((average(spread) - shift * shift).sqrt(), "float32")


def _counts(batch: Term, bins: int, low: float, high: float) -> Term:
    """(N, C, bins)"""
    images, height, width, channels = batch.shape
    worth = math.ceil(_PIXELS_FOR_A_BIN * max(bins, 256) / width)
    band = min(height, max(math.ceil(height / _MOST_BANDS), worth), _MOST_IN_INT32 // width)
    info = TensorInfo((images, math.ceil(height / band), 1, channels * bins), "int32")
    source = batch if batch.dtype == "uint8" else convert(batch, "float32")
    counts = Term(info, Histogram((band, width), bins, low, high), (source,))
    if band < height:
        dtype = "int32" if height * width <= _MOST_IN_INT32 else "int64"
        total = TensorInfo((images, 1, *info.shape[2:]), dtype)
        counts = Term(total, Reduce("sum", (info.shape[1], 1)), (counts,))
    return reshaped(counts, (images, channels, bins))


def _scanned(batch: Term) -> Term:
    images, height, width, channels = batch.shape
    valid = list(batch.info.valid_region)
    for axis in (1, 2):  # an invalid pixel spoils every sum after it
        valid[axis] = span(0, 0 if valid[axis].start else valid[axis].stop + 1)
    dtype = "float32" if batch.dtype == "float32" else "int32"
    shape = (images, height + 1, width + 1, channels)
    return Term(derive(batch.info, shape=shape, dtype=dtype, valid=valid), Scan(), (batch,))
