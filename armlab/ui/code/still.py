"""The Code view's still: the start of its script."""

from armlab.ui.still import Panel, Still, Table

_MOST_LINES = 40


def code_still(script: str) -> Still:
    lines = script.splitlines()
    more = f"and {len(lines) - _MOST_LINES:,} more lines" * (len(lines) > _MOST_LINES)
    return Still("Python", [Panel("", Table([(line,) for line in lines[:_MOST_LINES]]), more)])
