"""Finds the steps before which the host must wait for a device.

A device reads and writes host memory some time after its step has been queued. A later step waits
only if it uses the same bytes, and one of the two writes them.
"""

from collections.abc import Mapping
from typing import NamedTuple

from armlab.compiler.backend import Backend, Backends
from armlab.compiler.memory.lifetimes import Placement
from armlab.compiler.program import Operation, Program
from armlab.memory.devices import HOST
from armlab.memory.layout import Layout
from armlab.primitives import Transfer


class _Use(NamedTuple):
    buffer: str | None  # an input or a result, or None for the arena
    begin: int
    end: int
    writes: bool
    backend: str


def find_waits(
    program: Program, backends: Backends[Backend], tensors: Mapping[str, Placement], arena: Layout
) -> set[int]:
    factories = {backend.name: backend.factory for backend in backends.known}
    offsets = {block.name: at for block, at in zip(arena.blocks, arena.offsets, strict=True)}
    waits: set[int] = set()
    queued: list[_Use] = []
    for index, operation in enumerate(program.operations):
        factory, transfers = factories[operation.backend], isinstance(operation.primitive, Transfer)
        if operation.idle or not (queued or factory.memory != HOST):
            continue
        uses = _host_uses(operation, tensors, offsets)
        # A queue keeps its own transfers in order. A kernel's import is made at once.
        earlier = [use for use in queued if not (transfers and use.backend == operation.backend)]
        if any(_conflict(before, now) for before in earlier for now in uses):
            waits.add(index)
            queued = []
        if factory.memory != HOST and (factory.queues_transfers or not transfers):
            queued += uses
    return waits


def _host_uses(
    operation: Operation, tensors: Mapping[str, Placement], offsets: Mapping[str, int]
) -> list[_Use]:
    uses = []
    for name in filter(None, (*operation.inputs, *operation.outputs, operation.scratch)):
        tensor = tensors[name]
        if tensor.memory == HOST and tensor.kind != "constant":
            buffer = None if tensor.kind == "arena" else tensor.storage
            begin = offsets[tensor.storage] if buffer is None else 0
            end = begin + tensors[tensor.storage].info.nbytes
            uses.append(_Use(buffer, begin, end, name not in operation.inputs, operation.backend))
    return uses


def _conflict(a: _Use, b: _Use) -> bool:
    return a.buffer == b.buffer and a.begin < b.end and b.begin < a.end and (a.writes or b.writes)
