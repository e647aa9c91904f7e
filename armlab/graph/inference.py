"""Derives every value's type from the inputs' types, and finds what is wrong with each node."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping, Reversible, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import Any, Protocol

from numpy.typing import NDArray

from armlab.errors import ArmlabError, GraphError
from armlab.graph.custom import custom_of, resolved
from armlab.graph.folding import Budget, fold
from armlab.graph.operator import blame
from armlab.graph.structure import Node, Structure, find_operator
from armlab.memory import TensorInfo
from armlab.memory.exhaustion import memory_to
from armlab.primitives import Term

_SHOWN = 8  # of the faults in a graph, or the nodes in a cycle


class WaitingError(GraphError):
    """Nothing is wrong with this node itself: one that it reads has a fault."""


class UnsupportedOperatorError(GraphError):
    """A model's node needs an operator, or a form of one, that armlab lacks."""

    def __init__(self, message: str, operator: str = "") -> None:
        super().__init__(message)
        self.operator = operator


def unsupported_error(node: Node, refusals: str = "") -> UnsupportedOperatorError:
    """`refusals` says why no delegate took the node."""
    reason = "; ".join(
        filter(None, [node.unsupported.reason if node.unsupported else "", refusals])
    )
    operator = f"{node.operator} ({reason})" if reason else node.operator
    return UnsupportedOperatorError(f"armlab lacks the operator {operator}", operator)


class Extending(Protocol):
    """A plan's custom operators and delegates, which give the results of their nodes."""

    @property
    def takes_unsupported(self) -> bool: ...

    def lower(self, node: Node, given: Sequence[Term | None]) -> tuple[Term, ...]: ...


@dataclass
class Inference:
    infos: dict[str, TensorInfo]
    faults: dict[str, ArmlabError] = field(default_factory=dict)  # by node
    order: list[Node] = field(default_factory=list)  # the healthy nodes, producers first
    lowered: dict[str, tuple[list[Term | None], tuple[Term, ...]]] = field(default_factory=dict)
    # The terms whose values are known already, and the graph's values among them.
    folded: dict[Term, NDArray[Any]] = field(default_factory=dict)
    constants: dict[str, NDArray[Any]] = field(default_factory=dict)
    # The types of values that cannot be computed, as far as a model's file declares them.
    expected: dict[str, TensorInfo] = field(default_factory=dict)

    def raise_faults(self) -> None:
        """Names the causes, all at once."""
        unsupported = Counter(
            f.operator for f in self.faults.values() if isinstance(f, UnsupportedOperatorError)
        )
        if unsupported:
            lines = "".join(
                f"\n  {operator}, in {count} node{'s' * (count > 1)}"
                for operator, count in unsupported.items()
            )
            raise GraphError(f"the graph needs operators that armlab lacks:{lines}")
        causes = [
            blame(f"node {name!r}", fault)
            for name, fault in self.faults.items()
            if not isinstance(fault, WaitingError)
        ]
        if len(causes) == 1:
            raise causes[0]
        if causes:
            lines = "".join(f"\n  {cause}" for cause in causes[:_SHOWN])
            raise GraphError(f"{len(causes)} nodes cannot run:{lines}")


def infer(
    structure: Structure,
    inputs: Mapping[str, TensorInfo] | None = None,
    extensions: Extending | None = None,
) -> Inference:
    """`inputs` replaces the types that the structure declares. Faults are returned, not raised."""
    constants = {name: constant.info for name, constant in structure.constants.items()}
    found = Inference({**structure.inputs, **(inputs or {}), **constants})
    producers = structure.producers()
    budget = Budget(sum(info.nbytes for info in constants.values()))
    for node in _producers_first(structure, producers, found.faults):
        if node.name in found.faults:
            continue
        try:
            node = resolved(node)
            if node.unsupported is not None and not (extensions and extensions.takes_unsupported):
                raise unsupported_error(node)
            given, results = _lower(
                node, structure, producers, found.infos, found.constants, extensions
            )
            with memory_to("compute its constant result"):
                folded = fold(results, budget)
        except ArmlabError as fault:
            found.faults[node.name] = fault.with_traceback(None)
            if node.unsupported is not None:
                found.expected.update(zip(node.outputs, node.unsupported.types, strict=True))
            elif isinstance(fault, WaitingError) and found.expected:
                _expect(node, structure, producers, found)
            continue
        found.order.append(node)
        found.lowered[node.name] = given, results
        found.folded |= folded
        for value, term in zip(node.outputs, results, strict=True):
            found.infos[value] = term.info
            if term in folded:
                found.constants[value] = folded[term]
    return found


