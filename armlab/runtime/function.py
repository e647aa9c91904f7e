"""One operator on tensors: called at once, or configured and then run many times."""

import functools
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from armlab.compiler.backend import Backends
from armlab.compiler.driver import compile_graph
from armlab.compiler.geometry import overlap, same_elements
from armlab.compiler.steps import Step
from armlab.compiler.streaming.stream import Goal
from armlab.errors import ArgumentError, ArgumentTypeError, DTypeError, ShapeError
from armlab.graph.constants import Constant, as_constant
from armlab.graph.operator import Operator
from armlab.graph.structure import Structure
from armlab.memory import Tensor, TensorInfo
from armlab.memory.devices import DEVICE_BACKENDS, choose_device
from armlab.memory.info import is_dense
from armlab.memory.locks import new_lock
from armlab.memory.tensor import in_use, lend
from armlab.primitives import Elementwise, Transfer
from armlab.runtime.backends import RuntimeBackend, find_backends
from armlab.runtime.execution.executable import Executable
from armlab.runtime.execution.interrupts import ends_loans_if_interrupted
from armlab.runtime.execution.state import State
from armlab.runtime.extend.extensions import Extensions
from armlab.runtime.stepping.workspace import run_checked
from armlab.targets.host import thread_count


class _Numbers(NamedTuple):
    """A constant operand, in a form that can be a cache's key."""

    shape: tuple[int, ...]
    data: bytes


