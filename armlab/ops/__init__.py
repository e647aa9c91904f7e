"""The operators.

Given arrays or tensors, an operator runs at once and returns a `Tensor`. Given graph values, it
adds a node. `configure` binds it to tensors, to be run many times.
"""

from armlab.ops.color import convert_color
from armlab.ops.convolution import (
    batch_matmul,
    conv2d,
    depthwise_conv2d,
    fully_connected,
    transpose_conv2d,
)
from armlab.ops.filters import gaussian_blur, magnitude, sobel
from armlab.ops.geometry import scale
from armlab.ops.pixels import add, cast, multiply, normalize, threshold
from armlab.ops.shapes import concatenate, reshape

__all__ = [
    "add",
    "batch_matmul",
    "cast",
    "concatenate",
    "conv2d",
    "convert_color",
    "depthwise_conv2d",
    "fully_connected",
    "gaussian_blur",
    "magnitude",
    "multiply",
    "normalize",
    "reshape",
    "scale",
    "sobel",
    "threshold",
    "transpose_conv2d",
]
