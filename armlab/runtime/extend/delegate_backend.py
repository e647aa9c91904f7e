"""A delegate as the compiler and the executor see it: its kernels and its buffer handles."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from armlab._native import CData
from armlab.compiler.backend import (
    HOST_FACTORY,
    Backend,
    Backends,
    Factory,
    Kernel,
    Refusals,
    Subgraph,
)
from armlab.compiler.delegation import candidates, external_terms
from armlab.compiler.place import explain
from armlab.compiler.program import Operation, Program
from armlab.compiler.steps import Step
from armlab.errors import BackendError, CallbackError, ShapeError
from armlab.graph.inference import Inference
from armlab.graph.structure import Node
from armlab.memory import TensorInfo
from armlab.memory.weak import WeakValues
from armlab.primitives import External, Term
from armlab.runtime.extend.callbacks import Callbacks
from armlab.runtime.extend.delegate import Delegate, has_handles
from armlab.runtime.extend.hooks import (
    RunState,
    Views,
    python_hook,
    refuse_returned,
    store_assigned,
)
from armlab.runtime.extend.opaque import (
    Context,
    OpaqueNode,
    OpaqueTensor,
    Partition,
    Tensors,
    mark_stale,
    name_nodes,
    opaque_node,
    stored_node,
)
from armlab.runtime.image.buffers import Buffers
from armlab.runtime.profiling.profile import Preparation

# By a delegate's id. Plans that share one take turns to call it.
_turns: WeakValues[int, threading.RLock] = WeakValues()


class DelegateBackend:
    """One delegate's part in one plan, and in the plans that are resized from that."""

    def __init__(self, delegate: Delegate) -> None:
        self.delegate, self.name = delegate, delegate.name
        self.factory = HOST_FACTORY
        if has_handles(delegate):
            why = "it has memory of its own"
            self.factory = Factory(self.name, frozenset(), frozenset(), why, has_handles=True)
        self.tensors = Tensors()
        self.answers: dict[str, str | None] = {}  # by node: why it was refused, if it was
        self.kernels: dict[object, PartitionKernel] = {}
        self.callbacks: Callbacks
        self.run: RunState

    def join(self, callbacks: Callbacks, run: RunState) -> None:
        self.callbacks, self.run = callbacks, run
        callbacks.turns[self.name] = _turns.setdefault(id(self.delegate), threading.RLock())

    def call(self, name: str, subject: str, *arguments: Any) -> Any:
        return self.callbacks.call_if_defined(self.name, name, subject, self.delegate, *arguments)

    def takes(self, node: OpaqueNode) -> bool:
        if node.name not in self.answers:
            answer = self.call("supports", name_nodes([node]), node)
            if isinstance(answer, str) or not answer:
                self.answers[node.name] = answer or f"it does not support {node.operator}"
            else:
                self.answers[node.name] = None
        return self.answers[node.name] is None

    def refusal(self, node: Node, inference: Inference) -> str | None:
        self.takes(self._offered(node, inference))
        return self.answers[node.name]

    def select(self, operation: Operation, program: Program) -> str:
        """The nodes that it takes are placed before any operation is."""
        return self.answers.get(operation.node) or "a delegate takes only whole nodes"

    def loader(self, buffers: Buffers) -> "_Loader":
        return _Loader(self, buffers)

    def forget_shapes(self) -> None:
        self.answers.clear()
        tensors = list(self.tensors.known.values())
        try:
            self.callbacks.free(*reversed(tensors))
        finally:
            for tensor in tensors:
                tensor.buffer_handle = None
                mark_stale(tensor, False)

    def kernels_for(
        self, subgraphs: Iterable[Subgraph], inference: Inference
    ) -> list["PartitionKernel"]:
        """A partition that is the same after a resize keeps its kernel."""
        partitions = [self._partition(subgraph, inference) for subgraph in subgraphs]
        wanted = {
            (tuple(map(_identity, each.nodes)), each.inputs, each.outputs): each
            for each in partitions
        }
        self.callbacks.free(*(kernel for key, kernel in self.kernels.items() if key not in wanted))
        self.kernels = {
            key: self.kernels.get(key) or PartitionKernel(self, each)
            for key, each in wanted.items()
        }
        return list(self.kernels.values())

    def copy_from(self, tensor: OpaqueTensor, view: Any) -> None:
        self.call("copy_from_buffer_handle", f"tensor {tensor.name!r}", tensor.buffer_handle, view)

    def defer_free_handles(self, tensors: Sequence[OpaqueTensor | None]) -> None:
        for tensor in tensors:
            if tensor is not None and tensor.buffer_handle is not None:
                call = "free_buffer_handle", f"tensor {tensor.name!r}", self.delegate
                self.callbacks.defer_free(tensor, self.name, *call, tensor.buffer_handle)

    def _offered(self, node: Node, inference: Inference) -> OpaqueNode:
        given, results = inference.lowered[node.name]
        return opaque_node(self.tensors, node, given, [term.info for term in results])

    def _partition(self, subgraph: Subgraph, inference: Inference) -> Partition:
        nodes = tuple(self._offered(node, inference) for node in subgraph.nodes)
        inputs, outputs = (
            tuple(self.tensors.known[name] for name in ends)
            for ends in (subgraph.inputs, subgraph.outputs)
        )
        return Partition(self.name, nodes, inputs, outputs)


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


