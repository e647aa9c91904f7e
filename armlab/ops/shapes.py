"""Operators that arrange elements. Where it is safe, a plan does them without moving a byte."""

import math
from collections.abc import Sequence
from typing import Annotated

from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.parameters import Integer, Shape
from armlab.graph.primitives import Concatenate, Reshape, Term
from armlab.memory import TensorInfo
from armlab.ops._rules import common_span, derive, span


@operator("Shapes")
def reshape(x: Term, shape: Annotated[tuple[int, ...], Shape(initial=(-1,))]) -> Term:
    """The same elements, in the same order, in another shape. One length may be -1."""
    _refuse_channel_quantisation(x)
    count, known = math.prod(x.shape), abs(math.prod(shape))
    result = tuple(count // known if length == -1 else length for length in shape)
    if math.prod(result) != count:
        raise ShapeError(f"the {count} elements of {x.shape} do not fill the shape {shape}")
    valid = _reshaped_region(x.info, result)
    return Term(derive(x.info, shape=result, layout=None, valid=valid), Reshape(), (x,))


@operator("Shapes")
def concatenate(tensors: Sequence[Term], axis: Annotated[int, Integer(-6, 5)] = 0) -> Term:
    """Joins tensors along `axis`. They need one type, and the same lengths on the other axes."""
    first, rank = tensors[0], len(tensors[0].shape)
    if not -rank <= axis < rank:
        raise ArgumentError(f"the shape {first.shape} has no axis {axis}")
    axis %= rank
    for part in tensors:
        _refuse_channel_quantisation(part)
        if part.dtype != first.dtype:
            raise DTypeError(f"it cannot join {first.dtype} and {part.dtype}; cast one of them")
        if part.info.quantization != first.info.quantization:
            raise DTypeError("it cannot join tensors that are quantised differently")
        if len(part.shape) != rank or _without(part.shape, axis) != _without(first.shape, axis):
            raise ShapeError(f"{first.shape} and {part.shape} may differ on axis {axis} only")
    shape = list(first.shape)
    shape[axis] = sum(part.shape[axis] for part in tensors)
    valid = [common_span(part.info.valid_region[a] for part in tensors) for a in range(rank)]
    valid[axis] = _longest_valid_run([part.info for part in tensors], axis)
    return Term(derive(first.info, shape=shape, valid=valid), Concatenate(axis), tuple(tensors))


def _refuse_channel_quantisation(x: Term) -> None:
    if x.info.quantization is not None and x.info.quantization.axis is not None:
        raise DTypeError("it does not take tensors that are quantised by channel")


def _without(shape: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return shape[:axis] + shape[axis + 1 :]


def _reshaped_region(info: TensorInfo, shape: tuple[int, ...]) -> list[slice]:
    """An axis that is only partly valid must survive whole, or no box is known to be valid."""
    valid = [span(0, length) for length in shape]
    after = {(math.prod(shape[:axis]), length): axis for axis, length in enumerate(shape)}
    for axis, (length, region) in enumerate(zip(info.shape, info.valid_region, strict=True)):
        if region == span(0, length):
            continue
        kept = after.get((math.prod(info.shape[:axis]), length))
        if kept is None:
            return [span(0, 0)] * len(shape)
        valid[kept] = region
    return valid


def _longest_valid_run(infos: list[TensorInfo], axis: int) -> slice:
    runs, offset = [span(0, 0)], 0
    for info in infos:
        start, stop = offset + info.valid_region[axis].start, offset + info.valid_region[axis].stop
        runs.append(slice(runs[-1].start if runs[-1].stop == start else start, stop))
        offset += info.shape[axis]
    return max(runs, key=lambda run: run.stop - run.start)
