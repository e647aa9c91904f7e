"""The operators.

Given arrays or tensors, an operator runs at once and returns a `Tensor`. Given graph values, it
adds a node. `configure` binds it to tensors, to be run many times.
"""

from armlab.ops.arithmetic import (
    add,
    divide,
    floor_divide,
    maximum,
    minimum,
    multiply,
    prelu,
    squared_difference,
    subtract,
)
from armlab.ops.blocks import batch_to_space, depth_to_space, pad, space_to_batch, space_to_depth
from armlab.ops.color import convert_color
from armlab.ops.convolution import (
    batch_matmul,
    conv2d,
    depthwise_conv2d,
    fully_connected,
    transpose_conv2d,
)
from armlab.ops.detection import detect_boxes
from armlab.ops.filters import gaussian_blur, magnitude, sobel
from armlab.ops.functions import (
    abs,
    exp,
    gelu,
    hard_swish,
    leaky_relu,
    log,
    logistic,
    negative,
    relu,
    relu6,
    rsqrt,
    sqrt,
    tanh,
)
from armlab.ops.gathering import gather, gather_nd
from armlab.ops.geometry import scale
from armlab.ops.pixels import normalize, threshold
from armlab.ops.recurrent import lstm
from armlab.ops.reductions import (
    argmax,
    argmin,
    average_pool,
    l2_normalize,
    max,
    max_pool,
    mean,
    min,
    softmax,
    sum,
)
from armlab.ops.shapes import (
    concatenate,
    expand_dims,
    reshape,
    shape,
    split,
    squeeze,
    stack,
    strided_slice,
    transpose,
    unstack,
)
from armlab.ops.spectra import complex_abs, rfft2
from armlab.ops.types import cast, dequantize, quantize, reinterpret

__all__ = [
    "abs",
    "add",
    "argmax",
    "argmin",
    "average_pool",
    "batch_matmul",
    "batch_to_space",
    "cast",
    "complex_abs",
    "concatenate",
    "conv2d",
    "convert_color",
    "depth_to_space",
    "depthwise_conv2d",
    "dequantize",
    "detect_boxes",
    "divide",
    "exp",
    "expand_dims",
    "floor_divide",
    "fully_connected",
    "gather",
    "gather_nd",
    "gaussian_blur",
    "gelu",
    "hard_swish",
    "l2_normalize",
    "leaky_relu",
    "log",
    "logistic",
    "lstm",
    "magnitude",
    "max",
    "max_pool",
    "maximum",
    "mean",
    "min",
    "minimum",
    "multiply",
    "negative",
    "normalize",
    "pad",
    "prelu",
    "quantize",
    "reinterpret",
    "relu",
    "relu6",
    "reshape",
    "rfft2",
    "rsqrt",
    "scale",
    "shape",
    "sobel",
    "softmax",
    "space_to_batch",
    "space_to_depth",
    "split",
    "sqrt",
    "squared_difference",
    "squeeze",
    "stack",
    "strided_slice",
    "subtract",
    "sum",
    "tanh",
    "threshold",
    "transpose",
    "transpose_conv2d",
    "unstack",
]
