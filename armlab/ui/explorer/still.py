"""The Explorer's still: the operands and results, and the arithmetic of the chosen element."""

import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

from armlab.ui.still import Cell, Grid, Panel, Still, Table
from armlab.ui.still.canvas import RULE, tint

_MOST_ROWS = 9


def explorer_still(
    operator: str, parameters: Mapping[str, Any], board: dict[str, Any], fault: str
) -> Still:
    given = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in parameters.items())
    panels = [_sheet(sheet) for sheet in (*board["inputs"], *board["outputs"])]
    still = Still(operator, panels, fault or given)
    if not (trace := board["trace"]):
        return still
    stages = [Panel(each["title"], Table(list(_rows(each)))) for each in trace["stages"][-3:]]
    return still + Still(f"{trace['element']} = {trace['kernel']}", stages, trace.get("reason", ""))


def _sheet(sheet: dict[str, Any]) -> Panel:
    def cell(each: dict[str, Any]) -> Cell:
        if each["kind"] == "outside":
            return Cell(each["text"], RULE, "dashed", each["marked"])
        colour = tint(sheet["colour"], 0.08 + 0.5 * each["shade"])
        style: Any = "filled" if each["kind"] == "value" else "hatched"
        return Cell(each["text"], colour, style, each["marked"])

    plane = sheet["planes"][0]
    cells = [list(map(cell, row)) for row in plane["cells"]]
    grid = Grid(cells, list(map(str, plane["rows"])), list(map(str, plane["columns"])))
    caption = "\n".join(filter(None, (sheet["summary"], sheet["quantization"])))
    return Panel(sheet["name"] + plane["label"], grid, caption, sheet["colour"])


def _rows(stage: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for row in stage["rows"][:_MOST_ROWS]:
        yield ", ".join(f"{e['name']} = {e['value']}" for e in row["elements"]), row["working"]
    if (more := len(stage["rows"]) + stage["moreRows"] - _MOST_ROWS) > 0:
        yield f"and {more:,} more", ""
    yield from stage["lines"][-_MOST_ROWS:]
