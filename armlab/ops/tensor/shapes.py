"""Operators that arrange elements. Where it is safe, a plan does them without moving a byte."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Annotated, Any

import numpy as np

from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.parameters import DType, Integer, Integers, Shape
from armlab.memory import TensorInfo
from armlab.ops.lowering.network import Result, requantize, result_quantization
from armlab.ops.lowering.rules import common_span, derive, span
from armlab.ops.lowering.views import (
    find_axis,
    refuse_channel_quantisation,
    reshaped,
    sliced,
    sliced_along,
    transposed,
)
from armlab.primitives import Concatenate, Term

Axis = Annotated[int, Integer(-6, 5)]
Axes = Annotated[tuple[int, ...] | None, Integers(-6, 5, suggested=(0,))]
Bounds = Annotated[tuple[int, ...], Integers(-(2**63), 2**63)]
_MAX_PARTS = 4096


@operator("Shapes", example=Example(parameters={"shape": (-1, 12)}))
def reshape(
    x: Term, shape: Annotated[tuple[int, ...], Shape(initial=(-1,))], *, zero_keeps: bool = False
) -> Term:
    """The same elements, in the same order, in another shape. One length may be -1.

    With `zero_keeps`, a length of 0 stands for the one that `x` has on that axis, as in ONNX.
    """
    if 0 in shape[len(x.shape) if zero_keeps else 0 :]:
        raise ArgumentError(f"shape must be a list of positive lengths, not {shape}")
    shape = tuple(length or x.shape[axis] for axis, length in enumerate(shape))
    count, known = math.prod(x.shape), abs(math.prod(shape))
    result = tuple(count // known if length == -1 else length for length in shape)
    if math.prod(result) != count:
        raise ShapeError(f"the {count} elements of {x.shape} do not fill the shape {shape}")
    return reshaped(x, result)


@operator("Shapes", example=Example(parameters={"axis": 0}))
def flatten(x: Term, axis: Annotated[int, Integer(-6, 6)] = 1) -> Term:
    """A matrix whose rows count the axes before `axis`, and whose columns count the others."""
    if abs(axis) > len(x.shape):
        raise ArgumentError(f"the shape {x.shape} has no axis {axis}")
    return reshaped(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@operator("Shapes", example=Example(channels=1))
def squeeze(x: Term, axis: Axes = None) -> Term:
    """Removes these axes of length 1, or all of them."""
    rank = len(x.shape)
    ones = [a for a in range(rank) if x.shape[a] == 1]
    axes = ones if axis is None else [find_axis(a, rank, x.shape) for a in axis]
    if longer := [a for a in axes if a not in ones]:
        raise ShapeError(f"axis {longer[0]} of {x.shape} is longer than 1")
    return reshaped(x, [length for a, length in enumerate(x.shape) if a not in axes])


@operator("Shapes")
def expand_dims(x: Term, axis: Axis = 0) -> Term:
    """Adds an axis of length 1, which is `axis` in the result."""
    return _expanded(x, axis)


@operator("Shapes")
def transpose(
    x: Term, axes: Annotated[tuple[int, ...] | None, Integers(-6, 5, suggested=(1, 0, 2))] = None
) -> Term:
    """Axis i of the result is axis `axes[i]` of `x`. By default the axes are reversed."""
    rank = len(x.shape)
    order = [find_axis(a, rank, x.shape) for a in (range(rank)[::-1] if axes is None else axes)]
    if sorted(order) != list(range(rank)):
        raise ArgumentError(f"axes must name each of the {rank} axes once, not be {axes}")
    return transposed(x, order)


@operator("Shapes", example=Example(parameters={"start": (1, 0), "step": (2, 3)}))
def strided_slice(
    x: Term,
    start: Bounds = (),
    stop: Bounds = (),
    step: Bounds = (),
    *,
    axes: Axes = None,
    drop: Annotated[tuple[int, ...], Integers(-6, 5)] = (),
) -> Term:
    """x[start:stop:step] on each axis, as in Python: bounds may be negative, or past the end.

    A list may be shorter than the shape, which leaves that bound of the later axes open. An axis in
    `drop` is indexed by its `start` alone, and removed. With `axes`, the lists are for those axes,
    and the others are kept whole.
    """
    rank = len(x.shape)
    if max(len(start), len(stop), len(step)) > rank:
        raise ArgumentError(f"start, stop and step may have {rank} numbers each for {x.shape}")
    if 0 in step:
        raise ArgumentError("a step must not be 0")
    dropped = [find_axis(axis, rank, x.shape) for axis in drop]
    order = range(rank) if axes is None else [find_axis(axis, rank, x.shape) for axis in axes]
    if len(set(order)) < len(order) or max(len(start), len(stop), len(step)) > len(order):
        raise ArgumentError(f"axes must name an axis of its own for each bound, not be {axes}")
    by_axis = [dict(zip(order, given, strict=False)) for given in (start, stop, step)]
    picks: list[range | int] = []
    for axis, length in enumerate(x.shape):
        bounds = [given.get(axis) for given in by_axis]
        if axis in dropped:
            if not -length <= (index := bounds[0] or 0) < length:
                raise ShapeError(f"axis {axis} of {x.shape} has no index {index}")
            picks.append(index % length)
        elif pick := range(length)[slice(*bounds)]:
            picks.append(pick)
        else:
            raise ShapeError(f"the slice takes nothing from axis {axis} of {x.shape}")
    return sliced(x, picks)


def _parts(parameters: Mapping[str, Any]) -> list[str]:
    return [
        str(index) for index in range(len(parameters.get("sizes") or ()) or parameters["count"])
    ]


@operator("Shapes", outputs=_parts)
def split(
    x: Term,
    count: Annotated[int, Integer(1, _MAX_PARTS)] = 2,
    axis: Axis = 0,
    *,
    sizes: Annotated[tuple[int, ...] | None, Integers(-1, 2**31, suggested=(1, -1))] = None,
) -> tuple[Term, ...]:
    """Cuts `x` along `axis` into `count` equal parts, or else into parts of these `sizes`.

    One size may be -1 for the rest.
    """
    axis = find_axis(axis, len(x.shape), x.shape)
    length = x.shape[axis]
    given = sizes or (length // count,) * count
    lengths = [length - sum(given) - 1 if size == -1 else size for size in given]
    if sum(lengths) != length or min(lengths) < 1 or given.count(-1) > 1:
        parts = f"parts of the sizes {sizes}" if sizes else f"{count} equal parts"
        raise ShapeError(f"axis {axis} of {x.shape} does not split into {parts}")
    edges = pairwise(accumulate(lengths, initial=0))
    return tuple(sliced_along(x, axis, range(*part)) for part in edges)


@operator("Shapes", outputs=_parts)
def unstack(
    x: Term,
    count: Annotated[int, Integer(1, _MAX_PARTS, initial=3)],
    axis: Annotated[int, Integer(-6, 5, initial=-1)] = 0,
) -> tuple[Term, ...]:
    """A tensor for each index along `axis`, without that axis. `count` is its length."""
    axis = find_axis(axis, len(x.shape), x.shape)
    if x.shape[axis] != count:
        raise ShapeError(f"count must be {x.shape[axis]} for axis {axis} of {x.shape}, not {count}")
    return tuple(sliced_along(x, axis, index) for index in range(count))


@operator("Shapes")
def concatenate(tensors: Sequence[Term], axis: Axis = 0, *, quantization: Result = None) -> Term:
    """Joins tensors along `axis`. They need one type, and the same lengths on the other axes.

    Tensors that are quantised differently need a `quantization`, to which they are converted.
    """
    return _joined(tensors, axis, quantization)


@operator("Shapes")
def stack(tensors: Sequence[Term], axis: Axis = 0, *, quantization: Result = None) -> Term:
    """Joins tensors of one shape along a new axis. Types are as for `concatenate`."""
    if other := [part.shape for part in tensors if part.shape != tensors[0].shape]:
        raise ShapeError(f"the shapes {tensors[0].shape} and {other[0]} must be the same")
    return _joined([_expanded(part, axis) for part in tensors], axis, quantization)


@operator("Shapes")
def shape(x: Term, dtype: Annotated[str, DType(("int32", "int64"))] = "int32") -> Term:
    """The lengths of the axes of `x`. They are known when compiling, so no step computes them."""
    if not x.shape:
        raise ShapeError("a scalar has no axes, and a tensor cannot be empty")
    return Term(TensorInfo(len(x.shape), dtype), constant=np.array(x.shape, dtype))


def _expanded(x: Term, axis: int) -> Term:
    axis = find_axis(axis, len(x.shape) + 1, x.shape)
    return reshaped(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def _joined(tensors: Sequence[Term], axis: int, asked: tuple[float, int] | None) -> Term:
    first, rank = tensors[0], len(tensors[0].shape)
    axis = find_axis(axis, rank, first.shape)
    parts = []
    for part in tensors:
        refuse_channel_quantisation(part)
        if part.dtype != first.dtype:
            raise DTypeError(f"it cannot join {first.dtype} and {part.dtype}; cast one of them")
        if len(part.shape) != rank or _without(part.shape, axis) != _without(first.shape, axis):
            raise ShapeError(f"{first.shape} and {part.shape} may differ on axis {axis} only")
        if asked and (quantization := result_quantization(part, asked)):
            part = requantize(part, part.dtype, quantization)
        elif part.info.quantization != first.info.quantization:
            raise DTypeError("tensors that are quantised differently need a quantization to share")
        parts.append(part)
    lengths = list(first.shape)
    lengths[axis] = sum(part.shape[axis] for part in parts)
    valid = [common_span(part.info.valid_region[a] for part in parts) for a in range(rank)]
    valid[axis] = _longest_valid_run([part.info for part in parts], axis)
    return Term(derive(parts[0].info, shape=lengths, valid=valid), Concatenate(axis), tuple(parts))


def _without(lengths: tuple[int, ...], axis: int) -> tuple[int, ...]:
    return lengths[:axis] + lengths[axis + 1 :]


def _longest_valid_run(infos: list[TensorInfo], axis: int) -> slice:
    runs, offset = [span(0, 0)], 0
    for info in infos:
        start, stop = offset + info.valid_region[axis].start, offset + info.valid_region[axis].stop
        runs.append(slice(runs[-1].start if runs[-1].stop == start else start, stop))
        offset += info.shape[axis]
    return max(runs, key=lambda run: run.stop - run.start)
