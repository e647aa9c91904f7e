"""The operators.

Given arrays or tensors, an operator runs at once and returns a `Tensor`. Given graph values, it
adds a node. `configure` binds it to tensors, to be run many times.
"""

from typing import TYPE_CHECKING

from armlab.graph.definition import OperatorCall
from armlab.graph.operator import OPERATORS
from armlab.ops.features.corners import fast_corners, harris_corners, harris_response
from armlab.ops.features.descriptors import hog
from armlab.ops.features.detection import detect_boxes
from armlab.ops.features.edges import canny, non_max_suppression
from armlab.ops.features.flow import optical_flow
from armlab.ops.image.color import combine_channels, convert_color, extract_channel
from armlab.ops.image.filters import (
    box_blur,
    gaussian_blur,
    laplacian,
    magnitude,
    phase,
    scharr,
    sobel,
)
from armlab.ops.image.framing import crop, flip, letterbox, rotate90, unletterbox
from armlab.ops.image.geometry import scale
from armlab.ops.image.linear_filters import filter2d, separable_filter
from armlab.ops.image.morphology import dilate, erode, median_blur
from armlab.ops.image.photos import convert_pixels
from armlab.ops.image.pixels import in_range, lookup, normalize, threshold
from armlab.ops.image.pyramids import gaussian_pyramid, laplacian_pyramid, reconstruct_pyramid
from armlab.ops.image.statistics import (
    equalize_histogram,
    histogram,
    integral_image,
    mean_deviation,
    min_max_location,
)
from armlab.ops.image.warps import remap, warp_affine, warp_perspective
from armlab.ops.tensor.arithmetic import (
    absolute_difference,
    add,
    blend,
    divide,
    floor_divide,
    maximum,
    minimum,
    multiply,
    prelu,
    squared_difference,
    subtract,
)
from armlab.ops.tensor.bitwise import bitwise_and, bitwise_not, bitwise_or, bitwise_xor
from armlab.ops.tensor.blocks import (
    batch_to_space,
    depth_to_space,
    pad,
    space_to_batch,
    space_to_depth,
)
from armlab.ops.tensor.comparison import (
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    not_equal,
    where,
)
from armlab.ops.tensor.convolution import (
    batch_matmul,
    conv2d,
    depthwise_conv2d,
    fully_connected,
    transpose_conv2d,
)
from armlab.ops.tensor.functions import (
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
from armlab.ops.tensor.gathering import gather, gather_nd
from armlab.ops.tensor.recurrent import lstm
from armlab.ops.tensor.reductions import (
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
from armlab.ops.tensor.shapes import (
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
from armlab.ops.tensor.spectra import complex_abs, rfft2
from armlab.ops.tensor.types import cast, convert_depth, dequantize, quantize, reinterpret

__all__ = [
    "abs",
    "absolute_difference",
    "add",
    "argmax",
    "argmin",
    "average_pool",
    "batch_matmul",
    "batch_to_space",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "blend",
    "box_blur",
    "canny",
    "cast",
    "combine_channels",
    "complex_abs",
    "concatenate",
    "conv2d",
    "convert_color",
    "convert_depth",
    "convert_pixels",
    "crop",
    "depth_to_space",
    "depthwise_conv2d",
    "dequantize",
    "detect_boxes",
    "dilate",
    "divide",
    "equal",
    "equalize_histogram",
    "erode",
    "exp",
    "expand_dims",
    "extract_channel",
    "fast_corners",
    "filter2d",
    "flip",
    "floor_divide",
    "fully_connected",
    "gather",
    "gather_nd",
    "gaussian_blur",
    "gaussian_pyramid",
    "gelu",
    "greater",
    "greater_equal",
    "hard_swish",
    "harris_corners",
    "harris_response",
    "histogram",
    "hog",
    "in_range",
    "integral_image",
    "l2_normalize",
    "laplacian",
    "laplacian_pyramid",
    "leaky_relu",
    "less",
    "less_equal",
    "letterbox",
    "log",
    "logistic",
    "lookup",
    "lstm",
    "magnitude",
    "max",
    "max_pool",
    "maximum",
    "mean",
    "mean_deviation",
    "median_blur",
    "min",
    "min_max_location",
    "minimum",
    "multiply",
    "negative",
    "non_max_suppression",
    "normalize",
    "not_equal",
    "optical_flow",
    "pad",
    "phase",
    "prelu",
    "quantize",
    "reconstruct_pyramid",
    "reinterpret",
    "relu",
    "relu6",
    "remap",
    "reshape",
    "rfft2",
    "rotate90",
    "rsqrt",
    "scale",
    "scharr",
    "separable_filter",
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
    "unletterbox",
    "unstack",
    "warp_affine",
    "warp_perspective",
    "where",
]


if not TYPE_CHECKING:  # so that a checker still finds a misspelt operator

    def __getattr__(name):
        """A custom operator, as it was last defined."""
        if name not in OPERATORS or OPERATORS[name].custom is None:
            raise AttributeError(f"module 'armlab.ops' has no attribute {name!r}")
        return OperatorCall(OPERATORS[name])
