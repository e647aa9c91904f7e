"""Compiles a draft as a user would deploy it, and times it: once, or on and on."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from armlab.errors import ArmlabError, CancelledError
from armlab.graph.graph import graph_of
from armlab.graph.structure import Structure
from armlab.runtime.compile import compile
from armlab.runtime.execution.packed_weights import packed_weights_of
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.ui.editing.draft import STREAM, Draft, Feed
from armlab.ui.editing.jobs import Job, Jobs
from armlab.ui.editing.watching import Options
from armlab.ui.shared.pictures import Array
from armlab.ui.shared.worker import Worker

_TICK_SECONDS = 1 / 15
_RUNNING_SECONDS = _TICK_SECONDS / 3  # the rest of a tick is left to the browser and the cells
_MOST_RUNS_IN_A_TICK = 30


@dataclass(frozen=True, eq=False)
class Target:
    """All that decides a plan and its runs."""

    structure: Structure
    feeds: dict[str, Feed]
    options: Options

    @property
    def inputs(self) -> list[Array]:
        return [self.feeds[name].array for name in self.structure.inputs]

    def compile(self) -> Plan | None:
        """A new plan, or None if there is nothing to run."""
        if not (self.structure.nodes and self.structure.outputs):
            return None
        graph, options = graph_of(self.structure), self.options
        return compile(
            graph, backends=options.backends, threads=options.threads, optimize=options.optimize
        )

    def same_as(self, other: "Target") -> bool:
        same_runs = (self.feeds, self.options) == (other.feeds, other.options)
        return same_runs and self.structure == other.structure

    def continues(self, earlier: "Target | None") -> bool:
        """Whether all that is new is a later frame of a stream, so that the plan still serves."""
        if earlier is None or (self.options, self.structure) != (
            earlier.options,
            earlier.structure,
        ):
            return False
        pairs = zip(self.feeds.values(), earlier.feeds.values(), strict=True)
        return all(new is old or new.origin == old.origin == STREAM for new, old in pairs)


class Deployment:
    """The callbacks come from its thread: a new plan, then each profile of it, or an error."""

    def __init__(
        self,
        jobs: Jobs,
        on_plan: Callable[[Plan | None, Target], None],
        on_profile: Callable[[Plan, Profile], None],
        on_error: Callable[[ArmlabError], None],
    ) -> None:
        self._on_plan, self._on_profile, self._on_error = on_plan, on_profile, on_error
        self._jobs = jobs
        self._wanted: Target | None = None
        self._compiled: Target | None = None
        self._plan: Plan | None = None
        self._packed_weights: object = None
        self._run_seconds = _RUNNING_SECONDS
        self._live = False
        self._wake = threading.Event()
        self._caught_up = threading.Condition()
        self._timed: Target | None = None
        self._worker = Worker(self._work, "deployment")

    @property
    def target(self) -> Target | None:
        return self._wanted

    def follow(self, draft: Draft, options: Options) -> None:
        """Plans anew, unless the edit changed nothing that runs."""
        target = Target(draft.runnable(), draft.feeds, options)
        if self._wanted is None or not target.same_as(self._wanted):
            self._wanted = target
            self.measure()

    def measure(self) -> None:
        self._wake.set()
        self._worker.request()

    def set_live(self, live: bool) -> None:
        self._live = live
        if live:
            self.measure()

    def plan(self) -> Plan | None:
        """The plan for the latest draft, once it has been compiled and timed."""
        with self._caught_up:
            self._caught_up.wait_for(lambda: self._timed is self._wanted)
            return self._plan

    def close(self) -> None:
        self._live = False
        self._wake.set()
        self._worker.close(self._jobs.stop)
        self._finish(self._wanted)

    def _work(self) -> None:
        target, started = self._wanted, time.monotonic()
        self._wake.clear()
        try:
            if target is not None:
                with self._jobs.doing("Timing") as job:
                    self._time(target, job)
        except ArmlabError as error:
            self._on_error(error)
        finally:
            self._finish(target)
        if self._live and self._plan is not None:
            self._wake.wait(started + _TICK_SECONDS - time.monotonic())
            if self._live:
                self._worker.request()

    def _finish(self, target: Target | None) -> None:
        with self._caught_up:
            self._timed = target
            self._caught_up.notify_all()

    def _time(self, target: Target, job: Job) -> None:
        if not target.continues(self._compiled):
            self._deploy(target, job)
        if plan := self._plan:
            job.runs(plan)
            runs = min(_MOST_RUNS_IN_A_TICK, max(1, int(_RUNNING_SECONDS / self._run_seconds)))
            started = time.perf_counter()
            profile = plan.profile(*target.inputs, runs=runs)
            # Not the profile's own times: beside a busy cell, each run also waits for the GIL.
            self._run_seconds = max(1e-6, (time.perf_counter() - started) / runs)
            self._on_profile(plan, profile)

    def _deploy(self, target: Target, job: Job) -> None:
        self._compiled, self._plan = target, None
        try:
            if plan := target.compile():
                self._packed_weights = packed_weights_of(plan)  # for the next plan to find
                job.runs(plan)
                # A first run touches fresh pages, so it only tells how many runs fit in a tick.
                first = plan.profile(*target.inputs, runs=1)
                self._plan, self._run_seconds = plan, max(1e-6, float(first.run_seconds[0]))
        except CancelledError:
            self._compiled = None  # so that Run tries again
            raise
        finally:
            self._on_plan(self._plan, target)
