"""The Profile view's still: the slowest steps, the roofline, and the last run's timeline."""

import numpy as np

from armlab.reports.roofs import RoofChart, roof_charts
from armlab.reports.runs import Runs, describe_not_run, step_names
from armlab.reports.units import format_count, format_seconds
from armlab.ui.profile.timeline import timeline
from armlab.ui.shared.colours import PALETTE, tensor_colour
from armlab.ui.still import Panel, Still
from armlab.ui.still.canvas import MUTED
from armlab.ui.still.charts import HALF_WIDTH, Axis, Box, Chart, Dot, Line, bar_chart

_MOST_BARS = 12
_NAMED_OPERATORS = 3


def profile_still(runs: Runs | None, pinned: Runs | None) -> Still:
    if runs is None:
        return Still("Profile", note="There are no runs yet.")
    title = f"Profile: {format_seconds(runs.spread[1])} a run"
    note = f"The median of {len(runs.run_seconds):,}, on {runs.setting}."
    if runs.not_run:
        title = f"Profile: {format_seconds(runs.spread[1])} for the part that ran"
        note += f" This leaves out {describe_not_run(runs.not_run)}."
    panels = [_slowest(runs), *(_roofline(runs, chart) for chart in roof_charts(runs)[:1])]
    panels.append(_timeline(runs))
    if pinned and not runs.difference_from(pinned):
        both = (("pinned", pinned, MUTED), ("now", runs, PALETTE[0]))
        bars = [(name, each.spread[1], colour) for name, each, colour in both]
        chart = bar_chart(bars, format_seconds, "median time of a run")
        panels.insert(0, Panel(f"Against the pinned runs, on {pinned.setting}", chart))
    return Still(title, panels, note)


def _names(runs: Runs) -> list[str]:
    return [
        f"{step.kernel} for {name}" if step.operator == "transfer" else name
        for step, name in zip(runs.steps, step_names(runs.steps), strict=True)
    ]


def _slowest(runs: Runs) -> Panel:
    seconds, names = runs.step_spread[1], _names(runs)
    steps = [runs.steps[index] for index in sorted(np.argsort(-seconds)[:_MOST_BARS])]
    bars = [(names[s.index], float(seconds[s.index]), tensor_colour(s.outputs[0])) for s in steps]
    title = f"The {len(bars)} slowest of {len(seconds)} steps"
    chart = bar_chart(bars, format_seconds, "median time", HALF_WIDTH)
    return Panel(title if len(bars) < len(seconds) else "Time by step", chart)


def _roofline(runs: Runs, chart: RoofChart) -> Panel:
    operators = [runs.steps[dot.step].operator for dot in chart.dots]
    named = sorted(dict.fromkeys(operators), key=operators.count, reverse=True)
    legend = dict(zip(named[:_NAMED_OPERATORS], PALETTE, strict=False))
    dots = [
        Dot((dot.x, dot.y), legend.get(operator, MUTED))
        for dot, operator in zip(chart.dots, operators, strict=True)
    ]
    if len(named) > _NAMED_OPERATORS:
        legend["others"] = MUTED
    x = Axis.powers(*chart.x, format_count, chart.across)
    y = Axis.powers(*chart.y, format_count, chart.unit)
    lines = [Line(points, MUTED) for points in chart.lines]
    drawn = Chart(x, y, (), lines, dots, legend, HALF_WIDTH, height=177)
    return Panel("Roofline", drawn, f"Roofs: {chart.legend}")


def _timeline(runs: Runs) -> Panel:
    spans, lanes = timeline(runs.latest)
    origin = int(spans["start_ns"].min()) if len(spans) else 0
    boxes, names = [], _names(runs)
    for index, lane, start, end in spans[["step", "thread", "start_ns", "end_ns"]].tolist():
        step, seconds = runs.steps[index], ((start - origin) / 1e9, (end - origin) / 1e9)
        boxes.append(Box(seconds, (lane, lane + 0.9), tensor_colour(step.outputs[0]), names[index]))
    x = Axis.linear(0, max((box.x[1] for box in boxes), default=0), format_seconds, "time")
    y = Axis.lanes([f"thread {name}" if name.isdigit() else name for name in lanes])
    return Panel("The last run", Chart(x, y, boxes, height=18 * max(1, len(lanes))))
