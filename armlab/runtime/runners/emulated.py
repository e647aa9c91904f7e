"""Runs a plan for an absent processor, by building its export and emulating that."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from armlab.errors import CancelledError
from armlab.memory.locks import new_lock
from armlab.runtime.build import Build
from armlab.runtime.inputs import Input
from armlab.runtime.profiling.instructions import InstructionProfile
from armlab.runtime.runners.runner import NoRunner, Results

if TYPE_CHECKING:
    from armlab.deploy.emulator.emulation import Emulation


class EmulatedRunner:
    """It builds nothing until the first run. It has no times to record, and cannot pause."""

    def __init__(self, build: Build) -> None:
        self._build, self._lock = build, new_lock()
        self._emulation: Emulation | None = None
        self._cancellations = 0
        self.record = self.stepper = NoRunner(build.target).run

    def run(self, inputs: Sequence[Input]) -> Results:
        check_cancelled = self._cancellation_check()
        with self._lock:
            return self._built(check_cancelled).run(inputs, check_cancelled)

    def count(self, inputs: Sequence[Input]) -> InstructionProfile:
        check_cancelled = self._cancellation_check()
        with self._lock:
            return self._built(check_cancelled).count(inputs, check_cancelled)

    def cancel(self) -> None:
        self._cancellations += 1

    def _cancellation_check(self) -> Callable[[], None]:
        before = self._cancellations

        def check_cancelled() -> None:
            if self._cancellations != before:
                raise CancelledError("the run was cancelled")

        return check_cancelled

    def _built(self, check_cancelled: Callable[[], None]) -> "Emulation":
        from armlab.deploy.emulator.emulation import Emulation

        executable = self._build.executable
        if executable.extensions:
            executable.extensions.check_current(executable.compiled)
        if self._emulation is None:
            self._emulation = Emulation(self._build, check_cancelled)
        return self._emulation
