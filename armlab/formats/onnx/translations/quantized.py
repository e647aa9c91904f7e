"""ONNX's three spellings of quantisation: QDQ, the QLinear operators, and dynamic scales.

DequantizeLinear, an operator and QuantizeLinear together are how ONNX writes one operator on
quantised tensors, and they become that. Where armlab has no such form, the three stay apart.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from armlab.errors import ArmlabError
from armlab.formats.onnx.builder import UnsupportedError, Value
from armlab.formats.onnx.context import TRANSLATIONS, OperatorContext, translates
from armlab.formats.onnx.tensors import type_name
from armlab.formats.onnx.translations.layers import with_vectors
from armlab.memory import Quantization
from armlab.ops.lowering.network import QUANTIZED_TYPES

_SMALL = 1 << 14  # elements; a constant of more is left in its integers until a plan needs it
_MOVES = ("Flatten", "Gather", "MaxPool", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze")
# How many of an operator's first inputs it takes quantised. Weights are found by the layers.
_QUANTIZED_INPUTS = {
    **dict.fromkeys((*_MOVES, "Pad", "Resize", "Conv", "ConvTranspose", "Gemm"), 1),
    **dict.fromkeys(("AveragePool", "GlobalAveragePool", "GlobalMaxPool", "ReduceMean"), 1),
    **dict.fromkeys(("Clip", "HardSigmoid", "HardSwish", "LeakyRelu", "Relu", "Sigmoid"), 1),
    **dict.fromkeys(("Softmax", "Tanh"), 1),
    **dict.fromkeys(("Add", "MatMul", "Mul", "Sub"), 2),
    "Concat": None,
}
_CONTRIBUTED = ("Add", "Mul", "AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax")


def plain_inputs(op: OperatorContext) -> list[Value | None]:
    """To ONNX a quantised tensor is plain integers. Only what moves them may keep their scale."""
    keeps = op.kind in (*_MOVES, "DequantizeLinear", "Identity", "Shape") or ".Q" in f".{op.kind}"
    return [each if keeps or each is None else _plain(op, each) for each in op.inputs]


def _plain(op: OperatorContext, x: Value) -> Value:
    return op.emit("reinterpret", x, quantization=None) if x.quantization else x


def in_integers(op: OperatorContext, scale: Value, zero_point: Value) -> Value | None:
    """The node's real result by way of its quantised form, which has this scale, if it has one."""
    wanted = _fixed(scale, zero_point, 0)
    if op.kind not in _QUANTIZED_INPUTS or wanted is None or wanted.axis is not None:
        return None
    inputs = list(op.inputs)
    for index, real in enumerate(inputs[: _QUANTIZED_INPUTS[op.kind]]):
        stored = real and real.dequantizes
        if stored is None or stored.quantization is None:
            return None
        if (op.kind, index) == ("MatMul", 1) and stored.array is not None:
            continue
        if stored.dtype != zero_point.file_type or stored.quantization.axis is not None:
            return None
        inputs[index] = stored
    with suppress(UnsupportedError):
        result = TRANSLATIONS[op.kind](replace(op, inputs=inputs, quantization=_pair(wanted)))
        if isinstance(result, Value) and result.quantization:
            return _real(op, result)
    return None


def _pair(quantization: Quantization) -> tuple[float, int]:
    return np.asarray(quantization.scale).item(), np.asarray(quantization.zero_point).item()


def _fixed(scale: Value, zero_point: Value | None, axis: int) -> Quantization | None:
    """None unless both are constants that a tensor's type can hold."""
    zeros = np.zeros((), int) if zero_point is None else zero_point.array
    if scale.array is None or zeros is None or scale.array.ndim > 1:
        return None
    with suppress(ArmlabError, ValueError):
        if scale.array.size == 1:
            return Quantization(scale.array.item(), zeros.item())
        return Quantization(scale.array.tolist(), zeros.tolist(), axis)
    return None


