"""What a graph stores: operators, parameters and wires. Types are derived, in inference.py.

A structure may be faulty, so that an editor can hold a pipeline that is half built.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from armlab.errors import ArgumentError, GraphError
from armlab.graph.constants import Constant
from armlab.graph.metadata import Metadata
from armlab.graph.operator import OPERATORS, Operator
from armlab.graph.source_operator import SourceOperator
from armlab.memory import TensorInfo

MAX_NODES = 50_000
MAX_VALUES = 4 * MAX_NODES  # that nodes give: one split has thousands


@dataclass(frozen=True)
class UnsupportedOperator:
    """What a model's file says of a node that armlab cannot run, so that it can still be drawn."""

    types: tuple[TensorInfo, ...]  # of its outputs
    reason: str = ""  # what is missing, if not the whole operator


@dataclass(frozen=True)
class Node:
    name: str
    operator: str
    inputs: tuple[str | None, ...]  # value names; None is a port with no wire
    outputs: tuple[str, ...]
    parameters: Mapping[str, Any]
    unsupported: UnsupportedOperator | None = None
    backend: str | None = None  # a hint, which is tried before the order of preference
    source: SourceOperator | None = field(default=None, compare=False, repr=False)  # not saved
    # The parameters that its last inputs give, such as a shape that follows from an input's.
    computed: tuple[str, ...] = ()
    # What a model's file says that it gives, for when its own types cannot be derived.
    declared_types: tuple[TensorInfo, ...] = ()

    @property
    def operands(self) -> tuple[str | None, ...]:
        """The inputs that go to its operator's ports."""
        return self.inputs[: len(self.inputs) - len(self.computed)]


def find_operator(name: str) -> Operator:
    if name not in OPERATORS:
        raise GraphError(
            f"this version of armlab has no operator {name!r}; "
            "if it is a custom one, run the code that defines it"
        )
    return OPERATORS[name]


def value_names(node: str, operator: Operator, parameters: Mapping[str, Any]) -> tuple[str, ...]:
    """A node's one output has the node's name; several are like "sobel.dx"."""
    if not callable(operator.outputs) and len(operator.outputs) == 1:
        return (node,)
    return tuple(f"{node}.{output}" for output in operator.output_names(parameters))


