"""A pipeline as users build it in Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from armlab.errors import ArgumentError, ArgumentTypeError, DTypeError, GraphError
from armlab.graph.constants import as_constant
from armlab.graph.inference import infer
from armlab.graph.operator import Operator
from armlab.graph.primitives import Term
from armlab.graph.structure import Structure, check_name
from armlab.memory import Tensor, TensorInfo
from armlab.memory.info import describe


@dataclass(frozen=True, eq=False, repr=False)
class Value:
    """A tensor in a graph, which has a type but no contents until a plan runs."""

    _graph: "Graph"
    name: str
    info: TensorInfo

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.info.dtype

    def __repr__(self) -> str:
        return f"<Value {self.name!r}: {describe(self.info)}>"


class Graph:
    """Operators and the wires between them. Calling an operator on its values adds a node."""

    def __init__(self) -> None:
        self._structure = Structure()

    def input(
        self,
        name: str,
        shape: Sequence[int],
        dtype: DTypeLike = "uint8",
        *,
        layout: str | None = None,
    ) -> Value:
        """Declares an input. `compile` can give it another shape later."""
        self._structure.check_new_name(name)
        self._structure.inputs[name] = info = TensorInfo(shape, dtype, layout=layout)
        return Value(self, name, info)

    def output(self, name: str, value: Value) -> None:
        """Makes `value` a result of every run, under `name`."""
        check_name(name)
        if not isinstance(value, Value):
            several = isinstance(value, tuple | list)
            advice = "; give each of these an output of its own" if several else ""
            given = type(value).__name__
            raise ArgumentTypeError(f"output {name!r} needs a graph value, not a {given}{advice}")
        self._check_owns(value)
        if name in self._structure.outputs:
            raise ArgumentError(f"the graph already has an output named {name!r}")
        self._structure.outputs[name] = value.name

    @property
    def inputs(self) -> dict[str, Value]:
        return {name: Value(self, name, info) for name, info in self._structure.inputs.items()}

    @property
    def outputs(self) -> dict[str, Value]:
        found = infer(self._structure)
        found.raise_faults()
        named = self._structure.outputs.items()
        return {name: Value(self, value, found.infos[value]) for name, value in named}

    def save(self, path: str | PathLike[str]) -> None:
        """Writes one self-contained JSON file, which `load` reads."""
        from armlab.formats.pipeline import save

        save(self, path)

    def __repr__(self) -> str:
        structure = self._structure
        ends = " → ".join(", ".join(e) or "nothing" for e in (structure.inputs, structure.outputs))
        return f"<Graph of {len(structure.nodes)} nodes: {ends}>"

    def _check_owns(self, value: Value) -> None:
        if value._graph is not self:
            raise GraphError(f"the value {value.name!r} belongs to another graph")


def structure_of(graph: Graph) -> Structure:
    """The graph's own structure: an edit to it is an edit to the graph."""
    if not isinstance(graph, Graph):
        raise ArgumentTypeError(f"expected a Graph, not a {type(graph).__name__}; see armlab.load")
    return graph._structure


def graph_of(structure: Structure) -> Graph:
    graph = Graph()
    graph._structure = structure
    return graph


def add_node(
    operator: Operator, operands: Sequence[Any], parameters: Mapping[str, Any], name: str | None
) -> list[Value]:
    """Adds a node to the operands' graph. If it does not fit, the graph stays as it was."""
    graph = next(operand._graph for operand in operands if isinstance(operand, Value))
    structure = graph._structure
    terms = [_term_of(operand, graph) for operand in operands]
    results = operator.lower(terms, parameters)
    node = structure.add(operator.name, name)
    inputs = []
    for operand, term in zip(operands, terms, strict=True):
        inputs.append(operand.name if term.constant is None else structure.free_name("constant"))
        if term.constant is not None:
            structure.constants[inputs[-1]] = term.constant
    structure.nodes[node.name] = replace(node, inputs=tuple(inputs), parameters=dict(parameters))
    return [Value(graph, value, t.info) for value, t in zip(node.outputs, results, strict=True)]


def _term_of(operand: Any, graph: Graph) -> Term:
    if isinstance(operand, Value):
        graph._check_owns(operand)
        return Term(operand.info)
    if isinstance(operand, Tensor) and operand.info.quantization is not None:
        raise DTypeError("a graph's constant cannot be quantised; pass its values as an array")
    array = as_constant(operand)
    return Term(TensorInfo(array.shape, array.dtype), constant=array)
