"""The Explorer's still: the operands and the results, with what the chosen element reads."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from armlab.ui.explorer.grids import GridCell, ShownTensor
from armlab.ui.still import Cell, Grid, Panel, Still
from armlab.ui.still.canvas import RULE, tint


def explorer_still(
    operator: str, parameters: Mapping[str, Any], tensors: Sequence[ShownTensor], fault: str
) -> Still:
    given = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in parameters.items())
    return Still(operator, list(map(_panel, tensors)), "\n".join(filter(None, (given, fault))))


def _panel(tensor: ShownTensor) -> Panel:
    def cell(each: GridCell) -> Cell:
        if each["kind"] == "outside":
            return Cell(each["text"], RULE, "dashed", each["marked"])
        colour = tint(tensor["colour"], 0.15 + 0.45 * each["shade"])
        is_valid = each["kind"] == "value"
        return Cell(each["text"], colour, "filled" if is_valid else "hatched", each["marked"])

    plane = tensor["planes"][0]
    cells = [list(map(cell, row)) for row in plane["cells"]]
    grid = Grid(cells, list(map(str, plane["rows"])), list(map(str, plane["columns"])))
    caption = "\n".join(filter(None, (tensor["summary"], tensor["quantization"])))
    return Panel(tensor["name"] + plane["label"], grid, caption, tensor["colour"])
