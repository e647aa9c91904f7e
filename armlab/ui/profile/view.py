"""The Profile view: time by step, the roofline, a timeline by thread, and latency over time."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from armlab.compiler.steps import Step
from armlab.errors import ArgumentTypeError, StateError
from armlab.formats.files import FilePath, write_atomically
from armlab.reports.roofs import RoofChart, roof_charts
from armlab.reports.runs import Pair, Runs, pair_by_node
from armlab.reports.saving import export, kind_of
from armlab.reports.units import parse_bytes
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.ui.profile.still import profile_still
from armlab.ui.profile.timeline import device_totals, timeline
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.polling import PollingView
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView, asset
from armlab.ui.still import Still

_KEPT_RUNS = 500
_ENOUGH_RUNS, _ENOUGH_SECONDS = 20, 1.0
_SPREAD = ("low", "median", "high")


class ProfileView(SelectingView, PollingView):
    """Charts of a plan's latest 500 runs. `add` more from any thread, and they follow."""

    _STILL_FOLLOWS = ("_times",)
    _charts = traitlets.Any().tag(sync=True)
    _steps = traitlets.List[dict[str, Any]]().tag(sync=True)
    _times = traitlets.Any().tag(sync=True)
    _shown: Runs | None
    _comparison: dict[str, Any] | None  # what stays the same until the plan or the pin changes
    _runs: int
    _dropped: int

    def __init__(self, profile: Profile | None = None, *, selection: Selection | None = None):
        super().__init__("profile", selection)
        self._pinned: Runs | None = None
        # The title and the budget of a report, which the Lab knows.
        self._about: Callable[[], tuple[str | None, int | None]] = lambda: (None, None)
        self._start(())
        if profile is not None:
            self.add(profile)
            self._refresh()

    def set_plan(self, plan: Plan | None) -> None:
        """Forgets all runs but the pinned ones, and waits for those of `plan`."""
        with self._lock:
            self._start(plan.steps if plan else ())

    def add(self, profile: Profile) -> None:
        """Appends runs. Those of another plan replace the ones that are shown."""
        _check(profile)
        shown = self._shown
        if shown is None or not _same_plan(shown.latest, profile):
            profile.roofline()  # measures the roof now, between runs, and not while drawing
        with self._lock:
            if self._shown is None or not _same_plan(self._shown.latest, profile):
                self._start(profile.steps)
            earlier = self._shown or Runs(profile, np.empty(0), np.empty((0, len(profile.steps))))
            self._shown = earlier.followed_by(profile, _KEPT_RUNS)
            self._runs += len(profile.run_seconds)
            self._dropped += profile.dropped
            self._has_news = True

    def pin(self, profile: Profile | None = None) -> None:
        """Keeps the runs that are shown, or this profile's, and compares later ones by node."""
        with self._lock:
            self._set_pinned(self._some_runs() if profile is None else Runs.of(_check(profile)))

    def unpin(self) -> None:
        with self._lock:
            self._set_pinned(None)

    def save(
        self, path: FilePath, *, title: str | None = None, budget: int | str | None = None
    ) -> None:
        """As `Profile.save`, for the runs that are shown. A report has the pinned ones too."""
        write_atomically(path, self._export(kind_of(path), title, budget))

    def close(self) -> None:
        self._about = lambda: (None, None)
        super().close()

    @property
    def _has_few_runs(self) -> bool:
        """So few that a disturbed one could decide which step looks slowest."""
        if (runs := self._shown) is None:
            return False
        return len(runs.run_seconds) < _ENOUGH_RUNS and sum(runs.run_seconds) < _ENOUGH_SECONDS

    def _still(self) -> Still:
        return profile_still(self._shown, self._pinned)

    def _export(self, kind: str, title: str | None, budget: int | str | None) -> bytes:
        with self._lock:
            runs, pinned = self._some_runs(), self._pinned
        own_title, own_budget = self._about()
        limit = own_budget if budget is None else parse_bytes(budget)
        return export(kind, runs, title or own_title, limit, pinned)

    def _some_runs(self) -> Runs:
        if self._shown is None:
            raise StateError("the view has no runs yet; give it some with add(plan.profile(image))")
        return self._shown

    def _set_pinned(self, pinned: Runs | None) -> None:
        self._pinned, self._comparison, self._has_news = pinned, None, True
        self._refresh()

    def _start(self, steps: Sequence[Step]) -> None:
        self._shown = self._comparison = None
        self._runs = self._dropped = 0
        self._has_news = False
        with self.hold_sync():
            self._steps = [_describe(step) for step in steps]
            self._times = None

    def _refresh(self) -> None:
        runs = self._shown
        if not self._has_news or runs is None:
            return
        self._has_news = False
        if self._charts is None:
            # Bokeh takes a second to import, which a Lab that never profiles need not spend.
            from armlab.ui.profile import charts

            script = asset(charts.script_path())
            self._charts = {"script": script, "figures": charts.figures()}
        spans, lanes = timeline(runs.latest)
        origin = spans["start_ns"].min() if len(spans) else 0
        self._times = {
            "runs": self._runs,
            "dropped": self._dropped,
            "lanes": lanes,
            "devices": device_totals(runs.latest),
            "spread": runs.spread,
            "latency": _packed(runs.run_seconds),
            "steps": _packed_spread(runs.step_spread),
            "rates": _describe_rates(runs),
            "roofs": list(map(_describe_roof, roof_charts(runs))),
            "pinned": self._pinned and self._compare(runs, self._pinned),
            "spans": {
                **{key: _packed(spans[key]) for key in ("step", "thread", "row_begin", "row_end")},
                "start": _packed((spans["start_ns"] - origin) / 1e9),
                "end": _packed((spans["end_ns"] - origin) / 1e9),
            },
        }

    def _compare(self, runs: Runs, pinned: Runs) -> dict[str, Any]:
        if self._comparison is None:
            self._comparison = _describe_pinned(pinned, pair_by_node(runs.steps, pinned.steps))
        now = runs.spread_of(self._comparison["groups"])
        return self._comparison | {"now": _packed_spread(now)}

    def _on_pin(self, pinned: bool) -> None:
        with self._lock:
            self._set_pinned(self._shown if pinned else None)

    def _on_export(self, kind: str) -> dict[str, str]:
        title, _ = self._about()
        return {"title": title or "", "text": self._export(kind, None, None).decode()}


