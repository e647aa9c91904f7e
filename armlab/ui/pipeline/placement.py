"""What a plan made of each node: its costs, where it runs, and how its tensors cross."""

from collections.abc import Mapping
from typing import TypedDict

from armlab.compiler.connect import Edge
from armlab.compiler.steps import Step
from armlab.graph.structure import Structure
from armlab.runtime.plan import Plan


class Costs(TypedDict):
    multiplyAdds: int
    parameters: int
    bytesRead: int
    bytesWritten: int


class Placed(TypedDict):
    name: str
    foldedInto: int | None  # the step that does its work, if it has none of its own
    partition: str | None  # which is timed as a whole
    costs: Costs | None
    backends: list[str]
    refusals: list[tuple[str, str]]  # a back end, and its reason


class Transfer(TypedDict):
    tensor: str
    source: str
    target: str
    strategy: str
    reason: str
    bytes: int
    nodes: list[str | None]
    wires: list[tuple[str, str]]  # the value and the reader of each wire that it is on


class Placement(TypedDict):
    nodes: list[Placed]
    transfers: list[Transfer]


class Offer(TypedDict):
    """A back end of armlab's own, and why it has no device, if it has none."""

    name: str
    detail: str
    missing: str | None


def describe_placement(plan: Plan | None, structure: Structure) -> Placement:
    if plan is None:
        return Placement(nodes=[], transfers=[])
    steps = _steps_by_node(plan, structure)
    numbered = enumerate(plan.partitions, start=1)
    partitions = {node.name: f"{p.backend} {k}" for k, p in numbered for node in p.nodes}
    names = dict.fromkeys([*steps, *partitions])
    return Placement(
        nodes=[_describe_node(name, steps.get(name, []), partitions.get(name)) for name in names],
        transfers=[_describe_edge(edge, plan, structure, steps) for edge in plan.edges],
    )


def _steps_by_node(plan: Plan, structure: Structure) -> dict[str, list[Step]]:
    """A node that was fused into another, or is in a partition, shares that one's step."""
    producers = structure.producers()
    steps: dict[str, list[Step]] = {}
    for step in plan.steps:
        if step.operator != "transfer":
            others = (producers[value].name for value in step.values if value in producers)
            for name in dict.fromkeys([step.node, *others]):
                steps.setdefault(name, []).append(step)
    return steps


def _describe_node(name: str, steps: list[Step], partition: str | None) -> Placed:
    own = [step for step in steps if step.node == name]
    costs = Costs(
        multiplyAdds=sum(step.multiply_adds for step in own),
        parameters=sum(step.parameters for step in own),
        bytesRead=sum(step.bytes_read for step in own),
        bytesWritten=sum(step.bytes_written for step in own),
    )
    return Placed(
        name=name,
        foldedInto=steps[0].index if steps and not own else None,
        partition=partition,
        costs=costs if own and not partition else None,
        backends=list(dict.fromkeys(step.backend for step in steps)),
        refusals=list(dict.fromkeys(refusal for step in steps for refusal in step.refusals)),
    )


def _describe_edge(
    edge: Edge, plan: Plan, structure: Structure, steps: Mapping[str, list[Step]]
) -> Transfer:
    writing = (step for step in plan.steps if edge.tensor in step.outputs)
    values = {edge.tensor, *(v for s in writing if len(s.outputs) == 1 for v in s.values)}
    wires = [
        (value, name)
        for name, node in structure.nodes.items()
        for value in node.inputs
        if value in values
        and any(s.node in edge.readers and s.backend == edge.target for s in steps.get(name, ()))
    ]
    return Transfer(
        tensor=edge.tensor,
        source=edge.source,
        target=edge.target,
        strategy=edge.strategy,
        reason=edge.reason,
        bytes=edge.nbytes,
        nodes=[edge.writer, *edge.readers, *(name for _, name in wires)],
        wires=wires,
    )
