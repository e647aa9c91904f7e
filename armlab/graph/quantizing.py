"""Chooses scales and zero points, and quantises a layer's weights and bias with them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from armlab.graph.constants import Constant
from armlab.memory import Quantization


def covering(low: float, high: float, dtype: str = "int8") -> Quantization:
    """Spreads the type's levels over that range, widened so that zero is one of them."""
    low, high, limits = min(float(low), 0), max(float(high), 0), np.iinfo(dtype)
    scale = (high - low) / (limits.max - limits.min) or 1.0
    return Quantization(scale, limits.min + round(-low / scale))


def by_channel(weights: NDArray[Any], axis: int = 0) -> Quantization:
    """For int8 weights: each channel's largest magnitude becomes 127."""
    largest = np.abs(np.moveaxis(weights, axis, 0)).reshape(weights.shape[axis], -1).max(axis=1)
    return Quantization((np.where(largest > 0, largest, 1) / 127).tolist(), 0, axis)


def quantize_layer(
    weights: ArrayLike, bias: ArrayLike, of_input: Quantization, of_weights: Quantization
) -> tuple[Constant, Constant]:
    """The weights in int8, and the bias in int32 units of the input's scale times theirs."""
    raw = np.maximum(of_weights.quantize(weights, "int8"), -127)  # TFLite's kernels avoid -128
    scale = np.multiply(of_weights.scale, of_input.scale).tolist()
    of_bias = Quantization(scale, 0, None if of_weights.axis is None else 0)
    return Constant.of(raw, of_weights), Constant.of(of_bias.quantize(bias, "int32"), of_bias)
