"""Operators that work element by element."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from armlab.formats.onnx.builder import UnsupportedError, Value
from armlab.formats.onnx.context import OperatorContext, translates
from armlab.formats.onnx.tensors import type_name, working_type

# Each has the operator and its parameters.
_FUNCTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    **{
        kind: (kind.lower(), {})
        for kind in ("Cos", "Erf", "Exp", "Log", "Relu", "Sign", "Sin", "Softplus", "Sqrt", "Tanh")
    },
    "Ceil": ("round", {"towards": "up"}),
    "Floor": ("round", {"towards": "down"}),
    "Round": ("round", {}),
    "HardSwish": ("hard_swish", {}),
    "Sigmoid": ("logistic", {}),
    "Not": ("bitwise_not", {}),
    "BitwiseNot": ("bitwise_not", {}),
}
_ARITHMETIC = {
    "Abs": "abs",
    "Neg": "negative",
    "Add": "add",
    "Sum": "add",
    "Sub": "subtract",
    "Mul": "multiply",
    "Div": "divide",
    "Max": "maximum",
    "Min": "minimum",
}
_PAIRS = {
    "Equal": "equal",
    "Greater": "greater",
    "GreaterOrEqual": "greater_equal",
    "Less": "less",
    "LessOrEqual": "less_equal",
    "PRelu": "prelu",
    **{
        f"{prefix}{kind}": f"bitwise_{kind.lower()}"
        for kind in ("And", "Or", "Xor")
        for prefix in ("", "Bitwise")
    },
}


@translates(*_FUNCTIONS)
def function(op: OperatorContext) -> Value:
    operator, parameters = _FUNCTIONS[op.kind]
    return op.cast(op.emit(operator, op.input(), **parameters), op.input().dtype)


@translates(*_PAIRS)
def pair(op: OperatorContext) -> Value:
    return op.emit(_PAIRS[op.kind], op.input(0), op.input(1))


@translates(*_ARITHMETIC)
def arithmetic(op: OperatorContext) -> Value:
    operator = _ARITHMETIC[op.kind]

    def compute(*values: Value) -> Value:
        if op.kind in ("Abs", "Neg"):
            return op.emit(operator, values[0])
        return reduce(lambda a, b: op.emit(operator, a, b), values)

    if op.kind in ("Add", "Sub", "Mul", "Div"):
        return _in_wide_type(op, [op.input(0), op.input(1)], compute)
    return _in_wide_type(op, op.all_inputs(), compute)


def _in_wide_type(op: OperatorContext, values: list[Value], compute: Callable[..., Value]) -> Value:
    """ONNX's narrow integers wrap round and divide towards zero, as armlab's wide ones do."""
    dtype = values[0].dtype
    if dtype == "uint64":
        raise UnsupportedError("on uint64")
    if op.quantization or dtype in ("float32", "int32", "int64"):
        return compute(*values)
    wide = "int64" if dtype == "uint32" else "int32"
    return op.cast(compute(*(op.cast(value, wide) for value in values)), dtype)


@translates("Mean")
def mean(op: OperatorContext) -> Value:
    total = reduce(lambda a, b: op.emit("add", a, b), op.all_inputs())
    return op.emit("divide", total, np.float32(len(op.inputs)))


@translates("Mod")
def modulo(op: OperatorContext) -> Value:
    truncate = op.flag("fmod")
    operands = [op.input(0), op.input(1)]
    return _in_wide_type(op, operands, lambda a, b: op.emit("remainder", a, b, truncate=truncate))


@translates("Pow")
def power(op: OperatorContext) -> Value:
    x, exponent = op.input(0), op.input(1)
    if exponent.dtype not in ("float32", "int32", "int64"):
        exponent = op.cast(exponent, "int64")
    return op.emit("power", x, exponent)


@translates("Reciprocal")
def reciprocal(op: OperatorContext) -> Value:
    return op.emit("divide", np.float32(1), op.input())


@translates("IsNaN")
def is_nan(op: OperatorContext) -> Value:
    return op.emit("not_equal", op.input(), op.input())


@translates("Where")
def where(op: OperatorContext) -> Value:
    return op.emit("where", op.input(0), op.input(1), op.input(2))


@translates("Clip")
def clip(op: OperatorContext) -> Value:
    x, limits = op.input(), [op.optional(1), op.optional(2)]
    if op.opset < 11:
        limits = [
            Value.of(np.float32(op.number(*each)))
            for each in (("min", -math.inf), ("max", math.inf))
        ]
    if (x.dtype == "float32" or x.quantization) and all(
        v is None or v.array is not None for v in limits
    ):
        low, high = (None if v is None else op.known(v, "limit").item() for v in limits)
        low, high = (None if low == -math.inf else low), (None if high == math.inf else high)
        return op.emit("clip", x, low=low, high=high)
    for operator, limit in zip(("maximum", "minimum"), limits, strict=True):
        x = op.emit(operator, x, limit) if limit else x
    return x


@translates("LeakyRelu")
def leaky_relu(op: OperatorContext) -> Value:
    return op.emit("leaky_relu", op.input(), slope=op.number("alpha", 0.01))


@translates("Elu")
def elu(op: OperatorContext) -> Value:
    return op.emit("elu", op.input(), alpha=op.number("alpha", 1))


@translates("HardSigmoid")
def hard_sigmoid(op: OperatorContext) -> Value:
    slope, offset = op.number("alpha", 0.2), op.number("beta", 0.5)
    return op.emit("hard_sigmoid", op.input(), slope=slope, offset=offset)


@translates("Gelu", "com.microsoft.Gelu")
def gelu(op: OperatorContext) -> Value:
    form = op.choice("approximate", "none", {"none": "", "tanh": "tanh"})
    return op.emit("gelu", op.input(), approximate=bool(form))


@translates("Mish")
def mish(op: OperatorContext) -> Value:
    return op.emit("multiply", op.input(), op.emit("tanh", op.emit("softplus", op.input())))


@translates("Cast", "CastLike")
def cast(op: OperatorContext) -> Value:
    op.ignore("saturate", "round_mode")  # of 8-bit floats
    wanted = type_name(op.integer("to")) if op.kind == "Cast" else op.input(1).dtype
    if wanted == "float16":
        return op.cast(op.cast(op.input(), wanted), "float32")
    if working_type(wanted) != wanted and wanted != "float64":
        raise UnsupportedError(f"to {wanted}")
    return op.cast(op.input(), working_type(wanted) or wanted)


@translates("Identity")
def identity(op: OperatorContext) -> Value:
    return op.input()


@translates("Dropout")
def dropout(op: OperatorContext) -> list[Value | None]:
    op.ignore("ratio", "seed")
    if (training := op.optional(2)) and op.known(training, "training mode").any():
        raise UnsupportedError("in training mode")
    if not op.wants(1):
        return [op.input()]
    shape = op.emit("shape", op.input(), dtype="int64")
    return [op.input(), op.emit("broadcast_to", np.True_, shape=shape)]
