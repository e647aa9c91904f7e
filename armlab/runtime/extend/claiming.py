"""Offers nodes to the delegates, and puts one node in the place of each partition."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from armlab.compiler.backend import Backend, Backends, Kernel
from armlab.compiler.connect import Edge
from armlab.compiler.lower import lower
from armlab.compiler.pack_rows import pack_rows
from armlab.compiler.partition import Group, partition
from armlab.compiler.place import as_asked, explain
from armlab.compiler.program import Operation, Program
from armlab.errors import BackendError, ShapeError
from armlab.graph.custom import custom_of
from armlab.graph.external import External
from armlab.graph.inference import Inference
from armlab.graph.primitives import Term
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST
from armlab.runtime.extend.delegate_backend import DelegateBackend, PartitionKernel
from armlab.runtime.extend.opaque import OpaqueNode, Partition, Tensors

Refusals = tuple[tuple[str, str], ...]


def candidates(node: Node, backends: Backends[Backend]) -> list[Backend]:
    names = dict.fromkeys(filter(None, [node.backend, *backends.preferred]))
    return [backends[name] for name in names]


def opaque_node(
    tensors: Tensors, node: Node, given: Sequence[Term | None], results: Sequence[TensorInfo]
) -> OpaqueNode:
    inputs = (
        None if name is None or term is None else tensors.update(name, term.info, term.constant)
        for name, term in zip(node.inputs, given, strict=True)
    )
    outputs = zip(node.outputs, results, strict=False)
    return OpaqueNode(node, tuple(inputs), tuple(tensors.update(*end, None) for end in outputs))


def claim_unsupported(
    node: Node,
    given: Sequence[Term | None],
    backends: Backends[Backend],
    as_filed: Mapping[str, TensorInfo],
) -> tuple[Term, ...] | str:
    """Its results, or why no delegate takes it. `as_filed` has the types without a resize."""
    assert node.unsupported is not None
    refusals: Refusals = ()
    for backend in candidates(node, backends):
        if not isinstance(backend, DelegateBackend):
            continue
        offered = opaque_node(backend.tensors, node, given, node.unsupported.types)
        if not backend.takes(offered):
            refusals += ((backend.name, str(backend.answers[node.name])),)
            continue
        infos = backend.call("output_infos", f"node {node.name!r}", offered)
        if infos is None:
            infos = node.unsupported.types
            for tensor in filter(None, offered.inputs):
                if as_filed.get(tensor.name, tensor).shape != tensor.shape:
                    raise ShapeError(
                        f"{tensor.name!r} is resized, so what {node.operator} gives is unknown; "
                        f"{backend.name} can say it in output_infos(node)"
                    )
        infos = infos if isinstance(infos, list | tuple) else [infos]
        if len(infos) != len(node.outputs) or not all(isinstance(i, TensorInfo) for i in infos):
            raise BackendError(f"output_infos of {backend.name} must give a TensorInfo an output")
        return external_terms(External(), given, infos)
    return explain(refusals)


def external_terms(
    external: External, given: Sequence[Term | None], infos: Sequence[TensorInfo]
) -> tuple[Term, ...]:
    return tuple(Term(info, external, tuple(filter(None, given))) for info in infos)


def delegate_nodes(
    structure: Structure,
    found: Inference,
    wanted: Mapping[str, TensorInfo | None],
    backends: Backends[Backend],
) -> tuple[Inference, list[PartitionKernel]]:
    """The same graph with a node for each partition, and their kernels in the order of the run."""
    program = lower(structure, found, wanted)
    pack_rows(program)
    operations: dict[str, list[Operation]] = {}
    for operation in program.operations:
        operations.setdefault(operation.node, []).append(operation)
    folded = [n for n in found.order if all(value in found.constants for value in n.outputs)]
    nodes = _needed_nodes(found, wanted)
    claims = [
        _claim(node, found, operations.get(node.name, []), program, backends) for node in nodes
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
    kernels: dict[Group, PartitionKernel] = {}
    for backend in backends.known:
        if isinstance(backend, DelegateBackend):
            own = [group for group in groups if group.owner == backend.name]
            members = ([nodes[index] for index in group.nodes] for group in own)
            parts = [_partition(backend, each, found, leaving) for each in members]
            kernels |= dict(zip(own, backend.keep_kernels(parts), strict=True))

    merged = replace(found, order=folded, lowered=dict(found.lowered))
    for group in groups:
        if group.owner is None:
            for index in group.nodes:
                _add_own(merged, nodes[index], claims[index][1])
        else:
            refusals = dict(refusal for index in group.nodes for refusal in claims[index][1])
            _add_partition(merged, kernels[group], tuple(refusals.items()))
    return merged, [kernels[group] for group in groups if group.owner]


def name_true_ends(edges: Sequence[Edge], partitions: Sequence[Partition]) -> tuple[Edge, ...]:
    """A partition's step has its first node's name, but an edge may touch any of its nodes."""
    by_step = {each.nodes[0].name: each.nodes for each in partitions}
    writers = {t.name: n.name for each in partitions for n in each.nodes for t in n.outputs}

    def readers(edge: Edge, step: str) -> list[str]:
        inside = by_step.get(step, ())
        return [n.name for n in inside if any(t and t.name == edge.tensor for t in n.inputs)]

    return tuple(
        replace(
            edge,
            writer=writers.get(edge.tensor, edge.writer),
            readers=tuple(n for step in edge.readers for n in readers(edge, step) or [step]),
        )
        for edge in edges
    )


def _needed_nodes(found: Inference, wanted: Iterable[str]) -> list[Node]:
    needed, nodes = set(wanted), []
    for node in reversed(found.order):
        if any(value in needed and value not in found.constants for value in node.outputs):
            needed.update(filter(None, node.inputs))
            nodes.append(node)
    return nodes[::-1]


def _claim(
    node: Node,
    found: Inference,
    operations: Sequence[Operation],
    program: Program,
    backends: Backends[Backend],
) -> tuple[str | None, Refusals]:
    """The delegate that gets the node, unless one of armlab's back ends comes first."""
    refusals: Refusals = ()
    for backend in candidates(node, backends):
        if isinstance(backend, DelegateBackend):
            if backend.takes(_offered(backend, node, found)):
                return backend.name, refusals
            reason = backend.answers[node.name]
        elif node.unsupported is not None:
            reason = f"armlab lacks the operator {node.operator}"
        elif not (reason := _refusal(backend, operations, program)):
            return None, refusals
        refusals += ((backend.name, str(reason)),)
    if custom_of(node) and isinstance(backends[_code_of(node, found).backend], DelegateBackend):
        raise BackendError(f"node {node.name!r}: {explain(refusals)}")
    return None, refusals


