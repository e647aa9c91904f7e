"""The Memory view: an arena by step, rings by turn, planners side by side, and handle events."""

import math
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal, TypedDict, get_args

import numpy as np

from armlab import memory
from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, StateError
from armlab.graph.graph import Graph, structure_of
from armlab.lab.worker import Worker
from armlab.memory import Layout, Pool
from armlab.memory.devices import HOST
from armlab.memory.event_log import latest_sequence
from armlab.memory.planners import PLANNERS, Planner, check_planner
from armlab.memory.sizes import parse_bytes
from armlab.reports.budget import Remedy, requirement
from armlab.reports.units import short_name
from armlab.runtime.inputs import Input
from armlab.runtime.plan import Plan
from armlab.ui.bytes.view import BytesView
from armlab.ui.memory.arenas import (
    Arena,
    HandleEvent,
    Rivals,
    compare_planners,
    describe_arena,
    describe_event,
    stops_of,
)
from armlab.ui.memory.budgeting import Budget, Budgeting, exactly
from armlab.ui.memory.occupancy import Occupant, fate, layout_occupants, plan_occupants
from armlab.ui.memory.still import memory_still, planners_still
from armlab.ui.memory.stream_walk import Stream, StreamWalk, Turn
from armlab.ui.memory.walkthrough import Walkthrough
from armlab.ui.shared.messages import State
from armlab.ui.shared.polling import PollingView
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.shading import Picture
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still

Tab = Literal["Arena", "Rings", "Planners", "Events"]

_TABS = get_args(Tab)
_KEPT_EVENTS = 200
_OPENING_SHARE = 0.3  # of a stream's turns, so that the rings open with something in them


class Moment(TypedDict):
    """The run at the cursor."""

    position: int
    rings: Turn | None
    pictures: list[Picture]  # of each arena, if there is a run
    crossings: list[HandleEvent] | None


