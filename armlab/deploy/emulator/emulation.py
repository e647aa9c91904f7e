"""A plan's export, built and loaded into a machine: its runs, and their counts of instructions."""

from collections.abc import Callable, Sequence

import numpy as np

from armlab._native import ffi, lib
from armlab.deploy.emulator.block_counter import BlockCounter
from armlab.deploy.emulator.cores import core_for
from armlab.deploy.emulator.emulated_export import NAME, EmulatedExport, build_for
from armlab.deploy.emulator.machine import FREE_ADDRESS, BlockHook, Fault, Machine, NativeHook
from armlab.deploy.program import program_of_build
from armlab.deploy.timing.estimate import instruction_profile
from armlab.deploy.timing.schedule import work_of
from armlab.errors import BackendError, CallbackError
from armlab.extras import require_extra
from armlab.progress import report_progress
from armlab.runtime.build import Build
from armlab.runtime.extend.c_code import ABI_MACROS
from armlab.runtime.image.plan_image import section_of
from armlab.runtime.inputs import Input
from armlab.runtime.profiling.instructions import InstructionProfile
from armlab.runtime.runners.runner import Results

_IMAGE_ADDRESS = FREE_ADDRESS
_GAP_BYTES = 1 << 20  # between the image and the memory, so that an overrun faults


class Emulation(EmulatedExport):
    """One thread at a time may use it."""

    def __init__(self, build: Build, check_cancelled: Callable[[], None]) -> None:
        super().__init__(program := program_of_build(build))
        for module in ("ziglang", "unicorn", "elftools", "capstone"):
            require_extra(module, "targets", f"running a plan for {build.target.name} here")
        self._files = self._sources(_IMAGE_ADDRESS)
        elf = build_for(self._files, build.target, check_cancelled)
        self._machine = Machine(core_for(build.target), elf)
        image = program.write_image()
        pages = self._machine.map(_IMAGE_ADDRESS, len(image))
        pages[: len(image)] = np.frombuffer(image, np.uint8)
        self._address = _IMAGE_ADDRESS + len(pages) + _GAP_BYTES
        self._memory = self._machine.map(self._address, self._nbytes, writable=True)
        records = section_of(ffi.cast("al_image *", pages.ctypes.data), "steps", "al_image_step")
        self._steps_by_address = {
            _IMAGE_ADDRESS + record.step: index
            for index, record in enumerate(records)
            if record.kind == lib.AL_STEP_KERNEL
        }
        self._entries = self._find_entries()
        self._step: int | None = None  # the last that started
        self._error_address = 0  # where the last custom operator would leave a message
        self._call("init", check_cancelled)
        if self._frame:
            self._call("connect", check_cancelled)

    def run(self, inputs: Sequence[Input], check_cancelled: Callable[[], None]) -> Results:
        self._write(inputs)
        self._call("run", check_cancelled, lambda address, _: self._enter(address), self._entries)
        return self._results()

    def count(
        self, inputs: Sequence[Input], check_cancelled: Callable[[], None]
    ) -> InstructionProfile:
        """A step has all from each entry of its kernel until the return. The executor's is last."""
        build, machine = self._program.build, self._machine
        steps = len(build.executable.compiled.steps)
        counter = BlockCounter(steps)

        def enter(address: int, _: int) -> None:
            if not counter.is_in_a_step:
                self._enter(address)
                assert self._step is not None
                counter.enter(self._step, machine.register("LR") & ~1)  # that bit marks Thumb

        def check_and_report() -> None:
            report_progress(f"Counting on {build.target.name}", len(counter.started) / (steps + 1))
            check_cancelled()

        self._write(inputs)
        self._call("run", check_and_report, enter, self._entries, counter.hook)
        works = []
        for blocks in counter.by_step():
            code = [(machine.read(address, nbytes), times) for address, nbytes, times in blocks]
            works.append(work_of(code, machine.core.encoding, build.target.core))
        return instruction_profile(self._program, works)

    def _find_entries(self) -> dict[int, int | None]:
        """The functions that the executor calls: a custom operator's step, or None for a kernel."""
        machine, entries = self._machine, dict[int, int | None]()
        symbols = [kernel.symbol for kernel in self._program.kernels.values()]
        for symbol in symbols + ["al_kernel_read_rows"] * bool(self._frame):
            start, nbytes = machine.symbols[f"{NAME}_{symbol}"]
            members = range(start, start + nbytes, machine.core.pointer_bytes)
            entries[max(map(machine.read_pointer, members))] = None  # an export sets only `run`
        for step in self._program.custom_steps:
            entries[machine.symbols[f"{NAME}_al_run_custom_{step.index}"].address] = step.index
        return {address & ~1: step for address, step in entries.items()}  # the bit marks Thumb

    def _enter(self, address: int) -> None:
        machine = self._machine
        task, error = machine.core.arguments
        if (step := self._entries[address]) is not None:
            self._step, self._error_address = step, machine.register(error)
        else:  # a task starts with the address of its step
            described = machine.read_pointer(machine.register(task))
            self._step = self._steps_by_address.get(described, self._step)

    def _call(
        self,
        function: str,
        check_cancelled: Callable[[], None],
        hook: BlockHook | None = None,
        hooked: dict[int, int | None] | None = None,
        counter: NativeHook | None = None,
    ) -> None:
        machine, self._step = self._machine, None
        try:
            failed = machine.call(
                f"{NAME}_{function}", self._address, check_cancelled, hook, hooked, counter
            )
        except Fault as fault:
            raise BackendError(f"{self._culprit()} {fault}") from None
        if failed and self._step in self._entries.values() and self._step is not None:
            at, most = ABI_MACROS["AL_MESSAGE_AT"], ABI_MACROS["AL_MESSAGE_BYTES"]
            message = machine.read(self._error_address + at, most).partition(b"\0")[0]
            raise CallbackError(f"{self._culprit()} failed: {message.decode(errors='replace')}")
        if failed:
            raise BackendError(f"{self._culprit()} failed, with the status {failed}")

    def _culprit(self) -> str:
        build = self._program.build
        where = f"on the emulated {build.target.name}"
        if self._step is None:
            return f"{where}, the plan's runtime"
        return f"{where}, node {build.executable.compiled.steps[self._step].node!r}"
