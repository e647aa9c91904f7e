"""What every pass starts from, and what it writes its result with."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.graph.constants import Constant
from armlab.graph.inference import infer
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.primitives import Term

Array = NDArray[Any]

# The operators with weights, each with the axis of its weights that counts its outputs.
LAYERS = {
    "conv1d": 0,
    "conv2d": 0,
    "depthwise_conv2d": 3,
    "transpose_conv2d": 0,
    "fully_connected": 0,
}
RESHAPES = ("reshape", "flatten", "squeeze", "expand_dims")


def freeze(structure: Structure, inputs: Mapping[str, TensorInfo] | None = None) -> Structure:
    """The graph for one size of its inputs, with its nodes in order. It raises for any fault.

    What follows from shapes and constants becomes a constant, and what no output needs is gone.
    """
    found = infer(structure, inputs)
    found.raise_faults()
    folded = {
        name: Constant.of(array, found.infos[name].quantization)
        for name, array in found.constants.items()
    }
    nodes = [node for node in found.order if not folded.keys() >= set(node.outputs)]
    given = {**structure.inputs, **(inputs or {})}
    return _needed(structure, given, structure.constants | folded, nodes)


def _needed(
    like: Structure, inputs: dict[str, TensorInfo], known: dict[str, Constant], nodes: list[Node]
) -> Structure:
    """With the outputs and the metadata of `like`."""
    read: set[str | None] = set(like.outputs.values())
    kept = []
    for node in reversed(nodes):
        if node.operator == "update_state" or not read.isdisjoint(node.outputs):
            kept.append(node)
            read.update(node.inputs)
    constants = {name: each for name, each in known.items() if name in read}
    values = {*inputs, *constants, *(value for node in kept for value in node.outputs)}
    tensors = {name: each for name, each in like.metadata.tensors.items() if name in values}
    return Structure(
        inputs,
        constants,
        {node.name: node for node in reversed(kept)},
        dict(like.outputs),
        metadata=replace(like.metadata, tensors=tensors),
    )


def readers_of(structure: Structure) -> defaultdict[str, list[Node]]:
    """A node is listed once for each of its ports that reads the value."""
    readers = defaultdict(list)
    for node in structure.nodes.values():
        for value in filter(None, node.inputs):
            readers[value].append(node)
    return readers


def changed(node: Node, inputs: Iterable[str | None] | None = None, **parameters: Any) -> Node:
    """It is then no longer the operator that its file had."""
    return replace(
        node,
        inputs=node.inputs if inputs is None else tuple(inputs),
        parameters={**node.parameters, **parameters},
        source=None,
        declared_types=(),
    )


def giving(node: Node, *outputs: str) -> Node:
    """With other names for its outputs. A node that is named after its output stays so."""
    name = outputs[0] if node.name == node.outputs[0] else node.name
    return replace(node, name=name, outputs=outputs)


class Builder:
    """Makes a new graph in the place of a frozen one, and knows the type of every value in both."""

    def __init__(self, old: Structure) -> None:
        self.old, self.readers = old, readers_of(old)
        self.inputs, self.constants = dict(old.inputs), dict(old.constants)
        self.infos = infer(old).infos
        self.nodes: dict[str, Node] = {}  # by first output
        self._taken = {*self.infos, *old.nodes}

    def free_name(self, stem: str) -> str:
        name, number = stem, 1
        while name in self._taken:
            name = f"{stem}_{(number := number + 1)}"
        self._taken.add(name)
        return name

    def array(self, value: str | None) -> Array | None:
        """The real numbers of a constant, and None for any other value."""
        if value is None or (constant := self.constants.get(value)) is None:
            return None
        scales = constant.info.quantization
        return constant.array if scales is None else scales.dequantize(constant.array)

    def variables(self, node: Node) -> list[str]:
        return [value for value in node.inputs if value and value not in self.constants]

    def is_private(self, value: str) -> bool:
        """Whether one port reads it, and nothing else."""
        return len(self.readers[value]) == 1 and value not in self.old.outputs.values()

    def is_float(self, value: str) -> bool:
        return self.infos[value].dtype == np.float32

    def constant(self, stem: str, given: Constant | Array | float) -> str:
        if not isinstance(given, Constant):
            given = Constant.of(np.array(given, np.float32, order="C"))
        name = self.free_name(stem)
        self.constants[name], self.infos[name] = given, given.info
        return name

    def keep(self, node: Node) -> None:
        """Adds a node whose types are as they were."""
        self.nodes[node.outputs[0]] = node

    def put(self, node: Node) -> str:
        """Adds a node and derives its types. Returns its first output."""
        terms = [self._term(value) if value else None for value in node.inputs]
        results = OPERATORS[node.operator].lower(terms, node.parameters)
        self.infos.update(zip(node.outputs, (term.info for term in results), strict=True))
        self.keep(node)
        return node.outputs[0]

    def add(self, name: str, operator: str, /, *inputs: str | None, **parameters: Any) -> str:
        """Adds a node that gives the value `name`, which is a free name or one of the old graph."""
        checked = OPERATORS[operator].check_parameters(parameters)
        is_a_node = name in self.old.nodes and name in (n.name for n in self.nodes.values())
        node = self.free_name(f"{name}/{operator}") if is_a_node else name
        return self.put(Node(node, operator, inputs, (name,), checked))

    def finish(self) -> Structure:
        return _needed(self.old, self.inputs, self.constants, list(self.nodes.values()))

    def _term(self, value: str) -> Term:
        return self.constants[value].term() if value in self.constants else Term(self.infos[value])
