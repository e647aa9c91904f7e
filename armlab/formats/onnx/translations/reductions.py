"""Operators over whole axes."""

from typing import Any

import numpy as np

from armlab.formats.onnx.builder import UnsupportedError, Value
from armlab.formats.onnx.context import OperatorContext, translates

# What is done to each element, the reduction, and what is done to its result.
_REDUCTIONS = {
    "ReduceSum": ("", "sum", ""),
    "ReduceMean": ("", "mean", ""),
    "ReduceMax": ("", "max", ""),
    "ReduceMin": ("", "min", ""),
    "ReduceProd": ("", "product", ""),
    "ReduceL1": ("abs", "sum", ""),
    "ReduceL2": ("square", "sum", "sqrt"),
    "ReduceSumSquare": ("square", "sum", ""),
    "ReduceLogSum": ("", "sum", "log"),
}


@translates(*_REDUCTIONS, "ReduceLogSumExp")
def reduction(op: OperatorContext) -> Value:
    x, axes, keepdims = op.input(), op.listed(1, "axes"), op.flag("keepdims", True)
    over: Any = () if op.flag("noop_with_empty_axes") and axes is None else axes
    if op.kind == "ReduceLogSumExp":
        below = op.emit("subtract", x, op.emit("max", x, axis=over, keepdims=True))
        total = op.emit("sum", op.emit("exp", below), axis=over, keepdims=keepdims)
        return op.emit(
            "add", op.emit("log", total), op.emit("max", x, axis=over, keepdims=keepdims)
        )
    before, operator, after = _REDUCTIONS[op.kind]
    y = op.cast(x, "uint8") if x.dtype == "bool" else x
    if before:
        y = op.emit("multiply", y, y) if before == "square" else op.emit(before, y)
    if (operator, y.dtype) == ("sum", "int64"):
        y = _sum_of_int64(op, y, over, keepdims)
    else:
        y = op.emit(operator, y, axis=over, keepdims=keepdims)
    return op.cast(op.emit(after, op.cast(y, "float32")) if after else y, x.dtype)


def _sum_of_int64(op: OperatorContext, x: Value, over: Any, keepdims: bool) -> Value:
    """No kernel reduces in 64 bits, so it takes the end of a running sum."""
    axes = op.known(over, "list of axes").ravel().tolist() if over else over
    axes = list(range(op.rank(x)) if axes is None else axes)
    for axis in axes:
        x = op.emit("strided_slice", op.emit("cumsum", x, axis=axis), start=-1, axes=axis)
    return x if keepdims else op.emit("squeeze", x, axis=axes)


@translates("GlobalAveragePool", "GlobalMaxPool")
def global_pool(op: OperatorContext) -> Value:
    operator, x = "max" if op.kind == "GlobalMaxPool" else "mean", op.input()
    return op.emit(operator, x, axis=tuple(range(2, op.rank(x))), keepdims=True)


@translates("ArgMax", "ArgMin")
def place(op: OperatorContext) -> Value:
    x, axis, takes_last = op.input(), op.integer("axis", 0), op.flag("select_last_index")
    source = op.emit("strided_slice", x, step=-1, axes=axis) if takes_last else x
    keepdims = op.flag("keepdims", True)
    found = op.emit(op.kind.lower(), source, axis=axis, dtype="int64", keepdims=keepdims)
    if not takes_last:
        return found
    length = op.emit("strided_slice", op.emit("shape", x, dtype="int64"), start=axis, drop=0)
    return op.emit("subtract", op.emit("subtract", length, np.int64(1)), found)


@translates("Softmax", "LogSoftmax")
def softmax(op: OperatorContext) -> Value:
    """Before opset 13, it runs over all axes from its own on."""
    operator, x = "softmax" if op.kind == "Softmax" else "log_softmax", op.input()
    axis = op.integer("axis", -1 if op.opset >= 13 else 1)
    if op.opset >= 13 or axis == -1 or axis + 1 == x.rank:
        return op.emit(operator, x, axis=axis)
    rows = op.emit(operator, op.emit("flatten", x, axis=axis))
    return op.emit("reshape", rows, shape=op.emit("shape", x, dtype="int64"))


@translates("CumSum")
def cumsum(op: OperatorContext) -> Value:
    flags = {name: op.flag(name) for name in ("exclusive", "reverse")}
    return op.emit("cumsum", op.input(0), axis=op.input(1), **flags)


@translates("LpNormalization")
def lp_normalization(op: OperatorContext) -> Value:
    x, axis, order = op.input(), op.integer("axis", -1), op.integer("p", 2)
    if order not in (1, 2):
        raise UnsupportedError(f"with p = {order}")
    sizes = op.emit("abs", x) if order == 1 else op.emit("multiply", x, x)
    total = op.emit("sum", sizes, axis=axis, keepdims=True)
    length = total if order == 1 else op.emit("sqrt", total)
    return op.emit("divide", x, op.emit("clip", length, low=1e-30))


@translates("TopK")
def top_k(op: OperatorContext) -> list[Value]:
    op.ignore("sorted")  # any order will do then
    k = op.optional(1) or op.integer("k")
    options = {"axis": op.integer("axis", -1), "smallest": not op.flag("largest", True)}
    return op.emit_several("top_k", op.input(), k=k, dtype="int64", **options)
