"""Other shapes and orders of the same elements, and which of them stay valid."""

import math
from collections.abc import Sequence
from dataclasses import replace

from armlab.errors import ArgumentError, DTypeError
from armlab.memory import Quantization, TensorInfo
from armlab.ops.lowering.rules import derive, span
from armlab.primitives import Reshape, Term, View


def find_axis(axis: int, rank: int, shape: tuple[int, ...]) -> int:
    """Counted from 0. `shape` is for the message."""
    if not -rank <= axis < rank:
        raise ArgumentError(f"the shape {shape} has no axis {axis}")
    return axis % rank


def refuse_channel_quantisation(x: Term) -> None:
    if x.info.quantization is not None and x.info.quantization.axis is not None:
        raise DTypeError("it does not take tensors that are quantised by channel")


def is_whole(x: Term, axes: Sequence[int] | None = None) -> bool:
    """Whether all of it is valid along these axes, or along all."""
    axes = range(len(x.shape)) if axes is None else axes
    return all(x.info.valid_region[axis] == slice(0, x.shape[axis]) for axis in axes)


def nothing_valid(shape: Sequence[int]) -> list[slice]:
    return [span(0, 0)] * len(shape)


def valid_if_whole(result: Term, *sources: Term) -> Term:
    """For a result of which each element may depend on all of the sources."""
    if all(map(is_whole, sources)):
        return result
    return replace(result, info=derive(result.info, valid=nothing_valid(result.shape)))


def reshaped(
    x: Term, shape: Sequence[int], valid: Sequence[slice] | None = None, layout: str | None = None
) -> Term:
    """`valid` is for a caller who knows more than the shapes tell."""
    refuse_channel_quantisation(x)
    valid = _reshaped_region(x.info, tuple(shape)) if valid is None else valid
    info = derive(x.info, shape=shape, layout=layout, valid=valid)
    if info == x.info:
        return x
    return Term(info, Reshape(), x.inputs if isinstance(x.primitive, Reshape) else (x,))


def transposed(x: Term, axes: Sequence[int]) -> Term:
    given = x.info.quantization
    if given is not None and given.axis is not None:
        given = Quantization(given.scale, given.zero_point, axes.index(given.axis))
    layout = x.info.layout and "".join(x.info.layout[axis] for axis in axes)
    info = derive(
        x.info,
        shape=[x.shape[axis] for axis in axes],
        layout=layout if layout in ("HW", "HWC", "NHWC", "NCHW") else None,
        quantization=given,
        valid=[x.info.valid_region[axis] for axis in axes],
    )
    return Term(info, View((0,) * len(axes), tuple(axes), (1,) * len(axes)), (x,))


def sliced(x: Term, picks: Sequence[range | int]) -> Term:
    """One pick for each axis. A number drops its axis."""
    refuse_channel_quantisation(x)
    kept = {axis: pick for axis, pick in enumerate(picks) if isinstance(pick, range)}
    regions, shape = x.info.valid_region, [len(pick) for pick in kept.values()]
    valid = [_valid_picks(pick, regions[axis]) for axis, pick in kept.items()]
    for pick, region in zip(picks, regions, strict=True):
        if isinstance(pick, int) and not region.start <= pick < region.stop:
            valid = nothing_valid(shape)
    layout = x.info.layout if len(kept) == len(picks) else None
    starts = tuple(pick if isinstance(pick, int) else pick.start for pick in picks)
    view = View(starts, tuple(kept), tuple(p.step if len(p) > 1 else 1 for p in kept.values()))
    return Term(derive(x.info, shape=shape, layout=layout, valid=valid), view, (x,))


def sliced_along(x: Term, axis: int, pick: range | int) -> Term:
    return sliced(x, [pick if a == axis else range(length) for a, length in enumerate(x.shape)])


def _valid_picks(picks: range, valid: slice) -> slice:
    enters, leaves = (
        (valid.start, valid.stop) if picks.step > 0 else (valid.stop - 1, valid.start - 1)
    )
    before, through = (len(range(picks.start, edge, picks.step)) for edge in (enters, leaves))
    return span(before, min(through, len(picks)))


def _reshaped_region(info: TensorInfo, shape: tuple[int, ...]) -> list[slice]:
    """An axis that is only partly valid must survive whole, or no box is known to be valid."""
    valid = [span(0, length) for length in shape]
    after = {(math.prod(shape[:axis]), length): axis for axis, length in enumerate(shape)}
    for axis, (length, region) in enumerate(zip(info.shape, info.valid_region, strict=True)):
        if region == span(0, length):
            continue
        kept = after.get((math.prod(info.shape[:axis]), length))
        if kept is None:
            return nothing_valid(shape)
        valid[kept] = region
    return valid
