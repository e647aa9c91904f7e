"""The Footprint view's still: RAM and flash, with a stacked bar for each target."""

from collections.abc import Sequence
from itertools import accumulate

from armlab.reports.units import format_bytes
from armlab.ui.footprint.bars import Bar, TargetFootprint
from armlab.ui.footprint.tradeoff import Tradeoff
from armlab.ui.still import Panel, Still, Table
from armlab.ui.still.charts import Axis, Box, Chart, Dot, Line

_FARTHEST_SIZE = 4  # times the longest bar; a larger size would leave nothing to see of the parts


def footprint_still(
    footprints: Sequence[TargetFootprint], tradeoff: Tradeoff | None = None
) -> Still:
    notes = " ".join(f"{each.target}: {each.note}" for each in footprints if each.note)
    if not (counted := [each for each in footprints if each.bars]):
        return Still("Footprint", note=notes or "There is no plan to count.")
    names, panels = [each.target for each in counted], []
    for bars in zip(*(each.bars for each in counted), strict=True):
        panels.append(Panel(bars[0].title, _chart(names, bars)))
        rows = [(name, bar.text, bar.verdict) for name, bar in zip(names, bars, strict=True)]
        panels.append(Panel("", Table(rows)))
    if tradeoff:
        panels.append(Panel("RAM against time", _tradeoff_chart(tradeoff)))
    return Still("Footprint of the export", panels, notes)


def _tradeoff_chart(tradeoff: Tradeoff) -> Chart:
    points = [point for each in tradeoff.series for point in each.points]
    largest, slowest = max(p.ram for p in points), max(0.01, *(p.slowdown for p in points))
    lines = [Line([point[:2] for point in each.points], each.colour) for each in tradeoff.series]
    dots = [Dot(at, line.colour) for line in lines for at in line.points]
    if tradeoff.size and tradeoff.size <= _FARTHEST_SIZE * largest:
        lines.append(Line([(tradeoff.size, -slowest), (tradeoff.size, 2 * slowest)]))
    x = Axis.linear(0, 1.03 * max(largest, lines[-1].points[0][0]), format_bytes, "RAM")
    y = Axis.linear(-0.05 * slowest, 1.1 * slowest, lambda at: f"+{100 * at:g}%", "modelled time")
    legend = {each.title: each.colour for each in tradeoff.series}
    return Chart(x, y, lines=lines, dots=dots, legend=legend, height=120)


def _chart(names: Sequence[str], bars: Sequence[Bar]) -> Chart:
    longest = max(bar.bytes for bar in bars)
    boxes, lines, legend = [], [], {}
    for lane, bar in enumerate(bars):
        ends = accumulate(each.bytes for each in bar.segments)
        for each, end in zip(bar.segments, ends, strict=True):
            boxes.append(Box((end - each.bytes, end), (lane + 0.15, lane + 0.85), each.colour))
            legend[each.kind + f" ({each.basis})" * (each.basis != "exact")] = each.colour
        if bar.size and bar.size <= _FARTHEST_SIZE * longest:
            lines.append(Line([(bar.size, lane), (bar.size, lane + 1)]))
    x = Axis.linear(0, 1.03 * max([longest, *(each.points[0][0] for each in lines)]), format_bytes)
    return Chart(x, Axis.lanes(names), boxes, lines, legend=legend, height=22 * len(bars))