class Function:
    """An operator bound to its tensors, as `configure` returns it."""

    def __init__(
        self,
        operator: Operator,
        operands: Sequence[Any],
        parameters: Mapping[str, Any],
        out: Tensor | Sequence[Tensor] | None = None,
        threads: int | None = None,
        debug: bool = False,
        name: str | None = None,
    ) -> None:
        self._operator, self._parameters = operator, tuple(parameters.items())
        self._operands = [_as_operand(operand) for operand in operands]
        self._inputs = tuple(o for o in self._operands if isinstance(o, Tensor))
        if not self._inputs:
            raise ArgumentTypeError("it needs an array or a Tensor; wrap numbers in numpy.array")
        given = out if isinstance(out, list | tuple) else [out]
        tensors = [*self._inputs, *(tensor for tensor in given if isinstance(tensor, Tensor))]
        lead = next((tensor for tensor in tensors if tensor.device), tensors[0])
        self._backends = _backends_of(
            lead, tensors, operator.custom.hints if operator.custom else ()
        )
        self._threads, self._debug = thread_count(threads), debug
        self._lock = new_lock()
        self._extensions = Extensions(self._backends, self._threads) if operator.custom else None
        with self._extensions.callbacks.freeing_on_error() if self._extensions else nullcontext():
            self._declare(out, lead, name)

    def _declare(self, out: Any, lead: Tensor, name: str | None) -> None:
        packed = self._compile(None, ())
        results, self._state = packed.wanted, State(packed)
        if out is None:
            names = [name] if name and len(results) == 1 else list(results)
            declared = zip(results.values(), names, strict=True)
            out = [Tensor(info, lead.device or lead.backend, name=each) for info, each in declared]
        self._outputs = _checked_outputs(out, results)
        self._configure()

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return self._inputs

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return self._outputs

    @property
    def steps(self) -> tuple[Step, ...]:
        return self._executable.compiled.steps

    @ends_loans_if_interrupted
    def run(self) -> None:
        """Computes the outputs from what the inputs hold now. All need memory by this time."""
        with self._lock, ExitStack() as stack:
            if self._infos() != self._configured_for:  # padded or imported since
                self._configure()
            executable = self._executable
            infos = [*executable.given.values(), *executable.wanted.values()]
            uses = [in_use(tensor, False) for tensor in self._inputs]
            uses += [in_use(tensor, True) for tensor in self._outputs]
            pairs = list(zip(uses, infos, strict=True))
            starts = [stack.enter_context(use) - info.offset for use, info in pairs]
            self._refuse_overlap(infos, starts)
            if not self._debug:
                buffers = [use.buffer(info.offset) for use, info in pairs]
                arenas = [0 if each is None else lend(stack, each, True) for each in self._arenas]
                self._run_at(arenas, buffers[: len(self._inputs)], buffers[len(self._inputs) :])
                return
        results = run_checked(executable, [*self._inputs, *self._state.arrays])
        self._state.advance(results)
        for tensor, name in zip(self._outputs, executable.wanted, strict=True):
            tensor.copy_from(results[name])

    def reset(self) -> None:
        """Makes a recurrent layer forget the earlier runs."""
        with self._lock:
            self._state.reset()
            if self._extensions:
                self._extensions.reset()

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError(
            "a configured function cannot be pickled or copied, since it is bound to its tensors' "
            "memory; build a graph, and pickle that or its plan"
        )

    def __repr__(self) -> str:
        return f"<Function {self._operator.name}: {', '.join(s.kernel for s in self.steps)}>"

    def _run_at(self, arenas: list[int], inputs: list[int], outputs: list[int]) -> None:
        before = self._state.arrays
        after = [np.empty_like(array) for array in before]
        inputs += [array.ctypes.data for array in before]
        outputs += [array.ctypes.data for array in after]
        owners = [*self._inputs, *self._outputs, *filter(None, self._arenas)]
        self._executable.run([arenas[0], *inputs, *outputs, *arenas[1:]], owners=owners)
        self._state.arrays = after

    def _infos(self) -> list[TensorInfo]:
        return [tensor.info for tensor in (*self._inputs, *self._outputs)]

    def _compile(
        self, targets: tuple[TensorInfo, ...] | None, outputs: Sequence[Tensor]
    ) -> Executable:
        operands = tuple(o.info if isinstance(o, Tensor) else o for o in self._operands)
        memories: tuple[str | None, ...] = ()
        backends = self._backends
        if backends.preferred[0] in DEVICE_BACKENDS and outputs:
            tensors = (*self._operands, *outputs)
            memories = tuple(
                t.backend if isinstance(t, Tensor) and t.device else None for t in tensors
            )
        elif backends.preferred[0] in DEVICE_BACKENDS and not self._extensions:
            backends = find_backends("cpu")  # only the results' types are wanted, so build nothing
        node = self._operator, operands, self._parameters, targets, memories
        if self._extensions:  # its object belongs to this function alone
            return _compile_node(*node, extensions=self._extensions)
        return _compile_shared(*node, backends=backends, threads=self._threads)

    def _configure(self) -> None:
        targets = tuple(tensor.info for tensor in self._outputs)
        packed = all(map(is_dense, targets))
        self._executable = self._compile(None if packed else targets, self._outputs)
        self._executable.load()  # now, so that a run allocates nothing
        for tensor, info in zip(self._outputs, self._executable.wanted.values(), strict=True):
            tensor.set_valid_region(info.valid_region)
        self._configured_for = self._infos()
        compiled = self._executable.compiled
        self._arenas: list[Tensor | None] = [None]
        if any(layout.blocks for layout in compiled.arenas.values()):
            self._arenas = []
            for arena in self._executable.declare_arenas().values():
                arena.allocate()
                self._arenas.append(arena)

    def _refuse_overlap(self, infos: list[TensorInfo], starts: list[int]) -> None:
        tensors = (*self._inputs, *self._outputs)
        operations = self._executable.compiled.program.operations
        elementwise = all(isinstance(step.primitive, Elementwise | Transfer) for step in operations)
        for written in range(len(self._inputs), len(tensors)):
            for other in range(written):
                pair = (infos[written], starts[written], infos[other], starts[other])
                if not (elementwise and same_elements(*pair)) and overlap(*pair):
                    raise ArgumentError(
                        f"{self._operator.name}: the output {tensors[written].name!r} overlaps "
                        f"{tensors[other].name!r}, which it would overwrite while that is still "
                        "needed; give it memory of its own"
                    )


def call_eagerly(
    operator: Operator, operands: Sequence[Any], parameters: Mapping[str, Any], name: str | None
) -> tuple[Tensor, ...]:
    operands = [_with_strides(operand) for operand in operands]
    function = Function(operator, operands, parameters, name=name)
    try:
        for tensor in function.outputs:
            tensor.allocate()
        function.run()
    finally:
        if function._extensions:
            function._extensions.close()
    return function.outputs


