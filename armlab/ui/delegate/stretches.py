"""A plan as partitions, the copies between them, and what its back ends refused."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, TypedDict

from armlab.compiler.steps import Step
from armlab.runtime.plan import Plan
from armlab.ui.shared.colours import tensor_colour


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


def _node(name: str, value: str) -> Member:
    return Member(name=name, value=value, colour=tensor_colour(value))


def _own_nodes(steps: Sequence[Step]) -> list[Member]:
    values = {step.node: step.values[0] for step in reversed(steps) if step.values}
    nodes = dict.fromkeys(step.node for step in steps)
    return [_node(name, values.get(name, name)) for name in nodes]


def stretches_of(plan: Plan, seconds: Sequence[float]) -> list[Stretch]:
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


def refusals_of(plan: Plan) -> list[Refusal]:
    refused: dict[tuple[str, str], list[Step]] = {}
    for step in plan.steps:
        for refusal in step.refusals:
            refused.setdefault(refusal, []).append(step)
    return [
        {"backend": backend, "reason": reason, "nodes": _own_nodes(steps)}
        for (backend, reason), steps in refused.items()
    ]
