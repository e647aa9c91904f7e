"""Where the instructions of an emulated run went."""

from collections.abc import Sequence
from dataclasses import dataclass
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
_UNITS = (("µs", 1e6), ("ms", 1e3))


@dataclass(frozen=True, repr=False)
class TimeEstimate:
    """A range from a model of the core at `clock` hertz. Nothing was timed for it."""

    low_seconds: float
    high_seconds: float
    clock: int

    @property
    def text(self) -> str:
        """Such as "13 to 27 ms". Whoever shows it must say that it is an estimate."""
        unit, scale = next((each for each in _UNITS if self.high_seconds * each[1] < 995), ("s", 1))
        low, high = (_two_digits(scale * each) for each in (self.low_seconds, self.high_seconds))
        return f"{low} to {high} {unit}"

    @property
    def clock_text(self) -> str:
        return f"{self.clock / 1e9:g} GHz" if self.clock >= 1e9 else f"{self.clock / 1e6:g} MHz"

    def __repr__(self) -> str:
        return f"an estimate of {self.text} at {self.clock_text}"


class InstructionProfile(Profile):
    """The exact counts of one emulated run. It has no measured times, and asking for one raises.

    `step_instructions[step]` is what the step's kernel executed, with all that it called, summed
    over the threads. `executor_instructions` came between the kernels, and `instructions` is the
    total. The rest is modelled: `step_cycles` is what the core's pipes need if no load misses,
    and `estimate` and `step_estimates` add its memory and its threads.
    """

    def __init__(
        self,
        steps: tuple[Step, ...],
        counts: Sequence[int],
        cycles: Sequence[float],
        estimates: Sequence[TimeEstimate],
        target: Target,
        footprint: Footprint,
    ) -> None:
        """`counts`, `cycles` and `estimates` have each step's, and then the executor's."""
        self.steps, self.dropped, self.preparations, self.devices = steps, 0, (), {}
        self.target, self.threads, self.isa = target.name, footprint.threads, target.isa
        self._footprint, self._signature_names = footprint, {}
        self._is_remote = False
        self.step_instructions: NDArray[np.int64] = np.array(counts[:-1], np.int64)
        self.executor_instructions, self.instructions = counts[-1], sum(counts)
        self.step_cycles: NDArray[np.float64] = np.array(cycles[:-1], np.float64)
        self.step_estimates = tuple(estimates[:-1])
        self.estimate = TimeEstimate(
            sum(each.low_seconds for each in estimates),
            sum(each.high_seconds for each in estimates),
            estimates[-1].clock,
        )

    if not TYPE_CHECKING:  # or the checker would accept any name

        def __getattr__(self, name: str) -> Any:
            return self._refuse() if name in _TIMES else object.__getattribute__(self, name)

    def _refuse(self) -> NoReturn:
        raise StateError(
            f"this profile has no times, because {self.target} was emulated. Print or show it "
            "for each step's instructions and estimate, or time the plan on an al.Board"
        )

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"

    def __repr__(self) -> str:
        counts = f"{self.instructions:,} instructions in {len(self.steps)} steps"
        return f"<InstructionProfile of {counts}, on an emulated {self.target}>"

    def __str__(self) -> str:
        steps = zip(self.steps, self.step_instructions.tolist(), self.step_estimates, strict=True)
        rows = [(n, time.text, f"{s.index}: {s.node} ({s.kernel})") for s, n, time in steps]
        rows.append((self.executor_instructions, "", "the executor"))
        rows.append((self.instructions, self.estimate.text, "in all"))
        width = max(len(f"{self.instructions:,}"), len("instructions"))
        lines = [
            f"{n:{width},} {n / self.instructions:6.1%} {time if n else '':>18}  {label}"
            for n, time, label in rows
        ]
        return "\n".join(
            [
                f"Instructions on an emulated {self.target}; they are not times.",
                f"{'instructions':>{width}} {'share':>6} {'estimated time':>18}",
                *lines,
                f"Nothing was timed. A model gives {self.estimate}.",
            ]
        )


def _two_digits(value: float) -> str:
    return np.format_float_positional(value, 2, fractional=False, trim="-")
