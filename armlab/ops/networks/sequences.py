"""Recurrent layers that are given their state and hand it back, as ONNX's are."""

import math

import numpy as np

from armlab.errors import ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example
from armlab.memory import TensorInfo
from armlab.ops.lowering.rules import require_numbers
from armlab.ops.lowering.views import reshaped, sliced, sliced_along, transposed, valid_if_whole
from armlab.ops.tensor.convolution import fully_connected
from armlab.ops.tensor.shapes import concatenate
from armlab.primitives import Gru, Lstm, Primitive, Term


def _example(gates: int, **more: tuple[int, ...]) -> Example:
    rows = 2 * gates
    fixed = {"recurrent": (rows, 2), "bias": (rows,), "hidden": (1, 2), **more}
    return Example(lambda h, w, c: {"x": (h, 1, w), "weights": (rows, w), **fixed}, size=(4, 3))


@operator("Network", ("sequence", "hidden", "cell"), example=_example(4, cell=(1, 2)))
def lstm_sequence(
    x: Term,
    weights: Term,
    recurrent: Term,
    bias: Term | None = None,
    hidden: Term | None = None,
    cell: Term | None = None,
    peepholes: Term | None = None,
    *,
    reverse: bool = False,
) -> tuple[Term, Term, Term]:
    """An LSTM over float32 (time, batch, features) that remembers nothing between runs.

    It starts from `hidden` and `cell`, each (batch, cells), or else from zeros. It gives the hidden
    values at each time, and both states at the end. `reverse` goes from the last time to the
    first. The weights are as for `lstm`.
    """
    batch, cells = _check(x, weights, recurrent, 4)
    constants = [_row("recurrent", transposed(recurrent, (1, 0)), (cells, 4 * cells))]
    constants.append(_row("bias", bias, (4 * cells,)))
    if peepholes is not None:
        constants.append(_row("peepholes", peepholes, (3 * cells,)))
    states = [_state("hidden", hidden, batch, cells), _state("cell", cell, batch, cells)]
    primitive = Lstm(cells, "tanh", False, peepholes is not None, False, False, 0, 0)
    sequence, last, last_cell = _recur(primitive, x, weights, None, states, constants, reverse)
    return sequence, last, last_cell


@operator("Network", ("sequence", "hidden"), example=_example(3, recurrent_bias=(6,)))
def gru_sequence(
    x: Term,
    weights: Term,
    recurrent: Term,
    bias: Term | None = None,
    recurrent_bias: Term | None = None,
    hidden: Term | None = None,
    *,
    reset_after: bool = True,
    reverse: bool = False,
) -> tuple[Term, Term]:
    """A gated recurrent unit over float32 (time, batch, features), used as `lstm_sequence` is.

    The gates are update, reset and candidate, in that order. `weights` is (3 * cells, features),
    `recurrent` is (3 * cells, cells), and each has a bias. With `reset_after`, as in PyTorch, the
    reset gate scales the candidate's recurrent sum. Otherwise it scales the hidden values in it.
    """
    batch, cells = _check(x, weights, recurrent, 3)
    constants = [_row("recurrent", transposed(recurrent, (1, 0)), (cells, 3 * cells))]
    constants.append(_row("recurrent_bias", recurrent_bias, (3 * cells,)))
    states = [_state("hidden", hidden, batch, cells)]
    sequence, last = _recur(Gru(reset_after), x, weights, bias, states, constants, reverse)
    return sequence, last


def _check(x: Term, weights: Term, recurrent: Term, gates: int) -> tuple[int, int]:
    """Returns the batch and the cells."""
    require_numbers(x, ("float32",))
    cells = recurrent.shape[-1] if recurrent.shape else 0
    if len(x.shape) != 3 or recurrent.shape != (gates * cells, cells):
        raise ShapeError(
            f"it needs x of (time, batch, features) and recurrent weights of ({gates} * cells, "
            f"cells), not {x.shape} and {recurrent.shape}"
        )
    if weights.shape != (gates * cells, x.shape[2]):
        raise ShapeError(f"weights must be {(gates * cells, x.shape[2])}, not {weights.shape}")
    return x.shape[1], cells


def _checked(name: str, given: Term | None, shape: tuple[int, ...]) -> Term:
    """Zeros for None."""
    if given is None:
        return Term(TensorInfo(shape, "float32"), constant=np.zeros(shape, np.float32))
    require_numbers(given, ("float32",))
    if given.shape != shape:
        raise ShapeError(f"{name} must be {shape}, not {given.shape}")
    return given


def _row(name: str, given: Term | None, shape: tuple[int, ...]) -> Term:
    return reshaped(_checked(name, given, shape), (1, 1, 1, math.prod(shape)))


def _state(name: str, given: Term | None, batch: int, cells: int) -> Term:
    return reshaped(_checked(name, given, (batch, cells)), (batch, 1, 1, cells))


def _recur(
    primitive: Primitive,
    x: Term,
    weights: Term,
    bias: Term | None,
    states: list[Term],
    constants: list[Term],
    reverse: bool,
) -> tuple[Term, ...]:
    """The first state at each time, and then each state at the end."""
    (times, batch, _), cells = x.shape, states[0].shape[3]
    order = range(times)[:: -1 if reverse else 1]
    by_sequence = transposed(sliced_along(x, 0, order), (1, 0, 2))
    shares = lower_as(fully_connected, by_sequence, weights, bias)
    inputs = (
        reshaped(shares, (batch, 1, times, weights.shape[0])),
        lower_as(concatenate, *states, axis=3),
        lower_as(concatenate, *constants, axis=3),
    )
    history = Term(TensorInfo((batch, 1, times, len(states) * cells), "float32"), primitive, inputs)
    parts = [range(k * cells, (k + 1) * cells) for k in range(len(states))]
    sequence = transposed(sliced(history, [range(batch), 0, order, parts[0]]), (1, 0, 2))
    ends = [sliced(history, [range(batch), 0, times - 1, part]) for part in parts]
    return tuple(valid_if_whole(result, x) for result in (sequence, *ends))
