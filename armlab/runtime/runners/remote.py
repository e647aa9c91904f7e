"""Runs a plan on a board, by building its export and sending that through ssh."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from armlab.runtime.inputs import Input
from armlab.runtime.runners.exported import Check, ExportRunner
from armlab.runtime.runners.runner import Recording, Results

if TYPE_CHECKING:
    from armlab.deploy.board.remote_program import RemoteProgram


class RemoteRunner(ExportRunner["RemoteProgram"]):
    """It connects at the first run, and again after a failure. A recording has no results."""

    def run(self, inputs: Sequence[Input]) -> Results:
        with self._turn() as (program, check_cancelled):
            return program.run(inputs, check_cancelled)

    def record(self, inputs: Sequence[Input], runs: int) -> Recording:
        with self._turn() as (program, check_cancelled):
            return program.record(inputs, runs, check_cancelled)

    def disconnect(self) -> None:
        with self._lock:
            if self._program:
                self._program.close()

    def _make_program(self, check_cancelled: Check) -> "RemoteProgram":
        from armlab.deploy.board.remote_program import RemoteProgram

        return RemoteProgram(self._build, check_cancelled)
