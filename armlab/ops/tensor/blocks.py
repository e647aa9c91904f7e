"""Padding, and the operators that trade an image's pixels for channels or batches."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Annotated, Any

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.image_axes import image_axes, kernel_axes
from armlab.graph.parameters import MAX_SIDE, Integer, Integers, Number, Widths
from armlab.ops.lowering.rules import derive, span
from armlab.ops.lowering.views import (
    is_whole,
    nothing_valid,
    refuse_channel_quantisation,
    reshaped,
    sliced,
    transposed,
)
from armlab.primitives import Pad, Term
from armlab.primitives.tensor.pad import PadMode

Block = Annotated[int, Integer(1, MAX_SIDE, initial=1)]
Blocks = Annotated[tuple[int, ...], Integers(1, MAX_SIDE, initial=(1,))]
Sides = Sequence[tuple[int, int]]


class _Element(Number):
    """Keeps an integer that a float would round, since 64-bit tensors hold it."""

    def convert(self, value: Any) -> float | None:
        number = super().convert(value)
        is_rounded = number is not None and isinstance(value, Integral) and number != int(value)
        return int(value) if is_rounded else number


@operator("Shapes", example=Example(parameters={"widths": (1, 1, 2, 2)}))
def pad(
    x: Term,
    widths: Annotated[tuple[int, ...], Widths(initial=(8, 8, 8, 8))],
    mode: PadMode = "constant",
    value: Annotated[float, _Element()] = 0,
) -> Term:
    """Adds elements before and after each axis. `widths` is a pair for each, or one for all.

    Before abcd, "replicate" puts aaa, "reflect" dcb and "symmetric" cba. For a quantised tensor
    the constant `value` is a real one.

    Two pairs pad an image's height and width, as OpenCV's `copyMakeBorder` does, whose
    BORDER_REFLECT is "symmetric". This adds elements; it has nothing to do with padding in memory.
    """
    if len(widths) == 4 and len(x.shape) in (3, 4):
        axes = image_axes(x.info)
        sides = {axes.height: (widths[0], widths[1]), axes.width: (widths[2], widths[3])}
        return _padded(x, [sides.get(axis, (0, 0)) for axis in range(len(x.shape))], mode, value)
    return _padded(x, _pairs("widths", widths, len(x.shape)), mode, value)


@operator("Shapes", example=Example(parameters={"block": 2}, size=(3, 4), channels=4))
def depth_to_space(x: Term, block: Block = 2) -> Term:
    """Spreads each pixel's channels over `block` x `block` pixels, row by row. NHWC or HWC."""
    *batch, height, width, channels = _image_shape(x)
    if channels % block**2:
        raise ShapeError(f"{channels} channels do not divide among {block} x {block} pixels")
    shape = (*batch, height * block, width * block, channels // block**2)
    grown = [_grown(region, block) for region in x.info.valid_region[-3:-1]]
    split = reshaped(x, (math.prod(batch), height, width, block, block, shape[-1]))
    return _rearranged(x, transposed(split, (0, 1, 3, 2, 4, 5)), shape, grown)


@operator("Shapes", example=Example(parameters={"block": 2}, channels=1))
def space_to_depth(x: Term, block: Block = 2) -> Term:
    """Makes one pixel of the channels of each `block` x `block` pixels. NHWC or HWC."""
    *batch, height, width, channels = _image_shape(x)
    if height % block or width % block:
        raise ShapeError(f"{height} x {width} pixels do not divide into blocks of {block}")
    shape = (*batch, height // block, width // block, channels * block**2)
    shrunk = [_shrunk(region, block) for region in x.info.valid_region[-3:-1]]
    split = reshaped(x, (math.prod(batch), shape[-3], block, shape[-2], block, channels))
    return _rearranged(x, transposed(split, (0, 1, 3, 2, 4, 5)), shape, shrunk)


@operator("Shapes", example=Example(lambda h, w, c: {"x": (1, h, w, c)}, {"block": (2, 2)}))
def space_to_batch(
    x: Term, block: Blocks = (2, 2), padding: Annotated[tuple[int, ...], Widths()] = (0, 0)
) -> Term:
    """Pads with zeros, then makes a batch of the pixels at each place in a block.

    `x` is (N, H, W, C) with a `block` of two numbers, or (N, W, C) with one. `padding` is a pair
    for each of them.
    """
    _check_blocks(x, block)
    x = _padded(x, [(0, 0), *_pairs("padding", padding, len(block)), (0, 0)], "constant", 0)
    batch, *sides, channels = x.shape
    if any(side % step for side, step in zip(sides, block, strict=True)):
        raise ShapeError(f"padded to {tuple(sides)}, it does not divide into blocks of {block}")
    counts = [side // step for side, step in zip(sides, block, strict=True)]
    pairs = [length for pair in zip(counts, block, strict=True) for length in pair]
    split, last = reshaped(x, (batch, *pairs, channels)), len(pairs) + 1
    moved = transposed(split, [*range(2, last, 2), 0, *range(1, last, 2), last])
    shrunk = list(map(_shrunk, x.info.valid_region[1:], block))
    return _rearranged(x, moved, (batch * math.prod(block), *counts, channels), shrunk)


@operator(
    "Shapes", example=Example(lambda h, w, c: {"x": (4, h, w, c)}, {"block": (2, 2)}, size=(3, 4))
)
def batch_to_space(
    x: Term, block: Blocks = (2, 2), crop: Annotated[tuple[int, ...], Widths()] = (0, 0)
) -> Term:
    """Undoes `space_to_batch`: interleaves the batches' pixels, then cuts `crop` from the sides."""
    _check_blocks(x, block)
    batches, *counts, channels = x.shape
    batch, rest = divmod(batches, math.prod(block))
    if rest:
        raise ShapeError(f"a batch of {batches} does not divide among blocks of {block}")
    sides, axes = [n * step for n, step in zip(counts, block, strict=True)], len(block)
    cuts = zip(sides, _pairs("crop", crop, axes), strict=True)
    kept = [range(before, side - after) for side, (before, after) in cuts]
    if not all(kept):
        raise ShapeError(f"crop leaves nothing of {tuple(sides)}")
    split = reshaped(x, (*block, batch, *counts, channels))
    pairs = [axis for side in range(axes) for axis in (axes + 1 + side, side)]
    grown = list(map(_grown, x.info.valid_region[1:], block))
    whole = _rearranged(
        x, transposed(split, [axes, *pairs, 2 * axes + 1]), (batch, *sides, channels), grown
    )
    return sliced(whole, [range(batch), *kept, range(channels)]) if any(crop) else whole


def _pairs(name: str, widths: tuple[int, ...], axes: int) -> Sides:
    if len(widths) not in (2, 2 * axes):
        raise ArgumentError(f"{name} must be one pair or {axes}, not {len(widths) // 2}")
    pairs = list(zip(widths[::2], widths[1::2], strict=True))
    return pairs * axes if len(pairs) == 1 else pairs


def _padded(x: Term, sides: Sides, mode: PadMode, value: float) -> Term:
    refuse_channel_quantisation(x)
    roles, element = kernel_axes(x.info), _element(x, value)
    direct = (roles.rows, roles.columns, roles.channels if mode == "constant" else None)
    together = [pair if axis in direct else (0, 0) for axis, pair in enumerate(sides)]
    if any(map(any, together)):
        top, left, front = (0 if axis is None else sides[axis][0] for axis in direct)
        x = _pad_step(x, together, Pad(mode, top, left, front, element))
    for axis, pair in enumerate(sides):
        if axis not in direct and any(pair):  # seen as rows, any axis can be padded
            shape, valid = list(x.shape), list(x.info.valid_region)
            outer, inner = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
            rows = reshaped(x, (outer, shape[axis], inner))
            rows = _pad_step(rows, [(0, 0), pair, (0, 0)], Pad(mode, 0, pair[0], 0, element))
            valid[axis] = _padded_span(valid[axis], shape[axis], pair, mode)
            shape[axis] += sum(pair)
            x = reshaped(rows, shape, valid, x.info.layout)
    return x


def _pad_step(x: Term, sides: Sides, primitive: Pad) -> Term:
    axes = list(zip(x.info.valid_region, x.shape, sides, strict=True))
    shape = [length + sum(pair) for _, length, pair in axes]
    valid = [_padded_span(*axis, primitive.mode) for axis in axes]
    return Term(derive(x.info, shape=shape, valid=valid), primitive, (x,))


def _padded_span(valid: slice, length: int, pair: tuple[int, int], mode: PadMode) -> slice:
    """Padding is valid beside a valid edge, for as far as it mirrors valid elements."""
    count, (before, after) = valid.stop - valid.start, pair
    mirrored = {"reflect": count - 1, "symmetric": count}.get(mode) if count < length else None
    reach = before + after if mirrored is None else mirrored
    start = before + valid.start - (min(before, reach) if valid.start == 0 else 0)
    stop = before + valid.stop + (min(after, reach) if valid.stop == length else 0)
    return span(start, stop) if count else span(0, 0)


def _element(x: Term, value: float) -> bytes:
    if x.info.quantization is not None:
        return x.info.quantization.quantize(value, x.dtype).tobytes()
    with np.errstate(all="ignore"):
        element = np.array(value if -(2**63) <= value < 2**64 else float(value)).astype(x.dtype)
    if x.info.dtype.kind != "f" and element.item() != value:
        raise ArgumentError(f"{x.dtype} cannot hold the value {str(value).removesuffix('.0')}")
    return element.tobytes()


def _image_shape(x: Term) -> tuple[int, ...]:
    if len(x.shape) not in (3, 4) or x.info.layout == "NCHW":
        given = "NCHW" if x.info.layout == "NCHW" else x.shape
        raise ShapeError(f"it needs an image of shape (H, W, C) or (N, H, W, C), not {given}")
    return x.shape


def _check_blocks(x: Term, block: tuple[int, ...]) -> None:
    if len(_image_shape(x)) != len(block) + 2:
        raise ShapeError(f"the shape {x.shape} needs a block of {len(x.shape) - 2}, not {block}")


def _grown(valid: slice, block: int) -> slice:
    return span(valid.start * block, valid.stop * block)


def _shrunk(valid: slice, block: int) -> slice:
    return span(-(-valid.start // block), valid.stop // block)


def _rearranged(x: Term, moved: Term, shape: tuple[int, ...], spatial: list[slice]) -> Term:
    """The batch and the channels are mixed up, so they must be valid throughout."""
    batch = range(len(shape) - len(spatial) - 1)
    valid = [*(span(0, shape[axis]) for axis in batch), *spatial, span(0, shape[-1])]
    valid = valid if is_whole(x, [*batch, -1]) else nothing_valid(shape)
    return reshaped(moved, shape, valid, x.info.layout)
