"""Values that a plan keeps from one run to the next."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from armlab.errors import DTypeError, ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example
from armlab.graph.parameters import Integer, Integers
from armlab.memory import TensorInfo
from armlab.memory.info import MAX_AXIS, describe
from armlab.ops.lowering.rules import derive
from armlab.ops.lowering.views import find_axis, refuse_channel_quantisation, sliced_along
from armlab.ops.networks.filling import broadcast_to
from armlab.ops.tensor.comparison import where
from armlab.ops.tensor.shapes import concatenate
from armlab.primitives import Reshape, Term


@operator("Network")
def state(
    initial: Term,
    shape: Annotated[tuple[int, ...] | None, Integers(1, MAX_AXIS, suggested=(1,))] = None,
) -> Term:
    """What `update_state` gave it in the run before: at first, and after `reset()`, `initial`.

    With a `shape`, `initial` is broadcast to that. `graph.state` adds one that starts from zeros.
    """
    refuse_channel_quantisation(initial)
    first = initial if shape is None else lower_as(broadcast_to, initial, shape=shape)
    before = Term(TensorInfo(first.shape, first.dtype, quantization=first.info.quantization))
    if initial.constant is not None and not any(initial.constant.tobytes()):
        now = _same(before)
    else:  # a plan's memory starts from zeros, so one more byte says whether it has run
        has_run = Term(TensorInfo((), "bool"))
        always = Term(has_run.info, constant=np.array(True))
        now = lower_as(where, replace(_same(has_run), remembers=(has_run, always)), before, first)
    return replace(_same(now), remembers=(before, _same(now)))


@operator("Network")
def update_state(state: Term, value: Term) -> Term:
    """Gives `value`, and makes it what `state` holds in the next run.

    The two need one shape and type. If `state` does not come straight from the operator `state`,
    there is nothing to update. `graph.update` adds this node, and refuses that mistake.
    """
    if state.shape != value.shape:
        raise ShapeError(f"the state has the shape {state.shape}, but its update {value.shape}")
    if (state.dtype, state.info.quantization) != (value.dtype, value.info.quantization):
        raise DTypeError(
            f"the state is {describe(state.info)}, but its update {describe(value.info)}"
        )
    return replace(_same(value), remembers=(state, _same(value)))


@operator("Network", example=Example(parameters={"length": 9}))
def sliding_window(
    x: Term,
    length: Annotated[int, Integer(1, MAX_AXIS, slider=(1, 100), initial=49)],
    axis: Annotated[int, Integer(-6, 5)] = 0,
) -> Term:
    """The last `length` places along `axis` of what `x` has been in this run and those before.

    So a plan can take a long signal a piece at a time. It keeps only the places that the next run
    needs. At first, and after `reset()`, those are zeros.
    """
    if x.info.quantization:
        raise DTypeError("it starts from plain zeros, so put it before the tensor is quantised")
    axis = find_axis(axis, len(x.shape), x.shape)
    if (new := x.shape[axis]) >= length:
        return sliced_along(x, axis, range(new - length, new))
    before = Term(TensorInfo((*x.shape[:axis], length - new, *x.shape[axis + 1 :]), x.dtype))
    window = lower_as(concatenate, before, x, axis=axis)
    return replace(
        _same(window), remembers=(before, sliced_along(window, axis, range(new, length)))
    )


def _same(x: Term) -> Term:
    return Term(derive(x.info), Reshape(), (x,))
