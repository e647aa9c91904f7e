"""Who holds which bytes of an arena at which steps, and whom each of them overwrites."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from armlab.compiler.streaming.rings import Ring
from armlab.errors import ArgumentError
from armlab.memory import Layout, TensorInfo
from armlab.memory.devices import HOST
from armlab.memory.info import dense, describe, is_dense, with_strides
from armlab.reports.units import short_name
from armlab.runtime.plan import Plan
from armlab.ui.shared.colours import tensor_colour

MAX_BLOCKS = 10_000

Sharing = Literal["", "in place", "alias", "part", "interleaved"]


@dataclass
class Occupant:
    """A tensor of a plan, or a block of a bare layout. It is needed over steps [start, end).

    Its bytes lie in [offset, stop) of the arena, or of its own buffer if `kind` is not "arena".
    An interleaved part has only some of those, and is drawn as `size` bytes from `drawn_at`.
    """

    name: str
    colour: str
    kind: str
    storage: str
    start: int
    end: int
    offset: int
    stop: int
    size: int
    drawn_at: int
    summary: str = ""
    sharing: Sharing = ""
    reason: str = ""
    state: Literal["", "kept", "next"] = ""  # it lasts from run to run, or takes that one's place
    ring: str = ""  # what it holds of the whole tensor, if it is a ring
    writes: bool = True
    values: list[str] = field(default_factory=list)  # the names that select it
    overwrites: list[int] = field(default_factory=list)  # indices of occupants


def layout_occupants(layout: Layout) -> list[Occupant]:
    _check_size(len(layout.blocks))
    occupants = [
        Occupant(
            name=block.name,
            colour=tensor_colour(block.name),
            kind="arena",
            storage=str(number),  # names need not be unique
            start=block.start,
            end=block.end,
            offset=offset,
            stop=offset + block.size,
            size=block.size,
            drawn_at=offset,
            values=[block.name],
        )
        for number, (block, offset) in enumerate(zip(layout.blocks, layout.offsets, strict=True))
    ]
    return _in_order(occupants)


def plan_occupants(plan: Plan, memory: str = HOST) -> list[Occupant]:
    _check_size(len(plan.tensors))
    layout, placements = plan.arenas[memory], plan.tensors
    bases = {block.name: at for block, at in zip(layout.blocks, layout.offsets, strict=True)}
    writers = {name: step for step in plan.steps for name in step.outputs}
    states = plan._compiled.program.state
    nexts = {placements[after].storage for after in states.values()}
    occupants = []
    for name, placement in placements.items():
        if placement.kind == "constant" or placement.memory != memory:
            continue
        info, step = placement.info, writers.get(name)
        base, size = bases.get(placement.storage, 0), dense(info).nbytes
        sharing: Sharing = ""
        if step and step.bytes_written and _shares_with_input(plan, name, step.inputs):
            sharing = "in place"
        elif placement.storage != name:
            whole = dense(placements[placement.storage].info).nbytes
            sharing = "alias" if size == whole else "part" if _is_solid(info) else "interleaved"
        occupant = Occupant(
            name=name,
            colour=tensor_colour(name),
            kind=placement.kind,
            storage=placement.storage,
            start=placement.start,
            end=placement.end,
            offset=base + info.offset,
            stop=base + info.nbytes,
            size=size,
            drawn_at=base + (_gathered_offset(info) if sharing == "interleaved" else info.offset),
            summary=describe(placement.ring.whole if placement.ring else info),
            sharing=sharing,
            reason=placement.reason,
            ring=_describe_ring(placement.ring) if placement.ring else "",
            writes=bool(step.bytes_written) if step else placement.kind == "arena",  # or scratch
            values=[name, *(step.values if step and len(step.outputs) == 1 else ())],
        )
        if placement.storage in states or placement.storage in nexts:
            occupant.state = "kept" if placement.storage in states else "next"
        if name in states:  # and not only until its last reader
            occupant.start, occupant.end = 0, len(plan.steps)
        occupants.append(occupant)
    return _in_order(occupants)


def fate(occupant: Occupant, occupants: list[Occupant], position: int) -> str:
    """Why a tensor's bytes are not what a reader may expect, after `position` steps."""
    if occupant.kind != "input" and position <= occupant.start:
        return f"Not computed until step {occupant.start}."
    for later in occupants:
        if occupant.start < later.start < position and _destroys(later, occupant):
            whole = later.offset <= occupant.offset and occupant.stop <= later.stop
            how = (
                "Overwritten" if whole and later.sharing != "interleaved" else "Partly overwritten"
            )
            return f"{how} by {short_name(later.name)} at step {later.start}."
    if position > occupant.end:
        return f"Not needed after step {occupant.end - 1}; its bytes are still there."
    return occupant.ring and f"Only {occupant.ring}."


def _describe_ring(ring: Ring) -> str:
    lanes = f", for each of {ring.lanes} threads" if ring.lanes > 1 else ""
    return f"a ring of {ring.rows} of its {ring.height:,} rows{lanes}"


def _check_size(count: int) -> None:
    if count > MAX_BLOCKS:
        raise ArgumentError(f"the Memory view draws up to {MAX_BLOCKS:,} blocks, not {count:,}")


def _shares_with_input(plan: Plan, name: str, inputs: tuple[str, ...]) -> bool:
    tensors = plan.tensors
    place = tensors[name].storage, tensors[name].info.offset
    return any((tensors[source].storage, tensors[source].info.offset) == place for source in inputs)


def _is_solid(info: TensorInfo) -> bool:
    return is_dense(with_strides(info, info.strides, 0))


def _gathered_offset(info: TensorInfo) -> int:
    """Where an interleaved part would start if each part's runs of bytes were put together."""
    run = info.dtype.itemsize
    for axis in reversed(range(len(info.shape))):
        if info.shape[axis] > 1 and (pitch := info.strides[axis]) != run:
            within = info.offset % pitch
            return info.offset - within + within * math.prod(info.shape[: axis + 1])
        run *= info.shape[axis]
    return info.offset


def _destroys(later: Occupant, earlier: Occupant) -> bool:
    """Within one storage, only a step in place does: parts lie beside each other."""
    if later.storage == earlier.storage:
        return later.sharing == "in place"
    overlap = later.offset < earlier.stop and earlier.offset < later.stop
    return later.writes and overlap and later.kind == earlier.kind == "arena"


def _in_order(occupants: list[Occupant]) -> list[Occupant]:
    """Sorts by first step, and finds whose bytes each one was written over."""
    occupants.sort(key=lambda occupant: occupant.start)
    edges = np.unique([edge for occupant in occupants for edge in (occupant.offset, occupant.stop)])
    holders = np.full(len(edges), -1)
    for number, occupant in enumerate(occupants):
        if occupant.kind != "arena":
            continue
        held = holders[slice(*edges.searchsorted([occupant.offset, occupant.stop]))]
        earlier = dict.fromkeys(held[held >= 0].tolist())
        occupant.overwrites = [other for other in earlier if _destroys(occupant, occupants[other])]
        if occupant.sharing != "interleaved":  # the rest of those bytes wait for the other parts
            held[:] = number
    return occupants
