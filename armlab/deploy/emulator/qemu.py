"""Runs an export in qemu-system-arm, for a core whose instructions Unicorn lacks: Helium's."""

import shutil
import struct
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from armlab.deploy.emulator.emulated_export import EmulatedExport, build_for, own_source
from armlab.deploy.program import program_of_build
from armlab.deploy.qemu_boards import QEMU_BOARDS
from armlab.deploy.timing.estimate import instruction_profile
from armlab.deploy.timing.schedule import Work
from armlab.errors import AllocationError, BackendError, CallbackError
from armlab.extras import require_extra
from armlab.progress import report_progress
from armlab.runtime.build import Build
from armlab.runtime.inputs import Input
from armlab.runtime.profiling.instructions import InstructionProfile
from armlab.runtime.runners.runner import Results

PROGRAM = "qemu-system-arm"
ADVICE = f"needs the program {PROGRAM}, from the Debian package of that name or Homebrew's qemu"

_STACK_TOP = 0x2008_0000
_ELF_ENTRY = slice(24, 28)
_OPERATOR_FAILED, _FAULTED = 3, 101  # as in model.h and qemu.c
_POLL_SECONDS = 0.05


class QemuEmulation(EmulatedExport):
    """Each run starts a new board. Half of its large RAM has the image, and half the memory."""

    def __init__(self, build: Build, check_cancelled: Callable[[], None]) -> None:
        super().__init__(program := program_of_build(build))
        target, self._board = build.target, QEMU_BOARDS[build.target.core]
        require_extra("ziglang", "targets", f"running a plan for {target.name} here")
        if not shutil.which(PROGRAM):
            raise BackendError(f"running a plan for {target.name} here {ADVICE}")
        self._image, half = program.write_image(), self._board.ram_bytes // 2
        if (most := max(len(self._image), self._nbytes)) > half:
            raise AllocationError(f"{most:,} bytes do not fit in the emulated board's {half:,}")
        self._memory = np.zeros(self._nbytes, np.uint8)
        macros = {
            "COUNTER_ADDRESS": self._board.counter_address,
            "MEMORY_ADDRESS": self._board.ram_address + half,
            "TENSOR_BYTES": program.plan_offset,
            "FRAME_BYTES": self._nbytes - program.memory_bytes,
        }
        prelude = "".join(f"#define {name} {value}u\n" for name, value in macros.items())
        files = self._sources(self._board.ram_address) | {"qemu.c": prelude + own_source("qemu.c")}
        self._elf = build_for(files, target, check_cancelled)

    def run(self, inputs: Sequence[Input], check_cancelled: Callable[[], None]) -> Results:
        self._run(inputs, check_cancelled)
        return self._results()

    def count(
        self, inputs: Sequence[Input], check_cancelled: Callable[[], None]
    ) -> InstructionProfile:
        """The board's counter is read between turns, so each step has its share of the executor."""
        report_progress(f"Counting on {self._program.build.target.name}", None)
        counts = [*self._run(inputs, check_cancelled), 0]
        return instruction_profile(self._program, [Work(each, each) for each in counts])

    def _run(self, inputs: Sequence[Input], check_cancelled: Callable[[], None]) -> list[int]:
        self._write(inputs)
        tensors, frame = self._program.plan_offset, self._program.memory_bytes
        files = {
            "program": self._elf,
            "vectors": struct.pack("<I", _STACK_TOP) + self._elf[_ELF_ENTRY],
            "image": self._image,
            "given": self._memory[:tensors].tobytes() + self._memory[frame:].tobytes(),
        }
        loads = ["program", "vectors,addr=0", f"image,addr={self._board.ram_address}"]
        command = [PROGRAM, *self._board.arguments]
        command += [word for each in loads for word in ("-device", f"loader,file={each}")]
        with tempfile.TemporaryDirectory(prefix="armlab-") as folder:
            for name, data in files.items():
                Path(folder, name).write_bytes(data)
            status, log = _wait_for(command, folder, check_cancelled)
            where = f"on the emulated {self._program.build.target.name}"
            if status == _OPERATOR_FAILED:
                raise CallbackError(f"{where}, a custom operator failed")
            if status:
                why = "the processor faulted" if status == _FAULTED else log.strip()[-400:]
                raise BackendError(f"{where}, {why}")
            left = Path(folder, "left").read_bytes()
        self._memory[:tensors] = np.frombuffer(left, np.uint8, tensors)
        counts: list[int] = np.frombuffer(left[tensors:], "<u8").tolist()
        return counts


def _wait_for(
    command: list[str], folder: str, check_cancelled: Callable[[], None]
) -> tuple[int, str]:
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    log, _ = process.communicate(timeout=_POLL_SECONDS)
                    return process.returncode, log
                check_cancelled()
        finally:
            process.kill()
