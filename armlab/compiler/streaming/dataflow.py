"""Finds which steps can work a few rows at a time, and which storages could be rings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from armlab.compiler.backend import Backend, Backends, RowBackend, Rows, RowUse
from armlab.compiler.memory.aliasing import Allocation
from armlab.compiler.program import Operation, Program
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST


@dataclass(eq=False)
class Storage:
    """`rows` is how all its users see it, if it could be a ring. Else `obstacle` says why not."""

    name: str
    size: int
    in_arena: bool
    tensors: list[str] = field(default_factory=list)
    users: list["Task"] = field(default_factory=list)
    rows: Rows | None = None
    obstacle: str = ""
    # An export keeps the inputs and outputs in its arena too: from its start, or until its end.
    outer: Literal["input", "output", None] = None


@dataclass(eq=False)
class Task:
    """An operation that is not idle. With no `use` of rows, `obstacle` says why."""

    operation: Operation
    inputs: list[Storage]
    outputs: list[Storage]
    scratch: int = 0  # bytes for each thread
    use: RowUse | None = None
    obstacle: str = ""


def build_dataflow(
    program: Program,
    allocations: Mapping[str, Allocation],
    backends: Backends[Backend],
    smallest: int,
) -> dict[str, Task]:
    """The task that writes each tensor. Steps on tensors under `smallest` bytes are not asked."""
    storages: dict[str, Storage] = {}
    for name, allocation in allocations.items():
        if allocation.storage not in storages:
            in_arena = allocation.kind == "arena" and program.memory_of(allocation.storage) == HOST
            storage = Storage(
                allocation.storage, program.infos[allocation.storage].nbytes, in_arena
            )
            storage.obstacle = _plain_obstacle(storage, allocation, smallest)
            storages[allocation.storage] = storage
        storages[allocation.storage].tensors.append(name)
    on_rows = {each.name: each for each in backends.known if isinstance(each, RowBackend)}
    tasks = {}
    for operation in program.operations:
        if operation.idle:
            continue
        sides = operation.inputs, operation.outputs
        inputs, outputs = ([storages[allocations[name].storage] for name in side] for side in sides)
        task = tasks[operation.output] = Task(operation, inputs, outputs)
        for storage in dict.fromkeys(inputs + outputs):
            storage.users.append(task)
        if operation.backend not in on_rows:
            task.obstacle = f"it runs on {operation.backend}, and only the CPU's kernels stream"
        elif not smallest or not all(storage.obstacle for storage in inputs + outputs):
            constants = [program.constants.get(storage.name) for storage in inputs]
            task.scratch, answer = on_rows[operation.backend].needs(operation, program, constants)
            task.use, task.obstacle = (None, answer) if isinstance(answer, str) else (answer, "")
    for storage in storages.values():
        storage.obstacle = storage.obstacle or _find_rows(storage, program.infos)
    return tasks


def spans_of(tasks: Sequence[Task]) -> dict[Storage, tuple[int, int]]:
    """The index of the first and of the last task that uses each storage."""
    spans: dict[Storage, tuple[int, int]] = {}
    for index, task in enumerate(tasks):
        for storage in task.inputs + task.outputs:
            spans[storage] = spans.get(storage, (index,))[0], index
    return spans


def row_axis(info: TensorInfo, rows: Rows) -> int | None:
    """The axis of a tensor that counts the rows of its storage."""
    for axis, (length, stride) in enumerate(zip(info.shape, info.strides, strict=True)):
        if (math.prod(info.shape[:axis]), length, stride) == rows:
            return axis
    return None


def _plain_obstacle(storage: Storage, allocation: Allocation, smallest: int) -> str:
    if allocation.kind == "output":
        return f"{storage.name!r} is an output or is watched, so it is kept whole"
    if not storage.in_arena:
        return f"{storage.name!r} is not in the host's arena"
    if storage.size < smallest:
        return f"{storage.name!r} has only {storage.size:,} bytes, too few to gain from a ring"
    return ""


def _find_rows(storage: Storage, infos: Mapping[str, TensorInfo]) -> str:
    """Returns the obstacle, if there is one."""
    seen: set[Rows | None] = set()
    for task in storage.users:
        if task.use is None:
            return f"{task.operation.node!r} needs {storage.name!r} whole"
        if storage in task.outputs:
            seen.add(task.use.output)
        for source, read in zip(task.inputs, task.use.reads, strict=True):
            if source is storage:
                if read.rows and (read.end - read.first).max() >= read.rows.height:
                    return f"one row of {task.operation.node!r} reads all of {storage.name!r}"
                seen.add(read.rows)
    rows = seen.pop() if len(seen) == 1 else None
    fills = rows is not None and math.prod(rows) == storage.size
    if not rows or not fills or any(row_axis(infos[t], rows) is None for t in storage.tensors):
        return f"the steps that use {storage.name!r} do not count the same rows in it"
    storage.rows = rows
    return ""
