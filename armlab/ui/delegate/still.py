"""The Delegate view's still: the partitions, the copies between them, and the refusals."""

from collections.abc import Sequence

from armlab.reports.units import format_bytes
from armlab.runtime.plan import Plan
from armlab.ui.delegate.stretches import Member, Refusal, Stretch, refusals_of, stretches_of
from armlab.ui.shared.colours import PALETTE
from armlab.ui.still import Panel, Still, Table
from armlab.ui.still.canvas import MUTED

_MOST_STRETCHES, _MOST_NODES, _MOST_REFUSALS = 18, 4, 6


def partitions_still(plan: Plan) -> Still:
    """A still has no times, so the plan need not have run."""
    return delegate_still(stretches_of(plan, [0.0] * len(plan.steps)), refusals_of(plan))


def delegate_still(stretches: Sequence[Stretch], refusals: Sequence[Refusal]) -> Still:
    kinds = [stretch["kind"] for stretch in stretches]
    copies = kinds.count("upload") + kinds.count("download")
    title = f"Partitions: {kinds.count('partition')}, copies: {copies}"
    panels = [_panel(each, n > 0) for n, each in enumerate(stretches[:_MOST_STRETCHES])]
    note = f"The first {len(panels)} of {len(kinds)} parts." * (len(panels) < len(kinds))
    if not refusals:
        return Still(title, panels, note)
    rows = [(", ".join(_names(r["nodes"])), f"{r['backend']}: {r['reason']}") for r in refusals]
    more = f"and {len(rows) - _MOST_REFUSALS} more" * (len(rows) > _MOST_REFUSALS)
    refused = Still("Refused", [Panel("", Table(rows[:_MOST_REFUSALS]), more)])
    return Still(title, panels, note) + refused


def _panel(stretch: Stretch, follows: bool) -> Panel:
    kind, lines = stretch["kind"], _names(stretch["nodes"])
    if kind == "partition":
        title, colour = f"{stretch['backend']} partition", PALETTE[2]
    elif kind == "own":
        title, colour = stretch["backend"], MUTED
    else:
        title, colour, lines = kind, PALETTE[1], [*lines, format_bytes(stretch["bytes"])]
    return Panel(title, None, "\n".join(lines), colour, follows)


def _names(nodes: Sequence[Member]) -> list[str]:
    names = [node["name"] for node in nodes]
    if len(names) > _MOST_NODES:
        names[_MOST_NODES - 1 :] = [f"and {len(names) - _MOST_NODES + 1} more"]
    return names
