"""Lookup, pad, gather and select, which move elements as bits."""

import math

import numpy as np

from armlab.primitives import Gather, Pad
from armlab.runtime.gpu.kernels.copy import as_bits
from armlab.runtime.gpu.launch import (
    Bindable,
    DeviceKernel,
    KernelRequest,
    Launch,
    Operand,
    Table,
    body,
    groups_of,
)


def lookup(request: KernelRequest) -> DeviceKernel | str:
    table = request.inputs[1]
    if table.itemsize == 8:
        return f"its kernels compute in 32 bits, and this step has {table.dtype}"
    parameters = {"TABLE_PLANE": _stride(table, 0)}
    return _along_rows("lookup", request, {"table": as_bits(table)}, parameters)


def pad(request: KernelRequest) -> DeviceKernel:
    primitive, (_, height, width, channels) = request.operation.primitive, request.inputs[0].shape
    assert isinstance(primitive, Pad)
    words = _words(request.output)
    value = np.frombuffer(primitive.value, f"i{request.output.itemsize // words}")
    parameters = {
        "TOP": primitive.top,
        "LEFT": primitive.left,
        "FRONT": primitive.front * words,
        "HEIGHT": height,
        "WIDTH": width,
        "CHANNELS": channels * words,
        "RESULT_CHANNELS": request.output.shape[3] * words,
        "IS_CONSTANT": primitive.mode == "constant",
        "FOLDS": primitive.mode in ("reflect", "symmetric"),
        "REPEATS_EDGE": primitive.mode == "symmetric",
        "EVEN_VALUE": int(value[0]),
        "ODD_VALUE": int(value[-1]),
    }
    return _along_rows("pad", request, {}, parameters, keeps_columns=False)


def gather(request: KernelRequest) -> DeviceKernel:
    primitive, indices = request.operation.primitive, as_bits(request.inputs[1])
    assert isinstance(primitive, Gather)
    parameters = {
        "AXES": len(primitive.lengths),
        "INDEX_WORDS": _words(request.inputs[1]),
        "INDICES_PLANE": _stride(indices, 0),
        "INDICES_PITCH": _stride(indices, 1),
    }
    lengths = Table(np.array(primitive.lengths, np.int32))
    return _along_rows("gather", request, {"indices": indices, "lengths": lengths}, parameters)


def select(request: KernelRequest) -> DeviceKernel:
    inputs = dict(zip(("source", "a", "b"), map(as_bits, request.inputs), strict=True))
    parameters = {
        f"{name.upper()}_{suffix}": _stride(operand, axis)
        for name, operand in inputs.items()
        for axis, suffix in enumerate(("PLANE", "PITCH", "PIXEL", "CHANNEL"))
    }
    parameters |= {"CHANNELS": request.output.shape[3], "WORDS": _words(request.output)}
    return _along_rows("select", request, {**inputs}, parameters, keeps_columns=False)


def _along_rows(
    name: str,
    request: KernelRequest,
    others: dict[str, Bindable],
    parameters: dict[str, int],
    keeps_columns: bool = True,
) -> DeviceKernel:
    source, result = as_bits(request.inputs[0]), as_bits(request.output)
    planes, height, *row = result.shape
    ends = {"source": source, "result": result}
    strides = {
        f"{end.upper()}_{suffix}": _stride(operand, axis)
        for end, operand in ends.items()
        for axis, suffix in enumerate(("PLANE", "PITCH"))
    }
    launch = Launch(
        body(f"{name}.cl", "along_rows.cl"),
        (groups_of(math.prod(row), 4), height, planes),
        reads={"source": source, **others},
        writes={"result": result},
        parameters=parameters | strides | {"LENGTH": math.prod(row)},
        aligned=["source"] * (keeps_columns and source.is_aligned())
        + ["result"] * result.is_aligned(),
    )
    return DeviceKernel(name, (launch,))


def _stride(operand: Operand, axis: int) -> int:
    """An axis of one element serves every position."""
    return operand.strides[axis] if operand.shape[axis] > 1 else 0


def _words(operand: Operand) -> int:
    return 2 if operand.itemsize == 8 else 1
