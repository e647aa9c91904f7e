"""Convolutions, matrix products, normalisation and resizing."""

from typing import Any

import numpy as np
from onnx import AttributeProto

from armlab.errors import FormatError
from armlab.formats.onnx.builder import UnsupportedError, Value
from armlab.formats.onnx.context import OperatorContext, translates
from armlab.formats.onnx.translations.pooling import Window, halves
from armlab.memory import Quantization


def _weights(op: OperatorContext, given: Value, output_axis: int) -> Value:
    """The 8-bit weights behind dequantised ones, where a kernel takes them as they are."""
    stored = given.dequantizes
    if stored and stored.array is not None and stored.dtype in ("int8", "uint8"):
        scales = stored.quantization
        assert scales is not None
        axes = (None, output_axis % stored.array.ndim)
        if scales.axis in axes and np.ptp(scales.zero_point) == 0:
            return stored
    return given


def _bias(op: OperatorContext, bias: Value | None, x: Value, weights: Value) -> Value | None:
    """Beside quantised operands, it is int32 in units of the product of their scales."""
    if bias is None or x.quantization is None:
        return bias
    if weights.quantization is None:
        raise UnsupportedError("with real weights")
    unit = np.array(x.quantization.scale, np.float32) * np.array(
        weights.quantization.scale, np.float32
    )
    scales = Quantization(unit.tolist(), 0, 0 if unit.ndim else None)
    steps = op.known(bias, "bias").astype(np.float64) / unit
    if not np.all(abs(steps) < 2**31):
        raise UnsupportedError("with a bias that int32 does not hold")
    result = Value.of(np.rint(steps).astype(np.int32), scales)
    result.stem = bias.name or bias.stem
    return result


def _kernel(op: OperatorContext) -> tuple[tuple[int, ...], Window]:
    op.ignore("kernel_shape")
    shape = op.fixed_shape(op.input(1))
    if len(shape) > 4:
        raise UnsupportedError(f"over {len(shape) - 2} axes")
    return shape, Window.of(op, list(shape[2:]))


@translates("Conv")
def convolution(op: OperatorContext) -> Value:
    (shape, window), x, groups = _kernel(op), op.input(), op.integer("group", 1)
    weights, padding = _weights(op, op.input(1), 0), window.padding(op, op.input())
    rest: dict[str, Any] = {
        "stride": window.stride,
        "dilation": window.dilation,
        "padding": padding,
    }
    if len(shape) == 3:
        operator, axes = "conv1d", [0, 2, 1]
        rest = {name: None if given == "same" else given[0] for name, given in rest.items()}
    elif groups > 1 and shape[1] == 1:
        operator, axes = "depthwise_conv2d", [1, 2, 3, 0]
    else:
        operator, axes = "conv2d", [0, 2, 3, 1]
    filters, bias = op.emit("transpose", weights, axes=axes), _bias(op, op.optional(2), x, weights)
    return op.emit(operator, x, filters, bias, channels_first=True, **rest)


@translates("ConvTranspose")
def transposed_convolution(op: OperatorContext) -> Value:
    (shape, window), x, groups = _kernel(op), op.input(), op.integer("group", 1)
    count = len(window.size)
    extra, size = op.integers("output_padding") or [0] * count, op.integers("output_shape")[-count:]
    if size or window.auto_pad:
        lengths = op.fixed_shape(x, range(2, 2 + count))[2:] if size else [1] * count
        pads = []
        for axis, (length, step) in enumerate(zip(lengths, window.stride, strict=True)):
            wanted = size[axis] if size else length * step
            total = (length - 1) * step + window.reach(axis) + extra[axis] - wanted
            extra[axis] += max(-total, 0)
            pads.append(halves(max(total, 0), window.auto_pad))
        window = window._replace(pads=pads, auto_pad="")
    weights = op.input(1)
    if count == 1:
        x, window, extra = op.emit("expand_dims", x, axis=2), window.as_one_row(), [0, *extra]
        weights = op.emit("expand_dims", weights, axis=2)
    if groups == 1 and max(window.dilation) == 1:
        filters = op.emit("transpose", _weights(op, weights, 1), axes=(1, 2, 3, 0))
    else:
        filters = _regrouped(op, weights, groups, shape[1], window)
    y = op.emit(
        "transpose_conv2d",
        x,
        filters,
        _bias(op, op.optional(2), x, filters),
        stride=window.stride,
        padding=window.pads,
        output_padding=extra,
        channels_first=True,
    )
    return op.emit("squeeze", y, axis=2) if count == 1 else y


def _regrouped(
    op: OperatorContext, weights: Value, groups: int, outputs: int, window: Window
) -> Value:
    """From (inputs, outputs of a group, H, W), with zeros between the taps for a dilation."""
    (height, width), (down, across) = window.size, window.dilation
    parts = op.emit("reshape", weights, shape=(groups, -1, outputs, height, width))
    parts = op.emit("transpose", parts, axes=(0, 2, 3, 4, 1))
    if max(window.dilation) > 1:
        parts = op.emit("reshape", parts, shape=(groups * outputs, height, 1, width, 1, -1))
        parts = op.emit("pad", parts, widths=(0, 0, 0, 0, 0, down - 1, 0, 0, 0, across - 1, 0, 0))
    filters = op.emit("reshape", parts, shape=(groups * outputs, height * down, width * across, -1))
    return op.emit("strided_slice", filters, stop=[window.reach(0), window.reach(1)], axes=(1, 2))


