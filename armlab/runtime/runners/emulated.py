"""Runs a plan for an absent processor, by building its export and emulating that."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from armlab.runtime.inputs import Input
from armlab.runtime.profiling.instructions import InstructionProfile
from armlab.runtime.runners.exported import Check, ExportRunner
from armlab.runtime.runners.runner import NoRunner, Results

if TYPE_CHECKING:
    from armlab.deploy.emulator.emulation import Emulation
    from armlab.deploy.emulator.qemu import QemuEmulation


class EmulatedRunner(ExportRunner["Emulation | QemuEmulation"]):
    """It counts instructions, and has no times to record."""

    def run(self, inputs: Sequence[Input]) -> Results:
        with self._turn() as (emulation, check_cancelled):
            return emulation.run(inputs, check_cancelled)

    def count(self, inputs: Sequence[Input]) -> InstructionProfile:
        with self._turn() as (emulation, check_cancelled):
            return emulation.count(inputs, check_cancelled)

    def record(self, inputs: Sequence[Input], runs: int) -> NoReturn:
        NoRunner(self._build.target).run()

    def _make_program(self, check_cancelled: Check) -> "Emulation | QemuEmulation":
        from armlab.deploy.emulator.cores import core_for
        from armlab.deploy.emulator.emulation import Emulation
        from armlab.deploy.emulator.qemu import QemuEmulation

        is_in_unicorn = core_for(self._build.target).model
        return (Emulation if is_in_unicorn else QemuEmulation)(self._build, check_cancelled)
