"""Arenas, other planners' layouts and handle events, as the Memory view draws them."""

import math
from collections.abc import Mapping, Sequence
from typing import TypedDict

from armlab import memory
from armlab.errors import ArmlabError
from armlab.memory import Layout
from armlab.memory.event_log import Event
from armlab.memory.planners import Planner
from armlab.reports.runs import step_names
from armlab.runtime.plan import Plan
from armlab.ui.memory.occupancy import Occupant
from armlab.ui.memory.walkthrough import Walkthrough
from armlab.ui.shared.colours import tensor_colour

_SEARCH_SECONDS = 0.3


class Packing(TypedDict):
    planner: str
    offsets: Sequence[int]
    bytes: int
    optimal: bool


class ArenaStep(TypedDict):
    node: str
    kernel: str


class Arena(Packing):
    memory: str  # "host" or a back end
    device: str
    target: str
    blocks: list[tuple[int, int, int]]  # start, end and size
    names: list[str]
    aliases: Mapping[str, str]  # the names that a model's signature gives its ends
    colours: list[str]
    peak: int
    peak_step: int | None
    occupants: list[Occupant]  # in the order of their first steps
    steps: list[ArenaStep] | None  # None for a bare layout
    streams: list[tuple[int, int]]  # each one's first step, and the one after its last
    stops: list[int]
    address: int | None  # None unless there is a real run


class FailedPacking(TypedDict):
    planner: str
    error: str


class Rivals(TypedDict):
    alignment: int
    layouts: list[Packing | FailedPacking]


class HandleEvent(TypedDict):
    sequence: int
    time_ns: int
    kind: str
    tensor: str
    colour: str
    address: int
    nbytes: int
    backend: str
    detail: str


def describe_arena(
    name: str,
    layout: Layout,
    occupants: list[Occupant],
    plan: Plan | None,
    run: Walkthrough | None,
    aliases: Mapping[str, str],
) -> Arena:
    device = plan.devices.get(name) if plan else None
    return {
        **_packing(layout, layout.planner),
        "memory": name,
        "device": device.name if device else "",
        "target": plan.target.name if plan else "host",
        "blocks": [(block.start, block.end, block.size) for block in layout.blocks],
        "names": [block.name for block in layout.blocks],
        "aliases": aliases,
        "colours": [tensor_colour(block.name) for block in layout.blocks],
        "peak": layout.peak_live_bytes,
        "peak_step": max((block.start for block in layout.peak_blocks), default=None),
        "occupants": occupants,
        "steps": _steps(plan) if plan else None,
        "streams": [(each.steps.start, each.steps.stop) for each in plan.streams] if plan else [],
        "stops": stops_of(plan, occupants),
        "address": run.address(name) if run else None,
    }


def stops_of(plan: Plan | None, occupants: list[Occupant]) -> list[int]:
    """The counts of steps done that stepping stops at. A bare layout's may be millions apart."""
    if plan:
        return list(range(len(plan.steps) + 1))
    first = min((each.start for each in occupants), default=0)
    last = max((each.end for each in occupants), default=0)
    after = {edge + 1 for each in occupants for edge in (each.start, each.end) if edge < last}
    return sorted({first, last, *after})


def compare_planners(layout: Layout, planners: Sequence[Planner]) -> Rivals:
    # A layout does not record its alignment, but its offsets show it.
    alignment = math.gcd(64, *layout.offsets)
    layouts: list[Packing | FailedPacking] = []
    for planner in planners:
        name = getattr(planner, "__name__", str(planner or "default"))
        try:
            rival = memory.plan(layout.blocks, planner, alignment, time_limit=_SEARCH_SECONDS)
            layouts.append(_packing(rival, name))
        except ArmlabError as error:
            layouts.append(FailedPacking(planner=name, error=str(error)))
    return Rivals(alignment=alignment, layouts=layouts)


def describe_event(event: Event) -> HandleEvent:
    return HandleEvent(
        sequence=event.sequence,
        time_ns=event.time_ns,
        kind=event.kind,
        tensor=event.tensor,
        colour=tensor_colour(event.tensor),
        address=event.address,
        nbytes=event.nbytes,
        backend=event.backend,
        detail=event.detail,
    )


def _steps(plan: Plan) -> list[ArenaStep]:
    named = zip(step_names(plan.steps), plan.steps, strict=True)
    return [ArenaStep(node=name, kernel=step.kernel) for name, step in named]


def _packing(layout: Layout, planner: str) -> Packing:
    return Packing(
        planner=planner, offsets=layout.offsets, bytes=layout.arena_bytes, optimal=layout.optimal
    )
