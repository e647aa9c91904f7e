"""A pipeline as users build it in Python."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, GraphError
from armlab.graph.aliases import resolve_aliases, with_aliases
from armlab.graph.constants import Constant, as_constant
from armlab.graph.custom import custom_of
from armlab.graph.inference import infer
from armlab.graph.joining import join
from armlab.graph.metadata import Metadata
from armlab.graph.operator import OPERATORS, Operator, blame
from armlab.graph.recorded import record_parameters
from armlab.graph.structure import Structure, check_name
from armlab.graph.value_syntax import Arithmetic, indexing
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.memory.info import describe
from armlab.primitives import Term

if TYPE_CHECKING:
    from armlab.ui.pipeline.view import PipelineView


@dataclass(frozen=True, eq=False, repr=False)
class Value(Arithmetic):
    """A tensor in a graph, which has a type but no contents until a plan runs.

    Arithmetic and slicing add nodes: `x * 2 + y` is `ops.add(ops.multiply(x, 2), y)`. As in NumPy,
    `/` turns plain integers into floats first.
    """

    _graph: "Graph"
    name: str
    info: TensorInfo

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.info.dtype

    def __getitem__(self, key: Any) -> "Value":
        result = self
        for operator, parameters in indexing(key, len(self.shape)):
            result = self._apply(operator, result, **parameters)
        return result

    __iter__ = None  # or a loop over a value would add a node for each row

    def _apply(self, operator: str, *operands: Any, **parameters: Any) -> Any:
        if operator == "divide":
            operands = tuple(map(_as_real, operands))
        defined = OPERATORS[operator]
        try:
            return add_node(defined, operands, defined.check_parameters(parameters), None)[0]
        except ArmlabError as error:
            raise blame(operator, error) from error.__cause__

    def __repr__(self) -> str:
        return f"<Value {self.name!r}: {describe(self.info)}>"


def _as_real(operand: Any) -> Any:
    if isinstance(operand, Value) and operand.dtype.kind != "f" and not operand.info.quantization:
        return operand._apply("cast", operand, dtype="float32")
    return operand.astype(np.float32) if isinstance(operand, np.ndarray) else operand


class GraphNode(NamedTuple):
    """One call of an operator. `inputs` and `outputs` name values, with None for an open port."""

    name: str
    operator: str
    inputs: tuple[str | None, ...]
    outputs: tuple[str, ...]
    parameters: dict[str, Any]


class Graph:
    """Operators and the wires between them. Calling an operator on its values adds a node."""

    _float_model: Structure | None = None  # what `quantize` made it from

    def __init__(self) -> None:
        self._structure = Structure()

    def input(
        self,
        name: str,
        shape: Sequence[int],
        dtype: DTypeLike = "uint8",
        *,
        layout: str | None = None,
        quantization: Quantization | None = None,
    ) -> Value:
        """Declares an input. `compile` can give it another shape later."""
        with self._editing() as structure:
            structure.check_new_name(name)
            info = TensorInfo(shape, dtype, layout=layout, quantization=quantization)
            structure.inputs[name] = info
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
        with self._editing() as structure:
            if name in structure.outputs:
                raise ArgumentError(f"the graph already has an output named {name!r}")
            structure.outputs[name] = value.name

    def state(self, name: str, shape: Sequence[int], dtype: DTypeLike = "float32") -> Value:
        """A value that a plan keeps between runs. It is zeros at first, and after `reset()`."""
        info, defined = TensorInfo(shape, dtype), OPERATORS["state"]
        parameters = defined.check_parameters({"shape": info.shape})
        return add_node(defined, [np.zeros((), info.dtype)], parameters, name, self)[0]

    def update(self, state: Value, value: Value) -> None:
        """Makes `value` what `state` holds in the next run."""
        if not isinstance(state, Value) or not isinstance(value, Value):
            raise ArgumentTypeError("update takes a state, and the graph value that it becomes")
        self._check_owns(state)
        nodes = self._structure.nodes.values()
        if not any(node.operator == "state" and state.name in node.outputs for node in nodes):
            raise GraphError(f"{state.name!r} is no state; make one with graph.state")
        if any(node.operator == "update_state" and node.inputs[0] == state.name for node in nodes):
            raise GraphError(f"the state {state.name!r} has an update already")
        state._apply("update_state", state, value)

    def hint(self, node: Value | str, backend: str | None) -> None:
        """Has `compile` try this back end first for one node, given by its name or a value of it.

        None takes the hint away.
        """
        if isinstance(node, Value):
            self._check_owns(node)
        name = node.name if isinstance(node, Value) else node
        check_name(name)
        with self._editing() as structure:
            name = structure.value_aliases().get(name, name)
            producer = structure.producers().get(name)
            structure.set_hint(producer.name if producer else name, backend)

    @property
    def inputs(self) -> dict[str, Value]:
        values = {name: Value(self, name, info) for name, info in self._structure.inputs.items()}
        return with_aliases(values, self._structure.input_aliases())

    @property
    def outputs(self) -> dict[str, Value]:
        found = infer(self._structure)
        named, infos = self._structure.outputs.items(), found.infos | found.expected
        if not found.expected or any(value not in infos for _, value in named):
            found.raise_faults()
        values = {name: Value(self, value, infos[value]) for name, value in named}
        return with_aliases(values, self._structure.output_aliases())

    @property
    def values(self) -> dict[str, Value]:
        """The inputs, and what each node without a fault gives, by name."""
        structure = self._structure
        infos = infer(structure).infos.items()
        values = {n: Value(self, n, info) for n, info in infos if n not in structure.constants}
        return with_aliases(values, structure.value_aliases())

    @property
    def nodes(self) -> list[GraphNode]:
        """The nodes, in the order in which they were added. Changing the list changes no graph."""
        return [
            GraphNode(node.name, node.operator, node.inputs, node.outputs, dict(node.parameters))
            for node in self._structure.nodes.values()
        ]

    @property
    def constants(self) -> dict[str, Tensor]:
        """Copies of the weights and the other constants, by name."""
        return {
            name: Tensor.from_numpy(c.array.copy(), quantization=c.info.quantization, name=name)
            for name, c in self._structure.constants.items()
        }

    @property
    def metadata(self) -> Metadata:
        """What a model's author says about it and about its inputs and outputs."""
        metadata, aliases = self._structure.metadata, self._structure.value_aliases()
        return replace(metadata, tensors=with_aliases(dict(metadata.tensors), aliases))

    @property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """The names of the classes, for each output that has them."""
        structure = self._structure
        labels = {n: structure.metadata.tensor(v).labels for n, v in structure.outputs.items()}
        labelled = {name: found for name, found in labels.items() if found}
        return with_aliases(labelled, structure.output_aliases())

    def __call__(self, /, *values: Value, **named: Value) -> Any:
        """Adds this graph's nodes to the graph of `values`, which feed its inputs.

        Returns its output there, or a tuple if it has several. A value gains the batch axis that
        it lacks, and plain integers are read as the raw values of a quantised input.
        """
        names = list(self._structure.inputs)
        named = resolve_aliases(named, self._structure.input_aliases())
        given = dict(zip(names, values, strict=False)) | named
        complete = len(values) + len(named) == len(names) and set(given) == set(names)
        if not names or not complete or not all(isinstance(v, Value) for v in given.values()):
            raise ArgumentTypeError(
                f"calling a graph needs a value of another graph for each of its inputs, {names}; "
                "to run it on arrays, use armlab.compile(graph).run"
            )
        host = given[names[0]]._graph
        for value in given.values():
            host._check_owns(value)
        with host._editing() as structure:
            joined = structure.copy()
            results = join(joined, self._structure, [(given[n].name, given[n].info) for n in names])
            vars(structure).update(vars(joined))
        outputs = tuple(Value(host, name, info) for name, info in results)
        return outputs[0] if len(outputs) == 1 else outputs

    def save(self, path: str | PathLike[str]) -> None:
        """Writes one self-contained file, which `load` reads.

        A name that ends in .tflite gives a TFLite model, and any other a pipeline file in JSON.
        """
        from armlab.formats.loading import save

        save(self, path)

    def show(self) -> "PipelineView":
        """A widget that draws a copy of the graph, with a picture of each value."""
        from armlab.ui.pipeline.view import PipelineView

        return PipelineView(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A custom operator travels as its name, and that of the module which defines it."""
        customs = filter(None, map(custom_of, self._structure.nodes.values()))
        modules = sorted({custom.made_by.__module__ for custom in customs})
        return _restore, (self._structure.copy(), modules)

    def _repr_html_(self) -> str:
        from armlab.ui.shared.display import graph_html

        return graph_html(self)

    def __repr__(self) -> str:
        structure = self._structure
        ends = " → ".join(", ".join(e) or "nothing" for e in (structure.inputs, structure.outputs))
        title = f" {structure.metadata.name!r}" if structure.metadata.name else ""
        return f"<Graph{title} of {len(structure.nodes)} nodes: {ends}>"

    def _editing(self) -> AbstractContextManager[Structure]:
        """Every change is made in here, so that a Lab's graph can show it."""
        return nullcontext(self._structure)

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


def _restore(structure: Structure, modules: Sequence[str]) -> Graph:
    for module in modules:
        with suppress(ModuleNotFoundError):  # compiling names the operator that is missing
            import_module(module)
    return graph_of(structure)


def add_node(
    operator: Operator,
    operands: Sequence[Any],
    parameters: Mapping[str, Any],
    name: str | None,
    graph: Graph | None = None,
) -> list[Value]:
    """Adds a node to the operands' graph. If it does not fit, the graph stays as it was."""
    graph = graph or next(operand._graph for operand in operands if isinstance(operand, Value))
    sources = [None if operand is None else _source(operand, graph) for operand in operands]
    results = operator.lower([_term(source) for source in sources], parameters)
    with graph._editing() as structure:
        node = structure.add(operator.name, name, parameters)
        inputs: list[str | None] = []
        for source in sources:
            if isinstance(source, Constant):
                inputs.append(held := structure.free_name("constant"))
                structure.constants[held] = source
            else:
                inputs.append(None if source is None else source.name)
        structure.nodes[node.name] = replace(node, inputs=tuple(inputs))
        record_parameters(structure, [node])
    return [Value(graph, value, t.info) for value, t in zip(node.outputs, results, strict=True)]


def _source(operand: Any, graph: Graph) -> Value | Constant:
    if not isinstance(operand, Value):
        return as_constant(operand)
    graph._check_owns(operand)
    return operand


def _term(source: Value | Constant | None) -> Term | None:
    if isinstance(source, Value):
        return Term(source.info)
    return None if source is None else source.term()
