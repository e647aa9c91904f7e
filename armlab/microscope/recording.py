"""What `Plan.examine` returns."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.steps import Step
from armlab.errors import ArgumentError
from armlab.microscope.cache import LINE_BYTES, SimulatedCache, levels_of, simulate
from armlab.microscope.instructions import Instructions
from armlab.microscope.memory_log import MemoryLog
from armlab.microscope.mix import InstructionMix, mix_of
from armlab.microscope.regions import STRAY
from armlab.microscope.register_log import RegisterLog
from armlab.targets.target import Target

if TYPE_CHECKING:
    from armlab.microscope.specimen import Specimen
    from armlab.ui import MicroscopeView


class Recording:
    """Every instruction, register and access of a step's kernel, as an emulated core ran it.

    `rows` are the rows of the output that were computed, of `row_count`. `is_cut` says that the
    recording was full before the kernel ended.
    """

    def __init__(
        self,
        target: Target,
        steps: tuple[Step, ...],
        instructions: Instructions,
        changes: NDArray[Any],
        memory: MemoryLog,
        rows: range,
        row_count: int,
        is_cut: bool,
        fault: str,
    ) -> None:
        self.target, self.steps, self.instructions = target, steps, instructions
        self.rows, self.row_count, self.is_cut, self.fault = rows, row_count, is_cut, fault
        self._memory, self._registers = memory, RegisterLog(changes, instructions.is_32_bit)
        self._specimen: Specimen | None = None  # from which a view makes further recordings

    @property
    def accesses(self) -> np.recarray[Any, Any]:
        """A record for each load and store: `instruction`, `tensor`, `offset`, `size`, `write`."""
        return self._memory.records

    @property
    def outputs(self) -> dict[str, NDArray[Any]]:
        """What the step's results held at the end. Only `rows` of them were computed."""
        regions = (each for each in self._memory.regions if each.role == "output")
        end = len(self.instructions)
        return {each.name: each.array_of(self._memory.contents(each, end)) for each in regions}

    @property
    def note(self) -> str:
        """Says so if this is less than the whole step, or if the kernel strayed. Else empty."""
        notes, rows = [], self.rows
        if len(rows) < self.row_count:
            notes.append(
                f"Only rows {rows.start:,} to {rows.stop - 1:,} of {self.row_count:,} were run."
            )
        if self.is_cut:
            notes.append(f"The recording was full after {len(self.instructions):,} instructions.")
        log = self._memory
        if any(each.name == STRAY and log.write[log.of(each)].any() for each in log.regions):
            notes.append("It wrote outside its own tensors: see the other memory.")
        return " ".join(notes)

    @cached_property
    def mix(self) -> InstructionMix:
        """How many instructions there were of each kind, and how well they used their lanes."""
        return mix_of(self.instructions, self._memory, self._registers, self.is_cut)

    def registers(self, instruction: int) -> NDArray[np.uint8]:
        """The vector registers after it, as (32, 16) bytes. 32-bit Arm has only 16 of them."""
        count = 16 if self.instructions.is_32_bit else 32
        return self._registers.after(self._checked(instruction))[: count * 16].reshape(count, 16)

    def find(self, mnemonic: str, start: int = 0) -> int:
        """The index of the first such instruction from `start` on, as in `find("ld3")`."""
        distinct = self.instructions.distinct
        names = [(each.mnemonic, each.mnemonic.partition(".")[0]) for each in distinct]
        found = np.array([mnemonic in each for each in names])[self.instructions.order[start:]]
        if not found.any():
            ran = sorted({each.mnemonic for each in distinct if each.kind != "scalar"})
            raise ArgumentError(f"no {mnemonic!r} ran from there on; some are {', '.join(ran)}")
        return range(len(self.instructions))[start:][int(found.argmax())]

    def cache(
        self,
        sizes: Sequence[int | str] | None = None,
        line: int = LINE_BYTES,
        ways: Sequence[int] | int | None = None,
    ) -> SimulatedCache:
        """Simulates the target's caches over the accesses, or caches of other `sizes`.

        They start empty, evict the line that was used least recently, fetch a line for a store as
        for a load, and prefetch nothing.
        """
        return simulate(self._memory, levels_of(self.target.core, sizes, ways, line), line)

    def show(self, at: int | None = None, beside: "Recording | None" = None) -> "MicroscopeView":
        """A widget that steps through it from the instruction `at`, or compares it with another."""
        from armlab.ui import MicroscopeView

        return MicroscopeView(self, at=at, beside=beside)

    def _checked(self, index: int) -> int:
        count = len(self.instructions)
        if not (isinstance(index, int | np.integer) and -count <= index < count):
            raise ArgumentError(f"the instructions are numbered 0 to {count - 1:,}, not {index!r}")
        return int(index) % count

    def __repr__(self) -> str:
        kernels = ", ".join(step.kernel for step in self.steps)
        counts = f"{len(self.instructions):,} instructions, {len(self._memory.size):,} accesses"
        return f"<Recording of {kernels} on {self.target.name}: {counts}. {self.note}".strip() + ">"
