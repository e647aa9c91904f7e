"""Operators that move pixels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError, DTypeError
from armlab.graph.definition import operator
from armlab.graph.image_axes import image_axes
from armlab.graph.parameters import MAX_SIDE, Number, Size
from armlab.ops.lowering.network import flip_sign, scale_and_zero_point
from armlab.ops.lowering.rules import (
    BorderName,
    BorderValue,
    convert,
    derive,
    make_border,
    require_numbers,
    require_one_plane,
    span,
    through_float32,
)
from armlab.primitives import Resize, Term
from armlab.primitives.image.resize import Resampling, SourcePosition

Interpolation = Literal["nearest", "bilinear", "area"]
Sampling = Literal["center", "top_left", "align_corners"]
_FACTOR = Number(1e-4, 1000, (0.05, 2), 0.01, initial=0.5, suggested=0.5, replaces="size")
# Of one sum, so that its rounding stays far below a level of uint16, or of uint8.
_MOST_TAPS, _MOST_BYTE_TAPS = 32, 4096


@operator("Geometry")
def scale(
    x: Term,
    size: Annotated[tuple[int, int] | None, Size(suggested=(224, 224), replaces="factor")] = None,
    interpolation: Interpolation = "bilinear",
    *,
    factor: Annotated[float | None, _FACTOR] = None,
    sampling: Sampling = "center",
    border: BorderName = "replicate",
    border_value: BorderValue = 0,
    float_positions: bool = False,
) -> Term:
    """Resizes an image to `size`, (height, width), or by `factor`.

    With r = input length / output length, bilinear output i samples the input at
    (i + 0.5) r - 0.5 for "center" and at i r for "top_left"; "align_corners" is "top_left" with
    r = (input - 1) / (output - 1). "nearest" reads floor((i + 0.5) r), floor(i r) and round(i r).
    "area" is the true mean of [i r, (i + 1) r), whatever the sampling.

    Positions are exact, unless `float_positions` rounds them to float32 as TFLite does, which now
    and then picks the neighbouring pixel. A quantised image keeps its quantisation, and its
    `border_value` is a raw integer. Bilinear blends bytes in fixed point, which is within 0.012 of
    a level before it is rounded.
    """
    require_one_plane(x)
    axes = image_axes(x.info)[:2]
    if interpolation != "nearest" and scale_and_zero_point(x) is None:
        require_numbers(x)
    elif x.info.quantization is not None and x.info.quantization.axis in axes:
        raise DTypeError("it cannot resize the axis that a tensor is quantised along")
    make_border(x, border, border_value)
    lengths = [x.shape[axis] for axis in axes]
    tabulate = _float_resampling if float_positions and interpolation != "area" else _resampling
    tables = [
        replace(
            tabulate(*sides, interpolation, sampling),
            position=_source_position(*sides, interpolation, sampling, float_positions),
        )
        for sides in zip(lengths, _output_size(lengths, size, factor), strict=True)
    ]

    def resize(image: Term, value: float = border_value) -> Term:
        return _in_short_sums(image, tables, border, value)

    if interpolation == "nearest" or x.dtype == "uint8":
        return resize(x)
    if x.dtype == "int8":
        return flip_sign(resize(flip_sign(x), border_value + 128))
    resized = through_float32(x, resize)
    return replace(resized, info=derive(resized.info, quantization=x.info.quantization))


def resample(x: Term, tables: Sequence[Resampling], border: BorderName, value: float) -> Term:
    """One resize primitive, from a table for the rows and one for the columns."""
    shape, valid = list(x.shape), list(x.info.valid_region)
    for axis, table in zip(image_axes(x.info)[:2], tables, strict=True):
        valid[axis] = _valid_outputs(table, valid[axis], shape[axis], border)
        shape[axis] = len(table.first)
    resize = Resize(tables[0], tables[1], make_border(x, border, value))
    return Term(derive(x.info, shape=shape, valid=valid), resize, (x,))


def _in_short_sums(x: Term, tables: Sequence[Resampling], border: BorderName, value: float) -> Term:
    """A long sum drifts in float32, so a strong shrink first averages short runs of its taps."""
    taps = max(table.weights.shape[1] for table in tables)
    if taps <= (_MOST_BYTE_TAPS if x.dtype == "uint8" else _MOST_TAPS):
        return resample(x, tables, border, value)
    first, then = zip(*map(_in_two_stages, tables), strict=True)
    runs = resample(convert(x, "float32"), first, border, value)
    return convert(_in_short_sums(runs, then, border, value), x.dtype)


def _in_two_stages(table: Resampling) -> tuple[Resampling, Resampling]:
    """The means of each output's runs of taps, and then the mean of those."""
    outputs, taps = table.weights.shape
    runs = -(-taps // _MOST_TAPS)
    length = -(-taps // runs)
    weights = np.pad(table.weights.astype(float), ((0, 0), (0, runs * length - taps)))
    weights = weights.reshape(-1, length)
    shares = weights.sum(axis=1)
    weights[shares == 0, 0] = 1  # the second stage gives such a run no weight
    weights /= weights.sum(axis=1, keepdims=True)
    starts = (table.first[:, None] + length * np.arange(runs)).ravel()
    starts = np.minimum.accumulate(starts[::-1])[::-1]  # nor need it start after the next output
    each_outputs_runs = np.arange(outputs, dtype=np.int32) * np.int32(runs)
    return (
        Resampling(starts.astype(np.int32), weights.astype(np.float32)),
        Resampling(each_outputs_runs, shares.reshape(outputs, runs).astype(np.float32)),
    )


def _output_size(
    given: list[int], size: tuple[int, int] | None, factor: float | None
) -> tuple[int, ...]:
    if size is not None and factor is None:
        return size
    if size is not None or factor is None:
        raise ArgumentError("give either size=(height, width) or factor, and only one of them")
    scaled = tuple(max(1, round(length * factor)) for length in given)
    if max(scaled) > MAX_SIDE:
        raise ArgumentError(f"factor {factor:g} gives {scaled}; a side is at most {MAX_SIDE}")
    return scaled


def _source_position(
    source: int, target: int, interpolation: Interpolation, sampling: Sampling, in_float32: bool
) -> SourcePosition:
    if interpolation == "area":
        return SourcePosition(source, target, takes="area")
    half, corners = 0.5 * (sampling == "center"), sampling == "align_corners" and target > 1
    ratio = source - corners, target - corners
    if interpolation == "bilinear":
        return SourcePosition(*ratio, half, half, "blend", in_float32)
    return SourcePosition(
        *ratio, half, 0, "round, ties up" if corners else "round down", in_float32
    )


def _resampling(
    source: int, target: int, interpolation: Interpolation, sampling: Sampling
) -> Resampling:
    """Positions are exact fractions, so no rounding error can pick the wrong pixel."""
    index = np.arange(target, dtype=np.int64)
    if interpolation == "area":
        first, weights = _area_weights(index, source, target)
        return Resampling(first.astype(np.int32), weights.astype(np.float32))

    if sampling == "center":
        position, unit = (2 * index + 1) * source - target, 2 * target
    elif sampling == "top_left":
        position, unit = 2 * index * source, 2 * target
    else:
        position, unit = 2 * index * (source - 1), 2 * max(target - 1, 1)
    if interpolation == "nearest":
        first = (position if sampling == "top_left" else position + unit // 2) // unit
        weights = np.ones((target, 1))
    else:
        first, remainder = np.divmod(position, unit)
        weights = np.stack([unit - remainder, remainder], axis=1) / unit
    return Resampling(first.astype(np.int32), weights.astype(np.float32))


def _float_resampling(
    source: int, target: int, interpolation: Interpolation, sampling: Sampling
) -> Resampling:
    corners = sampling == "align_corners" and target > 1
    ratio = np.float32(source - corners) / np.float32(target - corners)
    half = np.float32(0.5 if sampling == "center" else 0)
    position = (np.arange(target, dtype=np.float32) + half) * ratio
    if interpolation == "nearest":
        first = np.minimum(np.floor(position.astype(np.float64) + 0.5 * corners), source - 1)
        return Resampling(first.astype(np.int32), np.ones((target, 1), np.float32))
    first, fraction = np.divmod(position - half, np.float32(1))
    return Resampling(first.astype(np.int32), np.stack([1 - fraction, fraction], axis=1))


def _area_weights(
    index: NDArray[np.int64], source: int, target: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """In units of 1 / target pixels, output i covers [i * source, (i + 1) * source)."""
    begin, end = index * source, (index + 1) * source
    first = begin // target
    taps = ((end - 1) // target - first).max() + 1
    edges = (first[:, None] + np.arange(taps + 1)) * target
    covered = np.diff(np.clip(edges, begin[:, None], end[:, None]).astype(np.float64))
    return first, covered / source


def _valid_outputs(table: Resampling, valid: slice, length: int, border: BorderName) -> slice:
    """The outputs that give weight to valid inputs only, or to a defined border."""
    weighted = table.weights > 0
    low = table.first + weighted.argmax(axis=1)
    high = table.first + weighted.shape[1] - 1 - weighted[:, ::-1].argmax(axis=1)
    if border == "reflect":
        low, high = np.minimum(low, 2 * (length - 1) - high), np.maximum(high, -low)
    if border != "undefined":
        low, high = np.clip(low, 0, length - 1), np.clip(high, 0, length - 1)
    outputs = np.flatnonzero((low >= valid.start) & (high < valid.stop))
    return span(outputs[0], outputs[-1] + 1) if len(outputs) else span(0, 0)
