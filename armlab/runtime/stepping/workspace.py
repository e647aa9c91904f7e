"""Private buffers for one run that is stepped or debugged.

In debug mode every byte that no live tensor owns is poisoned before each step, and every byte
outside the step's output must be the same after it.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.steps import Step
from armlab.errors import ArgumentError, PlanError
from armlab.memory import Tensor, TensorInfo
from armlab.memory.tensor import lend, view_of
from armlab.runtime.execution.executable import Executable, byte_buffer
from armlab.runtime.inputs import Input

POISON = 0xDB  # as float32, -1.2e17: it stands out in any result that read it
GUARD_BYTES = 4096


class Workspace:
    def __init__(self, executable: Executable, inputs: Sequence[Input], debug: bool) -> None:
        self._executable, self._debug = executable, debug
        self._tensors = executable.compiled.tensors
        self._guard = GUARD_BYTES if debug else 0
        host, *on_devices = executable.declare_arenas(2 * self._guard).values()
        outside = [
            Tensor(
                byte_buffer(info.nbytes + 2 * self._guard),
                executable.devices.get(self._tensors[name].memory, "cpu"),
                name=name,
            )
            for name, info in (executable.inputs | executable.results).items()
        ]
        self._buffers = [host, *outside, *on_devices]
        for buffer in self._buffers:
            buffer.allocate()
            if debug:
                _fill(buffer, POISON)
        layouts = executable.compiled.arenas.items()
        self.arenas = {
            memory: view_of(whole, self._guard, byte_buffer(layout.arena_bytes), whole.name)
            for (memory, layout), whole in zip(layouts, (host, *on_devices), strict=True)
        }
        for name, given in zip(executable.inputs, inputs, strict=True):
            self.tensor(name).copy_from(given)

    def tensor(self, name: str) -> Tensor:
        if name not in self._tensors:
            raise ArgumentError(f"the plan has no tensor {name!r}; see plan.tensors")
        placement = self._tensors[name]
        if placement.kind == "constant":
            array = self._executable.compiled.program.constants[placement.storage]
            return Tensor.from_numpy(array.reshape(placement.info.shape), name=name)
        if placement.kind == "handle" and (extensions := self._executable.extensions):
            copy = extensions.read_handle(self._executable.compiled, name)
            return view_of(Tensor.from_numpy(copy.reshape(-1)), 0, placement.info, name)
        buffer, start = self._executable.locate(name)
        return view_of(self._buffers[buffer], self._guard + start, placement.info, name)

    def clear(self) -> None:
        """Forgets all that the steps wrote."""
        for buffer in (self._buffers[0], *self._buffers[1 + len(self._executable.inputs) :]):
            _fill(buffer, POISON if self._debug else 0)

    def run(self, first: int, last: int) -> None:
        """A stream's first step runs all of it, on this thread, and its other steps add nothing."""
        compiled = self._executable.compiled
        for number, group in groupby(compiled.steps[first:last], lambda step: step.stream):
            steps = list(group)
            if number is not None:
                if steps[0].index == (stream := compiled.program.streams[number]).steps.start:
                    self.take_turns(number, range(len(stream.turns)))
            elif self._debug:
                for step in steps:
                    with self._checking([step]):
                        self._run(step.index, step.index + 1)
            else:
                self._run(steps[0].index, steps[-1].index + 1)

    def take_turns(self, stream: int, turns: range) -> None:
        compiled = self._executable.compiled
        steps = [compiled.steps[index] for index in compiled.program.streams[stream].steps]
        check = self._checking(steps, turns.start > 0) if self._debug else nullcontext()
        with check, self._lent() as buffers:
            self._executable.load().take_turns(buffers, stream, turns)

    def replay(self, stream: int) -> Iterator[tuple[int, int, int, int]]:
        """Runs a stream again, and yields each turn once it is taken. Its inputs must be alive."""
        with self._lent() as buffers:
            turns = self._executable.compiled.program.streams[stream].turns.tolist()
            for number, turn in enumerate(turns):
                self._executable.load().take_turns(buffers, stream, range(number, number + 1))
                yield turn

    @contextmanager
    def _lent(self) -> Iterator[list[int]]:
        with ExitStack() as stack:
            yield [lend(stack, buffer, True, -self._guard) for buffer in self._buffers]

    def _run(self, first: int, last: int) -> None:
        with self._lent() as buffers:
            self._executable.run(buffers, first, last, owners=self._buffers)

    @contextmanager
    def _checking(self, steps: Sequence[Step], under_way: bool = False) -> Iterator[None]:
        """Around one step, or turns of the steps of a stream."""
        step, operations = steps[0], self._executable.compiled.program.operations
        outputs = [n for s in steps for n in (*s.outputs, operations[s.index].scratch) if n]
        alive = [
            name
            for name, tensor in self._tensors.items()
            if tensor.end > step.index
            and (tensor.start < step.index + under_way or tensor.kind == "input")
        ]
        before = []
        for whole, owned in zip(self._buffers, self._owned_by(alive), strict=True):
            with whole.map() as view:
                view.reshape(-1)[~owned] = POISON
                before.append(view.flatten())
        yield
        memory = [np.asarray(whole).reshape(-1) for whole in self._buffers]
        for buffer, allowed in enumerate(self._owned_by(outputs)):
            stray = np.flatnonzero((memory[buffer] != before[buffer]) & ~allowed)
            if len(stray):
                hit = next((n for n in alive if self._owned_by([n])[buffer][stray[0]]), None)
                culprit = "the stream from step" if len(steps) > 1 else "step"
                raise PlanError(
                    f"{culprit} {step.index} ({step.node!r}, {step.kernel}) changed "
                    f"{len(stray):,} bytes outside its output {steps[-1].outputs[0]!r}, first at "
                    f"byte {stray[0] - self._guard} of {self._buffers[buffer].name!r}, which "
                    f"belongs to {repr(hit) if hit else 'no live tensor'}"
                )

    def _owned_by(self, names: Sequence[str]) -> list[NDArray[np.bool_]]:
        """For each buffer, which of its bytes are elements of these tensors."""
        masks = [np.zeros(buffer.info.nbytes, bool) for buffer in self._buffers]
        for name in names:
            if self._tensors[name].kind not in ("constant", "handle"):
                buffer, start = self._executable.locate(name)
                _bytes_of(self._tensors[name].info, masks[buffer], self._guard + start)[...] = True
        return masks


def run_checked(executable: Executable, inputs: Sequence[Input]) -> dict[str, NDArray[Any]]:
    """A whole run in debug mode."""
    workspace = Workspace(executable, inputs, debug=True)
    workspace.run(0, len(executable.compiled.steps))
    return {name: workspace.tensor(name).numpy() for name in executable.results}


def _fill(buffer: Tensor, byte: int) -> None:
    with buffer.map("write") as view:
        view[...] = byte


def _bytes_of(info: TensorInfo, flat: NDArray[Any], start: int) -> NDArray[Any]:
    shape, strides = (*info.shape, info.dtype.itemsize), (*info.strides, 1)
    return np.ndarray(shape, flat.dtype, flat, start + info.offset, strides)
