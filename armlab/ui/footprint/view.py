"""The Footprint view: the RAM and flash of the Lab's export, beside those for other targets."""

from dataclasses import replace

from armlab.errors import ArmlabError
from armlab.lab.results.deployment import Deployed, compile_computation
from armlab.lab.worker import Worker
from armlab.runtime.plan import Plan
from armlab.targets.target import Target
from armlab.ui.footprint.bars import TargetFootprint, describe_footprint
from armlab.ui.footprint.still import footprint_still
from armlab.ui.footprint.tradeoff import Tradeoff, describe_tradeoff
from armlab.ui.shared.messages import State
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.targets import TargetMenu
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still


class FootprintView(SelectingView):
    """Each other target costs a compilation, so it works only while its tab is open."""

    _footprints = State[list[TargetFootprint] | None](None)  # None while the first is counted
    _offered = State[list[str]]([])
    _tradeoff = State[Tradeoff | None](None)  # of the first row, if that is a microcontroller

    def __init__(self, selection: Selection, targets: TargetMenu) -> None:
        self._targets = targets
        self._deployed: Deployed | None = None
        self._beside: tuple[Target, ...] = ()
        self._counted: dict[Target, TargetFootprint] = {}  # of `_deployed`
        self._shown: Deployed | None = None
        self._is_open = self._is_outdated = False
        self._counter = Worker(self._guarded(self._count), "footprint")
        super().__init__("footprint", selection)

    def show(self, deployed: Deployed) -> None:
        with self._lock:
            self._deployed, self._counted = deployed, {}
            if not self._is_open:
                self._footprints = self._tradeoff = None
        self.set_open(self._is_open)

    def set_open(self, is_open: bool) -> None:
        self._is_open = is_open
        if is_open:
            self._counter.request()

    def mark_outdated(self, is_outdated: bool) -> None:
        """Says whether the Lab's plan is itself behind the pipeline."""
        with self._lock:
            self._is_outdated = is_outdated
            self._set_stale(is_outdated or self._shown is not self._deployed)

    def wait(self) -> None:
        self._counter.wait()

    def close(self) -> None:
        self._counter.close()
        self._deployed = self._shown = None
        super().close()

    def _still(self) -> Still:
        return footprint_still(self._footprints or [], self._tradeoff)

    def _count(self) -> None:
        with self._lock:
            deployed, counted, beside = self._deployed, self._counted, self._beside
        targets = [deployed.plan.target, *beside] if deployed and deployed.plan else []
        for target in targets:
            if deployed and deployed is self._deployed and target not in counted:
                counted[target] = self._describe(deployed, target)
        with self._lock, self.hold_sync():
            if deployed is self._deployed:
                self._footprints = shown = [counted[each] for each in dict.fromkeys(targets)]
                titles = {each.target for each in shown}
                self._offered = [each for each in self._targets.titles() if each not in titles]
                if self._shown is not deployed:
                    self._shown, self._tradeoff = deployed, None
                self._set_stale(self._is_outdated)
        own = counted.get(targets[0]) if targets else None
        if deployed and deployed.plan and own and own.bars:
            self._chart(deployed, deployed.plan)

    def _chart(self, deployed: Deployed, plan: Plan) -> None:
        """It comes after the bars, since each of its points costs a compilation."""
        if plan.target.is_microcontroller and not self._tradeoff and deployed is self._deployed:
            tradeoff = describe_tradeoff(plan)
            with self._lock:
                if deployed is self._shown:
                    self._tradeoff = tradeoff

    def _describe(self, deployed: Deployed, target: Target) -> TargetFootprint:
        computation, plan, title = deployed.computation, deployed.plan, self._targets.title(target)
        try:
            if target != computation.settings.target:
                settings = computation.settings.for_target(target)
                plan = compile_computation(replace(computation, settings=settings))
            assert plan is not None
            return describe_footprint(plan, title, computation.not_run)
        except ArmlabError as error:
            return TargetFootprint(title, target.isa, [], str(error))

    def _on_beside(self, target: str, shown: bool) -> None:
        chosen = self._targets.find(target)
        others = tuple(each for each in self._beside if each != chosen)
        self._beside = (*others, chosen) if shown else others
        self._counter.request()