def _expect(
    node: Node, structure: Structure, producers: Mapping[str, Node], found: Inference
) -> None:
    with suppress(ArmlabError):  # it has its fault already
        infos = ChainMap(found.infos, found.expected)
        _, results = _lower(node, structure, producers, infos, found.constants)
        found.expected.update(zip(node.outputs, (term.info for term in results), strict=True))


def _lower(
    node: Node,
    structure: Structure,
    producers: Mapping[str, Node],
    infos: Mapping[str, TensorInfo],
    constants: Mapping[str, NDArray[Any]],
    extensions: Extending | None = None,
) -> tuple[list[Term | None], tuple[Term, ...]]:
    operator = None if node.unsupported else find_operator(node.operator)
    ports = () if operator is None or operator.variadic else operator.ports
    given: list[Term | None] = []
    for index, value in enumerate(node.inputs):
        named = index < len(ports)
        port = repr(ports[index]) if named else index + 1
        if value is None:
            if operator and (not named or ports[index] not in operator.optional_ports):
                raise GraphError(f"its input {port} is not connected; wire a value to it")
            given.append(None)
        elif value in structure.constants:
            given.append(structure.constants[value].term())
        elif value in infos:
            structure.metadata.check_shape(value, infos[value].shape)
            given.append(Term(infos[value], constant=constants.get(value)))
        elif value not in producers:
            raise GraphError(f"its input {port} reads {value!r}, which nothing in the graph gives")
    if len(given) < len(node.inputs):
        blocked = next(value for value in node.inputs if value is not None and value not in infos)
        raise WaitingError(f"waiting for {producers[blocked].name!r}")
    if extensions and (operator is None or custom_of(node)):
        return given, extensions.lower(node, given)
    assert operator is not None
    results = operator.lower(given, node.parameters)
    if len(results) != len(node.outputs):
        raise GraphError(f"it gives {len(results)} outputs, but {len(node.outputs)} are named")
    return given, results


def _producers_first(
    structure: Structure, producers: Mapping[str, Node], faults: dict[str, ArmlabError]
) -> Iterator[Node]:
    """A depth-first walk that keeps the nodes' own order where it can, and records cycles."""
    done: set[str] = set()
    for root in structure.nodes.values():
        path = {} if root.name in done else {root.name: iter(root.inputs)}
        while path:
            name = next(reversed(path))
            for value in path[name]:
                source = producers.get(value) if value is not None else None
                if source is None or source.name in done:
                    continue
                if source.name not in path:
                    path[source.name] = iter(source.inputs)
                    break
                if name not in faults:
                    _record_cycle(path, source.name, faults)
            else:
                path.popitem()
                done.add(name)
                yield structure.nodes[name]


def _record_cycle(path: Reversible[str], start: str, faults: dict[str, ArmlabError]) -> None:
    """It stops at a node that is in another cycle, or a file of many would take quadratic time."""

    def members() -> Iterator[str]:
        yield from takewhile(lambda name: name != start, reversed(path))
        yield start

    flow = [start, *islice(members(), _SHOWN)]
    drawn = " → ".join(flow if len(flow) <= _SHOWN else [*flow[: _SHOWN - 1], "…", start])
    for member in takewhile(lambda name: name not in faults, members()):
        faults[member] = GraphError(f"it is in a cycle, {drawn}; remove one of its wires")