def _real(op: OperatorContext, stored: Value) -> Value:
    is_large = stored.array is not None and stored.array.size > _SMALL
    (real,) = op.builder.emit("dequantize", [stored], {}, folds=not is_large)
    real.dequantizes = stored
    return real


def _dequantized(
    op: OperatorContext, x: Value, scale: Value, zero_point: Value | None, axis: int, block: int = 0
) -> Value:
    fixed = None if block else _fixed(scale, zero_point, axis + (x.rank or 0) * (axis < 0))
    if fixed and x.dtype in QUANTIZED_TYPES and x.array is not None:
        stored = Value.of(x.array, fixed)
        stored.name = x.name or x.stem
        return _real(op, stored)
    if fixed and x.dtype in QUANTIZED_TYPES and fixed.axis is None:
        if x.quantization != fixed:
            x = op.emit("reinterpret", x, quantization=_pair(fixed))
            x.name = x.stem
        return _real(op, x)
    real = op.cast(_plain(op, x), "float32")
    if zero_point:
        real = op.emit("subtract", real, _spread(op, zero_point, x, axis, block))
    return op.emit("multiply", real, _spread(op, scale, x, axis, block))


def _quantized(
    op: OperatorContext, x: Value, scale: Value, zero_point: Value, axis: int = 1, block: int = 0
) -> Value:
    if (dtype := zero_point.file_type or zero_point.dtype) not in QUANTIZED_TYPES:
        raise UnsupportedError(f"to {dtype}")
    fixed = None if block else _fixed(scale, zero_point, 0)
    if fixed and fixed.axis is None:
        stored = x.dequantizes
        if stored and (stored.dtype, stored.quantization) == (dtype, fixed):
            return stored
        return op.emit("quantize", op.cast(x, "float32"), quantization=_pair(fixed), dtype=dtype)
    steps = op.emit("divide", op.cast(x, "float32"), _spread(op, scale, x, axis, block))
    shifted = op.emit("add", op.emit("round", steps), _spread(op, zero_point, x, axis, block))
    return op.emit("cast", shifted, dtype=dtype)


def _spread(op: OperatorContext, numbers: Value, x: Value, axis: int, block: int) -> Value:
    """Scales or zero points in float32, in a shape that broadcasts against x."""
    real = op.cast(numbers, "float32")
    if real.rank == 0:
        return real
    if block:
        length = op.fixed_shape(x, [axis])[axis]
        places = op.emit("arange", np.int32(0), np.int32(1), count=length)
        return op.emit("gather", real, op.emit("divide", places, np.int32(block)), axis=axis)
    if real.term and real.term.shape == (1,):
        return op.emit("reshape", real, shape=())
    later = len(range(op.rank(x))[axis:]) - 1
    return op.emit("reshape", real, shape=(-1, *[1] * later))


@translates("DequantizeLinear", "com.microsoft.DequantizeLinear")
def dequantize(op: OperatorContext) -> Value:
    op.ignore("output_dtype")  # a float
    axis, block = op.integer("axis", 1), op.integer("block_size", 0)
    return _dequantized(op, op.input(0), op.input(1), op.optional(2), axis, block)


@translates("QuantizeLinear", "com.microsoft.QuantizeLinear")
def quantize(op: OperatorContext) -> Value:
    op.ignore("saturate", "precision")  # of 8-bit floats, and of the division
    code, zero_point = op.integer("output_dtype", 0), op.optional(2)
    if zero_point is None:
        if (dtype := type_name(code) if code else "uint8") not in QUANTIZED_TYPES:
            raise UnsupportedError(f"to {dtype}")
        zero_point = Value.of(np.zeros((), dtype))
    axis, block = op.integer("axis", 1), op.integer("block_size", 0)
    return _quantized(op, op.input(0), op.input(1), zero_point, axis, block)


def _operand(op: OperatorContext, first: int, axis: int = 1) -> Value:
    """The real values of a tensor that is followed by its scale and zero point."""
    return _dequantized(op, op.input(first), op.input(first + 1), op.optional(first + 2), axis)


