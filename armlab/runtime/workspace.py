"""Private buffers for one run that is stepped or debugged.

In debug mode every byte that no live tensor owns is poisoned before each step, and every byte
outside the step's output must be the same after it.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.place import Step
from armlab.errors import ArgumentError, PlanError
from armlab.memory import Tensor, TensorInfo
from armlab.memory.tensor import in_use, view_of
from armlab.runtime.executable import Executable, byte_buffer
from armlab.runtime.inputs import Input

POISON = 0xDB  # as float32, -1.2e17: it stands out in any result that read it
GUARD_BYTES = 4096


class Workspace:
    def __init__(self, executable: Executable, inputs: Sequence[Input], debug: bool) -> None:
        self._executable, self._debug = executable, debug
        self._tensors = executable.compiled.tensors
        self._guard = GUARD_BYTES if debug else 0
        self._names = ["arena", *executable.inputs, *executable.results]
        infos = [executable.arena_info, *executable.inputs.values(), *executable.results.values()]
        self._buffers = [
            Tensor(byte_buffer(info.nbytes + 2 * self._guard), name=name)
            for name, info in zip(self._names, infos, strict=True)
        ]
        for buffer in self._buffers:
            buffer.allocate()
            if debug:
                np.asarray(buffer)[...] = POISON
        self.arena = view_of(self._buffers[0], self._guard, executable.arena_info, "arena")
        for name, given in zip(executable.inputs, inputs, strict=True):
            self.tensor(name).copy_from(given)

    def tensor(self, name: str) -> Tensor:
        if name not in self._tensors:
            raise ArgumentError(f"the plan has no tensor {name!r}; see plan.tensors")
        placement = self._tensors[name]
        if placement.kind == "constant":
            array = self._executable.compiled.program.constants[placement.storage]
            return Tensor.from_numpy(array.reshape(placement.info.shape), name=name)
        buffer, start = self._executable.locate(name)
        return view_of(self._buffers[buffer], self._guard + start, placement.info, name)

    def clear(self) -> None:
        """Forgets all that the steps wrote."""
        for buffer in (self._buffers[0], *self._buffers[1 + len(self._executable.inputs) :]):
            np.asarray(buffer)[...] = POISON if self._debug else 0

    def run(self, first: int, last: int) -> None:
        with ExitStack() as stack:
            starts = [stack.enter_context(in_use(buffer, True)) for buffer in self._buffers]
            addresses = [start + self._guard for start in starts]
            if not self._debug:
                self._executable.run(addresses, first, last)
                return
        for step in self._executable.compiled.steps[first:last]:
            self._run_checked(step, addresses)

    def _run_checked(self, step: Step, addresses: list[int]) -> None:
        memory = [np.asarray(buffer).reshape(-1) for buffer in self._buffers]
        alive = [
            name
            for name, tensor in self._tensors.items()
            if tensor.end > step.index and (tensor.start < step.index or tensor.kind == "input")
        ]
        for flat, owned in zip(memory, self._owned_by(alive), strict=True):
            flat[~owned] = POISON
        before = [flat.copy() for flat in memory]
        self._executable.run(addresses, step.index, step.index + 1)
        for buffer, allowed in enumerate(self._owned_by(step.outputs)):
            stray = np.flatnonzero((memory[buffer] != before[buffer]) & ~allowed)
            if len(stray):
                hit = next((n for n in alive if self._owned_by([n])[buffer][stray[0]]), None)
                raise PlanError(
                    f"step {step.index} ({step.node!r}, {step.kernel}) changed "
                    f"{len(stray):,} bytes outside its output {step.outputs[0]!r}, first at byte "
                    f"{stray[0] - self._guard} of {self._names[buffer]!r}, which belongs to "
                    + (repr(hit) if hit else "no live tensor")
                )

    def _owned_by(self, names: Sequence[str]) -> list[NDArray[np.bool_]]:
        """For each buffer, which of its bytes are elements of these tensors."""
        masks = [np.zeros(buffer.info.nbytes, bool) for buffer in self._buffers]
        for name in names:
            if self._tensors[name].kind != "constant":
                buffer, start = self._executable.locate(name)
                _bytes_of(self._tensors[name].info, masks[buffer], self._guard + start)[...] = True
        return masks


def run_checked(executable: Executable, inputs: Sequence[Input]) -> dict[str, NDArray[Any]]:
    """A whole run in debug mode."""
    workspace = Workspace(executable, inputs, debug=True)
    workspace.run(0, len(executable.compiled.steps))
    return {name: workspace.tensor(name).numpy() for name in executable.results}


def _bytes_of(info: TensorInfo, flat: NDArray[Any], start: int) -> NDArray[Any]:
    shape, strides = (*info.shape, info.dtype.itemsize), (*info.strides, 1)
    return np.ndarray(shape, flat.dtype, flat, start + info.offset, strides)
