"""Operators that work element by element, and changes of type."""

import numpy as np

from armlab.errors import GraphError
from armlab.formats.tflite.exports.context import NodeContext, exports
from armlab.graph.image_axes import image_axes

_ARITHMETIC = {"add": "ADD", "subtract": "SUB", "multiply": "MUL", "divide": "DIV"}
_PLAIN = {
    **{
        name: name.upper()
        for name in (
            *("abs", "exp", "log", "sqrt", "rsqrt", "sin", "cos", "sign", "complex_abs"),
            *("relu", "relu6", "prelu", "hard_swish", "logistic", "tanh"),
            *("maximum", "minimum", "squared_difference"),
            *("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"),
        )
    },
    "negative": "NEG",
    "floor_divide": "FLOOR_DIV",
}
_LOGICAL = {"bitwise_and": "LOGICAL_AND", "bitwise_or": "LOGICAL_OR", "bitwise_not": "LOGICAL_NOT"}
_ROUNDINGS = {"nearest": "ROUND", "down": "FLOOR", "up": "CEIL"}


def _operands(op: NodeContext, first: int = 0) -> list[int]:
    """TFLite promotes no type, and its functions of real numbers take no plain integers."""
    operands = [op[port] for port in range(first, len(op))]
    if op.result.dtype == "float32" and op.node.operator != "complex_abs":
        return [op.as_float(x) for x in operands]
    if len(types := {op.info(x).dtype.name for x in operands}) > 1:
        raise GraphError(f"of {' and '.join(sorted(types))}")
    return operands


@exports(*_PLAIN)
def _plain(op: NodeContext) -> int:
    return op.emit(_PLAIN[op.node.operator], *_operands(op))


@exports(*_ARITHMETIC)
def _arithmetic(op: NodeContext) -> int:
    a, b = _operands(op)
    if (scale := op.parameters.get("scale", 1)) != 1:
        if op.result.dtype != "float32":
            raise GraphError(f"of {op.result.dtype} with a scale")
        a = op.step("MUL", a, op.number(scale), fused_activation_function=0)
    return op.emit(_ARITHMETIC[op.node.operator], a, b, **op.activation)


@exports(*_LOGICAL)
def _logical(op: NodeContext) -> int:
    if op.result.dtype != bool:
        raise GraphError(f"on {op.result.dtype}")
    return op.emit(_LOGICAL[op.node.operator], *_operands(op))


@exports("where")
def _select(op: NodeContext) -> int:
    if op.info(op[0]).dtype != bool:
        raise GraphError("with a condition that is not bool")
    return op.emit("SELECT_V2", op[0], *_operands(op, 1))


@exports("power")
def _power(op: NodeContext) -> int:
    """TFLite Micro has no POW, and most models only square."""
    x, exponent = _operands(op)
    is_square = op.is_constant(1) and (op.array(1) == 2).all() and op.shape(x) == op.result.shape
    return calculate(op, "MUL", x, x) if is_square else op.emit("POW", x, exponent)


@exports("remainder")
def _remainder(op: NodeContext) -> int:
    if op.parameters["truncate"]:
        raise GraphError("with truncate")
    return op.emit("FLOOR_MOD", *_operands(op))


@exports("round")
def _round(op: NodeContext) -> int:
    if (towards := op.parameters["towards"]) not in _ROUNDINGS:
        raise GraphError(f"towards {towards}")
    return op.emit(_ROUNDINGS[towards], *_operands(op))


@exports("leaky_relu")
def _leaky_relu(op: NodeContext) -> int:
    return op.emit("LEAKY_RELU", *_operands(op), alpha=op.parameters["slope"])


@exports("gelu")
def _gelu(op: NodeContext) -> int:
    return op.emit("GELU", *_operands(op), approximate=op.parameters["approximate"])


def calculate(op: NodeContext, kind: str, x: int, other: int) -> int:
    """A step of arithmetic whose result is like `x`. TFLite Micro needs the options' table."""
    return op.step(kind, x, other, fused_activation_function=0)


def _clamped(op: NodeContext, x: int, low: float | None, high: float | None) -> int:
    for kind, limit in (("MAXIMUM", low), ("MINIMUM", high)):
        x = x if limit is None else op.step(kind, x, op.constant(limit, op.info(x).dtype))
    return x


@exports("clip")
def _clip(op: NodeContext) -> int:
    return _clamped(op, op[0], op.parameters["low"], op.parameters["high"])


@exports("hard_sigmoid")
def _hard_sigmoid(op: NodeContext) -> int:
    x = calculate(op, "MUL", op.as_float(op[0]), op.number(op.parameters["slope"]))
    return _clamped(op, calculate(op, "ADD", x, op.number(op.parameters["offset"])), 0, 1)


@exports("elu")
def _elu(op: NodeContext) -> int:
    x, alpha = op.as_float(op[0]), op.parameters["alpha"]
    if alpha == 1:
        return op.emit("ELU", x)
    below = calculate(op, "MUL", op.emit("ELU", _clamped(op, x, None, 0)), op.number(alpha))
    return calculate(op, "ADD", op.emit("RELU", x), below)


@exports("softplus")
def _softplus(op: NodeContext) -> int:
    x = op.as_float(op[0])
    small = op.emit("EXP", op.emit("NEG", op.emit("ABS", x)))
    rest = op.emit("LOG", calculate(op, "ADD", small, op.number(1)))
    return calculate(op, "ADD", op.emit("RELU", x), rest)


@exports("normalize")
def _normalize(op: NodeContext) -> int:
    x, axis = op.as_float(op[0]), image_axes(op.result).channel
    along = (-1, *[1] * (0 if axis is None else len(op.result.shape) - 1 - axis))
    mean, std = (np.reshape(op.parameters[name], along) for name in ("mean", "std"))
    return calculate(op, "MUL", calculate(op, "SUB", x, op.number(mean)), op.number(1 / std))


@exports("convert_pixels")
def _convert_pixels(op: NodeContext) -> int:
    given = op.info(op[0])
    if (given.shape, given.dtype) != (op.result.shape, op.result.dtype):
        raise GraphError("that changes the pixels")
    return op[0]


@exports("quantize")
def _quantize(op: NodeContext) -> int:
    return op.requantize(op[0], op.result)


@exports("dequantize")
def _dequantize(op: NodeContext) -> int:
    return op.as_float(op[0])


@exports("reinterpret")
def _reinterpret(op: NodeContext) -> int:
    return op.reshape(op[0], op.result.shape, op.result)


@exports("cast")
def _cast(op: NodeContext) -> int:
    """TFLite's cast truncates and wraps round, so one that rounds and saturates does that first."""
    x, wanted = op[0], op.result.dtype
    is_exact = np.can_cast(op.info(x).dtype, wanted) and not op.info(x).quantization
    if not (op.parameters["truncate"] or is_exact):
        if wanted.kind != "f" and wanted.itemsize > 2:
            raise GraphError(f"to {wanted} without truncate")
        x = op.as_float(x)
        if wanted.kind in "iu":
            x = _clamped(op, op.step("ROUND", x), np.iinfo(wanted).min, np.iinfo(wanted).max)
    return x if op.info(x).dtype == wanted and not op.info(x).quantization else op.emit("CAST", x)
