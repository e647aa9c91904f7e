"""Derives every value's type from the inputs' types, and finds what is wrong with each node."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping, Reversible, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import Any, Protocol

from numpy.typing import NDArray

from armlab.errors import ArmlabError, GraphError, ShapeError
from armlab.graph.computed import bind_computed
from armlab.graph.custom import custom_of, resolved
from armlab.graph.folding import Budget, fold
from armlab.graph.operator import blame
from armlab.graph.source_operator import StoredTensor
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
    # The healthy nodes, producers first, with their computed parameters filled in.
    order: list[Node] = field(default_factory=list)
    lowered: dict[str, tuple[list[Term | None], tuple[Term, ...]]] = field(default_factory=dict)
    # The terms whose values are known already, and the graph's values among them.
    folded: dict[Term, NDArray[Any]] = field(default_factory=dict)
    constants: dict[str, NDArray[Any]] = field(default_factory=dict)
    # The types of values that cannot be computed, as far as a model's file declares them.
    expected: dict[str, TensorInfo] = field(default_factory=dict)
    # The inputs that take any size and were given none, each with a shape like "(1, ?, ?, 3)".
    unsized: dict[str, str] = field(default_factory=dict)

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
        faults = {n: f for n, f in self.faults.items() if not isinstance(f, WaitingError)}
        if faults and self.unsized and all(isinstance(f, ShapeError) for f in faults.values()):
            raise self._needs_a_size(*next(iter(faults.items())))
        causes = [blame(f"node {name!r}", fault) for name, fault in faults.items()]
        if len(causes) == 1:
            raise causes[0]
        if causes:
            lines = "".join(f"\n  {cause}" for cause in causes[:_SHOWN])
            raise GraphError(f"{len(causes)} nodes cannot run:{lines}")

    def _needs_a_size(self, node: str, fault: ArmlabError) -> ShapeError:
        text = str(fault).partition(";")[0]  # its own advice is for those who build graphs
        cause = f"{node}{text[2:]}" if text.startswith("it ") else f"{node}: {text}"
        shapes = ", ".join(f"{name!r}: {shape}" for name, shape in self.unsized.items())
        return ShapeError(f"{cause}. This model takes any size: pass shapes={{{shapes}}}")


def infer(
    structure: Structure,
    inputs: Mapping[str, TensorInfo] | None = None,
    extensions: Extending | None = None,
) -> Inference:
    """`inputs` replaces the types that the structure declares. Faults are returned, not raised."""
    constants = {name: constant.info for name, constant in structure.constants.items()}
    found = Inference({**structure.inputs, **(inputs or {}), **constants})
    found.unsized = _unsized_inputs(structure, inputs or {})
    producers = structure.producers()
    budget = Budget(sum(info.nbytes for info in constants.values()))
    for node in _producers_first(structure, producers, found.faults):
        if node.name in found.faults:
            continue
        try:
            node = resolved(node)
            if node.unsupported is not None and not (extensions and extensions.takes_unsupported):
                raise unsupported_error(node)
            given = _operands(node, structure, producers, found.infos, found.constants)
            bound, given = bind_computed(node, given)
            results = _lower(bound, given, extensions)
            with memory_to("compute its constant result"):
                folded = fold(results, budget)
        except ArmlabError as fault:
            found.faults[node.name] = fault.with_traceback(None)
            declared = node.unsupported.types if node.unsupported else node.declared_types
            found.expected.update(zip(node.outputs, declared, strict=False))
            if isinstance(fault, WaitingError) and found.expected and not node.unsupported:
                _expect(node, structure, producers, found)
            continue
        found.order.append(_with_known_operands(bound, found) if node.computed else node)
        found.lowered[node.name] = given, results
        found.folded |= folded
        for value, term in zip(node.outputs, results, strict=True):
            found.infos[value] = term.info
            if term in folded:
                found.constants[value] = folded[term]
    return found


def _unsized_inputs(structure: Structure, given: Mapping[str, TensorInfo]) -> dict[str, str]:
    """A file gives a free axis the length 1, which is a fair size only for a batch."""
    found = {}
    for name, info in structure.inputs.items():
        free, batch = structure.metadata.tensor(name).free_axes, len(info.shape) > 1
        lengths = list(enumerate(info.shape))
        axes = [axis for axis, length in lengths[batch:] if axis in free and length == 1]
        if axes and name not in given:
            shown = ["?" if axis in axes else str(length) for axis, length in lengths]
            found[name] = f"({', '.join(shown)}{'' if batch else ','})"
    return found


def _with_known_operands(node: Node, found: Inference) -> Node:
    """Gives the file's operator the values that its computed parameters came from."""
    if node.source is None:
        return node
    operands = tuple(
        StoredTensor(found.infos[each], found.constants[each]) if isinstance(each, str) else each
        for each in node.source.operands
        if not isinstance(each, str) or each in found.constants
    )
    is_whole = len(operands) == len(node.source.operands)
    return replace(node, source=replace(node.source, operands=operands) if is_whole else None)


def _expect(
    node: Node, structure: Structure, producers: Mapping[str, Node], found: Inference
) -> None:
    with suppress(ArmlabError):  # it has its fault already
        infos = ChainMap(found.infos, found.expected)
        given = _operands(node, structure, producers, infos, found.constants)
        results = _lower(*bind_computed(node, given))
        found.expected.update(zip(node.outputs, (term.info for term in results), strict=True))


def _operands(
    node: Node,
    structure: Structure,
    producers: Mapping[str, Node],
    infos: Mapping[str, TensorInfo],
    constants: Mapping[str, NDArray[Any]],
) -> list[Term | None]:
    operator = None if node.unsupported else find_operator(node.operator)
    ports = () if operator is None or operator.variadic else (*operator.ports, *node.computed)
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
    return given


def _lower(
    node: Node, given: Sequence[Term | None], extensions: Extending | None = None
) -> tuple[Term, ...]:
    if extensions and (node.unsupported or custom_of(node)):
        return extensions.lower(node, given)
    results = find_operator(node.operator).lower(given, node.parameters)
    if len(results) != len(node.outputs):
        raise GraphError(f"it gives {len(results)} outputs, but {len(node.outputs)} are named")
    return results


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
