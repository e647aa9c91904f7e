"""Convolutions, matrix products, pooling and reductions."""

import struct
from functools import partial
from typing import Any

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.context import (
    TRANSLATIONS,
    Call,
    ComputedTensor,
    ConstantTensor,
    OperatorContext,
    translates,
)

_C_PADDINGS = {1: "same", 2: "valid"}  # the C API's numbers, which are not the schema's


def _weighted(
    op: OperatorContext, x: int, weights: int, bias: int
) -> list[ComputedTensor | ConstantTensor | None]:
    """The operands at these places. Weights for float32 become float32, once."""
    given = [op[weights], op.optional(bias)]
    if op[x].info.dtype == "float32":
        given = [each.real if isinstance(each, ConstantTensor) else each for each in given]
    return [op[x], *given]


def _result(op: OperatorContext) -> dict[str, Any]:
    return {"activation": op.activation, "quantization": op.quantization}


def _window(op: OperatorContext) -> dict[str, Any]:
    return {"stride": op.stride, "padding": op.padding, **_result(op)}


def _convolution(operator: str, op: OperatorContext) -> Call:
    dilation = op.option("dilation_h_factor", 1), op.option("dilation_w_factor", 1)
    return Call(operator, *_weighted(op, 0, 1, 2), dilation=dilation, **_window(op))


@translates("TRANSPOSE_CONV")
def _transposed(op: OperatorContext) -> Call:
    size = op.integers(0, 4)[1:3]
    return Call("transpose_conv2d", *_weighted(op, 2, 1, 3), size=size, **_window(op))


@translates("Convolution2DTransposeBias", custom=True)
def _transposed_with_bias(op: OperatorContext) -> Call:
    if len(op.custom_options) < struct.calcsize("<3i"):
        raise FormatError("its options are cut short")
    code, across, down = struct.unpack_from("<3i", op.custom_options)
    operands = _weighted(op, 0, 1, 2)
    return Call("transpose_conv2d", *operands, stride=(down, across), padding=_C_PADDINGS.get(code))


@translates("FULLY_CONNECTED")
def _fully_connected(op: OperatorContext) -> Call:
    if op.option("weights_format"):
        raise GraphError("with shuffled weights")
    if op.option("quant_spec"):
        raise GraphError("with a quantisation spec of its own")
    keep = op.option("keep_num_dims", False)
    return Call("fully_connected", *_weighted(op, 0, 1, 2), keep_dims=keep, **_result(op))


@translates("BATCH_MATMUL")
def _batch_matmul(op: OperatorContext) -> Call:
    return Call(
        "batch_matmul",
        *_weighted(op, 0, 1, 2)[:2],
        adjoint_a=op.option("adj_x", False),
        adjoint_b=op.option("adj_y", False),
        quantization=op.quantization,
    )


def _pool(operator: str, op: OperatorContext) -> Call:
    size = op.option("filter_height"), op.option("filter_width")
    # TFLite pools raw integers, whatever scale the result is given.
    return Call(operator, op[0], size=size, **_window(op) | {"quantization": None})


def _reduction(operator: str, op: OperatorContext) -> Call:
    keep = op.option("keep_dims", False)
    axes = op.integers(1)
    return Call(operator, op[0], axis=axes, keepdims=keep, quantization=op.quantization)


def _extreme(operator: str, op: OperatorContext) -> Call:
    return Call(operator, op[0], axis=op.integers(1, 1)[0], dtype=op.result.dtype.name)


@translates("SOFTMAX")
def _softmax(op: OperatorContext) -> Call:
    return Call("softmax", op[0], beta=op.option("beta"), quantization=op.quantization)


def _resize(interpolation: str, op: OperatorContext) -> Call:
    sampling = "center" if op.option("half_pixel_centers") else "top_left"
    if op.option("align_corners"):
        if sampling == "center":
            raise GraphError("with both aligned corners and half-pixel centres")
        sampling = "align_corners"
    options = {"interpolation": interpolation, "sampling": sampling, "float_positions": True}
    return Call("scale", op[0], size=op.integers(1, 2), **options)


TRANSLATIONS.update(
    CONV_2D=partial(_convolution, "conv2d"),
    DEPTHWISE_CONV_2D=partial(_convolution, "depthwise_conv2d"),
    AVERAGE_POOL_2D=partial(_pool, "average_pool"),
    MAX_POOL_2D=partial(_pool, "max_pool"),
    MEAN=partial(_reduction, "mean"),
    SUM=partial(_reduction, "sum"),
    REDUCE_MAX=partial(_reduction, "max"),
    REDUCE_MIN=partial(_reduction, "min"),
    ARG_MAX=partial(_extreme, "argmax"),
    ARG_MIN=partial(_extreme, "argmin"),
    RESIZE_BILINEAR=partial(_resize, "bilinear"),
    RESIZE_NEAREST_NEIGHBOR=partial(_resize, "nearest"),
)
