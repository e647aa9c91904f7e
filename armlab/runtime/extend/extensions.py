"""The custom operators and delegates of one plan, from init to free."""

import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import call
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import finalizer
from armlab.compiler.backend import Backends, Refusals
from armlab.compiler.delegation import external_terms
from armlab.compiler.driver import Compiled
from armlab.compiler.place import explain
from armlab.compiler.program import Program
from armlab.errors import BackendError, StateError
from armlab.graph.custom import custom_of
from armlab.graph.inference import Inference, infer, unsupported_error
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.memory.locks import new_lock
from armlab.primitives import External, Term
from armlab.runtime.backends import MissingBackend, RuntimeBackend
from armlab.runtime.extend.callbacks import Callbacks
from armlab.runtime.extend.delegate_backend import (
    DelegateBackend,
    PartitionKernel,
    behind_handle,
    claim_unsupported,
)
from armlab.runtime.extend.hooks import Owners, RunState
from armlab.runtime.extend.instance import CustomCode, Instance
from armlab.runtime.extend.opaque import Partition
from armlab.runtime.gpu.backend import DeviceBackend


def hints_of(structure: Structure) -> list[str]:
    """The back ends that nodes ask for, or that their custom operators need."""
    nodes = structure.nodes.values()
    needed = [hint for node in nodes if (custom := custom_of(node)) for hint in custom.hints]
    return [*(node.backend for node in nodes if node.backend), *needed]


class Extensions:
    """A plan with neither kind has one too, which is never asked during a run."""

    def __init__(self, backends: Backends[RuntimeBackend], threads: int) -> None:
        self.backends, self.threads = backends, threads
        self.callbacks, self._run = Callbacks(), RunState()
        self._delegates = [each for each in backends.known if isinstance(each, DelegateBackend)]
        for backend in self._delegates:
            backend.join(self.callbacks, self._run)
        self._instances: dict[str, Instance] = {}
        self._kernels: list[PartitionKernel] = []
        self._as_filed: Mapping[str, TensorInfo] = {}
        self._current: Compiled | None = None  # what the kernels are prepared for
        self._paused_at: tuple[list[int], int] | None = None
        self._turn = new_lock()
        self._busy: int | None = None  # a thread; in a forked child, perhaps one that is gone
        # It runs when this is collected, or else at exit. `finalizer` passes a Ctrl-C on.
        free_all = weakref.finalize(self.callbacks, self.callbacks.free_all)
        self._finalizer = finalizer(call, [free_all])

    @property
    def takes_unsupported(self) -> bool:
        return bool(self._delegates)

    @property
    def in_use(self) -> bool:
        return bool(self._instances or self._kernels)

    @property
    def partitions(self) -> tuple[Partition, ...]:
        return tuple(kernel.partition for kernel in self._kernels)

    @contextmanager
    def building(self) -> Iterator[None]:
        """Around each compilation."""
        with self._alone():
            self._current = self._paused_at = None
            for backend in self._delegates:
                backend.forget_shapes()
            yield

    def infer(self, structure: Structure, inputs: Mapping[str, TensorInfo]) -> Inference:
        if (
            inputs
            and any(node.unsupported for node in structure.nodes.values())
            and self._delegates
        ):
            filed = infer(structure)
            self._as_filed = filed.expected | filed.infos
        return infer(structure, inputs, self)

    def lower(self, node: Node, given: Sequence[Term | None]) -> tuple[Term, ...]:
        if node.unsupported is not None:
            answer = claim_unsupported(node, given, self.backends, self._as_filed)
            if isinstance(answer, str):
                raise unsupported_error(node, answer)
            return answer
        if node.name not in self._instances:
            operator = OPERATORS[node.operator]
            self._instances[node.name] = Instance(operator, node, self.callbacks, self._run)
        instance = self._instances[node.name]
        infos = instance.prepare(given, self.threads)
        backend, refusals = self._place(node, instance.custom)
        instance.language = instance.custom.language(backend.name)
        instance.device = backend.device if isinstance(backend, DeviceBackend) else None
        return external_terms(External(instance, backend.name, refusals), given, infos)

    def adopt(self, compiled: Compiled) -> None:
        """Records the program that the custom operators and delegates are now prepared for."""
        primitives = (operation.primitive for operation in compiled.program.operations)
        codes = (each.code for each in primitives if isinstance(each, External))
        self._kernels = [code for code in codes if isinstance(code, PartitionKernel)]
        self._current = compiled

    @contextmanager
    def running(
        self, compiled: Compiled, buffers: list[int], steps: range, owners: Owners
    ) -> Iterator[int]:
        """Yields the step to start at: 0, if another run has used the buffer handles meanwhile."""
        with self._alone():
            self.check_current(compiled)
            resumes = self._paused_at == (buffers[:1], steps.start)
            first = steps.start if resumes or not compiled.program.handles else 0
            if first == 0:
                self.callbacks.begin_run()
            self._run.owners, self._paused_at = owners, None
            try:
                yield first
            finally:
                failure, self._run.failure, self._run.owners = self._run.failure, None, ()
                if failure is not None:
                    raise failure from failure.__cause__
            self._paused_at = buffers[:1], steps.stop

    def read_handle(self, compiled: Compiled, name: str) -> NDArray[Any]:
        """A copy of a tensor that lies in a delegate's memory."""
        program: Program = compiled.program
        backend, tensor = self.backends[program.memory_of(name)], behind_handle(program, name)
        assert isinstance(backend, DelegateBackend)
        with self._alone():
            self.check_current(compiled)
            backend.copy_from(tensor, copy := np.zeros(tensor.shape, tensor.dtype))
        return copy

    def reset(self) -> None:
        with self._alone():
            if self._current is not None:
                for instance in self._instances.values():
                    instance.reset()
                for kernel in self._kernels:
                    kernel.reset()

    def close(self) -> None:
        with self._alone():
            self._current = None
            self.callbacks.free_all()

    def check_current(self, compiled: Compiled) -> None:
        if compiled is not self._current:
            raise StateError(
                "the plan's custom operators and delegates were freed or resized; compile a closed "
                "plan again, or start a new stepper on a resized one"
            )

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._turn:
            if self._busy == threading.get_ident():
                raise StateError("a callback cannot run, resize or close the plan that called it")
            self._busy = threading.get_ident()
            try:
                yield
            finally:
                self._busy = None

    def _place(self, node: Node, custom: CustomCode) -> tuple[RuntimeBackend, Refusals]:
        refusals: Refusals = ()
        names = [node.backend, *self.backends.preferred, *custom.hints]
        for backend in (self.backends[name] for name in dict.fromkeys(filter(None, names))):
            if isinstance(backend, MissingBackend):
                refusals += ((backend.name, backend.reason),)
            elif custom.language(backend.name):
                return backend, refusals
            elif not isinstance(backend, DelegateBackend):
                refusals += ((backend.name, f"{node.operator} has no code for it"),)
            elif backend.name == names[-1]:  # it may still claim the node
                return backend, refusals
        raise BackendError(explain(refusals))
