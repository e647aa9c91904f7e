"""The Delegate view: a plan's partitions, the copies between them, its refusals and callbacks."""

from collections.abc import Sequence
from itertools import groupby
from typing import TypedDict

from armlab.runtime.extend.opaque import name_nodes
from armlab.runtime.plan import Plan
from armlab.ui.delegate.still import delegate_still
from armlab.ui.delegate.stretches import Refusal, Stretch, refusals_of, stretches_of
from armlab.ui.shared.messages import State
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still


class Call(TypedDict):
    owner: str
    name: str
    subject: str
    seconds: float


class Shown(TypedDict):
    stretches: list[Stretch]
    refusals: list[Refusal]
    callbacks: list[Call]


class DelegateView(SelectingView):
    _STILL_FOLLOWS = ("_shown",)
    _shown = State[Shown | None](None)

    def __init__(self, selection: Selection) -> None:
        super().__init__("delegate", selection)

    def clear(self) -> None:
        self._shown = None
        self._mark_current()

    def show(self, plan: Plan, step_seconds: Sequence[float]) -> None:
        self._shown = Shown(
            stretches=stretches_of(plan, step_seconds),
            refusals=refusals_of(plan),
            callbacks=_callbacks(plan),
        )
        self._mark_current()

    def _still(self) -> Still:
        if (shown := self._shown) is None:
            return Still("Delegate", note="No delegate is in use.")
        return delegate_still(shown["stretches"], shown["refusals"])


def _callbacks(plan: Plan) -> list[Call]:
    """The questions about the nodes share one row."""
    calls, rows = plan.callbacks, list[Call]()
    short = {name_nodes(p.nodes): f"partition {k}" for k, p in enumerate(plan.partitions, start=1)}
    for _, group in groupby(calls, lambda call: call.owner if call.name == "supports" else call):
        first, *_ = alike = list(group)
        subject = short.get(first.subject) or first.subject.partition(" ")[2].strip("'")
        rows.append(
            {
                "owner": first.owner,
                "name": first.name,
                "subject": f"{len(alike)} nodes" if len(alike) > 1 else subject,
                "seconds": sum(call.seconds for call in alike),
            }
        )
    return rows
