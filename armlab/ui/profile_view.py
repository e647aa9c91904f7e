"""The Profile view: time by step, a timeline by thread, and latency over time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike, NDArray

from armlab.compiler.steps import Step
from armlab.errors import ArgumentTypeError
from armlab.runtime.plan import Plan
from armlab.runtime.profile import Profile
from armlab.ui.colours import tensor_colour
from armlab.ui.device_lanes import device_totals, timeline
from armlab.ui.polling import SelectingView
from armlab.ui.selection import Selection
from armlab.ui.view import asset

_KEPT_RUNS = 500
_SPREAD = (10, 50, 90)


class ProfileView(SelectingView):
    """Charts of a plan's latest 500 runs. `add` more from any thread, and they follow."""

    _charts = traitlets.Any().tag(sync=True)
    _steps = traitlets.List[dict[str, Any]]().tag(sync=True)
    _times = traitlets.Any().tag(sync=True)
    _latest: Profile
    _run_seconds: NDArray[np.float64]
    _step_seconds: NDArray[np.float64]

    def __init__(self, profile: Profile | None = None, *, selection: Selection | None = None):
        super().__init__("profile", selection)
        self._start(())
        if profile is not None:
            self.add(profile)
            self._refresh()

    def set_plan(self, plan: Plan | None) -> None:
        """Forgets all runs, and waits for those of `plan`."""
        with self._lock:
            self._start(plan.steps if plan else ())

    def add(self, profile: Profile) -> None:
        """Appends runs. Those of another plan replace the ones that are shown."""
        if not isinstance(profile, Profile):
            raise ArgumentTypeError(
                f"ProfileView shows what plan.profile() returns, not a {type(profile).__name__}"
            )
        with self._lock:
            if tuple(profile.steps) != self._plan_steps:
                self._start(profile.steps)
            self._runs += len(profile.run_seconds)
            self._dropped += profile.dropped
            self._run_seconds = _appended(self._run_seconds, profile.run_seconds)
            self._step_seconds = _appended(self._step_seconds, profile.step_seconds)
            self._latest = profile
            self._stale = self._runs > 0

    def _start(self, steps: Sequence[Step]) -> None:
        self._plan_steps = tuple(steps)
        self._runs = self._dropped = 0
        self._run_seconds = np.empty(0)
        self._step_seconds = np.empty((0, len(steps)))
        self._stale = False
        with self.hold_sync():
            self._steps = [_describe(step) for step in steps]
            self._times = None

    def _refresh(self) -> None:
        if not self._stale:
            return
        self._stale = False
        if self._charts is None:
            # Bokeh takes a second to import, which a Lab that never profiles need not spend.
            from armlab.ui import profile_charts

            script = asset(profile_charts.script_path())
            self._charts = {"script": script, "figures": profile_charts.figures()}
        low, median, high = np.percentile(self._step_seconds, _SPREAD, axis=0)
        spans, lanes = timeline(self._latest)
        origin = spans["start_ns"].min() if len(spans) else 0
        self._times = {
            "runs": self._runs,
            "dropped": self._dropped,
            "lanes": lanes,
            "devices": device_totals(self._latest),
            "spread": np.percentile(self._run_seconds, _SPREAD).tolist(),
            "latency": _packed(self._run_seconds),
            "steps": {"low": _packed(low), "median": _packed(median), "high": _packed(high)},
            "spans": {
                **{key: _packed(spans[key]) for key in ("step", "thread", "row_begin", "row_end")},
                "start": _packed((spans["start_ns"] - origin) / 1e9),
                "end": _packed((spans["end_ns"] - origin) / 1e9),
            },
        }


def _describe(step: Step) -> dict[str, Any]:
    tensor = step.outputs[0]
    return {
        "node": step.node,
        "kernel": step.kernel,
        "tensor": tensor,
        "values": [*step.outputs, *step.values],
        "colour": tensor_colour(tensor),
        "bytes": step.bytes_read + step.bytes_written,
    }


def _appended(kept: NDArray[np.float64], new: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.concatenate([kept, new[-_KEPT_RUNS:]])[-_KEPT_RUNS:]


def _packed(values: ArrayLike) -> bytes:
    return np.asarray(values, "<f4").tobytes()
