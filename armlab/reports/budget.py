"""The memory that a plan needs, whether that fits a budget, and what would make it fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np

from armlab.deploy.footprint import ExportFootprint
from armlab.errors import ArmlabError, BackendError
from armlab.graph.graph import Graph
from armlab.memory import Layout
from armlab.memory.devices import HOST
from armlab.reports.runs import describe_not_run, setting_of
from armlab.reports.units import format_bytes, short_name
from armlab.runtime.footprint import Footprint
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.targets.target import HOST as HOST_TARGET

_NAMED_PARTS, _NAMED_SHARE = 4, 0.01


@dataclass(frozen=True)
class Requirement:
    """The bytes that armlab can count, and phrases for what it cannot.

    On this machine they are the working bytes. For another target they are its export's RAM.
    """

    footprint: Footprint = field(repr=False)
    setting: str = ""
    left_out: tuple[str, ...] = ()
    export_ram: dict[str, int] | None = None  # by part

    @property
    def is_export(self) -> bool:
        return self.export_ram is not None

    @property
    def parts(self) -> dict[str, int]:
        return self.footprint.parts if self.export_ram is None else self.export_ram

    @property
    def bytes(self) -> int:
        return sum(self.parts.values())

    @property
    def is_total(self) -> bool:
        return not self.left_out

    @property
    def text(self) -> str:
        return ("" if self.is_total else "at least ") + format_bytes(self.bytes)

    @property
    def caveat(self) -> str:
        return "" if self.is_total else f"This leaves out {_listed(self.left_out)}."

    @property
    def note(self) -> str:
        counted = f"Arena, scratch, inputs and outputs on {self.setting}." if self.setting else ""
        counted = f"The RAM of the export for {self.setting}." if self.is_export else counted
        return f"{counted} {self.caveat}".strip()

    @property
    def sentence(self) -> str:
        needs = f"needs {'' if self.is_total else 'at least '}{self.bytes:,} bytes"
        if self.is_export:
            return f"On {self.setting}, the export {needs} of RAM. {self.caveat}".strip()
        parts = "with its inputs, outputs and scratch"
        return f"On {self.setting}, a run {needs}, {parts}. {self.caveat}".strip()


class Breaker(NamedTuple):
    """A block of an arena, by its index, or else an input or an output."""

    name: str
    size: int
    memory: str | None = None
    block: int | None = None


@dataclass(frozen=True)
class Verdict:
    """`spare` is negative if the plan does not fit. The largest breaker comes first."""

    outcome: Literal["fits", "over", "unknown"]
    budget: int
    spare: int
    summary: str
    reason: str = ""
    breakers: tuple[Breaker, ...] = ()


@dataclass(frozen=True)
class Remedy:
    """Settings that were compiled. `text` names those that differ from the plan's.

    For a target other than this machine, `working_bytes` is the RAM of the export.
    """

    text: str
    threads: int
    optimize: Literal["speed", "memory"]
    model_alone: bool
    working_bytes: int
    fits: bool


def requirement(source: Plan | Profile | Layout, not_run: Sequence[str] = ()) -> Requirement:
    """`not_run` names the nodes of the user's pipeline that are missing from the plan."""
    if isinstance(source, Layout):
        return Requirement(Footprint({HOST: source}, {}, source.arena_bytes))
    delegates = dict.fromkeys(step.backend for step in source.steps if step.operator == "partition")
    left_out = [f"the memory that {name} keeps for itself" for name in delegates]
    left_out += [describe_not_run(not_run)] if not_run else []
    target = source.target.name if isinstance(source, Plan) else source.target
    if target == HOST_TARGET:
        return Requirement(source._footprint, setting_of(source), tuple(left_out))
    exported = _export_of(source)
    if exported is None:
        ram = {"arena": source._footprint.arenas[HOST].peak_live_bytes}
        left_out.append("all but the arena, since the plan cannot be exported as C")
    else:
        ram = {part.name: part.bytes for part in exported.ram_parts}
        left_out += exported.left_out
    setting = f"{target}, {source.threads} thread{'s' * (source.threads != 1)}"
    return Requirement(source._footprint, setting, tuple(left_out), ram)


def _export_of(source: Plan | Profile) -> ExportFootprint | None:
    try:
        return source.footprint if isinstance(source, Plan) else source._export_footprint
    except BackendError:
        return None


def judge(source: Plan | Requirement, budget: int) -> Verdict:
    need = source if isinstance(source, Requirement) else requirement(source)
    footprint, spare = need.footprint, budget - need.bytes
    if spare >= 0 and need.is_total:
        return Verdict("fits", budget, spare, f"fits, {format_bytes(spare)} to spare")
    if spare >= 0:
        return Verdict("unknown", budget, spare, "cannot tell", need.caveat)
    reasons = [_describe_export(need) if need.is_export else _describe_parts(footprint)]
    reasons.append(need.caveat)
    if need.is_export:  # its inputs and outputs share the arena, so they are not always alive
        breakers = [Breaker(*own) for own in footprint.own_buffers.items() if own[1] > budget]
        breakers += _past_the_room(footprint, spare)
    elif not (breakers := _too_large(footprint, budget)):
        breakers = _past_the_room(footprint, spare)
        reasons += ["Each step's tensors fit, but not as they are packed. Another planner may fit."]
    summary = f"{'' if need.is_total else 'at least '}{format_bytes(-spare)} over"
    largest_first = tuple(sorted(breakers, key=lambda each: -each.size))
    return Verdict("over", budget, spare, summary, " ".join(filter(None, reasons)), largest_first)


