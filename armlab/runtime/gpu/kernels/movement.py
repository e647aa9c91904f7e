"""Lookup, pad and gather, which move elements as bits."""

import math

import numpy as np

from armlab.graph.primitives import Gather, Pad
from armlab.runtime.gpu.kernels.copy import as_bits
from armlab.runtime.gpu.launch import Bindable, Job, Launch, Operand, Recipe, Table, body, groups_of


def lookup(job: Job) -> Recipe | str:
    table = job.inputs[1]
    if table.itemsize == 8:
        return f"its kernels compute in 32 bits, and this step has {table.dtype}"
    parameters = {"TABLE_PLANE": _stride(table, 0)}
    return _along_rows("lookup", job, {"table": as_bits(table)}, parameters)


def pad(job: Job) -> Recipe:
    primitive, (_, height, width, channels) = job.operation.primitive, job.inputs[0].shape
    assert isinstance(primitive, Pad)
    words = _words(job.output)
    value = np.frombuffer(primitive.value, f"i{job.output.itemsize // words}")
    parameters = {
        "TOP": primitive.top,
        "LEFT": primitive.left,
        "FRONT": primitive.front * words,
        "HEIGHT": height,
        "WIDTH": width,
        "CHANNELS": channels * words,
        "RESULT_CHANNELS": job.output.shape[3] * words,
        "IS_CONSTANT": primitive.mode == "constant",
        "FOLDS": primitive.mode in ("reflect", "symmetric"),
        "REPEATS_EDGE": primitive.mode == "symmetric",
        "EVEN_VALUE": int(value[0]),
        "ODD_VALUE": int(value[-1]),
    }
    return _along_rows("pad", job, {}, parameters, keeps_columns=False)


def gather(job: Job) -> Recipe:
    primitive, indices = job.operation.primitive, as_bits(job.inputs[1])
    assert isinstance(primitive, Gather)
    parameters = {
        "AXES": len(primitive.lengths),
        "INDEX_WORDS": _words(job.inputs[1]),
        "INDICES_PLANE": _stride(indices, 0),
        "INDICES_PITCH": _stride(indices, 1),
    }
    lengths = Table(np.array(primitive.lengths, np.int32))
    return _along_rows("gather", job, {"indices": indices, "lengths": lengths}, parameters)


def _along_rows(
    name: str,
    job: Job,
    others: dict[str, Bindable],
    parameters: dict[str, int],
    keeps_columns: bool = True,
) -> Recipe:
    source, result = as_bits(job.inputs[0]), as_bits(job.output)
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
    return Recipe(name, (launch,))


def _stride(operand: Operand, axis: int) -> int:
    """An axis of one element serves every position."""
    return operand.strides[axis] if operand.shape[axis] > 1 else 0


def _words(operand: Operand) -> int:
    return 2 if operand.itemsize == 8 else 1
