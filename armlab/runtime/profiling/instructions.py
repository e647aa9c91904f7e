"""Where the instructions of an emulated run went."""

from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.steps import Step
from armlab.errors import StateError
from armlab.runtime.footprint import Footprint
from armlab.runtime.profiling.profile import Profile
from armlab.targets.target import Target

# Every view and report of a profile reads one of these first.
_TIMES = ("run_seconds", "step_seconds", "events", "device_events", "_spans")


class InstructionProfile(Profile):
    """The exact counts of one emulated run. It has no times, and asking for one raises.

    `step_instructions[step]` is what the step's kernel executed, with all that it called, summed
    over the threads. `executor_instructions` came between the kernels, and `instructions` is the
    total. An instruction is not a cycle.
    """

    def __init__(
        self,
        steps: tuple[Step, ...],
        step_instructions: Sequence[int],
        executor_instructions: int,
        target: Target,
        footprint: Footprint,
    ) -> None:
        self.steps, self.dropped, self.preparations, self.devices = steps, 0, (), {}
        self.target, self.threads, self.isa = target.name, footprint.threads, target.isa
        self._footprint = footprint
        self.step_instructions: NDArray[np.int64] = np.array(step_instructions, np.int64)
        self.executor_instructions = executor_instructions
        self.instructions = sum(step_instructions) + executor_instructions

    if not TYPE_CHECKING:  # or the checker would accept any name

        def __getattr__(self, name: str) -> Any:
            return self._refuse() if name in _TIMES else object.__getattribute__(self, name)

    def show(self) -> NoReturn:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise StateError(
            f"this profile has no times, because {self.target} was emulated. Print it for each "
            "step's instructions, or compile the graph without target= to time it on this machine"
        )

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"

    def __repr__(self) -> str:
        counts = f"{self.instructions:,} instructions in {len(self.steps)} steps"
        return f"<InstructionProfile of {counts}, on an emulated {self.target}>"

    def __str__(self) -> str:
        counts = zip(self.steps, self.step_instructions.tolist(), strict=True)
        rows = [(count, f"{step.index}: {step.node} ({step.kernel})") for step, count in counts]
        rows += [(self.executor_instructions, "the executor"), (self.instructions, "in all")]
        width = len(f"{self.instructions:,}")
        lines = [f"{n:{width},} {n / self.instructions:6.1%}  {label}" for n, label in rows]
        return "\n".join(
            [f"Instructions on an emulated {self.target}; they are not times.", *lines]
        )
