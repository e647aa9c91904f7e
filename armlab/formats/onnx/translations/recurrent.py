"""LSTM and GRU, with one node for each direction."""

import numpy as np
from onnx import AttributeProto

from armlab.formats.onnx.builder import UnsupportedError, Value
from armlab.formats.onnx.context import OperatorContext, translates

_ACTIVATIONS = {"LSTM": [b"sigmoid", b"tanh", b"tanh"], "GRU": [b"sigmoid", b"tanh"]}
_DIRECTIONS = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}
# ONNX has an LSTM's gates as input, output, forget and cell.
_LSTM_GATES, _PEEPHOLES = np.array([0, 2, 3, 1]), np.array([0, 2, 1])


@translates("LSTM", "GRU")
def recurrent(op: OperatorContext) -> list[Value]:
    op.ignore("hidden_size", "activation_alpha", "activation_beta")
    directions = _DIRECTIONS[
        op.choice("direction", "forward", {name: name for name in _DIRECTIONS})
    ]
    usual = _ACTIVATIONS[op.kind] * len(directions)
    if [
        name.lower() for name in op.attribute("activations", AttributeProto.STRINGS, usual)
    ] != usual:
        raise UnsupportedError("with other activations than the usual ones")
    if op.flag("input_forget"):
        raise UnsupportedError("with coupled input and forget gates")
    by_batch = op.flag("layout")

    def time_first(value: Value) -> Value:
        return op.emit("transpose", value, axes=(1, 0, 2)) if by_batch else value

    x = time_first(op.input())
    _check_lengths(op, x)
    states = [each and time_first(each) for each in (op.optional(5), op.optional(6))]
    layer = _lstm if op.kind == "LSTM" else _gru
    results = []
    for side, reverse in enumerate(directions):
        stacked = (op.input(1), op.input(2), op.optional(3), *states, op.optional(7))
        operands = [each and op.emit("strided_slice", each, start=side, drop=0) for each in stacked]
        results.append(layer(op, x, operands, reverse))
    sequences, *ends = zip(*results, strict=True)
    y = _stacked(op, sequences, 1)
    y = op.emit("transpose", y, axes=(2, 0, 1, 3)) if by_batch else y
    return [y, *(_stacked(op, parts, int(by_batch)) for parts in ends)]


def _stacked(op: OperatorContext, parts: tuple[Value, ...], axis: int) -> Value:
    return op.emit("stack" if len(parts) > 1 else "expand_dims", *parts, axis=axis)


def _check_lengths(op: OperatorContext, x: Value) -> None:
    if lengths := op.optional(4):
        if lengths.tried is None or x.term is None or np.any(lengths.tried != x.term.shape[0]):
            raise UnsupportedError("with sequences of different lengths")
        if lengths.array is not None:
            op.fixed_shape(x, [0])


def _halves(op: OperatorContext, bias: Value | None) -> list[Value] | list[None]:
    """The input's bias, and the recurrence's."""
    return op.emit_several("split", bias) if bias else [None, None]


def _lstm(
    op: OperatorContext, x: Value, operands: list[Value | None], reverse: bool
) -> list[Value]:
    def reordered(value: Value | None, order: np.ndarray, cells: int) -> Value | None:
        rows = (order[:, None] * cells + np.arange(cells)).ravel()
        return value and op.emit("gather", value, rows)

    weights, recurrence, bias, hidden, cell, peepholes = operands
    cells = op.fixed_shape(op.input(2))[2]
    bias = bias and op.emit("add", *_halves(op, bias))
    gated = [reordered(each, _LSTM_GATES, cells) for each in (weights, recurrence, bias)]
    peepholes = reordered(peepholes, _PEEPHOLES, cells)
    return op.emit_several("lstm_sequence", x, *gated, hidden, cell, peepholes, reverse=reverse)


def _gru(op: OperatorContext, x: Value, operands: list[Value | None], reverse: bool) -> list[Value]:
    weights, recurrence, bias, hidden, *_ = operands
    options = {"reset_after": op.flag("linear_before_reset"), "reverse": reverse}
    return op.emit_several(
        "gru_sequence", x, weights, recurrence, *_halves(op, bias), hidden, **options
    )
