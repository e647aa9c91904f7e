"""What each step asks of the processor and of its memory, for the roofline."""

from typing import Literal, NamedTuple

import numpy as np

from armlab.compiler.driver import Compiled
from armlab.compiler.steps import Step
from armlab.memory.devices import HOST_BACKENDS
from armlab.memory.info import dense
from armlab.primitives import External

Arithmetic = Literal["float32", "int8"]


class Load(NamedTuple):
    """Without the rows that a stream skips. Only the CPU's own kernels have an `arithmetic`."""

    multiply_adds: float
    moved: float  # the bytes of whole tensors
    arithmetic: Arithmetic | None = None
    through_rings: float = 0  # the other bytes
    ring_bytes: int = 0  # the size of those rings, which a cache may hold


def loads_of(compiled: Compiled) -> tuple[Load, ...]:
    computed = _computed_parts(compiled)
    return tuple(_load(compiled, step, computed) for step in compiled.steps)


def _load(compiled: Compiled, step: Step, computed: dict[str, float]) -> Load:
    operation, moved = compiled.program.operations[step.index], step.bytes_read + step.bytes_written
    foreign = step.backend not in HOST_BACKENDS or isinstance(operation.primitive, External)
    if operation.idle or foreign:
        return Load(step.multiply_adds, moved)
    tensors = [compiled.tensors[name] for name in (*step.inputs, *step.outputs)]
    arithmetic: Arithmetic = "int8" if tensors[0].info.dtype.itemsize == 1 else "float32"
    part = computed.get(tensors[-1].storage, 1)
    rings = [(t, dense(t.ring.whole).nbytes) for t in tensors if t.ring]
    return Load(
        step.multiply_adds * part,
        max(0, moved - sum(whole for _, whole in rings)) * part,
        arithmetic,
        sum(whole * computed.get(tensor.storage, 1) for tensor, whole in rings),
        sum(dense(tensor.info).nbytes for tensor, _ in rings),
    )


def _computed_parts(compiled: Compiled) -> dict[str, float]:
    """For the storage of each ring, the part of its tensor's rows that any turn computes."""
    parts = {}
    for stream in compiled.program.streams:
        turns = stream.turns
        rows = np.bincount(turns["step"], turns["row_end"] - turns["row_begin"])
        for index in np.flatnonzero(rows).tolist():
            tensor = compiled.tensors[compiled.steps[index].outputs[0]]
            if ring := tensor.ring:
                row_bytes = dense(tensor.info).nbytes / (ring.lanes * ring.rows)
                parts[tensor.storage] = min(
                    1, float(rows[index]) * row_bytes / dense(ring.whole).nbytes
                )
    return parts