def _code_of(node: Node, found: Inference) -> External:
    code = found.lowered[node.name][1][0].primitive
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


def _offered(backend: DelegateBackend, node: Node, found: Inference) -> OpaqueNode:
    given, results = found.lowered[node.name]
    return opaque_node(backend.tensors, node, given, [term.info for term in results])


def _partition(
    backend: DelegateBackend, members: Sequence[Node], found: Inference, leaving: set[str]
) -> Partition:
    nodes = tuple(_offered(backend, node, found) for node in members)
    written = dict.fromkeys(tensor for node in nodes for tensor in node.outputs)
    read = dict.fromkeys(tensor for node in nodes for tensor in node.inputs if tensor)
    inputs = tuple(tensor for tensor in read if tensor not in written and tensor.constant is None)
    return Partition(backend.name, nodes, inputs, tuple(t for t in written if t.name in leaving))


def _add_own(found: Inference, node: Node, refusals: Refusals) -> None:
    """A custom operator was placed before the delegates were asked, so it learns their answers."""
    found.order.append(node)
    if custom_of(node):
        (given, results), code = found.lowered[node.name], _code_of(node, found)
        code = replace(code, refusals=tuple(dict(refusals + code.refusals).items()))
        found.lowered[node.name] = given, external_terms(code, given, [t.info for t in results])


def _add_partition(found: Inference, kernel: PartitionKernel, refusals: Refusals) -> None:
    part = kernel.partition
    inputs, outputs = (tuple(t.name for t in ends) for ends in (part.inputs, part.outputs))
    inside = tuple(t.name for node in part.nodes for t in node.outputs if t.name not in outputs)
    external = External(kernel, part.backend, refusals, inside)
    given: list[Term | None] = [Term(found.infos[name]) for name in inputs]
    node = Node(part.nodes[0].name, "partition", inputs, outputs, {})
    found.order.append(node)
    results = external_terms(external, given, [found.infos[name] for name in outputs])
    found.lowered[node.name] = given, results
