"""All that a custom operator or a delegate sees of armlab."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.graph.constants import Constant
from armlab.graph.graph import Graph, graph_of
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.memory.info import dense, describe
from armlab.primitives import Term


class OpaqueTensor:
    """A value of the graph. A delegate with memory of its own sets `buffer_handle`."""

    __slots__ = ("_constant", "_info", "_name", "_stale", "buffer_handle")

    def __init__(self, name: str) -> None:
        self._name, self._stale = name, False
        self._info: TensorInfo
        self._constant: NDArray[Any] | None
        self.buffer_handle: Any = None

    @property
    def name(self) -> str:
        return self._name

    @property
    def info(self) -> TensorInfo:
        """Its type, as of the last resize."""
        return self._info

    @property
    def shape(self) -> tuple[int, ...]:
        return self._info.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._info.dtype

    @property
    def constant(self) -> NDArray[Any] | None:
        """Its elements, read-only, if they never change."""
        return self._constant

    @property
    def stale(self) -> bool:
        """Whether its buffer handle holds newer data than the host has."""
        return self._stale

    def __repr__(self) -> str:
        return f"<Tensor {self._name!r}: {describe(self._info)}>"


class Tensors:
    """Gives each name one object, which follows its value through resizes."""

    def __init__(self) -> None:
        self.known: dict[str, OpaqueTensor] = {}

    def update(self, name: str, info: TensorInfo, constant: NDArray[Any] | None) -> OpaqueTensor:
        tensor = self.known.setdefault(name, OpaqueTensor(name))
        tensor._info, tensor._constant = dense(info), constant
        return tensor


def mark_stale(tensor: OpaqueTensor, stale: bool) -> None:
    tensor._stale = stale


@dataclass(frozen=True, eq=False, repr=False)
class OpaqueNode:
    """An optional input that is not given is None."""

    _node: Node
    inputs: tuple[OpaqueTensor | None, ...]
    outputs: tuple[OpaqueTensor, ...]

    @property
    def name(self) -> str:
        return self._node.name

    @property
    def operator(self) -> str:
        """A name in `armlab.ops`, or for a `lacking` node the name in its model's file."""
        return self._node.operator

    @property
    def parameters(self) -> Mapping[str, Any]:
        return MappingProxyType(self._node.parameters)

    @property
    def lacking(self) -> bool:
        """Whether armlab has no operator for it."""
        return self._node.unsupported is not None

    @property
    def options(self) -> bytes:
        """The options of a model's custom operator."""
        return base64.b64decode(self._node.parameters.get("custom_options", ""))

    def __repr__(self) -> str:
        return f"<Node {self.name!r}: {self.operator}>"


def opaque_node(
    tensors: Tensors, node: Node, given: Sequence[Term | None], results: Sequence[TensorInfo]
) -> OpaqueNode:
    inputs = (
        None if name is None or term is None else tensors.update(name, term.info, term.constant)
        for name, term in zip(node.inputs, given, strict=True)
    )
    outputs = zip(node.outputs, results, strict=False)
    return OpaqueNode(node, tuple(inputs), tuple(tensors.update(*end, None) for end in outputs))


def stored_node(node: OpaqueNode) -> Node:
    return node._node


@dataclass(frozen=True, eq=False, repr=False)
class Partition:
    """Nodes that one kernel of a delegate runs, producers first. No constant is an input."""

    backend: str
    nodes: tuple[OpaqueNode, ...]
    inputs: tuple[OpaqueTensor, ...]
    outputs: tuple[OpaqueTensor, ...]

    @property
    def graph(self) -> Graph:
        """These nodes as a graph of their own, with the partition's inputs and outputs."""
        structure = Structure({tensor.name: tensor.info for tensor in self.inputs})
        for node in self.nodes:
            for tensor in node.inputs:
                if tensor is not None and tensor.constant is not None:
                    structure.constants[tensor.name] = Constant(tensor.info, tensor.constant)
            structure.insert(node._node)
            structure.set_hint(node.name, None)
        structure.outputs = {tensor.name: tensor.name for tensor in self.outputs}
        return graph_of(structure)

    def __repr__(self) -> str:
        return f"<Partition on {self.backend}: {name_nodes(self.nodes)}>"


@dataclass(eq=False, slots=True)
class Context:
    """The first argument of prepare and invoke.

    A custom operator gets its `node`, and a delegate's kernel its `partition`. In prepare, an
    operator in C may set `state`, and one in OpenCL C `global_size` and `arguments`.
    """

    inputs: tuple[OpaqueTensor | None, ...] = ()
    outputs: tuple[OpaqueTensor, ...] = ()
    node: OpaqueNode | None = None
    partition: Partition | None = None
    threads: int = 1
    user_data: Any = None
    state: NDArray[Any] | None = field(default=None, repr=False)
    global_size: Sequence[int] | None = None
    arguments: Sequence[int | float] | None = None


def name_nodes(nodes: Sequence[OpaqueNode]) -> str:
    if len(nodes) == 1:
        return f"node {nodes[0].name!r}"
    return f"the {len(nodes)} nodes from {nodes[0].name!r} to {nodes[-1].name!r}"
