"""Compares the Lab's pipeline with itself on another back end, or with another model."""

from dataclasses import replace
from itertools import count
from typing import Literal

from armlab.errors import GraphError
from armlab.graph.graph import graph_of
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.memory.devices import DEVICE_BACKENDS, choose_device
from armlab.memory.info import dense, describe
from armlab.runtime.backends import BACKENDS
from armlab.runtime.comparison import Comparison, compare_keeping
from armlab.runtime.compile import compile
from armlab.runtime.plan import Plan
from armlab.ui.editing.jobs import Job
from armlab.ui.editing.watching import Options
from armlab.ui.shared.contents import Contents


def compare_with(
    rival: str | Structure,
    ours: Structure,
    tensors: dict[str, Contents],
    options: Options,
    job: Job,
) -> tuple[Comparison, dict[str, Contents]]:
    """A rival model gets what our model gets, so the nodes in front of ours are left out.

    Also returns the rival's values, under our names.
    """
    every_layer = not isinstance(rival, str)
    if isinstance(rival, str):
        if rival in DEVICE_BACKENDS:
            choose_device(rival)  # without one, the CPU would be compared with itself
        unhinted = {name: replace(node, backend=None) for name, node in ours.nodes.items()}
        theirs = _compile(replace(ours, nodes=unhinted), replace(options, backend=rival), False)
    else:
        theirs = _compile(rival, options, every_layer)
        if len(ours.inputs) == len(rival.inputs) == 1:
            ours = _from_entry(ours, rival)
    if not tensors.keys() >= ours.inputs.keys():
        raise GraphError("the pipeline does not run")
    plan = _compile(ours, options, every_layer)
    job.runs(plan, theirs)
    steps, done = len(plan.steps) + len(theirs.steps), count(1)
    inputs = [tensors[name].array for name in ours.inputs]
    comparison, values = compare_keeping(
        plan, theirs, inputs, after_step=lambda: job.advance(min(next(done) / steps, 1))
    )
    return comparison, {name: Contents(*value) for name, value in values.items()}


def _compile(structure: Structure, options: Options, every_layer: bool) -> Plan:
    """Of a delegate's partition or a fused step, only the values that are watched can be seen."""
    watches = every_layer or options.backend not in BACKENDS
    watch: Literal["all"] | None = "all" if watches else None
    graph = graph_of(structure)
    return compile(graph, backends=options.backends, threads=options.threads, watch=watch)


def _from_entry(ours: Structure, rival: Structure) -> Structure:
    """Our nodes from the first value that has the shape of the rival's input."""
    (wanted,) = rival.inputs.values()
    found = infer(ours)
    values = [*ours.inputs, *(value for node in found.order for value in node.outputs)]
    entry = next((value for value in values if found.infos[value].shape == wanted.shape), None)
    if entry is None:
        raise GraphError(f"it takes {describe(wanted)}, and no tensor here has that shape")
    for node in found.order:  # raw integers get their scale one node later
        if node.operator == "reinterpret" and node.inputs == (entry,):
            entry = node.outputs[0]
    reached, nodes = {entry}, {}
    for node in found.order:
        if reached.intersection(node.inputs):
            nodes[node.name] = node
            reached.update(node.outputs)
    outputs = {name: value for name, value in ours.outputs.items() if value in reached}
    return Structure({entry: dense(found.infos[entry])}, ours.constants, nodes, outputs)
