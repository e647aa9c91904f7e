"""What the runners of a plan's export share: the emulator's, and a board's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from armlab.errors import CancelledError
from armlab.memory.locks import new_lock
from armlab.runtime.build import Build
from armlab.runtime.runners.runner import NoRunner

Check = Callable[[], None]  # raises once the run is cancelled
_Program = TypeVar("_Program")


class ExportRunner(Generic[_Program]):
    """It builds nothing until the first run, and cannot pause."""

    def __init__(self, build: Build) -> None:
        self._build, self._lock = build, new_lock()
        self._program: _Program | None = None
        self._cancellations = 0
        self.stepper = NoRunner(build.target).run

    def cancel(self) -> None:
        self._cancellations += 1

    @contextmanager
    def _turn(self) -> Iterator[tuple[_Program, Check]]:
        check_cancelled, executable = self._cancellation_check(), self._build.executable
        with self._lock:
            if executable.extensions:
                executable.extensions.check_current(executable.compiled)
            if self._program is None:
                self._program = self._make_program(check_cancelled)
            yield self._program, check_cancelled

    def _cancellation_check(self) -> Check:
        before = self._cancellations

        def check_cancelled() -> None:
            if self._cancellations != before:
                raise CancelledError("the run was cancelled")

        return check_cancelled

    def _make_program(self, check_cancelled: Check) -> _Program:
        raise NotImplementedError
