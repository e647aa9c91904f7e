"""Compares a pipeline with itself on another back end or in float16, or with another model."""

from dataclasses import replace
from typing import Literal

from armlab.errors import GraphError
from armlab.evaluation.comparison import Comparison, compare_keeping
from armlab.graph.graph import graph_of
from armlab.graph.structure import Structure
from armlab.lab.document import Computation, Rival, Settings
from armlab.lab.inputs.source import Array
from armlab.lab.preprocessing import entries, model_alone
from armlab.lab.results.jobs import Job
from armlab.lab.results.values import Values
from armlab.memory import TensorInfo
from armlab.memory.devices import DEVICE_BACKENDS, choose_device
from armlab.memory.info import describe
from armlab.runtime.backends import BACKENDS
from armlab.runtime.compile import compile
from armlab.runtime.plan import Plan
from armlab.targets.target import Target


def compare_with(
    rival: Rival, values: Values, job: Job
) -> tuple[Comparison, dict[str, tuple[Array, TensorInfo]]]:
    """A rival model gets what our model gets, so the nodes in front of ours are left out.

    Also returns the rival's values, under our names.
    """
    computation = values.computation
    ours, settings = computation.structure, computation.settings
    if rival.model is None:
        if rival.title in DEVICE_BACKENDS:
            choose_device(rival.title)  # without one, the CPU would be compared with itself
        unhinted = {name: replace(node, backend=None) for name, node in ours.nodes.items()}
        plain = replace(ours, nodes=unhinted)
        if rival.title == "float16":  # the reference rounds as the cores that have it do
            backend = "cpu" if Target().has_float16 else "reference"
            theirs = compile(graph_of(plain), backends=[backend], precision="float16")
        else:
            theirs = _compile(plain, replace(settings, backend=rival.title))
    else:
        theirs = _compile(rival.model, settings, every_layer=True)
        if len(ours.inputs) == len(rival.model.inputs) == 1:
            entry = _entry_for(rival.model, computation)
            ours = model_alone(ours, entry, entry)
    if not values.arrays.keys() >= ours.inputs.keys() or not ours.outputs:
        raise GraphError("the pipeline does not run")
    plan = _compile(ours, settings, every_layer=rival.model is not None)
    job.runs(plan, theirs)
    inputs = [values.arrays[name] for name in ours.inputs]
    return compare_keeping(plan, theirs, [inputs], advance=job.advance)


def _compile(structure: Structure, settings: Settings, every_layer: bool = False) -> Plan:
    """Of a delegate's partition or a fused step, only the values that are watched can be seen."""
    watches = every_layer or settings.backend not in BACKENDS
    watch: Literal["all"] | None = "all" if watches else None
    graph = graph_of(structure)
    return compile(graph, backends=settings.backends, threads=settings.threads, watch=watch)


def _entry_for(rival: Structure, computation: Computation) -> str:
    """Our own model's entry, or else the first value, that has the shape of the rival's input."""
    (wanted,), ours, infos = (
        rival.inputs.values(),
        computation.structure,
        computation.inference.infos,
    )
    values = [*entries(ours), *ours.inputs, *ours.producers()]
    entry = next((v for v in values if v in infos and infos[v].shape == wanted.shape), None)
    if entry is None:
        raise GraphError(f"it takes {describe(wanted)}, and no tensor here has that shape")
    for node in ours.nodes.values():  # raw integers get their scale one node later
        if node.operator == "reinterpret" and node.inputs == (entry,):
            entry = node.outputs[0]
    return entry
