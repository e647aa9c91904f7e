"""Operators that pick elements by index."""

import math
from typing import Annotated

import numpy as np

from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example, Operand
from armlab.graph.parameters import Integer
from armlab.memory import TensorInfo
from armlab.ops.lowering.formula import as_integers, raw
from armlab.ops.lowering.rules import convert, derive
from armlab.ops.lowering.views import (
    find_axis,
    is_whole,
    nothing_valid,
    reshaped,
    sliced,
    transposed,
)
from armlab.primitives import Copy, Gather, Term


@operator(
    "Shapes", example=Example(lambda h, w, c: {"indices": Operand((3,), "int32", (0, h - 1))})
)
def gather(
    x: Term,
    indices: Term,
    axis: Annotated[int, Integer(-6, 5)] = 0,
    *,
    batch_dims: Annotated[int, Integer(-6, 5)] = 0,
) -> Term:
    """Picks along `axis`, which gives way to the axes of `indices`, as in `numpy.take`.

    A negative index counts from the end. An index outside the axis is refused if it is a constant
    of a graph, and otherwise clamped. The first `batch_dims` axes of both tensors go together.
    """
    axis = find_axis(axis, len(x.shape), x.shape)
    shared = batch_dims + len(indices.shape) if batch_dims < 0 else batch_dims
    if (
        not 0 <= shared <= min(axis, len(indices.shape))
        or x.shape[:shared] != indices.shape[:shared]
    ):
        raise ShapeError(
            f"{x.shape} and {indices.shape} do not share {batch_dims} axes before axis {axis}"
        )
    return _gather(x, range(axis, axis + 1), indices, indices.shape, shared)


@operator(
    "Shapes",
    example=Example(lambda h, w, c: {"indices": Operand((4, 2), "int32", (0, min(h, w) - 1))}),
)
def gather_nd(x: Term, indices: Term, *, batch_dims: Annotated[int, Integer(0, 5)] = 0) -> Term:
    """Picks with the last axis of `indices`, which holds an index for each of the first axes of x.

    Negative indices, those outside an axis, and `batch_dims` are as for `gather`.
    """
    room = len(x.shape) - batch_dims
    if not indices.shape or indices.shape[-1] > room:
        raise ShapeError(f"the last axis of indices {indices.shape} must be at most {room} long")
    if x.shape[:batch_dims] != indices.shape[:-1][:batch_dims]:
        raise ShapeError(f"{x.shape} and {indices.shape} do not share {batch_dims} axes")
    axes = range(batch_dims, batch_dims + indices.shape[-1])
    return _gather(x, axes, indices, indices.shape[:-1], batch_dims)


@operator(
    "Shapes",
    example=Example(lambda h, w, c: {"x": (h, w), "indices": Operand((2, w), "int32", (0, h - 1))}),
)
def gather_elements(x: Term, indices: Term, axis: Annotated[int, Integer(-6, 5)] = 0) -> Term:
    """Picks one element along `axis` for each of `indices`, as in `numpy.take_along_axis`.

    On the other axes, `indices` may be shorter than `x`. Indices are as for `gather`.
    """
    rank = len(x.shape)
    axis = find_axis(axis, rank, x.shape)
    order = [*range(axis), *range(axis + 1, rank), axis]
    if len(indices.shape) != rank or any(indices.shape[a] > x.shape[a] for a in order[:-1]):
        raise ShapeError(f"indices {indices.shape} do not fit into {x.shape} beside axis {axis}")
    x = sliced(x, [range((x if a == axis else indices).shape[a]) for a in range(rank)])
    x, indices = transposed(x, order), transposed(as_integers(indices), order)
    picked = _gather(x, range(rank - 1, rank), indices, indices.shape, rank - 1)
    return transposed(picked, [order.index(a) for a in range(rank)])


def _gather(x: Term, axes: range, indices: Term, picks: tuple[int, ...], shared: int) -> Term:
    """`picks` is the shape of `indices` without any axis that goes through `axes`."""
    before, lengths, after = (
        x.shape[: axes.start],
        x.shape[axes.start : axes.stop],
        x.shape[axes.stop :],
    )
    indices = _checked_indices(indices, lengths)
    shape = (*before, *picks[shared:], *after)
    valid = [
        *x.info.valid_region[: axes.start],
        *indices.info.valid_region[shared : len(picks)],
        *x.info.valid_region[axes.stop :],
    ]
    read_whole = [*range(shared), *range(len(picks), len(indices.shape))]
    if not is_whole(x, axes) or not is_whole(indices, read_whole):
        valid = nothing_valid(shape)

    planes, batches, count = math.prod(before), math.prod(picks[:shared]), math.prod(picks[shared:])
    if 1 < batches < planes:
        repeated = TensorInfo((batches, planes // batches, count), indices.dtype)
        indices, batches = Term(repeated, Copy(), (reshaped(indices, (batches, 1, count)),)), planes
    rows = reshaped(x, (planes, math.prod(lengths), math.prod(after), 1))
    picked = TensorInfo((planes, count, *rows.shape[2:]), x.dtype, quantization=x.info.quantization)
    indices = reshaped(indices, (batches, count, len(lengths), 1))
    picked = derive(picked, valid=valid) if picked.shape == shape else picked
    return reshaped(Term(picked, Gather(lengths), (rows, indices)), shape, valid)


def _checked_indices(indices: Term, lengths: tuple[int, ...]) -> Term:
    indices = as_integers(indices)
    if indices.info.dtype.kind not in "iu":
        raise DTypeError(f"indices must be integers, not {indices.dtype}")
    if indices.constant is not None:
        given, limits = indices.constant.reshape(-1, len(lengths)), np.array(lengths)
        if len(outside := np.argwhere((given < -limits) | (given >= limits))):
            row, axis = outside[0]
            raise ArgumentError(f"index {given[row, axis]} is outside an axis of {lengths[axis]}")
    return indices if indices.dtype in ("int32", "int64") else convert(raw(indices), "int32")
