"""Works out how long each tensor lives, and has a planner pack the arena's storages."""

from collections.abc import Mapping
from dataclasses import dataclass

from armlab.compiler.memory.aliasing import Allocation, StorageKind
from armlab.compiler.program import Program
from armlab.compiler.streaming.rings import Ring
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST
from armlab.memory.layout import Block, Layout
from armlab.memory.planners import Planner, plan


@dataclass(frozen=True)
class Placement:
    """Where a tensor of a plan lies, and over which steps, [start, end), it is needed.

    `storage` names a block of the arena, or an input, output or constant, as `kind` says, and
    `info.offset` counts from its start. `reason` says why the tensor shares another's bytes.
    `memory` is "host", or the back end whose device, or whose buffer "handle", holds it.
    A tensor in a `ring` is never whole, and its `info` describes the slots of all lanes.
    """

    info: TensorInfo
    storage: str
    kind: StorageKind
    start: int
    end: int
    reason: str
    memory: str = HOST
    ring: Ring | None = None


def find_lifetimes(program: Program, allocations: Mapping[str, Allocation]) -> dict[str, Placement]:
    """A stream's steps all run together, so what one of them uses lives through them all."""
    together = {index: stream.steps for stream in program.streams for index in stream.steps}
    readers, count = program.readers(), len(program.operations)
    starts = dict.fromkeys([*program.inputs, *program.constants], 0)
    starts |= {name: k for k, each in enumerate(program.operations) for name in each.outputs}
    for index, operation in enumerate(program.operations):
        if operation.scratch:
            starts.setdefault(operation.scratch, index)
    placements = {}
    for name, start in starts.items():
        allocation = allocations[name]
        outlives_run = allocation.kind != "arena" and allocation.storage == name
        end = count if outlives_run else readers.get(name, [start])[-1] + 1
        start = together[start].start if start in together else start
        end = together[end - 1].stop if end - 1 in together else end
        ring, info = program.rings.get(name, (None, program.infos[name]))
        where = allocation.reason, program.memory_of(allocation.storage), ring
        placements[name] = Placement(info, allocation.storage, allocation.kind, start, end, *where)
    return placements


def pack_arenas(tensors: Mapping[str, Placement], planner: Planner | None) -> dict[str, Layout]:
    """The host's arena, then one for each device that needs any."""
    memories = [HOST, *(tensor.memory for tensor in tensors.values() if tensor.kind == "arena")]
    return {memory: _pack_arena(tensors, memory, planner) for memory in dict.fromkeys(memories)}


def _pack_arena(tensors: Mapping[str, Placement], memory: str, planner: Planner | None) -> Layout:
    """A block lives from the first write to any of its tensors until the last read of any."""
    blocks: dict[str, Block] = {}
    for tensor in tensors.values():
        if tensor.kind == "arena" and tensor.memory == memory:
            size = tensors[tensor.storage].info.nbytes
            known = blocks.get(tensor.storage, tensor)
            start, end = min(known.start, tensor.start), max(known.end, tensor.end)
            blocks[tensor.storage] = Block(tensor.storage, size, start, end)
    return plan(list(blocks.values()), planner=planner)