def find_remedies(
    plan: Plan,
    budget: int,
    model_alone: Graph | None = None,
    is_wanted: Callable[[], bool] = lambda: True,
) -> list[Remedy]:
    """The fewest changes that make `plan` fit; or, if none do, those that need the least.

    `model_alone` is the plan's model without its preprocessing. The search stops as soon as
    `is_wanted` says no. There is no remedy for a plan whose memory cannot all be counted.
    """
    need = requirement(plan)
    if need.bytes <= budget or not need.is_total:
        return []
    changes: dict[str, Any] = {"optimize": "memory", "threads": 1, "graph": model_alone}
    present = {"optimize": plan._arguments.keywords["optimize"], "threads": plan.threads}
    possible = [name for name, value in changes.items() if value not in (None, present.get(name))]
    tried: dict[frozenset[str], Remedy] = {}
    for count in range(1, len(possible) + 1):
        for names in map(frozenset, combinations(possible, count)):
            if not is_wanted() or any(fewer < names and tried[fewer].fits for fewer in tried):
                continue
            chosen = {name: changes[name] for name in names}
            # One thread needs least. If that fits, the user keeps as many as still do.
            while remedy := _try(plan, budget, chosen):
                if remedy.fits or names not in tried:
                    tried[names] = remedy
                if not (remedy.fits and "threads" in names and 2 * remedy.threads < plan.threads):
                    break
                chosen["threads"] *= 2
    smaller = [each for each in tried.values() if each.working_bytes < need.bytes]
    least = sorted(smaller, key=lambda each: each.working_bytes)[:1]
    return [each for each in smaller if each.fits] or least


def _try(plan: Plan, budget: int, changes: dict[str, Any]) -> Remedy | None:
    """None if the plan does not compile so."""
    arguments, alone = plan._arguments, changes.get("graph")
    threads = changes.get("threads", plan.threads)
    optimize = changes.get("optimize", arguments.keywords["optimize"])
    keywords = {**arguments.keywords, "threads": threads, "optimize": optimize, "pool": None}
    arguments = replace(arguments, keywords=keywords)
    if alone:
        arguments = replace(arguments, graph=alone, keywords=keywords | {"watch": None})
    try:
        with arguments.compile({} if alone else plan.inputs) as other:
            needed = requirement(other).bytes
    except ArmlabError:
        return None
    phrases = {
        "graph": "the model alone",
        "optimize": 'optimize="memory"',
        "threads": f"{threads} thread{'s' * (threads != 1)}",
    }
    text = _listed([phrase for name, phrase in phrases.items() if name in changes])
    return Remedy(text, threads, optimize, alone is not None, needed, needed <= budget)


def _describe_parts(footprint: Footprint) -> str:
    """Such as "The input 'photo' takes 406 kB, the arena 301 kB and scratch 12 kB."."""
    scratch, threads = footprint.parts.get("scratch", 0), footprint.threads
    parts = [
        (size, f"the {footprint.tensors[name].kind} {short_name(name)!r}", "")
        for name, size in footprint.own_buffers.items()
    ]
    each = f" ({format_bytes(scratch / threads)} for each of {threads} threads)"
    parts += [(footprint.arena_bytes, "the arena", ""), (scratch, "scratch", each * (threads > 1))]
    first, *others = sorted(parts, reverse=True)[:_NAMED_PARTS]
    largest = [first, *(part for part in others if part[0] > _NAMED_SHARE * first[0])]
    phrases = [
        f"{name}{' takes' * (rank == 0)} {format_bytes(size)}{remark}"
        for rank, (size, name, remark) in enumerate(largest)
    ]
    text = _listed(phrases)
    return f"{text[0].upper()}{text[1:]}."


def _describe_export(need: Requirement) -> str:
    largest = sorted(need.parts.items(), key=lambda part: -part[1])[:_NAMED_PARTS]
    parts = _listed([f"the {name} ({format_bytes(size)})" for name, size in largest])
    return f"The budget is held against the export's RAM. Its largest parts are {parts}."


def _past_the_room(footprint: Footprint, spare: int) -> list[Breaker]:
    """The blocks that reach past what the budget leaves for their arena."""
    return [
        Breaker(block.name, block.size, memory, index)
        for memory, layout in footprint.arenas.items()
        for index, block in enumerate(layout.blocks)
        if layout.offsets[index] + block.size > layout.arena_bytes + spare
    ]


def _too_large(footprint: Footprint, budget: int) -> list[Breaker]:
    """At each step, the largest live tensors that must go for the others to fit."""
    placed = [
        (Breaker(block.name, block.size, memory, index), block.start, block.end)
        for memory, layout in footprint.arenas.items()
        for index, block in enumerate(layout.blocks)
    ]
    last = max((end for _, _, end in placed), default=1)
    placed += [(Breaker(*own), 0, last) for own in footprint.own_buffers.items()]
    placed.sort(key=lambda each: each[0].size)
    sizes, starts, ends = np.array([(each.size, start, end) for each, start, end in placed]).T
    room = budget - footprint.parts.get("scratch", 0)
    must_go = np.zeros(len(placed), bool)
    for step in np.unique(starts):
        alive = np.flatnonzero((starts <= step) & (step < ends))
        must_go[alive[sizes[alive].cumsum() > room]] = True
    return [placed[index][0] for index in np.flatnonzero(must_go)]


def _listed(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
