"""Profiles runs that somebody else starts, each with its own inputs and results."""

from typing import Any

from numpy.typing import NDArray

from armlab.runtime.inputs import Input, bind_inputs
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile, Trace


class Recorder:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.spans: list[NDArray[Any]] = []  # of each run
        self._trace = Trace(plan.threads, plan._executable.spans_in_a_run)

    def run(self, *inputs: Input) -> dict[str, NDArray[Any]]:
        plan = self.plan
        given = bind_inputs(plan.inputs, inputs, {})
        with plan._turn:
            given = [*given, *plan._state.arrays]
            results = plan._run(given, plan._new_results(), self._trace.handle)
            self.spans.append(self._trace.drain())
            return plan._finish(results)

    def profile(self) -> Profile:
        return Profile(self.plan, self.spans, self._trace.dropped)
