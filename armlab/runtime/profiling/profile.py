"""Where the time of some runs went, from the core's own clocks."""

import functools
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab._native import lib
from armlab.compiler.steps import Step
from armlab.memory import Device
from armlab.runtime.footprint import Footprint
from armlab.runtime.loads import Load
from armlab.runtime.profiling.stream_times import share_stream_times
from armlab.runtime.profiling.trace import SPAN, SPAN_BYTES
from armlab.targets.target import Target

if TYPE_CHECKING:
    from armlab.deploy.footprint import ExportFootprint
    from armlab.runtime.profiling.roofline import StepRate
    from armlab.ui import ProfileView

_EVENT_FIELDS = ["run", "step", "thread", "row_begin", "row_end", "start_ns", "end_ns"]
DEVICE_KINDS = {
    lib.AL_SPAN_WAIT: "wait",
    lib.AL_SPAN_KERNEL: "kernel",
    lib.AL_SPAN_TRANSFER: "transfer",
}


class Preparation(NamedTuple):
    """What compiling did on a device for a step: a "build", or an upload of "constants"."""

    kind: str
    step: int
    start_ns: int
    end_ns: int


class Profile:
    """The timings of a plan's runs. It is plain data, and holds none of the plan's memory.

    `step_seconds[run, step]` is the time from a step's start until its last thread was done, or its
    share of its stream's time. `run_seconds[run]` is that of the whole native call. `events` has a
    record for each band or turn of rows that a thread computed. `dropped` counts the records lost
    to a full ring, or to a jump of a GPU's clock.

    For a step on one of the `devices`, `step_seconds` is the device's own time. `device_events`
    has a record for each "kernel" and "transfer", from the driver's timestamps, and for each time
    that the host had to "wait" (before step -1 at a run's end). `preparations` came first.
    """

    _export_footprint: "ExportFootprint | None" = None  # for a report on another target

    def __init__(
        self,
        spans: Iterable[NDArray[Any]],
        dropped: int,
        *,
        steps: tuple[Step, ...],
        target: Target,
        footprint: Footprint,
        loads: tuple[Load, ...],
        devices: Mapping[str, Device],
        preparations: Iterable[Preparation],
        signature_names: Mapping[str, str],
    ) -> None:
        self.preparations, self.devices = tuple(preparations), dict(devices)
        self.steps, self.dropped = steps, dropped
        self.target, self.threads, self.isa = target.name, footprint.threads, target.isa
        self._is_remote = target.is_remote
        self._footprint, self._loads, self._signature_names = footprint, loads, signature_names
        self._spans = np.concatenate([each.view(SPAN_BYTES) for each in spans]).view(SPAN)
        runs, timed = (_of_kinds(self._spans, [k]) for k in (lib.AL_SPAN_RUN, lib.AL_SPAN_STEP))
        count = int(self._spans["run"].max()) + 1
        self.run_seconds: NDArray[np.float64] = np.zeros(count)
        self.run_seconds[runs["run"]] = _seconds(runs)
        self.step_seconds: NDArray[np.float64] = np.zeros((count, len(self.steps)))
        self.step_seconds[timed["run"], timed["step"]] = _seconds(timed)
        queued = _of_kinds(self._spans, [lib.AL_SPAN_KERNEL, lib.AL_SPAN_TRANSFER])
        self.step_seconds[queued["run"], queued["step"]] = 0
        np.add.at(self.step_seconds, (queued["run"], queued["step"]), _seconds(queued))
        share_stream_times(self.step_seconds, self.steps, self._spans)

    @functools.cached_property
    def events(self) -> NDArray[Any]:
        rows = _of_kinds(self._spans, [lib.AL_SPAN_ROWS])
        events: NDArray[Any] = rows.take(np.argsort(rows["start_ns"]))[_EVENT_FIELDS]
        return events

    @functools.cached_property
    def device_events(self) -> NDArray[Any]:
        return _device_events(_of_kinds(self._spans, DEVICE_KINDS))

    def roofline(self) -> tuple["StepRate", ...]:
        """Each step's median speed, against the most that this machine does on `threads` and `isa`.

        That is measured on first use, in about a tenth of a second. A board's steps get their
        speeds and no roof.
        """
        from armlab.runtime.profiling.roofline import checked_step_rates

        return checked_step_rates(self, np.median(self.step_seconds, axis=0).tolist())

    def save(
        self,
        path: str | PathLike[str],
        *,
        title: str | None = None,
        budget: int | str | None = None,
    ) -> None:
        """Writes a trace for Perfetto (.json), a table by step (.csv) or a report (.html).

        A report has the `title`, and holds the plan's memory against a `budget` such as "512 kB".
        """
        from armlab.reports.saving import save

        save(self, path, title, budget)

    def show(self) -> "ProfileView":
        """A widget that charts the time by step, by thread and by run."""
        from armlab.ui import ProfileView

        return ProfileView(self)

    def _repr_html_(self) -> str:
        from armlab.ui.shared.display import profile_html

        return profile_html(self)

    def __repr__(self) -> str:
        median = np.median(self.run_seconds) * 1e3
        runs = len(self.run_seconds)
        return f"<Profile of {runs} runs of {len(self.steps)} steps: median {median:.3g} ms>"


def spans_of(profile: Profile) -> NDArray[Any]:
    """Every record: the runs', the steps', the rows' and the devices'."""
    return profile._spans


def _of_kinds(spans: NDArray[Any], kinds: Iterable[int]) -> NDArray[Any]:
    return spans.compress(np.logical_or.reduce([spans["kind"] == kind for kind in kinds]))


def _device_events(spans: NDArray[Any]) -> NDArray[Any]:
    spans = spans[np.argsort(spans["start_ns"])]
    numbers = ["run", "step", "start_ns", "end_ns"]
    events = np.empty(len(spans), [("kind", "U8"), *((name, SPAN[name]) for name in numbers)])
    events["kind"] = [DEVICE_KINDS[kind] for kind in spans["kind"].tolist()]
    events[numbers] = spans[numbers]
    return events


def _seconds(spans: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray((spans["end_ns"] - spans["start_ns"]) * 1e-9)
