"""The primitives that count and sum over a whole region: the histogram and the scan."""

from typing import Any

import numpy as np

from armlab.explain.explanation import NoTraceError, Row
from armlab.explain.work import Rule, Work, show
from armlab.primitives import Histogram, Scan
from armlab.primitives.image.histogram import bin_edges

_MOST_TERMS = 16


def _histogram(work: Work, histogram: Histogram) -> Any:
    if len(work.term.inputs) > 1:  # HOG's, whose every element has thousands of stages behind it
        raise NoTraceError("the arithmetic of a weighted histogram is not spelled out here")
    plane, cell_y, cell_x, at = work.place
    channel, number = divmod(at, histogram.bins)
    low, high = (edges := bin_edges(histogram)[number : number + 2]).tolist()
    work.stage.title = f"Histogram, bin {number}"
    extent, (height, width) = work.extent(work.term.inputs[0]), histogram.cell
    rows = range(extent.y)[cell_y * height :][:height]
    columns = range(extent.x)[cell_x * width :][:width]
    work.walk.foresee(len(rows) * len(columns))
    for y in rows:
        for source in work.read_row(plane, y, channel, columns.stop)[columns.start :]:
            if low <= source.value.item() < high:
                work.row(source, working="counts")
    work.stage.lines.append(("the bin holds", " ≤ value < ".join(map(show, edges))))
    count = work.dtype.type(len(work.stage.rows))
    return work.line(f"count, of {len(rows) * len(columns)} read", "", count)


def _scan(work: Work, _: Scan) -> Any:
    work.stage.title = "Sum of all above and to the left"
    plane, height, width, channel = work.place
    work.walk.foresee(height * width)
    rows = [work.read_row(plane, y, channel, width) for y in range(height)]
    work.stage.rows += [Row((source,)) for row in rows for source in row]
    wide: Any = np.float32 if work.dtype == np.float32 else np.int64
    sums = np.zeros(width, wide)
    for row in rows:
        sums += np.array([source.value for source in row], wide)
    numbers = " + ".join(map(show, sums)) if 1 < width <= _MOST_TERMS else ""
    total = work.line("sum of the columns", numbers, sums.cumsum()[-1] if width else wide(0))
    return total if wide is np.float32 else work.keep_low_bits(int(total))


RULES: dict[type, Rule] = {Histogram: _histogram, Scan: _scan}
