"""The Profile view: time by step, the roofline, a timeline by thread, and latency over time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, TypedDict

import numpy as np

from armlab.errors import ArgumentTypeError, StateError
from armlab.formats.files import FilePath, write_atomically
from armlab.memory.sizes import parse_bytes
from armlab.reports.runs import Runs
from armlab.reports.saving import export, kind_of
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.instructions import InstructionProfile
from armlab.runtime.profiling.profile import Profile
from armlab.ui.profile.counts import Counts, counts_still, describe_counts
from armlab.ui.profile.still import profile_still
from armlab.ui.profile.times import ChartedStep, Pin, Times, describe_steps, describe_times
from armlab.ui.shared.messages import State
from armlab.ui.shared.polling import PollingView
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView, asset
from armlab.ui.still import Still

_KEPT_RUNS = 500
_ENOUGH_RUNS, _ENOUGH_SECONDS = 20, 1.0


class Charts(TypedDict):
    script: str  # BokehJS, as an asset
    figures: dict[str, object]


class Exported(TypedDict):
    title: str
    text: str


class ProfileView(SelectingView, PollingView):
    """Charts of a plan's latest 500 runs. `add` more from any thread, and they follow.

    An emulated run has no times, so it gets a list of each step's instructions and estimate.
    """

    _STILL_FOLLOWS = ("_times", "_counts")
    _charts = State[Charts | None](None)
    _steps = State[list[ChartedStep]]([])
    _times = State[Times | None](None)
    _counts = State[Counts | None](None)
    _why_no_runs = State[str]("")  # while there are none
    _counted: InstructionProfile | None
    _shown: Runs | None
    _pin: Pin | None  # what stays the same until the plan or the pinned runs change
    _runs: int
    _dropped: int

    def __init__(self, profile: Profile | None = None, *, selection: Selection | None = None):
        super().__init__("profile", selection)
        self._pinned: Runs | None = None
        self.set_plan(None)
        if profile is not None:
            self.add(profile)
            self._refresh()

    def set_plan(
        self,
        plan: Plan | None,
        *,
        title: str = "",
        not_run: Sequence[str] = (),
        budget: Callable[[], int | None] | None = None,
    ) -> None:
        """Forgets all runs but the pinned ones, and waits for those of `plan`.

        `title` names the pipeline and its input, and `not_run` its nodes that the plan lacks.
        `budget` is asked for the budget of a report.
        """
        with self._lock, self.hold_sync():
            self._title, self._not_run, self._report_budget = title, tuple(not_run), budget
            self._start(plan)
            self._mark_current()

    def add(self, profile: Profile) -> None:
        """Appends runs. Those of another plan replace the ones that are shown."""
        _check(profile)
        if isinstance(profile, InstructionProfile):
            self._show_counts(profile)
            return
        shown = self._shown
        if shown is None or not _same_plan(shown.latest, profile):
            profile.roofline()  # measures the roof now, between runs, and not while drawing
        with self._lock:
            if self._shown is None or not _same_plan(self._shown.latest, profile):
                self._start(profile)
            no_times = np.empty(0), np.empty((0, len(profile.steps)))
            earlier = self._shown or Runs(profile, *no_times, self._title, self._not_run)
            self._shown = earlier.followed_by(profile, _KEPT_RUNS)
            self._runs += len(profile.run_seconds)
            self._dropped += profile.dropped
            self._has_news = True

    def pin(self, profile: Profile | None = None) -> None:
        """Keeps the runs that are shown, or this profile's, and compares later ones by node."""
        with self._lock:
            runs = self._some_runs() if profile is None else Runs.of(_check(profile))
            if profile is not None:  # whose it is, only its inputs and nodes can tell
                runs = replace(runs, title=self._title, not_run=self._not_run)
            self._set_pinned(runs)

    def unpin(self) -> None:
        with self._lock:
            self._set_pinned(None)

    def save(
        self, path: FilePath, *, title: str | None = None, budget: int | str | None = None
    ) -> None:
        """As `Profile.save`, for the runs that are shown. A report has the pinned ones too."""
        write_atomically(path, self._export(kind_of(path), title, budget))

    def close(self) -> None:
        self._report_budget = None
        super().close()

    @property
    def _has_few_runs(self) -> bool:
        """So few that a disturbed one could decide which step looks slowest."""
        if (runs := self._shown) is None:
            return False
        return len(runs.run_seconds) < _ENOUGH_RUNS and sum(runs.run_seconds) < _ENOUGH_SECONDS

    def _show_counts(self, profile: InstructionProfile) -> None:
        with self._lock, self.hold_sync():
            self._start(profile)
            self._counted, self._counts = profile, describe_counts(profile, self._not_run)

    def _still(self) -> Still:
        if counted := self._counted:
            return counts_still(counted, self._not_run)
        return profile_still(self._shown, self._pinned)

    def _export(self, kind: str, title: str | None, budget: int | str | None) -> bytes:
        with self._lock:
            runs, pinned = self._some_runs(), self._pinned
        if budget is None and self._report_budget:
            budget = self._report_budget()
        limit = None if budget is None else parse_bytes(budget)
        return export(kind, runs, title, limit, pinned)

    def _some_runs(self) -> Runs:
        if self._counted:
            return Runs.of(self._counted)  # which says why it has no times
        if self._shown is None:
            raise StateError("the view has no runs yet; give it some with add(plan.profile(image))")
        return self._shown

    def _set_pinned(self, pinned: Runs | None) -> None:
        self._pinned, self._pin, self._has_news = pinned, None, True
        self._refresh()

    def _start(self, source: Plan | Profile | None) -> None:
        self._shown = self._pin = self._counted = None
        self._runs = self._dropped = 0
        self._has_news = False
        with self.hold_sync():
            self._steps = describe_steps(source.steps, source._signature_names) if source else []
            self._times = self._counts = None

    def _refresh(self) -> None:
        runs = self._shown
        if not self._has_news or runs is None:
            return
        if self._charts is None:
            # Bokeh takes a second to import, which a Lab that never profiles need not spend.
            from armlab.ui.profile import charts

            script = asset(charts.script_path())
            self._charts = {"script": script, "figures": charts.figures()}
        if self._pinned and self._pin is None:
            self._pin = Pin(runs, self._pinned)
        self._times = describe_times(runs, self._runs, self._dropped, self._pin)
        self._has_news = False

    def _on_pin(self, pinned: bool) -> None:
        with self._lock:
            self._set_pinned(self._shown if pinned else None)

    def _on_export(self, kind: Literal["trace", "csv", "report"]) -> Exported:
        return Exported(title=self._title, text=self._export(kind, None, None).decode())


def _check(profile: Profile) -> Profile:
    if not isinstance(profile, Profile):
        raise ArgumentTypeError(
            f"ProfileView shows what plan.profile() returns, not a {type(profile).__name__}"
        )
    return profile


def _same_plan(one: Profile, other: Profile) -> bool:
    return (one.threads, one.steps) == (other.threads, other.steps)
