"""The LSTM, in float32, with dynamic-range weights, and in int8."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.calls import Call, ConstantTensor
from armlab.formats.tflite.context import CLAMPS, OperatorContext, translates
from armlab.memory import TensorInfo

# The inputs, in the order of the ports of `ops.lstm`. Each range has one tensor for a gate.
_PORTS = {
    "weights": range(1, 5),
    "recurrent": range(5, 9),
    "bias": range(12, 16),
    "peepholes": range(9, 12),
    "gains": range(20, 24),
    "projection": range(16, 17),
    "projection_bias": range(17, 18),
}
_HIDDEN_STATE, _CELL_STATE = 18, 19
_GATE_SCALE = 2.0**-12  # of an int8 layer's sums, unless it normalises them
_NORMALIZED_STEPS = 1024  # in one standard deviation
Ports = dict[str, list[NDArray[Any]]]


@translates("UNIDIRECTIONAL_SEQUENCE_LSTM")
def _lstm(op: OperatorContext) -> Call:
    op.option("asymmetric_quantize_inputs")  # armlab never quantises a float input
    if op.option("diagonal_recurrent_tensors"):
        raise GraphError("with diagonal recurrent weights")
    given = {port: _constants(op, port) for port in _PORTS}
    ports = {port: [each.real_weights.known for each in parts] for port, parts in given.items()}
    parameters = {
        "coupled": op.optional(1) is None,
        "activation": op.activation([*CLAMPS, "tanh"]),
        "cell_clip": max(op.option("cell_clip"), 0),
        "projection_clip": max(op.option("proj_clip"), 0),
        "time_major": op.option("time_major", False),
        "quantization": op.quantization,
    }
    states = op.variable(_HIDDEN_STATE), op.variable(_CELL_STATE)
    if op[0].info.dtype == np.int8 and op.intermediates:
        _follow_the_integer_kernel(op, states, given, ports, parameters)
    names = {port: parts[0].name for port, parts in given.items() if parts}
    operands = (_together(port, parts, names.get(port, "")) for port, parts in ports.items())
    return Call("lstm", op[0], *operands, **parameters)


def _constants(op: OperatorContext, port: str) -> list[ConstantTensor]:
    given = [each for place in _PORTS[port] if (each := op.optional(place)) is not None]
    constants = [each for each in given if isinstance(each, ConstantTensor)]
    if len(constants) < len(given):
        raise GraphError(f"with {port} that are not constants")
    if not given and port in ("weights", "recurrent"):
        raise FormatError(f"it has no {port} for any gate")
    return constants


def _together(port: str, parts: Sequence[NDArray[Any]], name: str) -> ConstantTensor | None:
    if any(part.shape != parts[0].shape or not part.ndim for part in parts):
        raise FormatError(f"the shapes of its {port} differ from gate to gate")
    return ConstantTensor.of(np.concatenate(parts, dtype=np.float32), name) if parts else None


def _follow_the_integer_kernel(
    op: OperatorContext,
    states: tuple[TensorInfo, TensorInfo],
    given: dict[str, list[ConstantTensor]],
    ports: Ports,
    parameters: dict[str, Any],
) -> None:
    """Sets the `ports` and the `parameters` to what the scales of an int8 layer make of them.

    Its intermediates have the scales of the four gates' sums, then of the gated cell values.
    """
    if len(op.intermediates) != 5:
        raise GraphError(f"in int8 with {len(op.intermediates)} intermediates")
    if parameters["activation"] != "tanh":
        raise GraphError(f"in int8 with the activation {parameters['activation']}")
    gated, hidden, cell = map(_scale_and_zero_point, (op.intermediates[4], *states))
    gates = op.intermediates[parameters["coupled"] : 4]
    parameters |= {
        "quantization": hidden,
        "gated_quantization": gated,
        "gate_scales": [_scale(each) if given["gains"] else _GATE_SCALE for each in gates],
        "cell_clip": min(parameters["cell_clip"] or math.inf, cell[0] * np.iinfo("int16").max),
    }

    # A bias is in the units of the sum that it joins, whatever scale its tensor is given.
    if given["gains"]:
        units = [_scale(each.info) / _NORMALIZED_STEPS for each in given["gains"]]
    else:
        units = [_scale(each.info) * _scale(op[0].info) for each in given["weights"]]
    ports["bias"] = [each.known * unit for each, unit in zip(given["bias"], units, strict=False)]
    if given["projection"]:
        unit = _scale(given["projection"][0].info) * gated[0]
        ports["projection_bias"] = [each.known * unit for each in given["projection_bias"]]
        steps = int(parameters["projection_clip"] / _scale(op.result))
        if 0 < steps < np.iinfo("int8").max and hidden[1]:
            raise GraphError("in int8 with a clipped projection that has a zero point")
        parameters["projection_clip"] = steps * hidden[0] if steps < np.iinfo("int8").max else 0
    elif gated != hidden:  # the same integers are then read with the other scale
        cells = len(np.atleast_1d(ports["recurrent"][0]))
        if cells * cells > ports["recurrent"][0].size:
            raise FormatError("without a projection, its recurrent weights must be square")
        ports["projection"] = [np.eye(cells) * hidden[0] / gated[0]]
        ports["projection_bias"] = [np.full(cells, (gated[1] - hidden[1]) * hidden[0])]
        parameters["projection_clip"] = 0


def _scale_and_zero_point(info: TensorInfo) -> tuple[float, int]:
    given = info.quantization
    if given is None or isinstance(given.scale, tuple) or isinstance(given.zero_point, tuple):
        raise FormatError(f"in int8, each of its tensors needs one scale, which {info} has not")
    return given.scale, given.zero_point


def _scale(info: TensorInfo) -> float:
    return _scale_and_zero_point(info)[0]