def _with_strides(operand: Any) -> Any:
    """A kernel's rows have one pitch, so an i420 frame that has two is packed first."""
    if isinstance(operand, Tensor) and operand.info.chroma_pitch:
        return Tensor.from_numpy(operand.numpy(), pixel_format="i420", name=operand.name)
    return operand


@functools.lru_cache(maxsize=32)
def _compile_shared(*node: Any, backends: Backends[RuntimeBackend], threads: int) -> Executable:
    return _compile_node(*node, extensions=Extensions(backends, threads))


def _compile_node(
    operator: Operator,
    operands: tuple[TensorInfo | _Numbers | None, ...],
    parameters: tuple[tuple[str, Any], ...],
    targets: tuple[TensorInfo, ...] | None,
    memories: tuple[str | None, ...],
    *,
    extensions: Extensions,
) -> Executable:
    structure = Structure()
    node = structure.add(operator.name, None, dict(parameters))
    ports = operator.ports * len(operands) if operator.variadic else operator.ports
    names: list[str | None] = []
    for port, operand in zip(ports, operands, strict=True):
        name = structure.free_name(port)
        if isinstance(operand, TensorInfo):
            structure.inputs[name] = operand
        elif operand is not None:
            numbers = np.frombuffer(operand.data, "f4").reshape(operand.shape)
            structure.constants[name] = Constant.of(numbers)
        names.append(None if operand is None else name)
    structure.nodes[node.name] = replace(node, inputs=tuple(names))
    found = extensions.infer(structure, {})
    if found.faults:
        raise found.faults[node.name]
    wanted = dict(zip(node.outputs, targets or [None] * len(node.outputs), strict=True))
    placed = zip([*names, *node.outputs], memories, strict=False)
    on_devices = {value: memory for value, memory in placed if value and memory}
    goal = Goal(threads=extensions.threads)
    compiled = compile_graph(
        structure, found, wanted, extensions.backends, on_devices=on_devices, goal=goal
    )
    extensions.adopt(compiled)
    return Executable(compiled, extensions.backends, extensions.threads, extensions)


def _backends_of(
    lead: Tensor, tensors: Sequence[Tensor], hints: Sequence[str]
) -> Backends[RuntimeBackend]:
    """The CPU takes what a device refuses."""
    if lead.device is None:
        return find_backends(lead.backend, hints=hints)
    choose_device(lead.backend, lead.device)  # fails after a fork, where nothing can fall back
    devices = {tensor.backend: tensor.device for tensor in reversed(tensors) if tensor.device}
    for tensor in tensors:
        if tensor.device and tensor.device is not (other := devices[tensor.backend]):
            raise ArgumentError(
                f"{tensor.name!r} is on {tensor.device.name}, but another tensor is on "
                f"{other.name}; copy it there with copy_from()"
            )
    options = {backend: {"device": device} for backend, device in devices.items()}
    return find_backends([lead.backend, "cpu"], options, hints=[*devices, *hints])


def _as_operand(operand: Any) -> Tensor | _Numbers | None:
    if operand is None or isinstance(operand, Tensor):
        return operand
    if isinstance(operand, np.ndarray):
        return Tensor.from_numpy(operand)
    numbers = as_constant(operand).array
    return _Numbers(numbers.shape, numbers.tobytes())


def _checked_outputs(out: Any, results: Mapping[str, TensorInfo]) -> tuple[Tensor, ...]:
    given = tuple(out) if isinstance(out, list | tuple) else (out,)
    given = tuple(Tensor.from_numpy(t) if isinstance(t, np.ndarray) else t for t in given)
    if len(given) != len(results) or not all(isinstance(tensor, Tensor) for tensor in given):
        raise ArgumentTypeError(f"out needs a Tensor for each of {', '.join(results)}")
    for tensor, info in zip(given, results.values(), strict=True):
        if tensor.shape != info.shape:
            raise ShapeError(f"it gives {info.shape}, but out {tensor.name!r} is {tensor.shape}")
        if tensor.dtype != info.dtype:
            raise DTypeError(f"it gives {info.dtype}, but out {tensor.name!r} is {tensor.dtype}")
        if tensor.info.quantization != info.quantization:
            raise DTypeError(f"out {tensor.name!r} is not quantised as the result is")
    return given
