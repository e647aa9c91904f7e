"""The Microscope's still: the current instruction's lanes, or the figures of each run."""

from armlab.ui.microscope.messages import Instant, LaneRow, Pattern
from armlab.ui.still import Cell, Grid, Panel, Still, Table

_LANES_IN_A_LINE = 24


def lanes_still(instant: Instant, note: str) -> Still:
    rows = (*instant["stage"]["above"], *instant["stage"]["below"])
    return Still(instant["text"], [_panel(row) for row in rows], f"{instant['account']} {note}")


def patterns_still(patterns: list[Pattern]) -> Still:
    panels = []
    for pattern in patterns:
        rows = [("instructions", f"{pattern['instructions']:,}")]
        rows += [(kind, f"{count:,}") for kind, count in pattern["mix"]]
        rows += [(f"L{n} misses", f"{e['misses']:,}") for n, e in enumerate(pattern["levels"], 1)]
        panels.append(Panel(pattern["title"], Table(rows), pattern["note"]))
    return Still("Instructions and misses", panels, "The caches are simulated.")


def _panel(row: LaneRow) -> Panel:
    pairs = zip(row["values"], row["colours"], strict=True)
    cells = [Cell(text, _pale(colour or "#8b929d")) for text, colour in pairs]
    starts = range(0, len(cells), _LANES_IN_A_LINE)
    grid = Grid(
        [cells[start : start + _LANES_IN_A_LINE] for start in starts],
        [f"+{start}" if start else "" for start in starts],
        [str(lane) for lane in range(min(len(cells), _LANES_IN_A_LINE))],
    )
    return Panel(f"{row['name']}, {row['detail']}", grid)


def _pale(colour: str) -> str:
    return "#" + bytes((each + 2 * 255) // 3 for each in bytes.fromhex(colour[1:])).hex()
