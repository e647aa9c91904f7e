"""What the emulators and a board's runner share: an export's build, and tensors in its memory."""

from collections.abc import Callable, Sequence
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.deploy.custom_steps import stateless_custom_steps
from armlab.deploy.emulator.cores import core_for
from armlab.deploy.emulator.toolchain import build_program
from armlab.deploy.export import library_files
from armlab.deploy.flags import compile_flags
from armlab.deploy.program import ExportedProgram
from armlab.memory import TensorInfo
from armlab.runtime.inputs import Input
from armlab.runtime.runners.runner import Results
from armlab.targets.target import Target

NAME = "model"  # as in the C beside this file


class EmulatedExport:
    """The state is Python's, and is copied in for each run.

    A frame that is fed by rows lies after the export's memory, where reader.c finds it.
    """

    _memory: NDArray[np.uint8]  # a subclass provides it, with at least `_nbytes`

    def __init__(self, program: ExportedProgram) -> None:
        self._program, executable = program, program.build.executable
        self._offsets, self._nbytes = dict(program.offsets), program.memory_bytes
        self._frame = frame = executable.compiled.program.fed_by_rows
        if frame:
            self._offsets[frame] = self._nbytes
            self._nbytes += executable.inputs[frame].nbytes

    def _sources(self, image_address: int) -> dict[str, str]:
        custom_steps = stateless_custom_steps(self._program)
        files = library_files(self._program, NAME, custom_steps, threads=1)
        surroundings = f'#define IMAGE_ADDRESS "{image_address}"\n{own_source("surroundings.c")}'
        reader = {"reader.c": own_source("reader.c")} if self._frame else {}
        return files | {"surroundings.c": surroundings} | reader

    def _write(self, inputs: Sequence[Input]) -> None:
        infos = self._program.build.executable.inputs
        for (name, info), given in zip(infos.items(), inputs, strict=True):
            self._view(name, info)[...] = given if isinstance(given, np.ndarray) else given.numpy()
        for state, emulated in self._custom_states():
            emulated[...] = state

    def _results(self) -> Results:
        for state, emulated in self._custom_states():
            state[...] = emulated
        results = self._program.build.executable.results
        return {name: self._view(name, info).copy() for name, info in results.items()}

    def _view(self, name: str, info: TensorInfo) -> NDArray[Any]:
        offset = self._offsets[name] + info.offset
        return np.ndarray(info.shape, info.dtype, self._memory, offset, info.strides)

    def _custom_states(self) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Each custom operator's `context.state`, with its place in the emulated memory."""
        program, pairs = self._program, []
        for step, offset in program.custom_offsets.items():
            state = program.custom_steps[step].context.state
            assert state is not None
            pairs.append((state, np.ndarray(state.shape, state.dtype, self._memory, offset)))
        return pairs


def own_source(name: str) -> str:
    return (resources.files(__package__) / name).read_text("utf-8")


def build_for(
    files: dict[str, str],
    target: Target,
    check_cancelled: Callable[[], None],
    on_linux: bool = False,
) -> bytes:
    flags = [flag for flag in compile_flags(target, threads=1) if not flag.startswith("-m")]
    return build_program(files, flags, core_for(target), target.name, check_cancelled, on_linux)
