"""The arithmetic of one element, for the stills of Trace and the Explorer."""

from collections.abc import Sequence

from armlab.ui.still import Panel, Still, Table
from armlab.ui.trace.stages import Read, ShownStage

_MOST_STAGES, _MOST_ROWS, _MOST_LINES = 3, 9, 10


def arithmetic_still(element: Read, stages: Sequence[ShownStage], remark: str) -> Still:
    panels = [_panel(stage, len(stages) > 1) for stage in stages[:_MOST_STAGES]]
    if len(stages) > _MOST_STAGES:
        remark = f"{_MOST_STAGES} of its {len(stages):,} stages"
    return Still(_written(element), panels, remark)


def _written(read: Read) -> str:
    return f"{read['name']}{read['index'] or ''} = {read['value']}"


def _panel(stage: ShownStage, is_one_of_many: bool) -> Panel:
    rows = [(", ".join(map(_written, row["reads"])), row["working"]) for row in stage["rows"]]
    if (more := len(rows) + stage["more_rows"] - _MOST_ROWS) > 0:
        rows[_MOST_ROWS:] = [(f"and {more:,} more", "")]
    lines = stage["lines"]
    if len(lines) > _MOST_LINES:
        lines = [*lines[:2], ("…", ""), *lines[3 - _MOST_LINES :]]
    return Panel(stage["title"] + f": {stage['result']}" * is_one_of_many, Table([*rows, *lines]))
