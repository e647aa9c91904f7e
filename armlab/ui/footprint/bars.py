"""A plan's RAM and flash as two bars, each with its parts and a verdict."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from armlab.deploy.footprint import Part, footprint_of
from armlab.deploy.program import program_of
from armlab.reports.runs import describe_not_run
from armlab.reports.shares import Share, shares_of
from armlab.reports.units import format_bytes
from armlab.runtime.plan import Plan
from armlab.ui.shared.colours import PALETTE

# Each part's colour, by its place in the palette, and what it is.
_PARTS = {
    "arena": (0, "These tensors are alive at the fullest step. The others reuse their bytes."),
    "state": (2, "This lasts from one run to the next."),
    "scratch": (1, "All layers share it. Each thread has as much as the neediest kernel asks for."),
    "loaded plan": (7, "The executor's own tables of steps and buffers."),
    "stack": (3, "Room for the deepest kernel on each thread. It belongs to no layer."),
    "static data": (8, "The table of kernels, and any pool of threads. It belongs to no layer."),
    "packed weights": (4, "Each layer's weights, in the order in which its kernel reads them."),
    "other constants": (2, "Constants that a kernel reads as they are."),
    "steps and tables": (6, "Each step's description. The rest is the image's other tables."),
    "code": (5, "The executor and the kernels in use, from their measured sizes."),
}


class Segment(NamedTuple):
    name: str
    kind: str  # the same for "stack" and "4 stacks"
    bytes: int
    basis: Literal["exact", "allowance", "estimate"]
    colour: str
    about: str
    shares: list[Share]


class Bar(NamedTuple):
    title: str
    bytes: int
    text: str
    size: int | None  # that the target has
    outcome: Literal["fits", "over", "unknown"]
    verdict: str
    segments: list[Segment]


class TargetFootprint(NamedTuple):
    """With no bars, the note says why."""

    target: str
    setting: str
    bars: list[Bar]
    note: str


def describe_footprint(plan: Plan, title: str, not_run: Sequence[str]) -> TargetFootprint:
    """Raises for a plan that cannot be exported."""
    program = program_of(plan)
    footprint, shares, target = footprint_of(program), shares_of(program), plan.target
    left_out = [*footprint.left_out, *([describe_not_run(not_run)] if not_run else [])]
    return TargetFootprint(
        title,
        f"{target.isa}, {footprint.threads} thread{'s' * (footprint.threads != 1)}",
        [
            _bar("RAM", footprint.ram_parts, target.ram, shares, not left_out),
            _bar("Flash", footprint.flash_parts, target.flash, shares, not left_out),
        ],
        " ".join(f"This leaves out {phrase}." for phrase in left_out),
    )


def _bar(
    title: str,
    parts: Sequence[Part],
    size: int | None,
    shares: Mapping[str, list[Share]],
    is_total: bool,
) -> Bar:
    total = sum(part.bytes for part in parts)
    about = "≈ " * any(part.basis == "estimate" for part in parts) if is_total else "at least "
    outcome: Literal["fits", "over", "unknown"]
    if size is None:
        outcome, verdict = "unknown", "no size is given"
    elif total > size:
        outcome, verdict = "over", f"{about}{format_bytes(total - size)} over {format_bytes(size)}"
    elif is_total:
        share = f"{total / size:.0%}" if 100 * total >= size else "under 1%"
        outcome, verdict = "fits", f"{share} of {format_bytes(size)}"
    else:
        outcome, verdict = "unknown", f"may not fit {format_bytes(size)}"
    segments = [_segment(part, shares.get(part.name, [])) for part in parts]
    return Bar(title, total, about + format_bytes(total), size, outcome, verdict, segments)


def _segment(part: Part, shares: list[Share]) -> Segment:
    kind = next((kind for kind in _PARTS if kind in part.name), part.name)
    colour, about = _PARTS.get(kind, (-1, ""))
    return Segment(part.name, kind, part.bytes, part.basis, PALETTE[colour], about, shares)
