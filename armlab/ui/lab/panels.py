"""The tabs under the editor. Each shows a result, and is marked while that is outdated."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from armlab.errors import ArgumentError, ArmlabError, CancelledError, StateError
from armlab.graph.graph import graph_of
from armlab.lab.commands.data import run_model_alone
from armlab.lab.document import Computation, Document, Rival
from armlab.lab.inputs.source import Array
from armlab.lab.preprocessing import first_fed_entry, model_alone
from armlab.lab.results.comparison import compare_with
from armlab.lab.results.deployment import Deployed, compile_computation, why_no_steps
from armlab.lab.script import script_of
from armlab.lab.session import Session
from armlab.lab.worker import Worker
from armlab.microscope.specimen import Specimen
from armlab.reports.budget import Remedy
from armlab.runtime.plan import Plan, set_state
from armlab.targets.target import Target
from armlab.ui.code.view import CodeView
from armlab.ui.compare.view import CompareView
from armlab.ui.delegate.view import DelegateView
from armlab.ui.footprint.view import FootprintView
from armlab.ui.memory.view import MemoryView
from armlab.ui.microscope.view import MicroscopeView
from armlab.ui.preview.tensors import Tensors
from armlab.ui.profile.view import ProfileView
from armlab.ui.quantize.view import QuantizeView
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.targets import TargetMenu
from armlab.ui.shared.view import View
from armlab.ui.trace.view import TraceView

Tab = Literal[
    "Memory",
    "Footprint",
    "Profile",
    "Quantise",
    "Compare",
    "Trace",
    "Code",
    "Microscope",
    "Delegate",
]


class _Compared(NamedTuple):
    computation: Computation
    rival: Rival
    values: dict[str, Contents]  # the rival's, under our names

    def belongs_to(self, computation: Computation | None, rival: Rival) -> bool:
        return self.rival is rival and self.computation == computation


class Panels:
    """All but Memory and Profile cost time, so each works only while its tab is open."""

    def __init__(
        self,
        session: Session,
        selection: Selection,
        open_tab: Callable[[Tab], None],
        targets: TargetMenu,
    ) -> None:
        self._session, self._open_tab = session, open_tab
        self.memory = MemoryView(selection=selection)
        self.footprint = FootprintView(selection, targets)
        self.profile = ProfileView(selection=selection)
        self.quantize = QuantizeView(session, selection, targets)
        self.compare = CompareView(selection=selection)
        self.trace = TraceView(selection, self._show_bytes)
        self.code = CodeView(selection=selection)
        self.microscope = MicroscopeView(selection=selection)
        self.delegate = DelegateView(selection)
        self.views: dict[Tab, View] = {
            "Memory": self.memory,
            "Footprint": self.footprint,
            "Profile": self.profile,
            "Quantise": self.quantize,
            "Compare": self.compare,
            "Trace": self.trace,
            "Code": self.code,
            "Microscope": self.microscope,
            "Delegate": self.delegate,
        }
        self._stepped: Computation | None = None  # what Memory shows
        self._stepping = threading.RLock()
        self.deployed: Deployed | None = None
        self._tab: Tab = "Memory"
        self._tensors = Tensors()
        self._compared: _Compared | None = None
        self._scripted: Document | None = None
        self._comparer = Worker(self.compare._guarded(self._compare), "compare")
        self._scripter = Worker(self.code._guarded(self._write_script), "code")

    @property
    def plan(self) -> Plan | None:
        return self.deployed.plan if self.deployed else None

    def set_tab(self, tab: Tab) -> None:
        self._tab = tab
        self._update_open_tab()

    def show_tensors(self, tensors: Tensors) -> None:
        self._tensors = tensors
        self._show_trace()
        self._update_open_tab()

    def show_plan(self, deployed: Deployed) -> None:
        computation, plan = deployed.computation, deployed.plan
        title, not_run = self._session.document.title, computation.not_run
        self.profile._why_no_runs = _awaited(plan.target) if plan else ""
        self.profile.set_plan(plan, title=title, not_run=not_run, budget=lambda: self.memory.budget)
        self.step_through(computation if plan else None)
        self.footprint.show(deployed)
        inputs = list(computation.inputs.values())
        self.microscope._follow(partial(Specimen.of, plan, inputs) if plan else None)
        if plan is None:
            self.delegate.clear()
        self.deployed = deployed
        self._update_open_tab()

    def follow_frame(self, computation: Computation) -> None:
        """Another frame needs no new deployed plan, but Memory's bytes must be that frame's."""
        with self._stepping:
            if computation != self._stepped and computation.continues(self._stepped):
                self.step_through(computation)

    def step_through(self, computation: Computation | None) -> None:
        """Memory gets a plan of its own, so that stepping does not wait for Live's runs."""
        with self._stepping:
            latest = self._session.latest_values  # which may be of a later frame by now
            is_latest = latest.computation.continues(computation)
            self._stepped = latest.computation if is_latest else computation
            if self._stepped is None:
                self.memory.set_plan(None)
            else:
                self._give_memory_a_plan(self._stepped, latest.state if is_latest else {})

    def _give_memory_a_plan(self, computation: Computation, state: Mapping[str, Array]) -> None:
        entry, plan = first_fed_entry(computation.structure), compile_computation(computation)
        if plan and plan.target.is_host:
            set_state(plan, state)
        self.memory.set_plan(
            plan,
            list(computation.inputs.values()) if computation.settings.target.is_host else [],
            not_run=computation.not_run,
            model_alone=graph_of(model_alone(computation.structure, entry, entry))
            if entry
            else None,
            apply=self._apply_remedy,
        )

    def mark_outdated(self, values: bool, plan: bool) -> None:
        document, compared = self._session.document, self._compared
        is_compared = compared and compared.belongs_to(document.computation, document.rival)
        outdated = {
            self.compare: not is_compared,
            self.trace: values,
            self.code: plan or self._scripted is not document,
        }
        for view in self.views.values():
            if view not in (self.footprint, self.microscope, self.quantize):
                view._set_stale(outdated.get(view, plan))
        self.footprint.mark_outdated(plan)
        self.quantize.follow()
        self.microscope._mark_outdated(plan)

    def wait(self) -> None:
        self._comparer.wait()
        self._scripter.wait()
        self.footprint.wait()
        self.quantize.wait()

    def close(self) -> None:
        self._comparer.close(self._session.jobs.stop)
        self._scripter.close()
        self.deployed = self._compared = self._scripted = None
        self._tensors = Tensors()
        for view in self.views.values():
            view.close()

    def _update_open_tab(self) -> None:
        self.footprint.set_open(self._tab == "Footprint")
        self.microscope._set_open(self._tab == "Microscope")
        self.quantize.set_open(self._tab == "Quantise")
        self.trace.set_open(self._tab == "Trace")
        if worker := {"Compare": self._comparer, "Code": self._scripter}.get(self._tab):
            worker.request()

    def _write_script(self) -> None:
        document, plan = self._session.document, self.plan
        self.code._show(lambda: script_of(self._session.document), plan)
        self._scripted = document
        self.code._set_stale(document is not self._session.document)

    def _compare(self) -> None:
        values, rival = self._session.values(), self._session.document.rival
        if values is not self._session.latest_values and not values.arrays:
            return  # the values are on their way, and ask for this again
        computation = values.computation
        if self._compared and self._compared.belongs_to(computation, rival):
            return
        self._compared = compared = _Compared(computation, rival, {})
        if not computation.structure.nodes:
            self.compare.clear("Add an operator or open a model, to compare its layers here.")
            return
        self.compare.clear(f"Comparing with {rival.title}…")
        try:
            with self._session.jobs.doing("Comparing") as job:
                comparison, theirs = compare_with(rival, values, job)
        except CancelledError:
            self._compared = None
            self.compare.clear("Stopped. Open this tab again to compare.")
        except ArmlabError as error:
            self.compare.clear(f"Cannot compare with {rival.title}: {error}")
        else:
            compared.values.update((name, Contents(*value)) for name, value in theirs.items())
            self._show_trace()
            self.compare.set_comparison(
                comparison, not_run=computation.not_run, follow=self._follow
            )
            self.compare._set_stale(computation != self._session.document.computation)

    def _show_trace(self) -> None:
        tensors, compared, rival = self._tensors, self._compared, self._session.document.rival
        if tensors.computation:
            structure = replace(tensors.computation.structure, nodes=tensors.computation.nodes)
            is_current = compared and compared.belongs_to(tensors.computation, rival)
            others = compared.values if compared and is_current else None
            self.trace.show(structure, tensors.contents, others, rival.title, tensors.is_first_run)

    def _follow(self, name: str) -> None:
        self.trace.follow(name)
        self._open_tab("Trace")

    def _show_bytes(self, name: str, index: tuple[int, ...]) -> None:
        plan, grid = self.plan, self.memory._bytes
        if plan and (why := why_no_steps(plan.target)):
            raise StateError(why)
        shape = self._tensors.contents[name].info.shape
        if not (plan and plan.tensors.get(name) and grid.tensor and grid.tensor.shape == shape):
            is_weight = self._tensors.contents[name].is_constant
            why = "weights lie outside it" if is_weight else "no step of the plan keeps all of it"
            raise ArgumentError(f"{name} is not in the arena: {why}.")
        grid.go_to(*index)
        self._open_tab("Memory")

    def _apply_remedy(self, remedy: Remedy) -> None:
        arrays = self._session.values().arrays

        def command(document: Document) -> Document:
            settings = replace(document.settings, threads=remedy.threads, optimize=remedy.optimize)
            document = replace(document, settings=settings)
            return run_model_alone(document, arrays) if remedy.model_alone else document

        self._session.apply(command)


def _awaited(target: Target) -> str:
    if target.is_host:
        return ""
    doing = "timing it there" if target.is_remote else "counting its instructions"
    return f"Building the code for {target.name}, and {doing}. A first build can take a minute."
