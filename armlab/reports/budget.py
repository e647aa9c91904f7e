"""Whether a plan's working bytes fit a budget, and which tensors are in the way."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from armlab.reports.units import format_bytes
from armlab.runtime.footprint import Footprint


class Breaker(NamedTuple):
    """A block of an arena, by its index, or else an input or an output."""

    name: str
    size: int
    memory: str | None = None
    block: int | None = None


@dataclass(frozen=True)
class Verdict:
    """`spare` is negative if the plan does not fit. The largest breaker comes first."""

    budget: int
    spare: int
    breakers: list[Breaker]
    reason: str

    @property
    def summary(self) -> str:
        if self.spare < 0:
            return f"{format_bytes(-self.spare)} over"
        return f"fits, {format_bytes(self.spare)} to spare"


def judge(footprint: Footprint, budget: int) -> Verdict:
    spare = budget - footprint.working_bytes
    room = spare + footprint.arena_bytes
    if spare >= 0:
        return Verdict(budget, spare, [], "")
    if room < 0:
        breakers = [Breaker(*each) for each in footprint.own_buffers.items()]
        reason = f"The inputs, outputs and scratch alone take {format_bytes(budget - room)}."
    elif breakers := _too_large(footprint, room):
        reason = f"The arena may have {format_bytes(room)}. Without these, every step would fit."
    else:
        breakers = [
            Breaker(block.name, block.size, memory, index)
            for memory, layout in footprint.arenas.items()
            for index, block in enumerate(layout.blocks)
            if layout.offsets[index] + block.size > layout.arena_bytes + spare
        ]
        reason = "Each step's tensors fit, but not as they are packed. Another planner may fit."
    if footprint.threads > 1:
        reason += " Each thread has its own scratch and rings, so fewer threads need less."
    return Verdict(budget, spare, sorted(breakers, key=lambda each: -each.size), reason)


def _too_large(footprint: Footprint, room: int) -> list[Breaker]:
    """At each step, the largest live blocks that must go for the others to fit in `room`."""
    placed = [
        (Breaker(block.name, block.size, memory, index), block.start, block.end)
        for memory, layout in footprint.arenas.items()
        for index, block in enumerate(layout.blocks)
    ]
    placed.sort(key=lambda each: each[0].size)
    sizes, starts, ends = np.array([(each.size, start, end) for each, start, end in placed]).T
    must_go = np.zeros(len(placed), bool)
    for step in np.unique(starts):
        alive = np.flatnonzero((starts <= step) & (step < ends))
        must_go[alive[sizes[alive].cumsum() > room]] = True
    return [placed[index][0] for index in np.flatnonzero(must_go)]
