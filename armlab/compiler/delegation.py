"""Offers nodes to the delegates, and puts one node in the place of each partition."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from armlab.compiler.backend import (
    Backend,
    Backends,
    Kernel,
    NodeBackend,
    Refusals,
    Subgraph,
    SubgraphKernel,
)
from armlab.compiler.connect import Edge
from armlab.compiler.lower import lower
from armlab.compiler.pack_rows import pack_rows
from armlab.compiler.partition import Group, partition
from armlab.compiler.place import as_asked, explain
from armlab.compiler.program import Operation, Program
from armlab.errors import BackendError
from armlab.graph.custom import custom_of
from armlab.graph.inference import Inference
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST
from armlab.primitives import External, Term


def candidates(node: Node, backends: Backends[Backend]) -> list[Backend]:
    names = dict.fromkeys(filter(None, [node.backend, *backends.preferred]))
    return [backends[name] for name in names]


def external_terms(
    external: External, given: Sequence[Term | None], infos: Sequence[TensorInfo]
) -> tuple[Term, ...]:
    return tuple(Term(info, external, tuple(filter(None, given))) for info in infos)


def delegate_nodes(
    structure: Structure,
    inference: Inference,
    wanted: Mapping[str, TensorInfo | None],
    backends: Backends[Backend],
    threads: int,
) -> tuple[Inference, list[Subgraph]]:
    """The same graph with a node for each partition, whose kernel is made and prepared."""
    delegates = {each.name: each for each in backends.known if isinstance(each, NodeBackend)}
    if not delegates:
        return inference, []
    program = lower(structure, inference, wanted)
    pack_rows(program)
    operations: dict[str, list[Operation]] = {}
    for operation in program.operations:
        operations.setdefault(operation.node, []).append(operation)
    folded = [
        n for n in inference.order if all(value in inference.constants for value in n.outputs)
    ]
    nodes = _needed_nodes(inference, wanted)
    claims = [
        _claim(node, inference, operations.get(node.name, []), program, backends) for node in nodes
    ]
    writers = {value: index for index, node in enumerate(nodes) for value in node.outputs}
    sources = [{writers[value] for value in node.inputs if value in writers} for node in nodes]
    groups = partition(sources, [owner for owner, _ in claims])

    group_of = {index: group for group in groups for index in group.nodes}
    leaving = set(wanted) | {
        value
        for index, node in enumerate(nodes)
        for value in node.inputs
        if value in writers and group_of[writers[value]] is not group_of[index]
    }
    subgraphs = {
        group: _subgraph([nodes[index] for index in group.nodes], structure, inference, leaving)
        for group in groups
        if group.owner
    }
    kernels: dict[Group, SubgraphKernel] = {}
    for name, delegate in delegates.items():
        own = {group: subgraph for group, subgraph in subgraphs.items() if group.owner == name}
        kernels |= dict(zip(own, delegate.kernels_for(own.values(), inference), strict=True))

    merged = replace(inference, order=folded, lowered=dict(inference.lowered))
    for group in groups:
        if group.owner is None:
            for index in group.nodes:
                _add_own(merged, nodes[index], claims[index][1])
        else:
            refusals = dict(refusal for index in group.nodes for refusal in claims[index][1])
            code = External(kernels[group], group.owner, tuple(refusals.items()))
            _add_partition(merged, subgraphs[group], code)
            kernels[group].prepare(threads)
    return merged, list(subgraphs.values())


def name_true_ends(edges: Sequence[Edge], partitions: Sequence[Subgraph]) -> tuple[Edge, ...]:
    """A partition's step has its first node's name, but an edge may touch any of its nodes."""
    by_step = {each.nodes[0].name: each.nodes for each in partitions}
    writers = {value: n.name for each in partitions for n in each.nodes for value in n.outputs}

    def readers(edge: Edge, step: str) -> list[str]:
        return [node.name for node in by_step.get(step, ()) if edge.tensor in node.inputs]

    return tuple(
        replace(
            edge,
            writer=writers.get(edge.tensor, edge.writer),
            readers=tuple(n for step in edge.readers for n in readers(edge, step) or [step]),
        )
        for edge in edges
    )


def _needed_nodes(inference: Inference, wanted: Iterable[str]) -> list[Node]:
    needed, nodes = set(wanted), []
    for node in reversed(inference.order):
        if any(value in needed and value not in inference.constants for value in node.outputs):
            needed.update(filter(None, node.inputs))
            nodes.append(node)
    return nodes[::-1]


def _claim(
    node: Node,
    inference: Inference,
    operations: Sequence[Operation],
    program: Program,
    backends: Backends[Backend],
) -> tuple[str | None, Refusals]:
    """The delegate that gets the node, unless one of armlab's back ends comes first."""
    refusals: Refusals = ()
    for backend in candidates(node, backends):
        if isinstance(backend, NodeBackend):
            if not (reason := backend.refusal(node, inference)):
                return backend.name, refusals
        elif node.unsupported is not None:
            reason = f"armlab lacks the operator {node.operator}"
        elif not (reason := _refusal(backend, operations, program)):
            return None, refusals
        refusals += ((backend.name, str(reason)),)
    if custom_of(node) and isinstance(backends[_code_of(node, inference).backend], NodeBackend):
        raise BackendError(f"node {node.name!r}: {explain(refusals)}")
    return None, refusals


def _code_of(node: Node, inference: Inference) -> External:
    code = inference.lowered[node.name][1][0].primitive
    assert isinstance(code, External)
    return code


def _refusal(backend: Backend, operations: Sequence[Operation], program: Program) -> str | None:
    for operation in operations:
        if isinstance(external := operation.primitive, External):
            if external.backend != backend.name:
                return dict(external.refusals).get(backend.name, "it cannot run this operator")
        elif backend.factory.memory != HOST:
            answer = backend.select(as_asked(operation), program)
            if not isinstance(answer, Kernel):
                return answer
    return None


def _subgraph(
    nodes: Sequence[Node], structure: Structure, inference: Inference, leaving: set[str]
) -> Subgraph:
    written = dict.fromkeys(value for node in nodes for value in node.outputs)
    read = dict.fromkeys(value for node in nodes for value in node.inputs if value)
    known = written, structure.constants, inference.constants
    inputs = tuple(value for value in read if not any(value in each for each in known))
    return Subgraph(tuple(nodes), inputs, tuple(value for value in written if value in leaving))


def _add_own(inference: Inference, node: Node, refusals: Refusals) -> None:
    """A custom operator was placed before the delegates were asked, so it learns their answers."""
    inference.order.append(node)
    if custom_of(node):
        (given, results), code = inference.lowered[node.name], _code_of(node, inference)
        code = replace(code, refusals=tuple(dict(refusals + code.refusals).items()))
        inference.lowered[node.name] = given, external_terms(code, given, [t.info for t in results])


def _add_partition(inference: Inference, subgraph: Subgraph, code: External) -> None:
    nodes, inputs, outputs = subgraph
    inside = tuple(value for node in nodes for value in node.outputs if value not in outputs)
    external = replace(code, computes=inside)
    given: list[Term | None] = [Term(inference.infos[name]) for name in inputs]
    node = Node(nodes[0].name, "partition", inputs, outputs, {})
    inference.order.append(node)
    results = external_terms(external, given, [inference.infos[name] for name in outputs])
    inference.lowered[node.name] = given, results
