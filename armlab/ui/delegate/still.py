"""The Delegate view's still: the partitions, the copies between them, and the refusals."""

from itertools import groupby

from armlab.compiler.steps import Step
from armlab.reports.units import format_bytes
from armlab.runtime.plan import Plan
from armlab.ui.shared.colours import PALETTE
from armlab.ui.still import Panel, Still, Table
from armlab.ui.still.canvas import MUTED

_MOST_PANELS, _MOST_NODES, _MOST_REFUSALS = 18, 4, 6
_PARTITION, _COPY = PALETTE[2], PALETTE[1]


def delegate_still(plan: Plan | None) -> Still:
    if plan is None:
        return Still("Delegate", note="No delegate is in use.")
    members = {each.nodes[0].name: [node.name for node in each.nodes] for each in plan.partitions}
    panels: list[Panel] = []
    for _, group in groupby(plan.steps, _stretch_of):
        first, *_ = steps = list(group)
        if first.operator == "transfer":
            title, colour = first.kernel, _COPY
            lines = [first.inputs[0], format_bytes(first.bytes_written)]
        elif first.operator == "partition":
            title, colour, lines = f"{first.backend} partition", _PARTITION, members[first.node]
        else:
            title, colour, lines = first.backend, MUTED, list(dict.fromkeys(s.node for s in steps))
        if len(lines) > _MOST_NODES:
            lines = [*lines[: _MOST_NODES - 1], f"and {len(lines) - _MOST_NODES + 1} more"]
        panels.append(Panel(title, None, "\n".join(lines), colour, follows=bool(panels)))
    copies = sum(step.operator == "transfer" for step in plan.steps)
    title = f"Partitions: {len(plan.partitions)}. Copies: {copies}."
    note = f"The first {_MOST_PANELS} of {len(panels)} parts." * (len(panels) > _MOST_PANELS)
    still = Still(title, panels[:_MOST_PANELS], note)
    refusals = [(step.node, f"{name}: {why}") for step in plan.steps for name, why in step.refusals]
    if not refusals:
        return still
    more = f"and {len(refusals) - _MOST_REFUSALS} more" * (len(refusals) > _MOST_REFUSALS)
    return still + Still("Refused", [Panel("", Table(refusals[:_MOST_REFUSALS]), more)])


def _stretch_of(step: Step) -> object:
    return step.index if step.operator in ("partition", "transfer") else step.backend
