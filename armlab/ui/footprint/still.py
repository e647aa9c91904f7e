"""The Footprint view's still: RAM and flash, with a stacked bar for each target."""

from collections.abc import Sequence
from itertools import accumulate

from armlab.reports.units import format_bytes
from armlab.ui.footprint.bars import Bar, TargetFootprint
from armlab.ui.still import Panel, Still, Table
from armlab.ui.still.charts import Axis, Box, Chart, Line

_FARTHEST_SIZE = 4  # times the longest bar; a larger size would leave nothing to see of the parts


def footprint_still(footprints: Sequence[TargetFootprint]) -> Still:
    notes = " ".join(f"{each.target}: {each.note}" for each in footprints if each.note)
    if not (counted := [each for each in footprints if each.bars]):
        return Still("Footprint", note=notes or "There is no plan to count.")
    names, panels = [each.target for each in counted], []
    for bars in zip(*(each.bars for each in counted), strict=True):
        panels.append(Panel(bars[0].title, _chart(names, bars)))
        rows = [(name, bar.text, bar.verdict) for name, bar in zip(names, bars, strict=True)]
        panels.append(Panel("", Table(rows)))
    return Still("Footprint of the export", panels, notes)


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
