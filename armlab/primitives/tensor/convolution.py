"""The convolution primitive, which is also the matrix product."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, lib
from armlab.memory import Quantization, TensorInfo
from armlab.primitives.geometry import Geometry, matrix_rows
from armlab.primitives.primitive import Cost, Primitive, Tables, elements, enum_value

Limits = tuple[float, float]
OPEN: Limits = (-math.inf, math.inf)
_REAL = Quantization(1)

# What each axis of the weights counts: output channels, kernel rows, kernel columns or input
# channels. Those of a matrix product are the last two axes; the others are batches.
WeightAxes = Literal["OHWI", "1HWO", "OI", "IO"]


class ConvolutionAxis(NamedTuple):
    """Tap k of output i lies at i * stride + k * dilation - before, and input j at j * spacing."""

    stride: int = 1
    dilation: int = 1
    before: int = 0
    spacing: int = 1


class ActivationTable(NamedTuple):
    """Any function of a quantised result, which only the compiler adds."""

    results: bytes  # for each of the 256 bytes
    quantization: Quantization  # of the result before the table


class Residual(NamedTuple):
    """A sum of the result and a fourth input, which only the compiler adds."""

    limits: Limits  # of the real sum
    quantization: Quantization | None  # of the result before the sum
    # If it is quantised, the factor and zero point of the result, the fourth input and the sum.
    affines: tuple[tuple[float, int], ...]


@dataclass(frozen=True)
class Convolution(Primitive):
    """Of an image, or a batch of matrices, with weights and perhaps a bias.

    Scales and zero points are those of the operands' types. `limits` clamp the real result.
    """

    weight_axes: WeightAxes
    limits: Limits
    vertical: ConvolutionAxis = ConvolutionAxis()  # noqa: RUF009
    horizontal: ConvolutionAxis = ConvolutionAxis()  # noqa: RUF009
    groups: int = 1
    flipped: bool = False  # the kernel's rows and columns are read backwards
    activation: ActivationTable | Literal["hard_swish"] | None = None  # after the limits
    residual: Residual | None = None

    @property
    def of_matrices(self) -> bool:
        return len(self.weight_axes) == 2

    def axis(self, letter: str) -> int:
        """Which axis of the weights, counted from the end, is "O", "H", "W" or "I"."""
        return self.weight_axes.index(letter) - len(self.weight_axes)

    def length(self, weights: tuple[int, ...], letter: str) -> int:
        return weights[self.axis(letter)] if letter in self.weight_axes else 1

    def multiply_adds(self, outputs: int, weights: tuple[int, ...]) -> int:
        """For that many output elements. Taps on padding count; those between inputs do not."""
        taps = self.length(weights, "H") * self.length(weights, "W") * self.length(weights, "I")
        return outputs * taps // (self.vertical.spacing * self.horizontal.spacing)

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return matrix_rows(info) if self.of_matrices else super().geometry(info, output)

    def encode(
        self, step: CData, inputs: Sequence[TensorInfo], output: TensorInfo, tables: Tables
    ) -> None:
        image, weights, *_ = inputs
        _view_operands(step, self, weights)
        scales, *zero_points_and_limits = scaling_of(self, image, weights, output)
        axes, table = (self.vertical, self.horizontal), tables.add(scales, np.float32)
        step.convolution = (*axes, self.groups, *zero_points_and_limits, table)
        if isinstance(self.activation, ActivationTable):
            results = np.frombuffer(self.activation.results, np.uint8)
            step.convolution.activation = lib.AL_ACTIVATION_TABLE
            step.convolution.activation_table = tables.add(results, np.uint8)
        elif self.activation:
            step.convolution.activation = enum_value("ACTIVATION", self.activation)
        if residual := self.residual:
            step.convolution.residual = (*residual.limits, residual.affines)

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        products = self.multiply_adds(elements(output), inputs[1].shape)
        depthwise = self.groups == output.shape[-1] > 1
        return Cost(
            products, multiply_adds=products, weights=elements(inputs[1]), depthwise=depthwise
        )

    def why_not_by_rows(self, operator: str, constant: Sequence[bool]) -> str:
        if all(constant[1:3]):
            return ""
        return "its weights are not constant, so each turn would pack them again"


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
    if isinstance(convolution.activation, ActivationTable):
        y = convolution.activation.quantization
    elif convolution.residual:
        y = convolution.residual.quantization or _REAL
    scales = np.empty(output.shape[-1], np.float32)
    with np.errstate(over="ignore"):
        scales[:] = _single(x.scale) * _single(w.scale) / _single(y.scale)
        limits = np.array(convolution.limits, np.float32) / _single(y.scale)
    if output.quantization is not None:
        bounds = np.iinfo(output.dtype)
        away_from_zero = np.trunc(limits + np.copysign(0.5, limits))  # as TFLite rounds its clamps
        limits = np.clip(away_from_zero + y.zero_point, bounds.min, bounds.max)
    input_zero, weight_zero, output_zero = (
        q.zero_point[0] if isinstance(q.zero_point, tuple) else q.zero_point for q in (x, w, y)
    )
    return Scaling(scales, input_zero, weight_zero, output_zero, *limits.tolist())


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
