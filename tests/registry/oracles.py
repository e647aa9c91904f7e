"""What each operator must give for its example, in NumPy and OpenCV alone.

An oracle gets the operands' real values as float32, and the parameters that it names. The tests in
tests/ops go further, over other parameters and sizes.
"""

import math

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

EDGE = {"borderType": cv2.BORDER_REPLICATE}
INSPECTION, DETECTION = "ops/camera/test_inspection.py", "ops/camera/test_detection.py"
CORNERS = "ops/features/test_edges_and_corners.py"


def bits(function):
    return lambda a, b: function(a.astype(int), b.astype(int))


def windows(x):
    """(H, W, C, 3, 3)"""
    return sliding_window_view(np.pad(x, ((1, 1), (1, 1), (0, 0))), (3, 3), (0, 1))


def blocks(x):
    return x.reshape(len(x) // 2, 2, -1, 2, *x.shape[2:])


def transpose_conv2d(x, weights, bias):
    height, width, _ = x.shape
    result = np.zeros((2 * height + 1, 2 * width + 1, len(weights))) + bias
    for y, column in np.ndindex(height, width):
        spread = np.einsum("oijc,c->ijo", weights, x[y, column])
        result[2 * y : 2 * y + 3, 2 * column : 2 * column + 3] += spread
    return result[:-1, :-1]


def gradients(function):
    return lambda x: tuple(function(x, cv2.CV_32F, *d, **EDGE) for d in ((1, 0), (0, 1)))


def gaussian_pyramid(x):
    return x, (half := cv2.pyrDown(x, **EDGE)), cv2.pyrDown(half, **EDGE)


def min_max_location(x):
    low, high, *places = cv2.minMaxLoc(x)
    return low, high, places


def log_mel(raw, x, frame, hop, bands, low, high, sample_rate):
    sound = x / 32768 if raw.dtype == "int16" and np.array_equal(raw, x) else x
    frames = sliding_window_view(sound, frame, -1)[..., ::hop, :]
    length = 2 ** math.ceil(math.log2(frame))
    spectra = abs(np.fft.rfft(frames * np.sin(np.pi * np.arange(frame) / frame) ** 2, length))
    mels = 1127 * np.log(1 + np.r_[low, high, np.fft.rfftfreq(length, 1 / sample_rate)] / 700)
    edges, step = np.linspace(*mels[:2], bands + 2, retstep=True)
    return np.log(spectra @ np.maximum(0, 1 - abs(mels[2:, None] - edges[1:-1]) / step) + 1e-6)


def mfcc(raw, x, frame, hop, bands, low, high, sample_rate, coefficients):
    levels = log_mel(raw, x, frame, hop, bands, low, high, sample_rate)
    mirrored = np.fft.rfft(np.concatenate([levels, levels[..., ::-1]], -1))[..., :coefficients]
    turned = mirrored * np.exp(-0.5j * np.pi * np.arange(coefficients) / bands)
    return turned.real / math.sqrt(2 * bands)


def bilinear(x, map_x, map_y):
    """With the edges replicated, and positions in steps of 1/16384."""
    map_x, map_y = np.rint(np.array([map_x, map_y], "f4") * 2**14) / 2**14
    across = np.maximum(0, 1 - abs(map_x.clip(0, x.shape[1] - 1)[..., None] - range(x.shape[1])))
    down = np.maximum(0, 1 - abs(map_y.clip(0, len(x) - 1)[..., None] - range(len(x))))
    return np.einsum("yxi,ij,yxj->yx", down, x, across)


def warp(x, matrix):
    rows, columns = np.indices(x.shape)
    inverse = np.linalg.inv([*matrix, (0, 0, 1)][:3])
    u, v, w = np.tensordot(inverse, [columns, rows, np.ones(x.shape)], 1)
    return bilinear(x, u / w, v / w)


def letterbox(x):
    return np.pad(cv2.resize(x, (8, 4)), ((2, 2), (0, 0)))


def lstm(x, weights, recurrent, bias):
    hidden, cell, results = np.zeros(2), 0, []
    for features in x[0]:
        gates = (weights @ features + recurrent @ hidden + bias).reshape(4, 2)
        entry, forget, _, output = 1 / (1 + np.exp(-gates))
        cell = forget * cell + entry * np.tanh(gates[2])
        results.append(hidden := output * np.tanh(cell))
    return np.array([results])


def standardized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def lstm_sequence(x, weights, recurrent, bias, hidden, cell):
    results = []
    for features in x:
        gates = np.split(features @ weights.T + hidden @ recurrent.T + bias, 4, 1)
        entry, forget, _, output = 1 / (1 + np.exp(-np.array(gates)))
        cell = forget * cell + entry * np.tanh(gates[2])
        results.append(hidden := output * np.tanh(cell))
    return np.array(results), hidden, cell


def gru_sequence(x, weights, recurrent, bias, recurrent_bias, hidden):
    results = []
    for features in x:
        new = np.array(np.split(features @ weights.T + bias, 3, 1))
        old = np.array(np.split(hidden @ recurrent.T + recurrent_bias, 3, 1))
        update, reset, _ = 1 / (1 + np.exp(-new - old))
        results.append(hidden := (1 - update) * np.tanh(new[2] + reset * old[2]) + update * hidden)
    return np.array(results), hidden


def grid_sample(x, grid):
    columns, rows = ((grid[0, ..., k] + 1) * x.shape[3 - k] / 2 - 0.5 for k in (0, 1))
    across = np.maximum(0, 1 - abs(columns[..., None] - range(x.shape[3])))
    down = np.maximum(0, 1 - abs(rows[..., None] - range(x.shape[2])))
    return np.einsum("yxi,ncij,yxj->ncyx", down, x, across)


def dynamic_quantize(x):
    scale = (x.max(initial=0) - x.min(initial=0)) / 255
    zero_point = np.rint(-x.min(initial=0) / scale)
    return np.rint(x / scale) + zero_point, scale, zero_point


def top_k(x):
    return x.max(1, keepdims=True), x.argmax(1, keepdims=True)


def suppress_boxes(boxes, scores, most):
    low, high = np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])
    areas, kept = (high - low).prod(1), []
    for i in np.argsort(-scores, kind="stable"):
        shared = (np.minimum(high[i], high[kept]) - np.maximum(low[i], low[kept])).clip(0).prod(1)
        if len(kept) < most and not np.any(shared / (areas[i] + areas[kept] - shared) >= 0.5):
            kept.append(i)
    return *(np.pad(each, (0, most - len(kept))) for each in (kept, scores[kept])), len(kept)