def _as_operator(op: OperatorContext, kind: str, reals: list[Value | None], first: int) -> Value:
    """The plain operator on real values, quantised by the scale and zero point from `first` on."""
    plain, scale = replace(op, kind=kind, inputs=reals), op.input(first)
    zero_point = op.optional(first + 1) or Value.of(np.zeros((), op.input().dtype))
    zero_point.file_type = zero_point.file_type or zero_point.dtype
    real = in_integers(plain, scale, zero_point) or TRANSLATIONS[kind](plain)
    assert isinstance(real, Value)
    return _quantized(op, real, scale, zero_point)


def _real_bias(op: OperatorContext, index: int) -> Value | None:
    bias = op.optional(index)
    return bias and op.emit(
        "multiply", op.cast(bias, "float32"), op.emit("multiply", op.input(1), op.input(4))
    )


@translates("QLinearConv")
def convolution(op: OperatorContext) -> Value:
    return _as_operator(op, "Conv", [_operand(op, 0), _operand(op, 3, 0), _real_bias(op, 8)], 6)


@translates("QLinearMatMul")
def matmul(op: OperatorContext) -> Value:
    return _as_operator(op, "MatMul", [_operand(op, 0, -2), _operand(op, 3, -1)], 6)


@translates("com.microsoft.QGemm")
def gemm(op: OperatorContext) -> Value:
    if op.number("alpha", 1) != 1 or not op.optional(7):
        raise UnsupportedError("with an alpha, or a real result")
    weights = _operand(op, 3, 0 if op.flag("transB") else 1)
    return _as_operator(op, "Gemm", [_operand(op, 0), weights, _real_bias(op, 6)], 7)


@translates(*(f"com.microsoft.QLinear{kind}" for kind in _CONTRIBUTED))
def contributed(op: OperatorContext) -> Value:
    """ONNX Runtime's quantiser writes these beside the two that ONNX has."""
    kind = op.kind.partition("QLinear")[2]
    if op.flag("channels_last"):
        raise UnsupportedError("with channels last")
    count = 2 if kind in ("Add", "Mul") else 1
    reals: list[Value | None] = [_operand(op, 3 * index) for index in range(count)]
    return _as_operator(replace(op, opset=op.integer("opset", op.opset)), kind, reals, 3 * count)


@translates("com.microsoft.QLinearConcat")
def concat(op: OperatorContext) -> Value:
    return _as_operator(op, "Concat", [_operand(op, i) for i in range(2, len(op.inputs), 3)], 0)


@translates("DynamicQuantizeLinear")
def dynamic_quantize(op: OperatorContext) -> list[Value]:
    return op.emit_several("dynamic_quantize", op.input())


@translates("MatMulInteger")
def integer_matmul(op: OperatorContext) -> Value:
    a_zero = op.optional(2)
    if a_zero and a_zero.rank == 1:  # one for each row
        a_zero = op.emit("expand_dims", a_zero, axis=1)
    sums = with_vectors(op, "integer_matmul", op.input(0), op.input(1), a_zero, op.optional(3))
    return _as_int32(op, sums)


@translates("ConvInteger")
def integer_convolution(op: OperatorContext) -> Value:
    one = Value.of(np.float32(1))
    x = _dequantized(op, op.input(0), one, op.optional(2), 1)
    scales = (
        Value.of(np.ones(op.fixed_shape(zeros), np.float32)) if (zeros := op.optional(3)) else one
    )
    weights = _dequantized(op, op.input(1), scales, zeros, 0)
    sums = TRANSLATIONS["Conv"](replace(op, inputs=[x, weights]))
    assert isinstance(sums, Value)
    return _as_int32(op, sums)


def _as_int32(op: OperatorContext, sums: Value) -> Value:
    """The Cast that always follows finds the float32 sums again."""
    result = op.emit("cast", sums, dtype="int32")
    result.as_real = sums
    return result
