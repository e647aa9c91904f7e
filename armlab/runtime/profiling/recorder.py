"""Profiles runs that somebody else starts, each with its own inputs and results."""

from typing import Any

from numpy.typing import NDArray

from armlab.runtime.inputs import Input
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile


class Recorder:
    """Records the plan as it is now, whatever it is resized to later."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._build = plan, plan._build
        self.spans: list[NDArray[Any]] = []  # of each run
        self._dropped = 0

    def run(self, *inputs: Input) -> dict[str, NDArray[Any]]:
        plan, build = self.plan, self._build
        with plan._lock:
            results, (spans,), dropped = build.runner.record(plan._bind(build, inputs, {}), 1)
            spans["run"] = len(self.spans)
            self.spans.append(spans)
            self._dropped += dropped
            return plan._finish(build, results)

    def profile(self) -> Profile:
        return self._build.profile_of(self.spans, self._dropped, self.plan._signature_names)
