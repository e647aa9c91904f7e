"""The Lab: the editor and the views of its plan, joined by one selection."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from armlab.errors import ArgumentError, CancelledError, StateError
from armlab.formats.files import FilePath
from armlab.graph.graph import Graph
from armlab.lab.commands import editing
from armlab.lab.document import Document, Rival, Settings
from armlab.lab.inputs.source import Array
from armlab.lab.inputs.stream import Feeder
from armlab.lab.results.deployment import Deployed, Deployment
from armlab.reports.budget import requirement
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.targets.host import thread_count
from armlab.ui.delegate.still import partitions_still
from armlab.ui.lab.backends import BackendMenu
from armlab.ui.lab.panels import Panels, Tab
from armlab.ui.lab.rerun import on_rerun
from armlab.ui.memory.view import MemoryView
from armlab.ui.pipeline.placement import describe_placement
from armlab.ui.pipeline.view import Outdated, PipelineView
from armlab.ui.profile.view import ProfileView
from armlab.ui.shared.messages import State
from armlab.ui.still import Still

_CLOSED = "this Lab is closed; make a new one with al.Lab(lab.graph)"
_RUNS_IN_A_FIGURE = 100
_SECONDS_BETWEEN_LIVE_FIGURES = 0.3  # any faster, and they could not be read
_SECONDS_FOR_A_FIRST_PLAN = 3


class Choices(TypedDict, total=False):
    backend: str
    threads: int
    optimize: Literal["speed", "memory"]


class Options(TypedDict):
    backend: str
    threads: int
    optimize: Literal["speed", "memory"]
    backends: dict[str, str]  # each one's title
    isDelegate: bool
    mostThreads: int
    rival: str
    canRun: bool


class Figures(TypedDict):
    seconds: float
    bytes: str
    note: str
    notRun: int  # while there are such nodes, the figures are no totals


class Lab(PipelineView):
    """Draw a pipeline, and watch its pictures, its memory and its time.

    `source` is a graph, of which the Lab edits a copy, or the path of a pipeline, a model or an
    image. With none, it starts on the test scene. `delegates` are offered as back ends, beside
    those of installed packages.
    """

    _KIND = "lab"
    _STILL_FOLLOWS = ("_outdated", "_selected", "_placement")
    _options = State[Options](None)  # type: ignore[arg-type]
    _is_live = State[bool](False)
    _figures = State[Figures | None](None)
    _tab = State[Tab]("Memory")
    _panel_ids = State[dict[Tab, str]]({})

    def __init__(
        self, source: Graph | FilePath | None = None, *, delegates: Sequence[Delegate] = ()
    ) -> None:
        self._backends = BackendMenu(delegates)
        self._recent: deque[Any] = deque(maxlen=_RUNS_IN_A_FIGURE)
        self._figures_due = 0.0
        self._feeder: Feeder | None = None
        self._resumes_when_shown = False
        self._start(source, None, Settings(delegates=tuple(delegates)))
        on_rerun(self._pause_unseen)

    @property
    def plan(self) -> Plan | None:
        """The plan that Memory and Profile show: all that has no fault, if anything is left."""
        return self._deployment.plan_for(self._session.values().computation)

    @property
    def memory_view(self) -> MemoryView:
        """The Memory tab, to set its `budget` or move its cursor."""
        return self._panels.memory

    @property
    def profile_view(self) -> ProfileView:
        """The Profile tab, to `pin` its runs or `save` them."""
        return self._panels.profile

    @property
    def backend(self) -> str:
        """The name of the toolbar's back end. Can be set."""
        return self._session.document.settings.backend

    @backend.setter
    def backend(self, backend: str) -> None:
        self._backends.check(backend)
        self._set(backend=backend)
        if self._backends.is_delegate(backend):
            self._on_tab("Delegate")

    @property
    def threads(self) -> int:
        """The toolbar's count of threads. Can be set."""
        return self._session.document.settings.threads

    @threads.setter
    def threads(self, threads: int) -> None:
        self._set(threads=thread_count(threads))

    @property
    def optimize(self) -> Literal["speed", "memory"]:
        """What the plan is compiled for, as in `al.compile`. Can be set."""
        return self._session.document.settings.optimize

    @optimize.setter
    def optimize(self, optimize: Literal["speed", "memory"]) -> None:
        if optimize not in ("speed", "memory"):
            raise ArgumentError(f"optimize must be 'speed' or 'memory', not {optimize!r}")
        self._set(optimize=optimize)

    @property
    def live(self) -> bool:
        """Whether the plan runs on and on, on a thread, for the Profile tab. Can be set."""
        return self._is_live

    @live.setter
    def live(self, live: bool) -> None:
        if live and self.comm is None:
            raise StateError(_CLOSED)
        self._set_live(bool(live))
        if live:
            self._on_tab("Profile")
        elif self._feeder and self.plan:  # so that Memory steps through this very frame
            self._panels.step_through(self._session.document.computation)

    def feed(self, frames: Iterable[Any], input: str | None = None) -> None:
        """Runs Live on each array of an iterable, such as a camera's, and returns at once.

        Frames go to the named input, or the first. Live pauses and resumes them, and stops at
        their end. A later call takes the place of this one.
        """
        inputs = list(self._session.document.structure.inputs)
        if input is not None and input not in inputs:
            raise ArgumentError(f"the pipeline has no input {input!r}; it has {inputs}")
        if self.comm is None:
            raise StateError(_CLOSED)

        def use(frame: Array) -> None:
            self._session.feed_frame(frame, input)
            self._deployment.plan_for(self._session.values().computation)

        earlier, self._feeder = self._feeder, Feeder(frames, use, self._end_feed)
        if earlier:
            earlier.stop()
        self.live = True

    def _end_feed(self, problem: str) -> None:
        self._notice = problem or self._notice
        ended = self._feeder
        self.live = False
        if self._feeder is ended:
            self._feeder = None

    def _set(self, **changes: Unpack[Choices]) -> None:
        self._session.apply(lambda old: replace(old, settings=replace(old.settings, **changes)))

    def _set_live(self, live: bool) -> None:
        self._is_live, self._resumes_when_shown = live, False
        self._deployment.set_live(live)
        if feeder := self._feeder:
            feeder.set_running(live)

    def _pause_unseen(self) -> None:
        if self._is_live:
            self._set_live(False)
            self._resumes_when_shown = True

    def _add_panels(self) -> None:
        super()._add_panels()
        self._panels = Panels(self._session, self.selection, self._on_tab)
        self._panel_ids = {tab: view.model_id for tab, view in self._panels.views.items()}
        self._preview._pick_element = self._panels.trace.follow
        self._offers = self._backends.offers()
        self._deployment = Deployment(
            self._session.jobs, self._show_plan, self._show_profile, self._show_error
        )

    def _close_panels(self) -> None:
        self._is_live = False
        if feeder := self._feeder:
            feeder.stop()
        self._deployment.close()
        self._panels.close()
        super()._close_panels()

    def _settle(self) -> None:
        super()._settle()
        self._deployment.plan_for(self._session.document.computation, _SECONDS_FOR_A_FIRST_PLAN)

    def _still(self) -> Still:
        still, plan = super()._still(), self._panels.plan
        if plan is None:
            return still
        return still + (partitions_still(plan) if plan.partitions else self._panels.memory._still())

    def _describe(self, document: Document) -> None:
        super()._describe(document)
        settings, runnable = document.settings, document.computation.structure
        self._options = Options(
            backend=settings.backend,
            threads=settings.threads,
            optimize=settings.optimize,
            backends=self._backends.titles(),
            isDelegate=self._backends.is_delegate(settings.backend),
            mostThreads=max(thread_count(), settings.threads),
            rival=document.rival.title,
            canRun=bool(runnable.nodes and runnable.outputs),
        )
        if document.rival is not self._shown_document.rival:
            self._on_tab("Compare")
        elif self._tab == "Delegate" and not self._options["isDelegate"]:
            self._on_tab("Memory")

    def _show_values(self) -> None:
        values = self._session.latest_values
        try:
            super()._show_values()
        finally:
            if not (self._session.is_moving or isinstance(values.error, CancelledError)):
                self._panels.show_tensors(self._tensors)
                self._deployment.follow(values.computation)

    def _find_outdated(self, document: Document) -> Outdated:
        deployed = self._panels.deployed
        plan = not document.computation.continues(deployed.computation if deployed else None)
        values = super()._find_outdated(document)["values"]
        self._panels.mark_outdated(values or self._session.is_moving, plan)
        return Outdated(values=values, plan=plan)

    def _show_plan(self, deployed: Deployed) -> None:
        self._recent.clear()
        self._figures_due = 0
        self._panels.show_plan(deployed)
        with self._lock, self.hold_sync():
            self._placement = describe_placement(deployed.plan, deployed.computation.structure)
            self._figures, self._node_seconds = None, []
            self._mark_outdated()

    def _show_profile(self, deployed: Deployed, plan: Plan, profile: Profile) -> None:
        self._panels.profile.add(profile)
        self._run_until_profile_is_steady()
        self._recent.extend(np.column_stack([profile.run_seconds, profile.step_seconds]))
        if self._is_live and time.monotonic() < self._figures_due:
            return
        self._figures_due = time.monotonic() + _SECONDS_BETWEEN_LIVE_FIGURES
        seconds, *step_seconds = np.median(self._recent, axis=0).tolist()
        by_node: Counter[str] = Counter()
        for step, each in zip(plan.steps, step_seconds, strict=True):
            by_node[step.node] += each
        self._node_seconds = list(by_node.items())
        if self._backends.is_delegate(deployed.computation.settings.backend):
            self._panels.delegate.show(plan, step_seconds)
            self._mark_outdated()
        not_run = deployed.computation.not_run
        need = requirement(plan, not_run)
        self._figures = Figures(
            seconds=seconds, bytes=need.text, note=need.note, notRun=len(not_run)
        )

    def _show_error(self, error: Exception) -> None:
        self._set_live(False)
        self._tell(error)

    def _run_until_profile_is_steady(self) -> None:
        if self._tab == "Profile" and not self._is_live and self._panels.profile._has_few_runs:
            self._deployment.measure()

    def _on_devices(self) -> None:
        """Sent when a menu of back ends is reached for."""
        self._backends.find_devices()
        self._offers = self._backends.offers()
        self._options = self._options | {"backends": self._backends.titles()}

    def _on_hint(self, node: str, backend: str | None) -> None:
        if backend:
            self._backends.check(backend)
        self._session.apply(lambda document: editing.set_hint(document, node, backend))

    def _on_options(self, **changes: Unpack[Choices]) -> None:
        for name, value in changes.items():
            setattr(self, name, value)

    def _on_tab(self, tab: Tab) -> None:
        self._tab = tab
        self._panels.set_tab(tab)
        self._run_until_profile_is_steady()

    def _on_compare_backend(self, backend: str) -> None:
        self._session.apply(lambda document: replace(document, rival=Rival(backend)))

    def _on_run(self) -> None:
        self._on_tab("Profile")
        self._session.refresh()  # in case it was stopped
        self._deployment.measure()

    def _on_live(self, live: bool) -> None:
        self.live = live

    def _on_step(self) -> None:
        self._on_tab("Memory")
        self._panels.memory.step()

    def _on_shown(self, shown: bool) -> None:
        """Sent when a page gains its first copy of this Lab, or loses its last."""
        if not shown:
            self._pause_unseen()
        elif self._resumes_when_shown:
            self._set_live(True)
