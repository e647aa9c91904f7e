"""Convolutions, matrix products, pooling, reductions and the other layers of networks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from flatbuffers import flexbuffers

from armlab.errors import GraphError
from armlab.formats.tflite.context import CLAMPS
from armlab.formats.tflite.exports.context import NodeContext, exports
from armlab.formats.tflite.exports.elements import calculate
from armlab.formats.tflite.exports.shapes import as_batch, padded, sliced
from armlab.formats.tflite.schema import CODES
from armlab.graph.parameters import FLOAT32_MAX
from armlab.memory import Quantization, TensorInfo
from armlab.ops.lowering import network

_SAME, _VALID = CODES["Padding"]["SAME"], CODES["Padding"]["VALID"]
_REDUCTIONS = {"mean": "MEAN", "sum": "SUM", "max": "REDUCE_MAX", "min": "REDUCE_MIN"}
_REDUCTIONS |= {"product": "REDUCE_PROD"}
_GROUPED_VERSION = 6
Pair = Sequence[int]


def _bias(op: NodeContext, x: int, weights: int) -> int:
    """LiteRT needs one, with the very scales that it works out itself."""
    of_x, of_weights = op.info(x).quantization, op.info(weights).quantization
    zeros = np.zeros(op.result.shape[-1])
    if of_x is None or of_weights is None:
        return op[2] if op.node.inputs[2] else op.number(zeros)
    if op.node.inputs[2] and not op.is_constant(2):
        return op[2]
    scale = np.multiply(of_x.scale, of_weights.scale).tolist()
    scales = Quantization(scale, 0, None if of_weights.axis is None else 0)
    return op.constant(op.raw(2) if op.node.inputs[2] else zeros, quantization=scales)


def _window(
    op: NodeContext, x: int, result: Sequence[int], reach: Pair, stride: Pair, padding: Any
) -> tuple[int, dict[str, Any]]:
    """The NHWC image, padded if TFLite has no name for its padding, and the window's options."""
    sides, is_same = [], True
    for axis, (length, count) in enumerate(zip(op.shape(x)[1:3], result[1:3], strict=True)):
        window = length, reach[axis], stride[axis]
        before, _ = network.padded(*window, padding, axis)
        is_same &= (before, count) == network.padded(*window, "same", axis)
        sides.append((before, max((count - 1) * stride[axis] + reach[axis] - before - length, 0)))
    if not is_same:
        if op.node.operator == "average_pool" and np.any(sides):
            raise GraphError("with padding other than 'same' or 'valid'")
        value = -FLOAT32_MAX if op.node.operator == "max_pool" else 0
        x = padded(op, x, [(0, 0), *sides, (0, 0)], value)
    how = _SAME if is_same and np.any(sides) else _VALID
    return x, {"padding": how, "stride_h": stride[0], "stride_w": stride[1], **op.activation}


