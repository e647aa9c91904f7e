"""The Delegate view: a plan's partitions, the copies between them, its refusals and callbacks."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, TypedDict

from armlab.compiler.steps import Step
from armlab.runtime.extend.opaque import name_nodes
from armlab.runtime.plan import Plan
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.messages import State
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView


class Member(TypedDict):
    name: str
    value: str  # the tensor that a click selects
    colour: str


class Stretch(TypedDict):
    """A partition, a copy, or all the steps between them that one back end runs."""

    kind: Literal["partition", "own", "upload", "download"]
    backend: str
    nodes: list[Member]
    bytes: int
    seconds: float


class Refusal(TypedDict):
    backend: str
    reason: str
    nodes: list[Member]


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
    _shown = State[Shown | None](None)

    def __init__(self, selection: Selection) -> None:
        super().__init__("delegate", selection)

    def clear(self) -> None:
        self._shown = None
        self.mark_current()

    def show(self, plan: Plan, step_seconds: Sequence[float]) -> None:
        self._shown = Shown(
            stretches=_stretches(plan, step_seconds),
            refusals=_refusals(plan),
            callbacks=_callbacks(plan),
        )
        self.mark_current()


def _node(name: str, value: str) -> Member:
    return Member(name=name, value=value, colour=tensor_colour(value))


def _own_nodes(steps: Sequence[Step]) -> list[Member]:
    values = {step.node: step.values[0] for step in reversed(steps) if step.values}
    nodes = dict.fromkeys(step.node for step in steps)
    return [_node(name, values.get(name, name)) for name in nodes]


def _stretches(plan: Plan, seconds: Sequence[float]) -> list[Stretch]:
    partitions, stretches = {each.nodes[0].name: each for each in plan.partitions}, []

    def stretch_of(step: Step) -> object:
        return step.index if step.operator in ("partition", "transfer") else step.backend

    for _, group in groupby(plan.steps, stretch_of):
        first, *_ = steps = list(group)
        stretch = Stretch(
            kind="own",
            backend=first.backend,
            nodes=_own_nodes(steps),
            bytes=first.bytes_written,
            seconds=sum(seconds[step.index] for step in steps),
        )
        if first.operator == "partition":
            members = partitions[first.node].nodes
            stretch["kind"] = "partition"
            stretch["nodes"] = [_node(node.name, node.outputs[0].name) for node in members]
        elif first.operator == "transfer":
            stretch["kind"] = "upload" if first.kernel == "upload" else "download"
            stretch["nodes"] = [_node(first.inputs[0], first.inputs[0])]
        stretches.append(stretch)
    return stretches


def _refusals(plan: Plan) -> list[Refusal]:
    refused: dict[tuple[str, str], list[Step]] = {}
    for step in plan.steps:
        for refusal in step.refusals:
            refused.setdefault(refusal, []).append(step)
    return [
        {"backend": backend, "reason": reason, "nodes": _own_nodes(steps)}
        for (backend, reason), steps in refused.items()
    ]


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
