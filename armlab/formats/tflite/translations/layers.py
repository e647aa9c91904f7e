"""Convolutions, matrix products, pooling and reductions."""

import struct
from functools import partial
from typing import Any

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.calls import Call, ConstantTensor, Operand, Tensor
from armlab.formats.tflite.context import TRANSLATIONS, OperatorContext, translates
from armlab.formats.tflite.schema import CODES
from armlab.memory import Quantization

_C_PADDINGS = {1: "same", 2: "valid"}  # the C API's numbers, which are not the schema's


def _weighted(op: OperatorContext, x: int, weights: int, bias: int) -> list[Operand | None]:
    """The operands at these places. Weights for float32 become float32, once."""
    # It says how LiteRT quantises a float input for 8-bit weights, which armlab never does.
    op.option("asymmetric_quantize_inputs")
    is_wide = op[x].info.dtype == "int16"
    if op.option("quantized_bias_type") not in (0, CODES["TensorType"]["INT32"]) and not is_wide:
        raise GraphError("with sums that are not int32")
    given, offsets = op[weights], op.optional(bias)
    op.require_one_kind(x)
    if op[x].info.dtype.kind != "f":
        op.require_one_kind(weights)
    elif op[x].info.dtype == "float32":
        if isinstance(given, ConstantTensor):
            given = given.real_weights
        elif given.info.dtype == "uint8":
            raise GraphError("with uint8 weights that are not constants")
        offsets = offsets.real if isinstance(offsets, ConstantTensor) else offsets
    return [op[x], given, offsets and _flat(offsets)]


def _layer(
    operator: str, op: OperatorContext, *operands: Operand | None, **parameters: Any
) -> Call:
    """No kernel takes int16, so such a layer is computed in float32, from its 8-bit weights."""
    x, weights, *bias = operands
    if not isinstance(x, Tensor) or x.info.dtype != "int16" or not x.info.quantization:
        return Call(operator, *operands, **parameters)

    def real(operand: Operand | None) -> Operand | None:
        return (
            operand.real
            if isinstance(operand, ConstantTensor)
            else operand and Call("dequantize", operand)
        )

    is_narrow = isinstance(weights, Tensor) and weights.info.dtype == "int8"
    reals = real(x), weights if is_narrow else real(weights), *map(real, bias)
    layer = Call(operator, *reals, **parameters | {"quantization": None})
    return Call("quantize", layer, quantization=op.quantization, dtype=op.result.dtype.name)


def _flat(bias: Tensor) -> Operand:
    """A bias may have any shape, such as (1, N), that holds a number for each output."""
    if len(bias.info.shape) == 1:
        return bias
    if isinstance(bias, ConstantTensor):
        return ConstantTensor.of(bias.known.reshape(-1), bias.name, _by_output(bias))
    return Call("reshape", bias, shape=(-1,))


def _by_output(bias: ConstantTensor) -> Quantization | None:
    given = bias.info.quantization
    return (
        given
        if given is None or given.axis is None
        else Quantization(given.scale, given.zero_point, 0)
    )


def _result(op: OperatorContext) -> dict[str, Any]:
    return {"activation": op.activation(), "quantization": op.quantization}


def _window(op: OperatorContext) -> dict[str, Any]:
    stride = op.option("stride_h"), op.option("stride_w")
    return {"stride": stride, "padding": op.choice("padding", ["same", "valid"]), **_result(op)}


def _convolution(operator: str, op: OperatorContext) -> Call:
    op.option("depth_multiplier")  # converters leave it wrong; LiteRT too goes by the weights
    dilation = op.option("dilation_h_factor", 1), op.option("dilation_w_factor", 1)
    return _layer(operator, op, *_weighted(op, 0, 1, 2), dilation=dilation, **_window(op))


@translates("TRANSPOSE_CONV")
def _transposed(op: OperatorContext) -> Call:
    size = op.lengths(0, 4)[1:3]
    return _layer("transpose_conv2d", op, *_weighted(op, 2, 1, 3), size=size, **_window(op))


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
    return _layer("fully_connected", op, *_weighted(op, 0, 1, 2), keep_dims=keep, **_result(op))


@translates("BATCH_MATMUL")
def _batch_matmul(op: OperatorContext) -> Call:
    return _layer(
        "batch_matmul",
        op,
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
    axes = op.lengths(1)
    return Call(operator, op[0], axis=axes, keepdims=keep, quantization=op.quantization)


@translates("REDUCE_PROD")
def _product(op: OperatorContext) -> Call:
    return Call("product", op[0], axis=op.lengths(1), keepdims=op.option("keep_dims", False))


def _extreme(operator: str, op: OperatorContext) -> Call:
    op.confirm("output_type", op.result.dtype)
    return Call(operator, op[0], axis=op.lengths(1, 1)[0], dtype=op.result.dtype.name)


@translates("SOFTMAX")
def _softmax(op: OperatorContext) -> Call:
    return Call("softmax", op[0], beta=op.option("beta"), quantization=op.quantization)


def _resize(interpolation: str, op: OperatorContext) -> Call:
    sampling = "center" if op.option("half_pixel_centers") else "top_left"
    if op.option("align_corners"):
        if sampling == "center":
            error = FormatError if interpolation == "bilinear" else GraphError
            raise error("with both aligned corners and half-pixel centres")
        sampling = "align_corners"
    options = {"interpolation": interpolation, "sampling": sampling, "float_positions": True}
    return Call("scale", op[0], size=op.lengths(1, 2), **options)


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
