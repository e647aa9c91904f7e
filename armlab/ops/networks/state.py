"""Values that a plan keeps from one run to the next."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from armlab.errors import DTypeError, ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.parameters import Integers
from armlab.memory import TensorInfo
from armlab.memory.info import MAX_AXIS, describe
from armlab.ops.lowering.rules import derive
from armlab.ops.lowering.views import refuse_channel_quantisation
from armlab.ops.networks.filling import broadcast_to
from armlab.ops.tensor.comparison import where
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


def _same(x: Term) -> Term:
    return Term(derive(x.info), Reshape(), (x,))
