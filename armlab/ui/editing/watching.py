"""Computes every tensor of a draft for the thumbnails and the preview.

This is a plan of its own, so that looking changes nothing in the plan that is measured.
"""

from dataclasses import dataclass, replace
from typing import Literal

from armlab.graph.graph import graph_of
from armlab.graph.inference import Inference
from armlab.graph.structure import Node, Structure
from armlab.memory.devices import HOST_BACKENDS
from armlab.memory.info import dense
from armlab.runtime.compile import compile
from armlab.runtime.extend.delegate import Delegate
from armlab.ui.contents import Contents
from armlab.ui.editing.draft import Draft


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

    def update(self, draft: Draft, options: Options) -> None:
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
            if stale:
                tensors |= _run(stale, tensors, draft.structure, found, options)
        finally:  # after a failure, no tensor is left that belongs to an older draft
            self.tensors, self._options = tensors, options
            self._nodes = {node.name: node for node in found.order if node.outputs[0] in tensors}


def _run(
    nodes: list[Node],
    known: dict[str, Contents],
    whole: Structure,
    found: Inference,
    options: Options,
) -> dict[str, Contents]:
    read = {value for node in nodes for value in node.inputs}
    inputs = [name for name in known if name in read and name not in whole.constants]
    part = Structure(
        inputs={name: dense(found.infos[name]) for name in inputs},
        constants=whole.constants,
        nodes={node.name: node for node in nodes},
        outputs={value: value for node in nodes for value in node.outputs},
    )
    plan = compile(graph_of(part), backends=options.backends, threads=options.threads)
    results = plan.run(*(known[name].array for name in inputs))
    return {name: Contents(array, found.infos[name]) for name, array in results.items()}
