"""Operators that work element by element, and changes of type."""

from functools import partial

import numpy as np

from armlab.errors import GraphError
from armlab.formats.tflite.calls import Call, ConstantTensor
from armlab.formats.tflite.context import TRANSLATIONS, OperatorContext, translates

_WITH_ACTIVATION = {"ADD": "add", "SUB": "subtract", "MUL": "multiply", "DIV": "divide"}
_OF_TWO = {
    "FLOOR_DIV": "floor_divide",
    "MAXIMUM": "maximum",
    "MINIMUM": "minimum",
    "PRELU": "prelu",
    "SQUARED_DIFFERENCE": "squared_difference",
}
_OF_ONE = {
    "ABS": "abs",
    "ELU": "elu",
    "EXP": "exp",
    "HARD_SWISH": "hard_swish",
    "L2_NORMALIZATION": "l2_normalize",
    "LOG": "log",
    "LOG_SOFTMAX": "log_softmax",
    "LOGISTIC": "logistic",
    "NEG": "negative",
    "RELU": "relu",
    "RELU6": "relu6",
    "ROUND": "round",
    "RSQRT": "rsqrt",
    "SQRT": "sqrt",
    "TANH": "tanh",
}


def _plain(operator: str, count: int, op: OperatorContext) -> Call:
    op.activation(supported=["none"])  # the schema gives some of them one that no runtime applies
    op.require_one_kind(*range(count))
    return Call(operator, *(op[index] for index in range(count)), quantization=op.quantization)


def _activated(operator: str, op: OperatorContext) -> Call:
    op.option("pot_scale_int16")  # it only lets LiteRT shift where it would multiply
    op.require_one_kind(0, 1)
    return Call(operator, op[0], op[1], activation=op.activation(), quantization=op.quantization)


TRANSLATIONS.update({kind: partial(_activated, name) for kind, name in _WITH_ACTIVATION.items()})
TRANSLATIONS.update({kind: partial(_plain, name, 2) for kind, name in _OF_TWO.items()})
TRANSLATIONS.update({kind: partial(_plain, name, 1) for kind, name in _OF_ONE.items()})


def _number(value: float) -> ConstantTensor:
    return ConstantTensor.of(np.array(value, np.float32))


@translates("RELU_N1_TO_1")
def _clamp(op: OperatorContext) -> Call:
    return Call("add", op[0], _number(0), activation="relu_n1_to_1", quantization=op.quantization)


@translates("SQUARE")
def _square(op: OperatorContext) -> Call:
    return Call("multiply", op[0], op[0], quantization=op.quantization)


@translates("FLOOR")
def _floor(op: OperatorContext) -> Call:
    return Call("floor_divide", op[0], _number(1), quantization=op.quantization)


@translates("FLOOR_MOD")
def _floor_mod(op: OperatorContext) -> Call:
    """Models that take any size work out their padding with it."""
    op.require_one_kind(0, 1)
    return Call("remainder", op[0], op[1])


@translates("POW")
def _power(op: OperatorContext) -> Call:
    op.require_one_kind(0, 1)
    return Call("power", op[0], op[1])


@translates("SIN")
def _sine(op: OperatorContext) -> Call:
    return Call("sin", op[0])


@translates("COS")
def _cosine(op: OperatorContext) -> Call:
    return Call("cos", op[0])


@translates("LEAKY_RELU")
def _leaky_relu(op: OperatorContext) -> Call:
    return Call("leaky_relu", op[0], slope=op.option("alpha"), quantization=op.quantization)


@translates("GELU")
def _gelu(op: OperatorContext) -> Call:
    approximate = op.option("approximate", False)
    return Call("gelu", op[0], approximate=approximate, quantization=op.quantization)


@translates("QUANTIZE")
def _quantize(op: OperatorContext) -> Call:
    return Call("quantize", op[0], quantization=op.quantization, dtype=op.result.dtype.name)


@translates("DEQUANTIZE")
def _dequantize(op: OperatorContext) -> Call | ConstantTensor:
    x = op[0]
    return x.real if isinstance(x, ConstantTensor) else Call("dequantize", x)


@translates("DENSIFY")
def _densify(op: OperatorContext) -> ConstantTensor:
    if not isinstance(x := op[0], ConstantTensor):
        raise GraphError("of anything but a constant")
    return x  # it was expanded as it was read


@translates("CAST")
def _cast(op: OperatorContext) -> Call:
    op.confirm("in_data_type", op[0].info.dtype)
    op.confirm("out_data_type", op.result.dtype)
    return Call("cast", op[0], dtype=op.result.dtype.name, truncate=True)