class MemoryView(SelectingView, PollingView):
    """The arena of a plan, a layout or a pool. Given a plan's inputs, it steps the real run."""

    _STILL_FOLLOWS = ("_arena", "_budget", "_rivals", "_tab")
    _arena = State[Arena | None](None)
    _device_arenas = State[list[Arena]]([])
    _moment = State[Moment](Moment(position=0, rings=None, pictures=[], crossings=None))
    _stream = State[Stream | None](None)
    _tab = State[Tab]("Arena")
    _rivals = State[Rivals | None](None)
    _events = State[list[HandleEvent]]([])
    _notice = State[str]("")
    _bytes_id = State[str]("")
    _budget = State[Budget](Budgeting().describe())

    def __init__(
        self,
        source: Plan | Layout | Pool | None = None,
        /,
        *inputs: Input,
        selection: Selection | None = None,
        budget: int | str | None = None,
    ) -> None:
        if not isinstance(source, Plan | Layout | Pool | None):
            raise ArgumentTypeError(
                f"MemoryView shows a Plan, a Layout or a Pool, not a {type(source).__name__}"
            )
        if inputs and not isinstance(source, Plan):
            raise ArgumentError("only a plan takes inputs; a layout or a pool has no steps to run")
        self._pool = source if isinstance(source, Pool) else None
        self._planners: tuple[Planner, ...] = PLANNERS
        self._events_seen = self._pool_seen = -1
        self._walkthrough: Walkthrough | None = None
        self._budgeting = Budgeting()
        self._searcher = Worker(self._guarded(self._find_remedies), "remedies")
        self._layout: Layout | None = None
        self._walk: StreamWalk | None = None
        self._bytes = BytesView()
        super().__init__("memory", selection, _bytes_id=self._bytes.model_id)
        try:
            self.budget = budget
            if isinstance(source, Plan):
                self.set_plan(source, inputs)
            else:
                self._set_layout(source if isinstance(source, Layout) else None)
                self._refresh()
        except BaseException:
            self.close()
            raise

    @property
    def position(self) -> int:
        """How many steps are done. Setting it runs the plan to there."""
        return int(self._moment["position"])

    @position.setter
    def position(self, position: int) -> None:
        with self._lock:
            first, last = self._stops[0], self._stops[-1]
            if not isinstance(position, int | np.integer) or not first <= position <= last:
                raise ArgumentError(f"position must be from {first} to {last}, not {position!r}")
            self._leave_rings(int(position))

    @property
    def turn(self) -> int:
        """How many turns of a stream are done. Setting it shows the rings of that at the cursor."""
        return self._walkthrough.stepper.turn if self._walkthrough else 0

    @turn.setter
    def turn(self, turn: int) -> None:
        with self._lock, self.hold_sync():
            if not (self._walkthrough and self._streams):
                raise StateError(
                    "only a streamed run has turns; compile with optimize='memory', "
                    "and give the view the inputs"
                )
            most = len(self._streams[self._stream_at(self.position)].turns)
            if not isinstance(turn, int | np.integer) or not 0 <= turn <= most:
                raise ArgumentError(f"turn must be from 0 to {most}, not {turn!r}")
            self._tab = "Rings"
            self._seek(self.position, int(turn))

    @property
    def tab(self) -> Tab:
        """One of "Arena", "Rings", "Planners" and "Events". Can be set."""
        return self._tab

    @tab.setter
    def tab(self, tab: Tab) -> None:
        if tab not in _TABS:
            raise ArgumentError(f"tab must be one of {', '.join(_TABS)}, not {tab!r}")
        with self._lock, self.hold_sync():
            earlier, self._tab = self._tab, tab
            if (earlier == "Rings") != (tab == "Rings"):
                self._seek(self.position + (self.turn > 0))
            self._refresh()

    @property
    def budget(self) -> int | None:
        """The bytes that a plan may work in, or a layout take. Set it like "512 kB", or to None.

        For a target other than this machine, it is held against the RAM of the plan's export.
        """
        return self._budgeting.limit

    @budget.setter
    def budget(self, budget: int | str | None) -> None:
        limit = None if budget is None else parse_bytes(budget)
        text = "" if limit is None else budget if isinstance(budget, str) else exactly(limit)
        with self._lock:
            self._set_budgeting(replace(self._budgeting, limit=limit, text=text.strip()))

    @property
    def over_budget(self) -> tuple[str, ...]:
        """The tensors that break the budget, largest first. None do if the plan fits."""
        verdict = self._budget["verdict"]
        return tuple(each.name for each in verdict.breakers) if verdict else ()

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        """Settings under which the plan fits the budget. Each has been compiled."""
        self._find_remedies()
        return tuple(self._budget["remedies"] or ())

    def step(self) -> None:
        """Runs the next step. At the end, it goes back to the start."""
        with self._lock:
            stops = self._stops
            self._leave_rings(stops[bisect_right(stops, self.position) % len(stops)])

    def compare(self, *planners: Planner) -> None:
        """Draws these planners' layouts of the same blocks side by side; by default, all five."""
        for planner in planners:
            check_planner(planner)
        with self._lock:
            chosen = planners or PLANNERS
            self._rivals = compare_planners(self._layout, chosen) if self._layout else None
            self._planners, self.tab = chosen, "Planners"

    def set_plan(
        self,
        plan: Plan | None,
        inputs: Sequence[Input] = (),
        *,
        not_run: Sequence[str] = (),
        model_alone: Graph | None = None,
        apply: Callable[[Remedy], None] | None = None,
    ) -> None:
        """Shows another plan. Without its inputs, there is a layout but no run.

        `not_run` names the pipeline's nodes that the plan lacks. `model_alone`, its model without
        the preprocessing, is tried as a remedy, and a click on a remedy calls `apply`.
        """
        try:
            used = [name for name in plan.arenas if name in (HOST, *plan.devices)] if plan else []
            occupants = {name: plan_occupants(plan, name) for name in used} if plan else {}
            runs = plan and (len(inputs) or not plan.inputs)
            walkthrough = Walkthrough(plan, inputs, occupants) if plan and runs else None
            need = requirement(plan, not_run) if plan else None
        except Exception as error:
            self._show_failure(error)
            raise
        with self._lock, self.hold_sync():
            self._pool, self._notice = None, ""
            self._set_budgeting(self._budgeting.about(need, plan, model_alone, apply))
            self._show(plan.memory if plan else None, occupants, plan, walkthrough)
            self._mark_current()

    def close(self) -> None:
        if self.comm is not None:  # also called for a view whose arguments were refused
            self._pool = self._walkthrough = self._walk = None
            self._budgeting = self._budgeting.about(None)
            self._searcher.close()
            self._bytes.close()
        super().close()

    def _still(self) -> Still:
        with self._lock:
            if self._tab == "Planners" and self._layout and self._rivals:
                return planners_still(self._layout, self._rivals["layouts"])
            return memory_still(self._budgeting.need, self._budgeting.limit)

    def _set_layout(self, layout: Layout | None) -> None:
        layout = layout if layout and layout.blocks else None
        occupants = {HOST: layout_occupants(layout)} if layout else {}
        with self.hold_sync():
            self._set_budgeting(self._budgeting.about(requirement(layout) if layout else None))
            self._show(layout, occupants, None, None)

    def _set_budgeting(self, budgeting: Budgeting) -> None:
        self._budgeting, self._budget = budgeting, budgeting.describe()

    def _find_remedies(self) -> None:
        with self._lock:
            budgeting, is_due = self._budgeting, self._budget["remedies"] is None
        if is_due:
            remedies = budgeting.remedies(lambda: self._budgeting is budgeting)
            with self._lock:
                if self._budgeting is budgeting:
                    self._budget = budgeting.describe(remedies)

    def _show(
        self,
        layout: Layout | None,
        occupants: dict[str, list[Occupant]],
        plan: Plan | None,
        walkthrough: Walkthrough | None,
    ) -> None:
        self._layout, self._occupants, self._walkthrough = layout, occupants, walkthrough
        self._stops = stops_of(plan, occupants.get(HOST, []))
        self._streams = plan.streams if plan else ()
        self._in_bytes: Occupant | None = None
        self._aliases = _signature_names(plan) if plan else {}
        self._value_notes = plan.value_notes if plan else {}
        layouts = plan.arenas if plan else {HOST: layout} if layout else {}
        arenas = [
            describe_arena(name, layouts[name], own, plan, walkthrough, self._aliases)
            for name, own in occupants.items()
        ]
        with self.hold_sync():
            self._rivals = None
            self._arena, self._device_arenas = next(iter(arenas), None), arenas[1:]
            chosen = self._chosen()
            self._seek(self._birth(chosen) if chosen else self._stops[0])

    def _chosen(self) -> Occupant | None:
        everyone = chain.from_iterable(self._occupants.values())
        return next((occupant for occupant in everyone if self._selected in occupant.values), None)

    def _explain_bytes(self, occupant: Occupant, position: int) -> str:
        """Why the chosen value shows another's bytes, and what has become of those."""
        value = self._selected or ""
        note = self._value_notes.get(value)
        own_arena = next(own for own in self._occupants.values() if occupant in own)
        why = ""
        if note and note.kind in ("fused", "rewritten", "delegated"):
            why = f"These are another tensor's bytes. {note.text}"
            for name in value, note.tensor:
                why = why.replace(repr(name), repr(short_name(name)))
        return f"{why} {fate(occupant, own_arena, position)}".strip()

    def _birth(self, occupant: Occupant) -> int:
        return (
            0
            if occupant.kind == "input" and occupant.storage == occupant.name
            else occupant.start + 1
        )

    def _follow_selection(self) -> None:
        """A tensor that is not alive at the cursor brings the cursor to it."""
        with self._lock, self.hold_sync():
            super()._follow_selection()
            chosen, position = self._chosen(), self.position
            if walk := self._walk:
                if chosen and chosen.ring and chosen.storage not in walk.stream.rings:
                    self._seek(chosen.start)
                else:
                    self._seek(position, self.turn)
            elif chosen and not self._birth(chosen) <= position <= chosen.end:
                self._seek(self._birth(chosen))
            else:
                self._seek(position)

    def _stream_at(self, position: int) -> int:
        """The stream that starts or has just ended there, or is under way, or else the first."""
        spans = [stream.steps for stream in self._streams]
        near = [index for index, steps in enumerate(spans) if steps.start <= position <= steps.stop]
        return near[-1] if near else 0

    def _leave_rings(self, position: int) -> None:
        with self.hold_sync():
            self._tab = "Arena" if self._tab == "Rings" else self._tab
            self._seek(position)

    def _seek(self, position: int, turn: int | None = None) -> None:
        """Under Rings, the cursor goes into a stream, since later steps overwrite its rings."""
        run, chosen, walk = self._walkthrough, self._chosen(), None
        try:
            if run and self._streams and self._tab == "Rings":
                walk = run.stream(self._stream_at(position))
                opening = math.ceil(_OPENING_SHARE * len(walk.stream.turns))
                run.seek(walk.stream.steps.start, opening if turn is None else turn)
            elif run:
                run.seek(position)
        finally:
            position = run.stepper.position if run else position
            with self._bytes._lock, self._bytes.hold_sync():
                self._bytes._note = self._explain_bytes(chosen, position) if chosen else ""
                self._bytes._alias = self._aliases.get(chosen.name, "") if chosen else ""
                if run is None or chosen is None:
                    self._bytes.tensor = None
                elif chosen is not self._in_bytes:
                    self._bytes.tensor = run.tensor(chosen)
                else:
                    self._bytes._refresh()
            if walk is not self._walk:
                self._walk, self._stream = walk, walk.describe() if walk else None
            self._in_bytes = chosen
            crossings = run.crossings if run and run.has_devices else None
            self._moment = Moment(
                position=position,
                rings=walk.moment() if walk else None,
                pictures=[run.picture(name) for name in self._occupants] if run else [],
                crossings=None if crossings is None else list(map(describe_event, crossings)),
            )

    def _refresh(self) -> None:
        sequence = latest_sequence()
        if self._pool is not None and sequence != self._pool_seen:
            self._follow_pool(self._pool)
            self._pool_seen = sequence
        if self._tab == "Events" and sequence != self._events_seen:
            self._events_seen = sequence
            self._events = [
                describe_event(event) for event in memory.events(max(0, sequence - _KEPT_EVENTS))
            ]
        if self._budget["remedies"] is None:  # compiled only for a view that is being looked at
            self._searcher.request()
        if self._tab == "Planners" and self._rivals is None and self._layout is not None:
            self._rivals = compare_planners(self._layout, self._planners)

    def _follow_pool(self, pool: Pool) -> None:
        try:
            layout = pool.layout
        except ArmlabError as error:  # such as a lifetime that is still open
            self._notice = f"This is the pool as it was. {error}" if self._layout else str(error)
            return
        self._notice = ""
        if layout != self._layout:
            self._set_layout(layout)

    def _on_seek(self, position: int) -> None:
        with self._lock, self.hold_sync():
            self._seek(max(self._stops[0], min(int(position), self._stops[-1])))

    def _on_turn(self, turn: int) -> None:
        with self._lock:
            if walk := self._walk:
                self._seek(self.position, max(0, min(int(turn), len(walk.stream.turns))))

    def _on_tab(self, tab: Tab) -> None:
        self.tab = tab

    def _on_budget(self, text: str) -> str:
        """Answers what is wrong with the text, if anything."""
        try:
            self.budget = text.strip() or None
        except ArgumentError as error:
            return str(error)
        return ""

    def _on_remedy(self, text: str) -> None:
        with self._lock:
            offered, apply = self._budget["remedies"] or [], self._budgeting.apply
        if apply and (remedy := next((each for each in offered if each.text == text), None)):
            apply(remedy)


def _signature_names(plan: Plan) -> Mapping[str, str]:
    structure = structure_of(plan._arguments.graph)
    ends = [*structure.inputs, *structure.outputs.values()]
    return {end: name for end in ends if (name := structure.metadata.tensor(end).signature_name)}