ORACLES = {
    "abs": lambda x: np.abs(x),
    "absolute_difference": lambda a, b: cv2.absdiff(a, b),
    "add": lambda a, b: a + b,
    "arange": lambda start, step, count: (start + step * np.arange(count))[0],
    "argmax": lambda x, axis: x.argmax(axis),
    "argmin": lambda x, axis: x.argmin(axis),
    "average_pool": lambda x: blocks(x).mean((1, 3)),
    "batch_matmul": lambda a, b: a @ b,
    "batch_norm": lambda x, scale, bias, mean, variance: (
        (x - mean) / np.sqrt(variance + 1e-5) * scale + bias
    ),
    "batch_to_space": lambda x: x.reshape(2, 2, 3, 4).transpose(2, 0, 3, 1).reshape(1, 6, 8, 1),
    "bitwise_and": bits(np.bitwise_and),
    "bitwise_not": lambda x: 255 - x,
    "bitwise_or": bits(np.bitwise_or),
    "bitwise_xor": bits(np.bitwise_xor),
    "blend": lambda a, b, alpha: cv2.addWeighted(a, alpha, b, 1 - alpha, 0),
    "box_blur": lambda x: cv2.blur(x, (3, 3), **EDGE),
    "broadcast_to": lambda x: x + np.zeros((2, 1, 1, 1)),
    "canny": lambda x, low, high: cv2.Canny(x.astype("u1"), low, high),
    "cast": lambda x: x,
    "choose": lambda then, otherwise, condition: then if condition else otherwise,
    "clip": lambda x, low, high: x.clip(low, high),
    "combine_channels": lambda images0, images1: cv2.merge([images0, images1]),
    "complex_abs": lambda x: np.abs(x),
    "concatenate": lambda tensors0, tensors1, axis: np.concatenate([tensors0, tensors1], axis),
    "conv1d": lambda x, weights, bias: (
        np.einsum("yxcj,ojc->yxo", windows(x)[..., 1, :], weights) + bias
    ),
    "conv2d": lambda x, weights, bias: np.einsum("yxcij,oijc->yxo", windows(x), weights) + bias,
    "convert_color": lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY),
    "convert_depth": lambda x: x / 255 if x.max() > 3 else x,
    "convert_pixels": lambda x, raw: x[..., :3] / (257 if raw.dtype == np.uint16 else 1),
    "cos": lambda x: np.cos(x),
    "crop": lambda x, origin: x[origin[0] :, origin[1] :],
    "cumsum": lambda x: x.cumsum(0),
    "depth_to_space": lambda x: x.reshape(3, 4, 2, 2).transpose(0, 2, 1, 3).reshape(6, 8, 1),
    "depthwise_conv2d": lambda x, weights, bias: (
        np.einsum("yxcij,ijc->yxc", windows(x), weights[0]) + bias
    ),
    "dequantize": lambda x: x,
    "dilate": lambda x: cv2.dilate(x, None),
    "divide": lambda a, b: a / b,
    "dynamic_quantize": dynamic_quantize,
    "elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "equal": lambda a, b: a == b,
    "equalize_histogram": lambda x: cv2.equalizeHist(x.astype("u1")),
    "erf": lambda x: np.vectorize(math.erf)(x),
    "erode": lambda x: cv2.erode(x, None),
    "exp": lambda x: np.exp(x),
    "expand_dims": lambda x, axis: np.expand_dims(x, axis),
    "extract_channel": lambda x, channel: np.atleast_3d(x)[..., channel],
    "filter2d": lambda x, kernel: cv2.filter2D(x, -1, np.array(kernel), **EDGE),
    "flatten": lambda x, axis: x.reshape(int(np.prod(x.shape[:axis])), -1),
    "flip": lambda x: cv2.flip(x, 1),
    "floor_divide": lambda a, b: np.floor(a / b),
    "fully_connected": lambda x, weights, bias: x @ weights.T + bias,
    "gather": lambda x, indices: x[indices.astype(int)],
    "gather_elements": lambda x, indices: np.take_along_axis(x, indices.astype(int), 0),
    "gather_nd": lambda x, indices: x[*indices.astype(int).T],
    "gaussian_blur": lambda x: cv2.GaussianBlur(x, (3, 3), 0, **EDGE),
    "gaussian_pyramid": gaussian_pyramid,
    "gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "greater": lambda a, b: a > b,
    "greater_equal": lambda a, b: a >= b,
    "grid_sample": grid_sample,
    "group_norm": lambda x, scale, bias: standardized(x, (1, 2)) * scale + bias,
    "gru_sequence": gru_sequence,
    "hard_sigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "hard_swish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "histogram": lambda x: np.histogram(x, 256, (0, 256))[0],
    "in_range": lambda x, low, high: cv2.inRange(x, low[0], high[0]),
    "integer_matmul": lambda a, b, a_zero: (a - a_zero) @ b,
    "integral_image": lambda x: cv2.integral(x),
    "interpolate": lambda x: x.repeat(2, 0)[:, [0, 0, 1, 2, 2, 3, 4, 4, 5, 6, 6, 7]],
    "l2_normalize": lambda x: x / np.linalg.norm(x, axis=-1, keepdims=True),
    "laplacian": lambda x: cv2.Laplacian(x, cv2.CV_32F, **EDGE),
    "layer_norm": lambda x, scale, bias: standardized(x, -1) * scale + bias,
    "leaky_relu": lambda x, slope: np.where(x > 0, x, slope * x),
    "less": lambda a, b: a < b,
    "less_equal": lambda a, b: a <= b,
    "letterbox": letterbox,
    "log": lambda x: np.log(x),
    "log_softmax": lambda x: x - np.logaddexp.reduce(x, -1, keepdims=True),
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "lookup": lambda x, table: np.interp(x, np.linspace(0, 255, len(table)), table),
    "lstm": lstm,
    "lstm_sequence": lstm_sequence,
    "magnitude": lambda dx, dy: np.hypot(dx, dy),
    "max": lambda x, axis: x.max(axis),
    "max_pool": lambda x: blocks(x).max((1, 3)),
    "maximum": lambda a, b: np.maximum(a, b),
    "mean": lambda x, axis: x.mean(axis),
    "mean_deviation": lambda x: (x.mean(), x.std()),
    "median_blur": lambda x: cv2.medianBlur(x, 3),
    "min": lambda x, axis: x.min(axis),
    "min_max_location": min_max_location,
    "minimum": lambda a, b: np.minimum(a, b),
    "multiply": lambda a, b: a * b,
    "negative": lambda x: -x,
    "non_max_suppression": lambda x: np.where(x == cv2.dilate(x, None), x, 0),
    "normalize": lambda x, mean, std: (x - mean) / std,
    "not_equal": lambda a, b: a != b,
    "pad": lambda x, widths: np.pad(x, np.reshape(widths, (2, 2))),
    "phase": lambda dx, dy: np.degrees(np.arctan2(dy, dx)) % 360,
    "power": lambda x, exponent: x**exponent,
    "prelu": lambda x, slope: np.where(x > 0, x, slope * x),
    "product": lambda x, axis: x.prod(axis),
    "quantize": lambda x: x,
    "reinterpret": lambda raw: raw,
    "relu": lambda x: np.maximum(x, 0),
    "relu6": lambda x: np.clip(x, 0, 6),
    "remainder": lambda a, b: a - b * np.floor(a / b),
    "remap": bilinear,
    "reshape": lambda x, shape: x.reshape(shape),
    "log_mel": log_mel,
    "mfcc": mfcc,
    "rfft2": lambda x: np.fft.rfft2(x),
    "rotate90": lambda x, turns: np.rot90(x, turns),
    "round": lambda x: np.rint(x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "scale": lambda x, factor: cv2.resize(x, None, fx=factor, fy=factor),
    "scharr": gradients(cv2.Scharr),
    "separable_filter": lambda x, vertical, horizontal: cv2.sepFilter2D(
        x, -1, np.array(horizontal), np.array(vertical), **EDGE
    ),
    "shape": lambda x: np.array(x.shape),
    "sign": lambda x: np.sign(x),
    "sin": lambda x: np.sin(x),
    "sobel": gradients(cv2.Sobel),
    "softmax": lambda x: np.exp(x.astype(float)) / np.exp(x.astype(float)).sum(-1, keepdims=True),
    "softplus": lambda x: np.logaddexp(x, 0),
    "space_to_batch": lambda x: blocks(x[0]).transpose(1, 3, 0, 2, 4).reshape(4, 3, 4, 1),
    "space_to_depth": lambda x: blocks(x).transpose(0, 2, 1, 3, 4).reshape(3, 4, 4),
    "split": lambda x, count, axis: tuple(np.split(x, count, axis)),
    "sqrt": lambda x: np.sqrt(x),
    "squared_difference": lambda a, b: (a - b) ** 2,
    "squeeze": lambda x: np.squeeze(x),
    "stack": lambda tensors0, tensors1, axis: np.stack([tensors0, tensors1], axis),
    "sliding_window": lambda x, length: np.pad(x, ((length - len(x), 0), (0, 0))),
    "state": lambda initial: initial,
    "strided_slice": lambda x: x[1::2, ::3],
    "subtract": lambda a, b: a - b,
    "sum": lambda x, axis: x.sum(axis),
    "suppress_boxes": suppress_boxes,
    "tanh": lambda x: np.tanh(x),
    "threshold": lambda x, threshold: cv2.threshold(x, threshold, 255, cv2.THRESH_BINARY)[1],
    "tile": lambda x, repeats: np.tile(x, repeats),
    "top_k": top_k,
    "transpose": lambda x, axes: np.transpose(x, axes),
    "transpose_conv2d": transpose_conv2d,
    "unstack": lambda x, axis: np.unstack(x, axis=axis),
    "update_state": lambda value: value,
    "warp_affine": warp,
    "warp_perspective": warp,
    "where": lambda condition, a, b: np.where(condition, a, b),
}

