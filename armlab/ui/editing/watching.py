"""Computes every tensor of a draft for the thumbnails and the preview.

This is a plan of its own, so that looking changes nothing in the plan that is measured.
"""

from dataclasses import dataclass, replace
from typing import Literal

from armlab.graph.constants import Constant
from armlab.graph.graph import graph_of
from armlab.graph.inference import Inference
from armlab.graph.structure import Node, Structure
from armlab.memory.devices import HOST_BACKENDS
from armlab.memory.info import dense
from armlab.runtime.compile import compile
from armlab.runtime.execution.packed_weights import packed_weights_of
from armlab.runtime.extend.delegate import Delegate
from armlab.ui.editing.draft import Draft
from armlab.ui.editing.jobs import Job
from armlab.ui.shared.contents import Contents

_NODES_IN_A_PLAN = 48  # so that a long model tells how far it is


@dataclass(frozen=True)
class Options:
    backend: str
    threads: int
    delegates: tuple[Delegate, ...] = ()
    definitions: int = 0  # counts those of custom operators, since each makes plans out of date
    optimize: Literal["speed", "memory"] = "speed"

    @property
    def backends(self) -> tuple[str | Delegate, ...]:
        """The CPU takes what another back end refuses."""
        chosen = next((each for each in self.delegates if each.name == self.backend), self.backend)
        return (chosen,) if self.backend in HOST_BACKENDS else (chosen, "cpu")


class Watcher:
    """Runs only the nodes that an edit has changed, and those after them."""

    def __init__(self) -> None:
        self.tensors: dict[str, Contents] = {}
        self._nodes: dict[str, Node] = {}
        self._options: Options | None = None
        self._packed_weights: dict[str, object] = {}  # by node, for its next plan to find

    def update(self, draft: Draft, options: Options, job: Job) -> None:
        options = replace(options, optimize="speed")  # every value is kept, so it changes nothing
        found = draft.infer()
        sources = {name: feed.array for name, feed in draft.feeds.items()}
        sources |= {name: constant.array for name, constant in draft.structure.constants.items()}
        tensors = {}
        for name, array in sources.items():
            old = self.tensors.get(name)
            new = Contents(array, found.infos[name], name in draft.structure.constants)
            tensors[name] = old if old and old.array is array and old.info == new.info else new
        unchanged = {name for name in tensors if tensors[name] is self.tensors.get(name)}
        stale = []
        for node in found.order:
            same = options == self._options and node == self._nodes.get(node.name)
            if same and unchanged.issuperset(filter(None, node.inputs)):
                unchanged.update(node.outputs)
                tensors.update((value, self.tensors[value]) for value in node.outputs)
            else:
                stale.append(node)
        try:
            for done in range(0, len(stale), _NODES_IN_A_PLAN):
                if done:
                    job.advance(done / len(stale))
                nodes = stale[done : done + _NODES_IN_A_PLAN]
                results, weights = _run(nodes, tensors, draft.structure, found, options, job)
                tensors |= results
                self._packed_weights |= dict.fromkeys((node.name for node in nodes), weights)
        finally:  # after a failure, no tensor is left that belongs to an older draft
            self.tensors, self._options = tensors, options
            self._nodes = {node.name: node for node in found.order if node.outputs[0] in tensors}
            for gone in self._packed_weights.keys() - draft.structure.nodes.keys():
                del self._packed_weights[gone]


def _run(
    nodes: list[Node],
    known: dict[str, Contents],
    whole: Structure,
    found: Inference,
    options: Options,
    job: Job,
) -> tuple[dict[str, Contents], object]:
    """The nodes' values, and the weights that were packed for them."""
    read = {value for node in nodes for value in node.inputs}
    given = [name for name in known if name in read and name not in whole.constants]
    # Weights that an earlier node widened must still count as constants.
    folded = {
        name: Constant(dense(found.infos[name]), known[name].array)
        for name in given
        if name in found.constants
    }
    inputs = [name for name in given if name not in folded]
    part = Structure(
        inputs={name: dense(found.infos[name]) for name in inputs},
        constants={name: each for name, each in whole.constants.items() if name in read} | folded,
        nodes={node.name: node for node in nodes},
        outputs={value: value for node in nodes for value in node.outputs},
    )
    plan = compile(graph_of(part), backends=options.backends, threads=options.threads)
    job.runs(plan)
    results = plan.run(*(known[name].array for name in inputs))
    values = {name: Contents(array, found.infos[name]) for name, array in results.items()}
    return values, packed_weights_of(plan)