@exports("conv2d", "depthwise_conv2d", "conv1d")
def _convolution(op: NodeContext) -> int:
    given, shape, result = op.parameters, as_batch(op.shape(op[0])), as_batch(op.result.shape)
    stride, dilation, padding = given["stride"], given["dilation"], given["padding"]
    if op.node.operator == "conv1d":
        shape, result = ((n, 1, length, channels) for _, n, length, channels in (shape, result))
        stride, dilation = (1, stride), (1, dilation)
        padding = "same" if padding is None else ((0, 0), padding)
    weights = op.with_rows(1) if op.node.operator == "conv1d" else op[1]
    reach = [(taps - 1) * by + 1 for taps, by in zip(op.shape(weights)[1:3], dilation, strict=True)]
    x, options = _window(op, op.reshape(op[0], shape), result, reach, stride, padding)
    options |= {"dilation_h_factor": dilation[0], "dilation_w_factor": dilation[1]}
    kind = "DEPTHWISE_CONV_2D" if op.node.operator == "depthwise_conv2d" else "CONV_2D"
    if kind == "DEPTHWISE_CONV_2D":
        options |= {"depth_multiplier": result[3] // shape[3], "version": 1 + (max(dilation) > 1)}
    elif op.shape(weights)[3] != shape[3]:
        options["version"] = _GROUPED_VERSION
    return op.emit(kind, x, weights, _bias(op, x, weights), shape=result, **options)


@exports("transpose_conv2d")
def _transposed(op: NodeContext) -> int:
    """Padding in numbers is cut from the whole result afterwards."""
    given, result = op.parameters, as_batch(op.result.shape)
    x, weights = op.reshape(op[0], as_batch(op.shape(op[0]))), op[1]
    if op.shape(weights)[3] != op.shape(x)[3]:
        raise GraphError("in groups")
    cuts = [(0, 0), *([(0, 0)] * 2 if isinstance(given["padding"], str) else given["padding"])]
    whole = np.add(result, np.sum([*cuts, (0, 0)], axis=1)).tolist()
    y = op.emit(
        "TRANSPOSE_CONV",
        *(op.constant(whole), weights, x, _bias(op, x, weights)),
        shape=whole,
        version=3 + (given["activation"] != "none"),
        padding=_SAME if given["padding"] == "same" else _VALID,
        **dict(zip(("stride_h", "stride_w"), given["stride"], strict=True)),
        **op.activation,
    )
    starts = [before for before, _ in (*cuts, (0, 0))]
    return sliced(op, y, [range(a, a + length) for a, length in zip(starts, result, strict=True)])


@exports("fully_connected")
def _fully_connected(op: NodeContext) -> int:
    keeps = op.parameters["keep_dims"] and len(op.result.shape) != 2
    options: dict[str, Any] = {
        "keep_num_dims": keeps,
        "version": 5 if keeps else 1,
        **op.activation,
    }
    return op.emit("FULLY_CONNECTED", op[0], op[1], _bias(op, op[0], op[1]), **options)


@exports("batch_matmul")
def _batch_matmul(op: NodeContext) -> int:
    if (scales := op.info(op[1]).quantization) and scales.axis is not None:
        raise GraphError("with a scale for each column")
    adjoints = {"adj_x": op.parameters["adjoint_a"], "adj_y": op.parameters["adjoint_b"]}
    return op.emit("BATCH_MATMUL", op[0], op[1], **adjoints)


@exports("average_pool", "max_pool")
def _pool(op: NodeContext) -> int:
    size, result = op.parameters["size"], as_batch(op.result.shape)
    x, stride = op.reshape(op[0], as_batch(op.shape(op[0]))), op.parameters["stride"] or size
    x, options = _window(op, x, result, size, stride, op.parameters["padding"])
    options |= {"filter_height": size[0], "filter_width": size[1]}
    return op.emit(f"{op.node.operator.upper()}_2D", x, shape=result, **options)


@exports("scale")
def _resize(op: NodeContext) -> int:
    how, sampling = op.parameters["interpolation"], op.parameters["sampling"]
    if how == "area":
        raise GraphError("with the interpolation 'area'")
    if how == "bilinear" and op.parameters["border"] != "replicate":
        raise GraphError(f"with the border {op.parameters['border']!r}")
    x, result = op.reshape(op[0], as_batch(op.shape(op[0]))), as_batch(op.result.shape)
    return op.emit(
        "RESIZE_BILINEAR" if how == "bilinear" else "RESIZE_NEAREST_NEIGHBOR",
        *(x, op.constant(result[1:3])),
        shape=result,
        version=3 if sampling == "center" or how == "nearest" else 1,
        half_pixel_centers=sampling == "center",
        align_corners=sampling == "align_corners",
    )


@exports(*_REDUCTIONS)
def _reduction(op: NodeContext) -> int:
    rank, given = len(op.shape(op[0])), op.parameters["axis"]
    axes = op.constant(range(rank) if given is None else [axis % rank for axis in given])
    return op.emit(_REDUCTIONS[op.node.operator], op[0], axes, keep_dims=op.parameters["keepdims"])


@exports("argmax", "argmin")
def _extreme(op: NodeContext) -> int:
    shape = list(op.shape(op[0]))
    del shape[axis := op.parameters["axis"] % len(shape)]
    kind, index = f"ARG_{op.node.operator[3:].upper()}", op.result.dtype.name.upper()
    options: dict[str, Any] = {"shape": shape, "output_type": CODES["TensorType"][index]}
    return op.emit(kind, op[0], op.constant([axis]), **options)


def _along_last_axis(op: NodeContext, compute: Callable[[int], list[int]]) -> list[int]:
    axes = list(range(len(op.shape(op[0]))))
    if (axis := op.parameters["axis"] % len(axes)) == axes[-1]:
        return compute(op[0])
    axes[axis], axes[-1] = axes[-1], axes[axis]
    return [op.transpose(y, axes) for y in compute(op.transpose(op[0], axes))]


@exports("softmax", "log_softmax", "l2_normalize")
def _normalized(op: NodeContext) -> list[int]:
    forms: dict[str, tuple[str, dict[str, Any]]] = {
        "softmax": ("SOFTMAX", {"beta": op.parameters.get("beta")}),
        "log_softmax": ("LOG_SOFTMAX", {}),
        "l2_normalize": ("L2_NORMALIZATION", {"fused_activation_function": 0}),
    }
    kind, options = forms[op.node.operator]
    return _along_last_axis(op, lambda x: [op.emit(kind, x, shape=op.shape(x), **options)])


@exports("top_k")
def _top_k(op: NodeContext) -> list[int]:
    if op.parameters["smallest"]:
        raise GraphError("of the smallest")

    def compute(x: int) -> list[int]:
        shape = (*op.shape(x)[:-1], op.parameters["k"])
        infos = [TensorInfo(shape, op.info(x).dtype), TensorInfo(shape, "int32")]
        best, places = op.emit_several("TOPK_V2", [x, op.constant(shape[-1])], infos)
        is_wide = op.results[1].dtype != "int32"
        return [
            best,
            op.emit("CAST", places, shape=shape, like=op.results[1]) if is_wide else places,
        ]

    return _along_last_axis(op, compute)


@exports("cumsum")
def _cumsum(op: NodeContext) -> int:
    options = {name: op.parameters[name] for name in ("exclusive", "reverse")}
    return op.emit("CUMSUM", op[0], op.constant(op.parameters["axis"]), **options)


def _standardized(op: NodeContext, x: int, axes: Sequence[int]) -> int:
    reduced = [1 if axis in axes else length for axis, length in enumerate(op.shape(x))]

    def mean(values: int) -> int:
        return op.step("MEAN", values, op.constant(axes), shape=reduced, keep_dims=True)

    centred = calculate(op, "SUB", x, mean(x))
    variance = mean(calculate(op, "MUL", centred, centred))
    spread = calculate(op, "ADD", variance, op.number(op.parameters["epsilon"]))
    return calculate(op, "MUL", centred, op.step("RSQRT", spread))


@exports("layer_norm", "group_norm")
def _norm(op: NodeContext) -> int:
    x, shape = op.as_float(op[0]), op.result.shape
    is_first = op.parameters.get("channels_first", False)
    if op.node.operator == "layer_norm":
        x = _standardized(op, x, range(len(shape))[op.parameters["axis"] :])
    else:
        channels = shape[1 if is_first else -1]
        groups = op.parameters["groups"] or channels
        places, members = np.prod(shape[1:]).item() // channels, channels // groups
        parts = (groups, members, places) if is_first else (places, groups, members)
        x = _standardized(op, op.reshape(x, (shape[0], *parts)), (1 + is_first, 3))
        x = op.reshape(x, shape)
    for kind, port in (("MUL", 1), ("ADD", 2)):
        if op.node.inputs[port]:
            along = (*op.shape(op[port]), *[1] * (len(shape) - 2) * is_first)
            x = calculate(op, kind, x, op.reshape(op[port], along))
    return x


@exports("lstm")
def _lstm(op: NodeContext) -> int:
    given, weighted = op.parameters, [port for port in range(1, len(op)) if op.node.inputs[port]]
    if given["coupled"] or given["gate_scales"] or max(weighted) > 3:
        raise GraphError("with more than its four gates in float, unless it is as its file had it")
    recurrent = op.array(2)
    bias = op.array(3) if 3 in weighted else np.zeros(len(recurrent))
    gates = [[op.number(each) for each in np.split(a, 4)] for a in (op.array(1), recurrent, bias)]
    state = op.result.shape[given["time_major"]], op.result.shape[2]
    return op.emit(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        *(op[0], *gates[0], *gates[1], *[-1] * 3, *gates[2], -1, -1),
        *(op.variable(state), op.variable(state), *[-1] * 4),
        fused_activation_function=[*CLAMPS, "tanh"].index(given["activation"]),
        cell_clip=given["cell_clip"],
        time_major=given["time_major"],
    )


@exports("detect_boxes")
def _detect_boxes(op: NodeContext) -> list[int]:
    given = op.parameters
    options = {
        "max_detections": given["detections"],
        "max_classes_per_detection": given["classes_per_box"],
        "detections_per_class": given["per_class"] or 100,
        "use_regular_nms": given["per_class"] is not None,
        "nms_score_threshold": float(given["score_threshold"]),
        "nms_iou_threshold": float(given["iou_threshold"]),
        "num_classes": op.shape(op[1])[2] - given["background"],
        **{f"{side}_scale": float(by) for side, by in zip("yxhw", given["scales"], strict=True)},
    }
    inputs, custom = [op[port] for port in range(3)], flexbuffers.Dumps(options)
    return op.emit_several("TFLite_Detection_PostProcess", inputs, op.results, custom=custom)
