"""The Lab: the editor and the views of its plan, joined by one selection."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import traitlets

from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, CancelledError, StateError
from armlab.formats.files import FilePath, read_bytes
from armlab.formats.registry import read_graph
from armlab.formats.samples import sample_model
from armlab.graph.graph import Graph, structure_of
from armlab.graph.structure import Structure
from armlab.memory.devices import DEVICE_BACKENDS, choose_device
from armlab.runtime.backends import BACKENDS, find_backends
from armlab.runtime.extend.delegate import Delegate, installed_delegates
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.targets.host import current_isa, thread_count
from armlab.ui.code.view import CodeView
from armlab.ui.compare.view import CompareView
from armlab.ui.delegate.still import delegate_still
from armlab.ui.delegate.view import DelegateView
from armlab.ui.editing import files
from armlab.ui.editing.deployment import Deployment, Target
from armlab.ui.editing.draft import STREAM, Draft, Feed
from armlab.ui.editing.feeding import Feeder
from armlab.ui.editing.filing import Product
from armlab.ui.editing.placing import describe_offers, describe_placement, find_devices
from armlab.ui.editing.rivalry import compare_with
from armlab.ui.memory.view import MemoryView
from armlab.ui.pipeline.view import PipelineView
from armlab.ui.profile.view import ProfileView
from armlab.ui.shared.pictures import Array
from armlab.ui.shared.worker import Worker
from armlab.ui.still import Still
from armlab.ui.trace.view import TraceView

_CLOSED = "this Lab is closed; make a new one with al.Lab(lab.graph)"
_RUNS_IN_A_FIGURE = 100
_SECONDS_BETWEEN_LIVE_FIGURES = 0.3  # any faster, and they could not be read


class Lab(PipelineView):
    """Draw a pipeline, and watch its pictures, its memory and its time.

    `source` is a graph, of which the Lab edits a copy, or the path of a pipeline, a model or an
    image. With none, it starts on the test scene. `delegates` are offered as back ends, beside
    those of installed packages.
    """

    _KIND = "lab"
    _STILL_FOLLOWS = ("_busy", "_selected", "_node_costs")
    _options = traitlets.Dict().tag(sync=True)
    _is_live = traitlets.Bool().tag(sync=True)
    _runnable = traitlets.Bool().tag(sync=True)
    _measured = traitlets.Any(None).tag(sync=True)
    _tab = traitlets.Unicode("Memory").tag(sync=True)
    _memory_id = traitlets.Unicode().tag(sync=True)
    _profile_id = traitlets.Unicode().tag(sync=True)
    _compare_id = traitlets.Unicode().tag(sync=True)
    _trace_id = traitlets.Unicode().tag(sync=True)
    _code_id = traitlets.Unicode().tag(sync=True)
    _delegate_id = traitlets.Unicode().tag(sync=True)
    _rival_name = traitlets.Unicode("reference").tag(sync=True)

    def __init__(
        self, source: Graph | FilePath | None = None, *, delegates: Sequence[Delegate] = ()
    ) -> None:
        self._delegates = _checked_delegates(delegates)
        self._backends = {name: name for name in BACKENDS} | {"cpu": f"cpu ({current_isa()})"}
        names = [*(each.name for each in self._delegates), *installed_delegates()]
        self._delegate_names = {name: f"{name} (delegate)" for name in names}
        self._backends |= self._delegate_names
        self._shown_plan: Plan | None = None
        self._recent: deque[Any] = deque(maxlen=_RUNS_IN_A_FIGURE)
        self._figures_due = 0.0
        self._feeder: Feeder | None = None
        self._rival: str | Structure = "reference"
        self._compared: tuple[Target, str | Structure] | None = None
        self._comparer = Worker(self.guarded(self._compare_now), "compare")
        self._coder = Worker(self.guarded(self._show_code), "code")
        super().__init__(source)

    @property
    def plan(self) -> Plan | None:
        """The plan that Memory and Profile show: all that has no fault, if anything is left."""
        self._session.wait()
        return self._deployment.plan()

    @property
    def memory_view(self) -> MemoryView:
        """The Memory tab, to set its `budget` or move its cursor."""
        return self._memory

    @property
    def profile_view(self) -> ProfileView:
        """The Profile tab, to `pin` its runs or `save` them."""
        return self._profile

    @property
    def backend(self) -> str:
        """The name of the toolbar's back end. Can be set."""
        return self._session.options.backend

    @backend.setter
    def backend(self, backend: str) -> None:
        if not isinstance(backend, str) or backend not in self._backends:
            raise ArgumentError(f"backend must be one of {list(self._backends)}, not {backend!r}")
        _check_device(backend)
        if backend in self._delegate_names:
            self._tab = "Delegate"
        elif self._tab == "Delegate":
            self._tab = "Memory"
        self._set_options(backend=backend)

    @property
    def threads(self) -> int:
        """The toolbar's count of threads. Can be set."""
        return self._session.options.threads

    @threads.setter
    def threads(self, threads: int) -> None:
        self._set_options(threads=thread_count(threads))

    @property
    def optimize(self) -> Literal["speed", "memory"]:
        """What the plan is compiled for, as in `al.compile`. Can be set."""
        return self._session.options.optimize

    @optimize.setter
    def optimize(self, optimize: Literal["speed", "memory"]) -> None:
        if optimize not in ("speed", "memory"):
            raise ArgumentError(f"optimize must be 'speed' or 'memory', not {optimize!r}")
        self._set_options(optimize=optimize)

    @property
    def live(self) -> bool:
        """Whether the plan runs on and on, on a thread, for the Profile tab. Can be set."""
        return self._is_live

    @live.setter
    def live(self, live: bool) -> None:
        if live and self.comm is None:
            raise StateError(_CLOSED)
        self._is_live = bool(live)
        self._deployment.set_live(self._is_live)
        if live:
            self._tab = "Profile"
        if feeder := self._feeder:
            feeder.set_running(self._is_live)
            if not live and self.plan and (target := self._deployment.target):
                self._memory.set_plan(target.compile(), target.inputs)  # to step through this frame

    def feed(self, frames: Iterable[Any], input: str | None = None) -> None:
        """Runs Live on each array of an iterable, such as a camera's, and returns at once.

        Frames go to the named input, or the first. Live pauses and resumes them, and stops at
        their end. A later call takes the place of this one.
        """
        inputs = list(self._session.draft.structure.inputs)
        if input is not None and input not in inputs:
            raise ArgumentError(f"the pipeline has no input {input!r}; it has {inputs}")
        if self.comm is None:
            raise StateError(_CLOSED)

        def use(frame: Array) -> None:
            self._session.try_on(Feed(frame, STREAM, "array"), input)
            self._session.wait()
            self._deployment.plan()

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

    def _add_panels(self) -> dict[str, Any]:
        self._deployment = Deployment(
            self._session.jobs, self._show_plan, self._show_profile, self._show_error
        )
        self._memory = MemoryView(selection=self._selection)
        self._profile = ProfileView(selection=self._selection)
        self._compare = CompareView(selection=self._selection)
        self._trace = TraceView(self._selection, self._show_bytes)
        self._code = CodeView(selection=self._selection)
        self._preview._on_element = self._trace.start_at
        self._delegate = DelegateView(self._selection)
        self._session.options = replace(self._session.options, delegates=self._delegates)
        return {
            "_delegate_id": self._delegate.model_id,
            "_trace_id": self._trace.model_id,
            "_code_id": self._code.model_id,
            "_compare_id": self._compare.model_id,
            "_memory_id": self._memory.model_id,
            "_profile_id": self._profile.model_id,
            "_options": self._describe_options(),
            "_offers": describe_offers({}, {}),
        }

    def _close_panels(self) -> None:
        self._is_live = False
        if feeder := self._feeder:
            feeder.stop()
        self._deployment.close()
        self._comparer.close(self._session.jobs.stop)
        self._coder.close()
        self._compared, self._rival, self._shown_plan = None, "reference", None
        self._trace.close()
        self._code.close()
        self._compare.close()
        self._delegate.close()
        self._memory.close()
        self._profile.close()
        super()._close_panels()

    def _describe_options(self) -> dict[str, Any]:
        options = self._session.options
        return {
            "backend": options.backend,
            "threads": options.threads,
            "optimize": options.optimize,
            "isDelegate": options.backend in self._delegate_names,
            "backends": self._backends,
            "mostThreads": max(thread_count(), options.threads),
        }

    def _set_options(self, **changes: Any) -> None:
        self._session.options = replace(self._session.options, **changes)
        self._options = self._describe_options()
        self._session.refresh()

    def _show_tensors(self, draft: Draft, moving: bool, error: ArmlabError | None) -> None:
        super()._show_tensors(draft, moving, error)
        if not moving and not isinstance(error, CancelledError):
            self._deployment.follow(draft, self._session.options)
            self._trace.set_tensors(draft.structure, self._session.tensors)
            self._follow_with_tab()

    def _still(self) -> Still:
        still, plan = super()._still() + self._memory._still(), self._shown_plan
        return still + delegate_still(plan) if plan and plan.partitions else still

    def _show_code(self) -> None:
        self._code._show(self.python, self._shown_plan)

    def _follow_error(self, name: str) -> None:
        self._trace.start_at(name)
        self._tab = "Trace"

    def _show_bytes(self, name: str, index: tuple[int, ...]) -> None:
        plan, grid = self._shown_plan, self._memory._bytes
        placed = plan and plan.tensors.get(name)
        if not placed or grid.tensor is None or grid.tensor.shape != self._seen[0][name].info.shape:
            why = (
                "weights lie outside it"
                if name in self._session.draft.structure.constants
                else "no step of the plan keeps all of it"
            )
            self._notice = f"{name} is not in the arena: {why}."
            return
        grid.go_to(*index)
        self._tab = "Memory"

    def _show_plan(self, plan: Plan | None, target: Target) -> None:
        self._recent.clear()
        self._figures_due = 0
        self._profile.set_plan(plan, title=self._title(), budget=lambda: self._memory.budget)
        # A plan of its own, so that stepping does not wait for Live's runs.
        self._memory.set_plan(plan and target.compile(), target.inputs)
        self._runnable, self._shown_plan = plan is not None, plan
        self._follow_with_tab()
        self._placement = describe_placement(plan, target.structure)
        numbered = enumerate(plan.partitions if plan else (), start=1)
        delegated = {node.name: f"{p.backend} {k}" for k, p in numbered for node in p.nodes}
        self._node_partitions = list(delegated.items())
        # A partition's step has its first node's name, but not that node's costs.
        self._node_costs = [c for c in _costs(plan) if c[0] not in delegated] if plan else []
        if plan is None:
            self._measured, self._node_seconds = None, []
            self._delegate.clear()

    def _show_profile(self, plan: Plan, profile: Profile) -> None:
        self._profile.add(profile)
        self._follow_with_more_runs()
        self._recent.extend(np.column_stack([profile.run_seconds, profile.step_seconds]))
        if self._is_live and time.monotonic() < self._figures_due:
            return
        self._figures_due = time.monotonic() + _SECONDS_BETWEEN_LIVE_FIGURES
        run_seconds, *step_seconds = np.median(self._recent, axis=0).tolist()
        by_node: Counter[str] = Counter()
        for step, seconds in zip(plan.steps, step_seconds, strict=True):
            by_node[step.node] += seconds
        self._node_seconds = list(by_node.items())
        if self._options["isDelegate"]:
            self._delegate.show(plan, step_seconds)
        self._measured = {"seconds": run_seconds, "workingBytes": plan.working_bytes}

    def _show_error(self, error: ArmlabError) -> None:
        if feeder := self._feeder:
            feeder.set_running(False)
        self._is_live = False
        self._deployment.set_live(False)
        self._tell(error)

    def _on_devices(self) -> None:
        """Sent when a menu of back ends is reached for, so that other work opens no driver."""
        found, missing = find_devices()
        self._backends |= {name: f"{name} ({device})" for name, device in found.items()}
        self._backends |= {name: f"{name} (no device)" for name in missing}
        self._offers = describe_offers(found, missing)
        self._options = self._describe_options()

    def _on_hint(self, node: str, backend: str | None) -> None:
        _check_device(backend)
        with self._session.editing() as draft:
            draft.structure.set_hint(node, backend)

    def _on_options(self, **changes: Any) -> None:
        for name in changes.keys() & {"backend", "threads", "optimize"}:
            setattr(self, name, changes[name])

    def _on_tab(self, tab: str) -> None:
        self._tab = tab
        self._follow_with_more_runs()

    def _follow_with_more_runs(self) -> None:
        if self._tab == "Profile" and not self._is_live and self._profile._has_few_runs:
            self._deployment.measure()

    def _title(self) -> str:
        return self._session.draft.structure.metadata.name or self._filing.pipeline_path.stem

    def _on_rival(self, kind: str, name: str) -> None:
        if kind == "file":
            self._set_rival(Path(name).name, read_graph(read_bytes(name), name))
        elif kind == "sample":
            self._set_rival(files.SAMPLES[name], structure_of(sample_model(name)))
        else:
            self._set_rival(name, name)

    def _on_upload_rival(self, key: str, name: str, size: int, buffers: list[memoryview]) -> bool:
        if (data := self._uploads.add(key, name, size, buffers[0])) is not None:
            self._set_rival(name, read_graph(data, name))
        return data is None

    def _set_rival(self, name: str, rival: str | Structure) -> None:
        self._rival, self._rival_name = rival, name
        self._tab = "Compare"
        self._follow_with_tab()

    @traitlets.observe("_tab")
    def _follow_with_tab(self, _change: object = None) -> None:
        """These tabs cost time, so each waits until it is open."""
        self._trace.set_open(self._tab == "Trace")
        self._follow_with_more_runs()
        if worker := {"Compare": self._comparer, "Code": self._coder}.get(self._tab):
            worker.request()

    def _compare_now(self) -> None:
        session, rival, name = self._session, self._rival, self._rival_name
        target = Target(session.draft.runnable(), session.draft.feeds, session.options)
        if self._compared and self._compared[1] is rival and self._compared[0].same_as(target):
            return
        self._compared = target, rival
        if not target.structure.nodes:
            self._compare.clear("Add an operator or open a model, to compare its layers here.")
            return
        self._compare.clear(f"Comparing with {name}…")
        try:
            with session.jobs.doing("Comparing") as job:
                comparison, theirs = compare_with(
                    rival, target.structure, session.tensors, target.options, job
                )
        except CancelledError:
            self._compared = None
            self._compare.clear("Stopped. Open this tab again to compare.")
        except ArmlabError as error:
            self._compare.clear(f"Cannot compare with {name}: {error}")
        else:
            self._trace.set_rival(name, theirs)
            self._compare.set_comparison(comparison, follow=self._follow_error)

    def _on_run(self) -> None:
        self._tab = "Profile"
        self._session.refresh()  # in case it was stopped
        self._deployment.measure()

    def _on_save(self, what: Product, path: str, replace: bool) -> dict[str, str]:
        outcome = super()._on_save(what, path, replace)
        self._follow_with_tab()  # the script reads its weights from the saved file
        return outcome

    def _on_live(self, live: bool) -> None:
        self.live = live

    def _on_step(self) -> None:
        self._tab = "Memory"
        self._memory.step()


def _check_device(backend: str | None) -> None:
    """Raises what to install, if the back end needs a device and has none."""
    if backend is not None and backend in DEVICE_BACKENDS:
        choose_device(backend)


def _checked_delegates(delegates: Sequence[Delegate]) -> tuple[Delegate, ...]:
    if not isinstance(delegates, list | tuple) or not all(
        isinstance(d, Delegate) for d in delegates
    ):
        raise ArgumentTypeError(
            f"delegates is a list of objects, such as [Npu()], not {delegates!r}"
        )
    find_backends([*delegates, "cpu"])  # refuses a name that is taken
    return tuple(delegates)


def _costs(plan: Plan) -> list[tuple[str, dict[str, int]]]:
    by_node: dict[str, Counter[str]] = {}
    for step in plan.steps:
        by_node.setdefault(step.node, Counter()).update(
            multiplyAdds=step.multiply_adds,
            parameters=step.parameters,
            bytesRead=step.bytes_read,
            bytesWritten=step.bytes_written,
        )
    return [(node, dict(costs)) for node, costs in by_node.items()]
