"""Writes a convolution into the core's `al_step`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi, lib
from armlab.graph.convolution import Convolution
from armlab.memory import Quantization, TensorInfo

_REAL = Quantization(1)


class Scaling(NamedTuple):
    """What `al_convolution` takes from the operands' quantisation."""

    scales: NDArray[np.float32]
    input_zero: int
    weight_zero: int
    output_zero: int
    low: float
    high: float


def scaling_of(
    convolution: Convolution, image: TensorInfo, weights: TensorInfo, output: TensorInfo
) -> Scaling:
    x, w, y = (info.quantization or _REAL for info in (image, weights, output))
    if convolution.residual:
        y = convolution.residual.quantization or _REAL
    scales = np.empty(output.shape[-1], np.float32)
    with np.errstate(over="ignore"):
        scales[:] = _single(x.scale) * _single(w.scale) / _single(y.scale)
        limits = np.array(convolution.limits, np.float32) / _single(y.scale)
    if output.quantization is not None:
        bounds = np.iinfo(output.dtype.name)
        away_from_zero = np.trunc(limits + np.copysign(0.5, limits))  # as TFLite rounds its clamps
        limits = np.clip(away_from_zero + y.zero_point, bounds.min, bounds.max)
    input_zero, weight_zero, output_zero = (
        q.zero_point[0] if isinstance(q.zero_point, tuple) else q.zero_point for q in (x, w, y)
    )
    return Scaling(scales, input_zero, weight_zero, output_zero, *limits.tolist())


def encode_convolution(
    step: CData, convolution: Convolution, inputs: Sequence[TensorInfo], output: TensorInfo
) -> list[CData]:
    """The operands are already there, seen as images. Returns the table that `step` points to."""
    image, weights, *_ = inputs
    _view_operands(step, convolution, weights)
    scales, *zero_points_and_limits = scaling_of(convolution, image, weights, output)
    table = ffi.from_buffer("float[]", scales)
    slides = convolution.vertical, convolution.horizontal
    step.primitive = lib.AL_PRIMITIVE_CONVOLUTION
    step.convolution = (*slides, convolution.groups, *zero_points_and_limits, table)
    if residual := convolution.residual:
        step.convolution.residual = (*residual.limits, residual.affines)
    return [table]


def _single(scale: float | tuple[float, ...]) -> NDArray[Any]:
    return np.array(scale, np.float32)


def _view_operands(step: CData, convolution: Convolution, info: TensorInfo) -> None:
    """Every plane shares an operand that has one. The weights become (planes, O, H, W, I)."""
    planes, weights = step.outputs[0].shape[0], step.inputs[1]
    if not convolution.of_matrices:
        weights.shape[0] = 1
    for operand in step.inputs[0 : step.input_count]:
        if operand.shape[0] == 1:
            operand.shape[0], operand.strides[0] = planes, 0
    weights.rank = 5
    for axis, letter in enumerate("OHWI", start=1):
        weights.shape[axis] = length = convolution.length(info.shape, letter)
        weights.strides[axis] = stride = info.strides[convolution.axis(letter)] if length > 1 else 0
        if convolution.flipped and letter in "HW":
            weights.offset += (length - 1) * stride
            weights.strides[axis] = -stride
    if step.input_count > 2:
        bias = step.inputs[2]
        bias.shape[1:4] = 1, 1, weights.shape[1]
        bias.strides[3] = lib.al_dtype_size(bias.dtype)
