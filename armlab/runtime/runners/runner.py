"""What a plan asks of its runner."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn, Protocol

from numpy.typing import NDArray

from armlab.errors import BackendError
from armlab.runtime.inputs import Input
from armlab.runtime.stepping.stepper import Stepper
from armlab.targets.host import current_isa
from armlab.targets.target import Target

Results = dict[str, NDArray[Any]]  # by the plan's tensor: outputs, watched values, the next state


class Recording(NamedTuple):
    results: Results  # of the last run
    spans: list[NDArray[Any]]  # `al_span` records, in batches
    dropped: int  # records that were lost to a full ring


class Runner(Protocol):
    """`inputs` are in the plan's order, with the state last, and have been checked."""

    def run(self, inputs: Sequence[Input]) -> Results: ...

    def record(self, inputs: Sequence[Input], runs: int) -> Recording:
        """Times that many runs on the same inputs."""
        ...

    def stepper(self, inputs: Sequence[Input]) -> Stepper: ...

    def cancel(self) -> None:
        """From another thread, makes the run or recording in progress raise."""
        ...


class NoRunner:
    """Refuses, for an absent processor, what only this machine's own code can do."""

    def __init__(self, target: Target) -> None:
        self._target = target

    def run(self, *arguments: object, **keywords: object) -> NoReturn:
        where = f"whose code this machine ({current_isa()}) can only emulate"
        raise BackendError(
            f"this plan is for {self._target.name}, "
            f"{'and runs only there' if self._target.is_remote else where}, in whole runs and "
            "without debug=True; to step through it or debug it, compile the graph again without "
            "target="
        )

    record = stepper = run

    def cancel(self) -> None:
        """Nothing is ever in progress."""
