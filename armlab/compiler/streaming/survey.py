"""Finds which steps can work a few rows at a time, and which storages could be rings."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from armlab.compiler.backend import Backend, Backends, RowBackend, Rows, RowUse
from armlab.compiler.program import Operation, Program
from armlab.compiler.share_memory import Home
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST


@dataclass(eq=False)
class Storage:
    """`rows` is how all its users see it, if it could be a ring. Else `obstacle` says why not."""

    name: str
    size: int
    in_arena: bool
    tensors: list[str] = field(default_factory=list)
    users: list["Work"] = field(default_factory=list)
    rows: Rows | None = None
    obstacle: str = ""


@dataclass(eq=False)
class Work:
    """An operation that is not idle. With no `use` of rows, `obstacle` says why."""

    operation: Operation
    inputs: list[Storage]
    outputs: list[Storage]
    scratch: int = 0  # bytes for each thread
    use: RowUse | None = None
    obstacle: str = ""


def survey(
    program: Program, homes: Mapping[str, Home], backends: Backends[Backend], smallest: int
) -> dict[str, Work]:
    """The work that writes each tensor. Steps on tensors under `smallest` bytes are not asked."""
    storages: dict[str, Storage] = {}
    for name, home in homes.items():
        if home.storage not in storages:
            in_arena = home.kind == "arena" and program.memory_of(home.storage) == HOST
            storage = Storage(home.storage, program.infos[home.storage].nbytes, in_arena)
            storage.obstacle = _plain_obstacle(storage, home, smallest)
            storages[home.storage] = storage
        storages[home.storage].tensors.append(name)
    on_rows = {each.name: each for each in backends.known if isinstance(each, RowBackend)}
    works = {}
    for operation in program.operations:
        if operation.idle:
            continue
        sides = operation.inputs, operation.outputs
        inputs, outputs = ([storages[homes[name].storage] for name in side] for side in sides)
        work = works[operation.output] = Work(operation, inputs, outputs)
        for storage in dict.fromkeys(inputs + outputs):
            storage.users.append(work)
        if operation.backend not in on_rows:
            work.obstacle = f"it runs on {operation.backend}, and only the CPU's kernels stream"
        elif not smallest or not all(storage.obstacle for storage in inputs + outputs):
            constants = [program.constants.get(storage.name) for storage in inputs]
            work.scratch, answer = on_rows[operation.backend].needs(operation, program, constants)
            work.use, work.obstacle = (None, answer) if isinstance(answer, str) else (answer, "")
    for storage in storages.values():
        storage.obstacle = storage.obstacle or _find_rows(storage, program.infos)
    return works


def spans_of(works: Sequence[Work]) -> dict[Storage, tuple[int, int]]:
    """The index of the first and of the last work that uses each storage."""
    spans: dict[Storage, tuple[int, int]] = {}
    for index, work in enumerate(works):
        for storage in work.inputs + work.outputs:
            spans[storage] = spans.get(storage, (index,))[0], index
    return spans


def row_axis(info: TensorInfo, rows: Rows) -> int | None:
    """The axis of a tensor that counts the rows of its storage."""
    for axis, (length, stride) in enumerate(zip(info.shape, info.strides, strict=True)):
        if (math.prod(info.shape[:axis]), length, stride) == rows:
            return axis
    return None


def _plain_obstacle(storage: Storage, home: Home, smallest: int) -> str:
    if home.kind == "output":
        return f"{storage.name!r} is an output or is watched, so it is kept whole"
    if not storage.in_arena:
        return f"{storage.name!r} is not in the host's arena"
    if storage.size < smallest:
        return f"{storage.name!r} has only {storage.size:,} bytes, too few to gain from a ring"
    return ""


def _find_rows(storage: Storage, infos: Mapping[str, TensorInfo]) -> str:
    """Returns the obstacle, if there is one."""
    seen: set[Rows | None] = set()
    for work in storage.users:
        if work.use is None:
            return f"{work.operation.node!r} needs {storage.name!r} whole"
        if storage in work.outputs:
            seen.add(work.use.output)
        for source, read in zip(work.inputs, work.use.reads, strict=True):
            if source is storage:
                if read.rows and (read.end - read.first).max() >= read.rows.height:
                    return f"one row of {work.operation.node!r} reads all of {storage.name!r}"
                seen.add(read.rows)
    rows = seen.pop() if len(seen) == 1 else None
    fills = rows is not None and math.prod(rows) == storage.size
    if not rows or not fills or any(row_axis(infos[t], rows) is None for t in storage.tensors):
        return f"the steps that use {storage.name!r} do not count the same rows in it"
    storage.rows = rows
    return ""