def _identity(node: OpaqueNode) -> tuple[object, ...]:
    """A resize changes the parameters that a model computes from shapes."""
    return node.name, repr(node.parameters), stored_node(node).source


class PartitionKernel:
    def __init__(self, backend: DelegateBackend, partition: Partition) -> None:
        self.partition, self._subject = partition, name_nodes(partition.nodes)
        self._backend, self._owner, self._callbacks = backend, backend.name, backend.callbacks
        self._context = Context(partition.inputs, partition.outputs, partition=partition)
        self._kernel: Any = None

    def prepare(self, threads: int) -> None:
        partition, backend, callbacks = self.partition, self._backend, self._callbacks
        ends = (*partition.inputs, *partition.outputs)
        self._context.threads = threads
        try:
            if self._kernel is None:
                self._initialise()
            infos = [tensor.info for tensor in partition.inputs]
            given = callbacks.call_if_defined(
                self._owner, "prepare", self._subject, self._kernel, self._context, *infos
            )
        finally:
            backend.defer_free_handles(
                [t for n in partition.nodes for t in (*n.inputs, *n.outputs)]
            )
        self._check_outputs(given)
        for tensor in ends if backend.factory.has_handles else ():
            if tensor.buffer_handle is None:
                raise BackendError(
                    f"{self._subject}: {self._owner} has buffer handles, so its kernel's prepare "
                    f"must set buffer_handle on each input and output, but {tensor.name!r} has none"
                )

    def select(self, operation: Operation, program: Program) -> Kernel:
        return Kernel(type(self._kernel).__name__, f"a partition of {self._subject}")

    def invoke(self, inputs: Views, outputs: Views) -> None:
        if self._backend.factory.has_handles:
            inputs = [tensor.buffer_handle for tensor in self.partition.inputs]
            outputs = [tensor.buffer_handle for tensor in self.partition.outputs]
            for tensor in self.partition.outputs:
                mark_stale(tensor, True)
        call = self._kernel.invoke, self._context, inputs, (given := list(outputs))
        result = self._callbacks.call(self._owner, "invoke", self._subject, *call)
        who = f"{self._subject}: invoke of {self._owner}"
        if not self._backend.factory.has_handles:
            store_assigned(given, outputs, who)
            if isinstance(result, np.ndarray | list | tuple):  # a driver's status is harmless
                refuse_returned(result, [*outputs, *given], who)
        elif list(map(id, given)) != list(map(id, outputs)):
            raise CallbackError(
                f"{who} changed outputs, which holds buffer handles; write into their memory"
            )

    def reset(self) -> None:
        self._callbacks.call_if_defined(self._owner, "reset", self._subject, self._kernel)

    def _initialise(self) -> None:
        make = self._backend.delegate.kernel
        kernel = self._callbacks.call(self._owner, "init", self._subject, make, self.partition)
        self._callbacks.defer_free(self, self._owner, "free", self._subject, kernel)
        if not callable(getattr(kernel, "invoke", None)):
            raise BackendError(
                f"{self._subject}: kernel of {self._owner} must return an object with "
                f"invoke(context, inputs, outputs), not a {type(kernel).__name__}"
            )
        self._kernel = kernel

    def _check_outputs(self, given: object) -> None:
        """A kernel may return its outputs' types, as a custom operator does."""
        infos = [given] if isinstance(given, TensorInfo) else given
        if isinstance(infos, list | tuple):
            for tensor, info in zip(self.partition.outputs, infos, strict=False):
                if isinstance(info, TensorInfo) and (info.shape, info.dtype) != (
                    tensor.shape,
                    tensor.dtype,
                ):
                    raise BackendError(
                        f"{self._subject}: prepare of {self._owner} gives {info.dtype} "
                        f"{info.shape}, but the graph needs {tensor}"
                    )


class _Loader:
    def __init__(self, backend: DelegateBackend, buffers: Buffers) -> None:
        self._backend, self._buffers = backend, buffers
        self._hooks: list[CData] = []
        self.scratch_bytes = 0
        self.preparations: list[Preparation] = []

    def load(self, native: CData, step: Step) -> None:
        backend, compiled = self._backend, self._buffers.compiled
        primitive = compiled.program.operations[step.index].primitive

        def download(inputs: Views, outputs: Views) -> None:
            backend.copy_from(tensor, outputs[0])
            mark_stale(tensor, False)

        def upload(inputs: Views, outputs: Views) -> None:
            subject = f"tensor {tensor.name!r}"
            backend.call("copy_to_buffer_handle", subject, tensor.buffer_handle, inputs[0])

        if isinstance(primitive, External):
            function = primitive.code.invoke
        else:
            leaves = compiled.tensors[step.inputs[0]].kind == "handle"
            function = download if leaves else upload
            tensor = behind_handle(compiled.program, (step.inputs if leaves else step.outputs)[0])
        self._hooks.append(python_hook(native, step, self._buffers, backend.run, function))


def behind_handle(program: Program, name: str) -> OpaqueTensor:
    """The delegate's object for a tensor of the plan that lies in its memory."""
    for operation in program.operations:
        names = (*operation.inputs, *operation.outputs)
        if isinstance(operation.primitive, External) and name in names:
            partition: Partition = operation.primitive.code.partition
            return (*partition.inputs, *partition.outputs)[names.index(name)]
    raise KeyError(name)
