"""The Memory view's still: its arenas and rings, or several planners' layouts side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from armlab.memory import Layout
from armlab.reports.budget import Requirement, judge
from armlab.reports.units import format_bytes
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.still import Panel, Still, Table
from armlab.ui.still.charts import Axis, Box, Chart, Line
from armlab.ui.still.panels import WIDTH

_MOST_RINGS = 8
_PEAK = "The dashed line is the peak, the most bytes that are alive at one step."


def memory_still(need: Requirement | None, budget: int | None) -> Still:
    if need is None:
        return Still("Memory", note="There is no arena to show.")
    footprint, title = need.footprint, f"Memory: {need.text}"
    if budget:
        title += f" against a budget of {format_bytes(budget)} ({judge(need, budget).summary})"
    arenas = {name: layout for name, layout in footprint.arenas.items() if layout.blocks}
    width = (WIDTH + 16) // min(2, len(arenas) or 1) - 16
    panels = [
        Panel(f"The {name} arena, {format_bytes(each.arena_bytes)}", _arena_chart(each, width))
        for name, each in arenas.items()
    ]
    if rings := list(footprint.rings.items()):
        rows = [(name, f"{ring.rows} of its {ring.height} rows") for name, ring in rings]
        more = f"and {len(rows) - _MOST_RINGS} more" * (len(rows) > _MOST_RINGS)
        panels.append(Panel("Rings, and what each holds", Table(rows[:_MOST_RINGS]), more))
    parts = " + ".join(f"{name} {format_bytes(size)}" for name, size in need.parts.items())
    about = f"{need.note} {_PEAK if arenas else 'No tensor needs an arena.'}".strip()
    return Still(title, panels, f"{parts}\n{about}".strip())


def layout_still(layout: Layout) -> Still:
    title = f"{len(layout.blocks):,} blocks in {layout.arena_bytes:,} bytes"
    return Still(title, [Panel(layout.planner, _arena_chart(layout, 560))], _PEAK)


def planners_still(layout: Layout, packings: Sequence[Mapping[str, Any]]) -> Still:
    """The same blocks as each planner packs them, all to one scale."""
    if all(each["planner"] != layout.planner for each in packings):
        own = {"planner": layout.planner, "offsets": layout.offsets, "bytes": layout.arena_bytes}
        packings = [own, *packings]
    highest = max(each.get("bytes", 0) for each in packings)
    width, panels = (WIDTH + 16) // min(3, len(packings)) - 16, []
    for each in packings:
        if each.get("error"):
            panels.append(Panel(each["planner"], caption=each["error"]))
        else:
            chart = _arena_chart(replace(layout, offsets=each["offsets"]), width, 110, highest)
            panels.append(Panel(f"{each['planner']}: {each['bytes']:,} bytes", chart))
    return Still("Planners", panels, _PEAK)


def _arena_chart(layout: Layout, width: int, height: int = 170, highest: int = 0) -> Chart:
    boxes = [
        Box((each.start, each.end), (at, at + each.size), tensor_colour(each.name), each.name)
        for each, at in zip(layout.blocks, layout.offsets, strict=True)
    ]
    first = min((block.start for block in layout.blocks), default=0)
    last = max((block.end for block in layout.blocks), default=0)
    peak = Line([(first, layout.peak_live_bytes), (last, layout.peak_live_bytes)], dashed=True)
    x = Axis.linear(first, last, "{:,.0f}".format, "step", least=1)
    y = Axis.linear(0, 1.03 * (highest or layout.arena_bytes), format_bytes, "address", least=1)
    return Chart(x, y, boxes, [peak], width=width, height=height)