def _check(profile: Profile) -> Profile:
    if not isinstance(profile, Profile):
        raise ArgumentTypeError(
            f"ProfileView shows what plan.profile() returns, not a {type(profile).__name__}"
        )
    return profile


def _same_plan(one: Profile, other: Profile) -> bool:
    return (one.threads, one.steps) == (other.threads, other.steps)


def _describe(step: Step) -> dict[str, Any]:
    tensor = step.outputs[0]
    return {
        "node": step.node,
        "kernel": step.kernel,
        "backend": step.backend,
        "reason": step.reason,
        "tensor": tensor,
        "values": [*step.outputs, *step.values],
        "colour": tensor_colour(tensor),
        "bytes": step.bytes_read + step.bytes_written,
    }


def _describe_pinned(pinned: Runs, pairs: list[Pair]) -> dict[str, Any]:
    return {
        "setting": pinned.setting,
        "workingBytes": pinned.latest._footprint.working_bytes,
        "median": pinned.spread[1],
        "groups": [pair.steps for pair in pairs],
        "before": _packed(pinned.spread_of([pair.pinned for pair in pairs])[1]),
    }


def _describe_rates(runs: Runs) -> dict[str, bytes]:
    """Zero where a step has no roof."""
    return {
        field: _packed([getattr(rate, field) or 0 for rate in runs.rates])
        for field in ("gmacs", "gbs", "share", "peak_gmacs", "peak_gbs")
    } | {"by_memory": _packed([rate.bound == "memory" for rate in runs.rates])}


def _describe_roof(chart: RoofChart) -> dict[str, Any]:
    dots = {
        field: _packed([getattr(dot, field) for dot in chart.dots])
        for field in ("step", "x", "y", "roof")
    }
    return vars(chart) | {"dots": dots}


def _packed_spread(spread: ArrayLike) -> dict[str, bytes]:
    return dict(zip(_SPREAD, map(_packed, np.asarray(spread)), strict=True))


def _packed(values: ArrayLike) -> bytes:
    return np.asarray(values, "<f4").tobytes()