@translates("Gemm")
def gemm(op: OperatorContext) -> Value:
    alpha, beta, is_turned = op.number("alpha", 1), op.number("beta", 1), op.flag("transB")
    x = op.input()
    if op.flag("transA"):
        x = op.emit("transpose", x, axes=(*range((x.rank or 2) - 2), -1, -2))
    weights, bias = _weights(op, op.input(1), 0 if is_turned else 1), op.optional(2)
    weights = weights if is_turned else op.emit("transpose", weights)
    if bias and beta != 1:
        bias = op.emit("multiply", bias, np.float32(beta))
    outputs = weights.term.shape[:1] if weights.term else None
    is_row = (
        bias and bias.array is not None and bias.array.shape in (outputs, (1, *(outputs or ())))
    )
    if bias and is_row and alpha == 1:
        row = _bias(op, op.emit("reshape", bias, shape=-1), x, weights)
        return op.emit("fully_connected", x, weights, row, keep_dims=True)
    y = op.emit("fully_connected", x, weights, keep_dims=True)
    y = y if alpha == 1 else op.emit("multiply", y, np.float32(alpha))
    return op.emit("add", y, bias) if bias else y


@translates("MatMul")
def matmul(op: OperatorContext) -> Value:
    a, b = op.input(0), op.input(1)
    return with_vectors(op, "batch_matmul", a, b if b.rank == 1 else _weights(op, b, -1))


def with_vectors(
    op: OperatorContext, operator: str, a: Value, b: Value, *rest: Value | None
) -> Value:
    """As in NumPy, a vector is a row on the left and a column on the right."""
    left = op.emit("expand_dims", a, axis=0) if a.rank == 1 else a
    right = op.emit("expand_dims", b, axis=1) if b.rank == 1 else b
    y = op.emit(operator, left, right, *rest)
    added = [axis for axis, each in ((-2, a), (-1, b)) if each.rank == 1]
    return op.emit("squeeze", y, axis=added) if added else y


@translates("BatchNormalization")
def batch_norm(op: OperatorContext) -> Value:
    op.ignore("momentum")
    if op.flag("training_mode") or not op.flag("spatial", True):
        raise UnsupportedError("in training mode, or with numbers for each pixel")
    operands = [op.input(index) for index in range(5)]
    return op.emit("batch_norm", *operands, axis=1, epsilon=op.number("epsilon", 1e-5))


@translates("LayerNormalization")
def layer_norm(op: OperatorContext) -> list[Value | None]:
    op.ignore("stash_type")
    x, axis, epsilon = op.input(), op.integer("axis", -1), op.number("epsilon", 1e-5)
    y = op.emit("layer_norm", x, op.input(1), op.optional(2), axis=axis, epsilon=epsilon)
    if not any(op.wanted[1:]):
        return [y]
    over = {"axis": tuple(range(op.rank(x))[axis:]), "keepdims": True}
    mean = op.emit("mean", x, **over)
    variance = op.emit("mean", op.emit("squared_difference", x, mean), **over)
    return [y, mean, op.emit("rsqrt", op.emit("add", variance, np.float32(epsilon)))]


@translates("InstanceNormalization", "GroupNormalization")
def group_norm(op: OperatorContext) -> Value:
    op.ignore("stash_type")
    x, numbers = op.input(), [op.input(1), op.input(2)]
    groups = op.integer("num_groups") if op.kind == "GroupNormalization" else None
    if groups and op.opset < 21:  # it has a number for each group
        members = op.fixed_shape(x, [1])[1] // op.fixed_shape(numbers[0])[0]
        columns = [op.emit("expand_dims", each, axis=1) for each in numbers]
        numbers = [
            op.emit("reshape", op.emit("tile", c, repeats=members), shape=-1) for c in columns
        ]
    epsilon = op.number("epsilon", 1e-5)
    return op.emit("group_norm", x, *numbers, groups=groups, channels_first=True, epsilon=epsilon)


_MODES = {name: name for name in ("nearest", "linear", "cubic")}
_MODES |= {"bilinear": "linear", "bicubic": "cubic"}


@translates("Resize", "Upsample")
def resize(op: OperatorContext) -> Value:
    x, mode = op.input(), op.choice("mode", "nearest", _MODES)
    if op.kind == "Upsample" or op.opset < 11:
        factors = op.optional(1) or op.attribute("scales", AttributeProto.FLOATS)
        tried = factors.tried if isinstance(factors, Value) else None
        rounding = "ceil" if tried is not None and tried.min() < 1 else "floor"
        return op.emit(
            "interpolate",
            x,
            factors=factors,
            mode=mode,
            coordinates="asymmetric",
            rounding=rounding,
        )
    op.ignore("extrapolation_value")  # of the coordinates that are refused below
    coordinates = op.text("coordinate_transformation_mode", "half_pixel")
    if coordinates.startswith("tf_"):
        raise UnsupportedError(f"with the coordinates {coordinates!r}")
    if not (op.optional(2) or op.optional(3)):
        raise FormatError("it has neither scales nor sizes")
    return op.emit(
        "interpolate",
        x,
        sizes=op.optional(3),
        factors=None if op.optional(3) else op.optional(2),
        mode=mode,
        axes=op.integers("axes") or None,
        coordinates=coordinates,
        rounding=op.text("nearest_mode", "round_prefer_floor"),
        aspect=op.text("keep_aspect_ratio_policy", "stretch"),
        sharpness=op.number("cubic_coeff_a", -0.75),
        antialias=op.flag("antialias"),
        exclude_outside=op.flag("exclude_outside"),
    )


@translates("GridSample")
def grid_sample(op: OperatorContext) -> Value:
    borders = {"zeros": "zeros", "border": "replicate", "reflection": "reflect"}
    return op.emit(
        "grid_sample",
        op.input(0),
        op.input(1),
        mode=op.choice("mode", "linear", _MODES),
        border=op.choice("padding_mode", "zeros", borders),
        align_corners=op.flag("align_corners"),
    )