@dataclass
class Structure:
    inputs: dict[str, TensorInfo] = field(default_factory=dict)
    constants: dict[str, Constant] = field(default_factory=dict)
    nodes: dict[str, Node] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)  # the value behind each output's name
    positions: dict[str, tuple[float, float]] = field(default_factory=dict)
    metadata: Metadata = field(default_factory=Metadata)
    # Where the search for a free name resumes, so that long chains build in linear time.
    _last_number: dict[str, int] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        self._values = set(self.producers())

    def copy(self) -> "Structure":
        parts = (self.inputs, self.constants, self.nodes, self.outputs, self.positions)
        fields: list[Any] = [*(dict[str, Any](part) for part in parts), self.metadata]
        return Structure(*fields)

    def producers(self) -> dict[str, Node]:
        return {value: node for node in self.nodes.values() for value in node.outputs}

    def input_aliases(self) -> dict[str, str]:
        """The input that each name in the model's signature stands for."""
        return self._aliases({name: name for name in self.inputs})

    def output_aliases(self) -> dict[str, str]:
        """The output that each name in the model's signature stands for."""
        return self._aliases(self.outputs)

    def value_aliases(self) -> dict[str, str]:
        """The value that each name in the model's signature stands for, if the name is free."""
        outputs = {alias: self.outputs[name] for alias, name in self.output_aliases().items()}
        aliases = self.input_aliases() | outputs
        return {alias: value for alias, value in aliases.items() if not self.is_taken(alias)}

    def _aliases(self, values: Mapping[str, str]) -> dict[str, str]:
        return {
            alias: name
            for name, value in reversed([*values.items()])
            for alias in self.metadata.tensor(value).signature_names
            if alias not in values
        }

    def is_taken(self, name: str) -> bool:
        return any(name in part for part in (self._values, self.inputs, self.constants, self.nodes))

    def check_new_name(self, name: str) -> None:
        check_name(name)
        if self.is_taken(name):
            raise ArgumentError(f"the graph already has something named {name!r}")

    def free_name(self, stem: str) -> str:
        number = self._last_number.get(stem, 1)
        while self.is_taken(name := stem if number == 1 else f"{stem}_{number}"):
            number += 1
        self._last_number[stem] = number
        return name

    def add(
        self, operator: str, name: str | None = None, parameters: Mapping[str, Any] | None = None
    ) -> Node:
        """Adds a node with no wires; by default with the parameters that the editor starts with."""
        defined = find_operator(operator)
        name = self.free_name(operator) if name is None else name
        if parameters is None:
            parameters = {parameter.name: parameter.initial() for parameter in defined.parameters}
        ports = (None,) * (2 if defined.variadic else len(defined.ports))
        node = Node(name, operator, ports, value_names(name, defined, parameters), dict(parameters))
        self.insert(node)
        return node

    def insert(self, node: Node) -> None:
        """Adds a node as it is. Its outputs may have any names that are free."""
        if len(self.nodes) >= MAX_NODES:
            raise GraphError(f"a graph holds at most {MAX_NODES:,} nodes")
        if len(self._values) + len(node.outputs) > MAX_VALUES:
            raise GraphError(f"the graph's nodes give values past the limit of {MAX_VALUES:,}")
        for name in (node.name, *node.outputs):
            self.check_new_name(name)
        if not node.outputs or len(set(node.outputs)) < len(node.outputs):
            raise ArgumentError(f"node {node.name!r} needs outputs, each with a name of its own")
        self.nodes[node.name] = node
        self._values.update(node.outputs)

    def connect(self, value: str | None, node: str, port: int) -> None:
        """Wires a port. One past the last port of a list operator adds a port."""
        target = self._node(node)
        defined = OPERATORS.get(target.operator)
        takes_more = defined is not None and defined.variadic and not target.computed
        room = len(target.inputs) + takes_more
        if not 0 <= port < room:
            raise GraphError(f"node {node!r} has no port {port}")
        inputs = (*target.inputs[:port], value, *target.inputs[port + 1 :])
        # The file's operator would go on reading the value that gave a parameter before.
        source = None if target.computed else target.source
        self.nodes[node] = replace(target, inputs=inputs, source=source)

    def disconnect(self, node: str, port: int) -> None:
        self.connect(None, node, port)

    def set_parameter(self, node: str, name: str, value: Any) -> None:
        """Sets a parameter, and clears one that it replaces. A wrong value changes nothing."""
        target = self._node(node)
        defined = find_operator(target.operator)
        declared = {p.name: p for p in defined.parameters}
        if name not in declared:
            raise ArgumentError(f"{target.operator} has no parameter {name!r}")
        if name in target.computed:
            raise ArgumentError(f"the graph computes {name!r} of {node!r}, so it cannot be set")
        parameters = {**target.parameters, name: declared[name].check(value)}
        if value is not None and (replaced := declared[name].kind.replaces):
            parameters[replaced] = None
        usual = value_names(node, defined, parameters)
        kept, added = target.outputs[: len(usual)], usual[len(target.outputs) :]
        for output in added:
            self.check_new_name(output)
        self.nodes[node] = replace(target, parameters=parameters, outputs=kept + added)
        self._values.update(added)
        if gone := set(target.outputs[len(usual) :]):
            self._forget(gone)

    def set_hint(self, node: str, backend: str | None) -> None:
        if backend is not None:
            check_name(backend)
        self.nodes[node] = replace(self._node(node), backend=backend)

    def remove(self, name: str) -> None:
        """Removes a node, input or constant, and the outputs it gave. Its readers dangle."""
        is_value = name in self.inputs or name in self.constants
        gone = {name} if is_value else set(self._node(name).outputs)
        for part in (self.inputs, self.constants, self.nodes, self.positions):
            part.pop(name, None)
        self._forget(gone)

    def _forget(self, gone: set[str]) -> None:
        for node in self.nodes.values():
            if gone.intersection(node.inputs):
                inputs = tuple(None if value in gone else value for value in node.inputs)
                self.nodes[node.name] = replace(node, inputs=inputs)
        self.outputs = {name: value for name, value in self.outputs.items() if value not in gone}
        described = {name: t for name, t in self.metadata.tensors.items() if name not in gone}
        self.metadata = replace(self.metadata, tensors=described)
        self._values -= gone
        self._last_number.clear()

    def _node(self, name: str) -> Node:
        if name not in self.nodes:
            raise GraphError(f"the graph has no node {name!r}")
        return self.nodes[name]


def check_name(name: object) -> None:
    if not isinstance(name, str) or not name or not name.isprintable():
        raise ArgumentError(f"a name is some printable text, not {name!r}")
