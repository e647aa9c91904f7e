"""The operators.

Given arrays or tensors, an operator runs at once and returns a `Tensor`. Given graph values, it
adds a node. `configure` binds it to tensors, to be run many times.
"""

from typing import TYPE_CHECKING

from armlab.graph.definition import OperatorCall
from armlab.graph.operator import OPERATORS
from armlab.ops.camera.components import connected_components
from armlab.ops.camera.contrast import adaptive_threshold, clahe, otsu_level
from armlab.ops.camera.sensor import undistort, unpack_raw, white_balance
from armlab.ops.detection.crops import crop_box, uncrop
from armlab.ops.detection.decoders import decode_mediapipe, decode_ssd, decode_yolo
from armlab.ops.detection.keypoints import decode_keypoints, keypoint_angles
from armlab.ops.detection.suppression import suppress_detections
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
from armlab.ops.image.pixels import in_range, lookup, normalize, threshold, threshold_at
from armlab.ops.image.pyramids import gaussian_pyramid, laplacian_pyramid, reconstruct_pyramid
from armlab.ops.image.statistics import (
    equalize_histogram,
    histogram,
    integral_image,
    mean_deviation,
    min_max_location,
)
from armlab.ops.image.warps import remap, warp_affine, warp_perspective
from armlab.ops.networks.accumulation import cumsum, product
from armlab.ops.networks.elementary import cos, power, remainder, sin
from armlab.ops.networks.filling import arange, broadcast_to, choose, tile
from armlab.ops.networks.integers import dynamic_quantize, integer_matmul
from armlab.ops.networks.normalization import batch_norm, group_norm, layer_norm
from armlab.ops.networks.ranking import suppress_boxes, top_k
from armlab.ops.networks.sampling import grid_sample, interpolate
from armlab.ops.networks.sequences import gru_sequence, lstm_sequence
from armlab.ops.networks.state import sliding_window, state, update_state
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
    conv1d,
    conv2d,
    depthwise_conv2d,
    fully_connected,
    transpose_conv2d,
)
from armlab.ops.tensor.functions import (
    abs,
    clip,
    elu,
    erf,
    exp,
    gelu,
    hard_sigmoid,
    hard_swish,
    leaky_relu,
    log,
    logistic,
    negative,
    relu,
    relu6,
    round,
    rsqrt,
    sign,
    softplus,
    sqrt,
    tanh,
)
from armlab.ops.tensor.gathering import gather, gather_elements, gather_nd
from armlab.ops.tensor.recurrent import lstm
from armlab.ops.tensor.reductions import (
    argmax,
    argmin,
    average_pool,
    l2_normalize,
    log_softmax,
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
    flatten,
    reshape,
    shape,
    split,
    squeeze,
    stack,
    strided_slice,
    transpose,
    unstack,
)
from armlab.ops.tensor.sound import log_mel, mfcc
from armlab.ops.tensor.spectra import complex_abs, rfft2
from armlab.ops.tensor.types import cast, convert_depth, dequantize, quantize, reinterpret

__all__ = [
    "abs",
    "absolute_difference",
    "adaptive_threshold",
    "add",
    "arange",
    "argmax",
    "argmin",
    "average_pool",
    "batch_matmul",
    "batch_norm",
    "batch_to_space",
    "bitwise_and",
    "bitwise_not",
    "bitwise_or",
    "bitwise_xor",
    "blend",
    "box_blur",
    "broadcast_to",
    "canny",
    "cast",
    "choose",
    "clahe",
    "clip",
    "combine_channels",
    "complex_abs",
    "concatenate",
    "connected_components",
    "conv1d",
    "conv2d",
    "convert_color",
    "convert_depth",
    "convert_pixels",
    "cos",
    "crop",
    "crop_box",
    "cumsum",
    "decode_keypoints",
    "decode_mediapipe",
    "decode_ssd",
    "decode_yolo",
    "depth_to_space",
    "depthwise_conv2d",
    "dequantize",
    "detect_boxes",
    "dilate",
    "divide",
    "dynamic_quantize",
    "elu",
    "equal",
    "equalize_histogram",
    "erf",
    "erode",
    "exp",
    "expand_dims",
    "extract_channel",
    "fast_corners",
    "filter2d",
    "flatten",
    "flip",
    "floor_divide",
    "fully_connected",
    "gather",
    "gather_elements",
    "gather_nd",
    "gaussian_blur",
    "gaussian_pyramid",
    "gelu",
    "greater",
    "greater_equal",
    "grid_sample",
    "group_norm",
    "gru_sequence",
    "hard_sigmoid",
    "hard_swish",
    "harris_corners",
    "harris_response",
    "histogram",
    "hog",
    "in_range",
    "integer_matmul",
    "integral_image",
    "interpolate",
    "keypoint_angles",
    "l2_normalize",
    "laplacian",
    "laplacian_pyramid",
    "layer_norm",
    "leaky_relu",
    "less",
    "less_equal",
    "letterbox",
    "log",
    "log_mel",
    "log_softmax",
    "logistic",
    "lookup",
    "lstm",
    "lstm_sequence",
    "magnitude",
    "max",
    "max_pool",
    "maximum",
    "mean",
    "mean_deviation",
    "median_blur",
    "mfcc",
    "min",
    "min_max_location",
    "minimum",
    "multiply",
    "negative",
    "non_max_suppression",
    "normalize",
    "not_equal",
    "optical_flow",
    "otsu_level",
    "pad",
    "phase",
    "power",
    "prelu",
    "product",
    "quantize",
    "reconstruct_pyramid",
    "reinterpret",
    "relu",
    "relu6",
    "remainder",
    "remap",
    "reshape",
    "rfft2",
    "rotate90",
    "round",
    "rsqrt",
    "scale",
    "scharr",
    "separable_filter",
    "shape",
    "sign",
    "sin",
    "sliding_window",
    "sobel",
    "softmax",
    "softplus",
    "space_to_batch",
    "space_to_depth",
    "split",
    "sqrt",
    "squared_difference",
    "squeeze",
    "stack",
    "state",
    "strided_slice",
    "subtract",
    "sum",
    "suppress_boxes",
    "suppress_detections",
    "tanh",
    "threshold",
    "threshold_at",
    "tile",
    "top_k",
    "transpose",
    "transpose_conv2d",
    "uncrop",
    "undistort",
    "unletterbox",
    "unpack_raw",
    "unstack",
    "update_state",
    "warp_affine",
    "warp_perspective",
    "where",
    "white_balance",
]


if not TYPE_CHECKING:  # so that a checker still finds a misspelt operator

    def __getattr__(name):
        """A custom operator, as it was last defined."""
        if name not in OPERATORS or OPERATORS[name].custom is None:
            raise AttributeError(f"module 'armlab.ops' has no attribute {name!r}")
        return OperatorCall(OPERATORS[name])