# Operators whose oracle is too long for this table, or needs other operands than the example's.
COMPARED_IN = {
    "adaptive_threshold": f"{INSPECTION}::test_an_adaptive_threshold_is_opencvs",
    "clahe": f"{INSPECTION}::test_clahe_is_opencvs",
    "connected_components": f"{INSPECTION}::test_components_are_opencvs",
    "crop_box": f"{DETECTION}::test_a_turned_crop_is_opencvs_and_maps_back",
    "decode_keypoints": f"{DETECTION}::test_keypoints_come_as_x_and_y",
    "decode_mediapipe": f"{DETECTION}::test_mediapipe_blends_the_boxes_that_overlap",
    "decode_ssd": f"{DETECTION}::test_an_ssd_has_tensorflows_anchors",
    "decode_yolo": f"{DETECTION}::test_each_yolo_gives_the_same_boxes",
    "keypoint_angles": f"{DETECTION}::test_keypoints_come_as_x_and_y",
    "otsu_level": f"{INSPECTION}::test_otsus_level_is_opencvs",
    "suppress_detections": f"{DETECTION}::test_decoded_boxes_compete_within_their_class",
    "threshold_at": f"{INSPECTION}::test_a_level_may_be_a_tensor",
    "uncrop": f"{DETECTION}::test_a_turned_crop_is_opencvs_and_maps_back",
    "undistort": f"{INSPECTION}::test_undistort_is_opencvs",
    "unpack_raw": f"{INSPECTION}::test_packed_rows_give_their_pixels",
    "white_balance": f"{INSPECTION}::test_white_balance",
    "detect_boxes": "ops/test_irregular.py::test_a_box_hides_a_worse_one_that_it_overlaps",
    "fast_corners": f"{CORNERS}::test_fast_corners_are_opencvs",
    "harris_corners": f"{CORNERS}::test_harris_corners_are_the_highest_peaks",
    "harris_response": f"{CORNERS}::test_harris_response_is_opencvs",
    "hog": "ops/features/test_hog_and_flow.py::test_hog",
    "laplacian_pyramid": "ops/test_geometry.py::test_pyramids_agree_with_opencv",
    "optical_flow": "ops/features/test_hog_and_flow.py::test_flow_is_opencvs",
    "reconstruct_pyramid": "ops/test_geometry.py::test_a_laplacian_pyramid_gives_the_image_back",
    "unletterbox": "ops/test_geometry.py::test_a_box_found_in_a_letterbox_maps_back",
}
