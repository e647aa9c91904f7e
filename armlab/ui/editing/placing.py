"""Where a plan put each node, and how its tensors cross; see widgets/src/pipeline/placement.ts."""

from collections.abc import Mapping
from typing import Any

from armlab.compiler.connect import Edge
from armlab.compiler.steps import Step
from armlab.errors import ArmlabError
from armlab.graph.structure import Structure
from armlab.memory.devices import DEVICE_BACKENDS, choose_device
from armlab.runtime.backends import BACKENDS
from armlab.runtime.plan import Plan
from armlab.targets.host import current_isa


def find_devices() -> tuple[dict[str, str], dict[str, str]]:
    """The name of each back end's device, and why the others have none. It opens the drivers."""
    found, missing = {}, {}
    for backend in DEVICE_BACKENDS:
        try:
            found[backend] = choose_device(backend).name
        except ArmlabError as error:
            missing[backend] = str(error)
    return found, missing


def describe_offers(found: Mapping[str, str], missing: Mapping[str, str]) -> list[dict[str, Any]]:
    details = {"cpu": f"{current_isa()} kernels", "reference": "plain loops", **found}
    return [
        {"name": name, "detail": details.get(name, ""), "missing": missing.get(name)}
        for name in BACKENDS
    ]


def describe_placement(plan: Plan | None, structure: Structure) -> dict[str, Any]:
    if plan is None:
        return {"nodes": [], "transfers": []}
    steps = _steps_by_node(plan, structure)
    return {
        "nodes": [_describe_node(name, own) for name, own in steps.items()],
        "transfers": [_describe_edge(edge, plan, structure, steps) for edge in plan.edges],
    }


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


def _describe_node(name: str, steps: list[Step]) -> dict[str, Any]:
    return {
        "name": name,
        "foldedInto": None if any(step.node == name for step in steps) else steps[0].index,
        "backends": list(dict.fromkeys(step.backend for step in steps)),
        "refusals": list(dict.fromkeys(refusal for step in steps for refusal in step.refusals)),
    }


def _describe_edge(
    edge: Edge, plan: Plan, structure: Structure, steps: Mapping[str, list[Step]]
) -> dict[str, Any]:
    """`wires` has a value and its reader for each wire that it is on: none, inside a node."""
    writing = (step for step in plan.steps if edge.tensor in step.outputs)
    values = {edge.tensor, *(v for s in writing if len(s.outputs) == 1 for v in s.values)}
    wires = [
        (value, name)
        for name, node in structure.nodes.items()
        for value in node.inputs
        if value in values
        and any(s.node in edge.readers and s.backend == edge.target for s in steps.get(name, ()))
    ]
    return {
        "tensor": edge.tensor,
        "source": edge.source,
        "target": edge.target,
        "strategy": edge.strategy,
        "reason": edge.reason,
        "bytes": edge.nbytes,
        "nodes": [edge.writer, *edge.readers, *(name for _, name in wires)],
        "wires": wires,
    }
