"""The Memory view: an arena by step, rings by turn, planners side by side, and handle events."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import traitlets

from armlab import memory
from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, StateError
from armlab.memory import Layout, Pool
from armlab.memory.devices import HOST
from armlab.memory.event_log import Event, latest_sequence
from armlab.memory.planners import PLANNERS, Planner, check_planner
from armlab.reports.budget import judge
from armlab.reports.units import format_bytes, parse_bytes
from armlab.runtime.footprint import Footprint
from armlab.runtime.inputs import Input
from armlab.runtime.plan import Plan
from armlab.ui.bytes.view import BytesView
from armlab.ui.memory.occupancy import Occupant, fate, layout_occupants, plan_occupants
from armlab.ui.memory.still import memory_still, planners_still
from armlab.ui.memory.stream_walk import StreamWalk
from armlab.ui.memory.walkthrough import Walkthrough
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.polling import PollingView
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still

_TABS = ("Arena", "Rings", "Planners", "Events")
_KEPT_EVENTS = 200
_SEARCH_SECONDS = 0.3
_OPENING_SHARE = 0.3  # of a stream's turns, so that the rings open with something in them


class MemoryView(SelectingView, PollingView):
    """The arena of a plan, a layout or a pool. Given a plan's inputs, it steps the real run."""

    _STILL_FOLLOWS = ("_arena", "_budget", "_rivals", "_tab")
    _arena = traitlets.Any().tag(sync=True)
    _device_arenas = traitlets.List[dict[str, Any]]().tag(sync=True)
    _moment = traitlets.Dict().tag(sync=True)
    _stream = traitlets.Any().tag(sync=True)
    _tab = traitlets.Unicode(_TABS[0]).tag(sync=True)
    _rivals = traitlets.Any().tag(sync=True)
    _events = traitlets.List[dict[str, Any]]().tag(sync=True)
    _notice = traitlets.Unicode().tag(sync=True)
    _bytes_id = traitlets.Unicode().tag(sync=True)
    _budget = traitlets.Dict().tag(sync=True)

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
        self._footprint: Footprint | None = None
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
    def tab(self) -> str:
        """One of "Arena", "Rings", "Planners" and "Events". Can be set."""
        return self._tab

    @tab.setter
    def tab(self, tab: str) -> None:
        if tab not in _TABS:
            raise ArgumentError(f"tab must be one of {', '.join(_TABS)}, not {tab!r}")
        with self._lock, self.hold_sync():
            earlier, self._tab = self._tab, tab
            if (earlier == "Rings") != (tab == "Rings"):
                self._seek(self.position + (self.turn > 0))
            self._refresh()

    @property
    def budget(self) -> int | None:
        """The bytes that a plan may work in, or a layout take. Set it like "512 kB", or to None."""
        return self._limit

    @budget.setter
    def budget(self, budget: int | str | None) -> None:
        limit = None if budget is None else parse_bytes(budget)
        text = "" if limit is None else budget if isinstance(budget, str) else _exactly(limit)
        with self._lock:
            self._limit = limit
            self._judge(text.strip())

    @property
    def over_budget(self) -> tuple[str, ...]:
        """The tensors that break the budget, largest first. None do if the plan fits."""
        verdict = self._budget["verdict"]
        return tuple(each["name"] for each in verdict["breakers"]) if verdict else ()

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
            self._rivals = self._layout and _compare(self._layout, chosen)
            self._planners, self.tab = chosen, "Planners"

    def set_plan(self, plan: Plan | None, inputs: Sequence[Input] = ()) -> None:
        """Shows another plan. Without its inputs, there is a layout but no run."""
        used = [name for name in plan.arenas if name in (HOST, *plan.devices)] if plan else []
        occupants = {name: plan_occupants(plan, name) for name in used} if plan else {}
        runs = plan and (len(inputs) or not plan.inputs)
        walkthrough = Walkthrough(plan, inputs, occupants) if plan and runs else None
        with self._lock:
            self._pool = None
            self._show(plan.memory if plan else None, occupants, plan, walkthrough)

    def close(self) -> None:
        if self.comm is not None:  # also called for a view whose arguments were refused
            self._pool = self._walkthrough = self._walk = None
            self._bytes.close()
        super().close()

    def _still(self) -> Still:
        with self._lock:
            if self._tab == "Planners" and self._layout and self._rivals:
                return planners_still(self._layout, self._rivals["layouts"])
            return memory_still(self._footprint, self._limit)

    def _set_layout(self, layout: Layout | None) -> None:
        if layout is None or not layout.blocks:
            self._show(None, {}, None, None)
        else:
            self._show(layout, {HOST: layout_occupants(layout)}, None, None)

    def _show(
        self,
        layout: Layout | None,
        occupants: dict[str, list[Occupant]],
        plan: Plan | None,
        walkthrough: Walkthrough | None,
    ) -> None:
        self._layout, self._occupants, self._walkthrough = layout, occupants, walkthrough
        self._stops = (
            list(range(len(plan.steps) + 1)) if plan else _changes(occupants.get(HOST, []))
        )
        self._streams = plan.streams if plan else ()
        self._in_bytes: Occupant | None = None
        self._footprint = _footprint(plan, layout)
        with self.hold_sync():
            self._judge(self._budget["text"])
            self._rivals = None
            self._arena = layout and self._describe_arena(HOST, layout, plan)
            self._device_arenas = [
                self._describe_arena(name, each, plan)
                for name, each in (plan.arenas.items() if plan else ())
                if name != HOST and name in occupants
            ]
            chosen = self._chosen()
            self._seek(self._birth(chosen) if chosen else self._stops[0])

    def _judge(self, text: str) -> None:
        footprint, verdict = self._footprint, None
        if footprint and self._limit:
            found = judge(footprint, self._limit)
            breakers = [each._asdict() for each in found.breakers]
            verdict = vars(found) | {"summary": found.summary, "breakers": breakers}
        parts = list(footprint.parts.items()) if footprint else []
        self._budget = {"text": text, "parts": parts, "verdict": verdict}

    def _describe_arena(self, name: str, layout: Layout, plan: Plan | None) -> dict[str, Any]:
        device = plan.devices.get(name) if plan else None
        return {
            **_describe(layout),
            "memory": name,
            "device": device.name if device else "",
            "blocks": [(block.start, block.end, block.size) for block in layout.blocks],
            "names": [block.name for block in layout.blocks],
            "colours": [tensor_colour(block.name) for block in layout.blocks],
            "peak": layout.peak_live_bytes,
            "peak_step": max((block.start for block in layout.peak_blocks), default=None),
            "occupants": [vars(occupant) for occupant in self._occupants[name]],
            "steps": plan and [{"node": s.node, "kernel": s.kernel} for s in plan.steps],
            "streams": [(each.steps.start, each.steps.stop) for each in self._streams],
            "stops": self._stops,
            "address": self._walkthrough and self._walkthrough.address(name),
        }

    def _chosen(self) -> Occupant | None:
        everyone = chain.from_iterable(self._occupants.values())
        return next((occupant for occupant in everyone if self._selected in occupant.values), None)

    def _fate(self, occupant: Occupant, position: int) -> str:
        """Only a tensor of the same arena can overwrite it."""
        return fate(
            occupant, next(own for own in self._occupants.values() if occupant in own), position
        )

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
                self._bytes._note = self._fate(chosen, position) if chosen else ""
                if run is None or chosen is None:
                    self._bytes.tensor = None
                elif chosen is not self._in_bytes:
                    self._bytes.tensor = run.tensor(chosen)
                else:
                    self._bytes._refresh()
            if walk is not self._walk:
                self._walk, self._stream = walk, walk and walk.describe()
            self._in_bytes = chosen
            self._moment = {
                "position": position,
                "rings": walk and walk.moment(),
                "picture": run and run.picture(HOST),
                "device_pictures": [run and run.picture(a["memory"]) for a in self._device_arenas],
                "crossings": list(map(_describe_event, run.crossings))
                if run and run.has_devices
                else None,
            }

    def _refresh(self) -> None:
        sequence = latest_sequence()
        if self._pool is not None and sequence != self._pool_seen:
            self._pool_seen = sequence
            self._follow_pool(self._pool)
        if self._tab == "Events" and sequence != self._events_seen:
            self._events_seen = sequence
            self._events = [
                _describe_event(event) for event in memory.events(max(0, sequence - _KEPT_EVENTS))
            ]
        if self._tab == "Planners" and self._rivals is None and self._layout is not None:
            self._rivals = _compare(self._layout, self._planners)

    def _follow_pool(self, pool: Pool) -> None:
        try:
            layout = pool.layout
        except ArmlabError as error:  # such as a lifetime that is still open
            self._notice = str(error)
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

    def _on_tab(self, tab: str) -> None:
        self.tab = tab

    def _on_budget(self, text: str) -> str:
        """Answers what is wrong with the text, if anything."""
        try:
            self.budget = text.strip() or None
        except ArgumentError as error:
            return str(error)
        return ""


def _footprint(plan: Plan | None, layout: Layout | None) -> Footprint | None:
    if plan is None and layout is not None:
        return Footprint({HOST: layout}, {}, layout.arena_bytes)
    return plan._footprint if plan else None


def _exactly(count: int) -> str:
    short = format_bytes(count)
    return short if parse_bytes(short) == count else f"{count:,} B"


def _changes(occupants: list[Occupant]) -> list[int]:
    """The positions worth stopping at: a bare layout's steps may be millions apart."""
    first = min((occupant.start for occupant in occupants), default=0)
    last = max((occupant.end for occupant in occupants), default=0)
    after = {
        edge + 1 for occupant in occupants for edge in (occupant.start, occupant.end) if edge < last
    }
    return sorted({first, last, *after})


def _describe_event(event: Event) -> dict[str, Any]:
    return {**event._asdict(), "colour": tensor_colour(event.tensor)}


def _describe(layout: Layout) -> dict[str, Any]:
    return {
        "planner": layout.planner,
        "offsets": layout.offsets,
        "bytes": layout.arena_bytes,
        "optimal": layout.optimal,
    }


def _compare(layout: Layout, planners: Sequence[Planner]) -> dict[str, Any]:
    # A layout does not record its alignment, but its offsets show it.
    alignment = math.gcd(64, *layout.offsets)
    rivals: list[dict[str, Any]] = []
    for planner in planners:
        name = getattr(planner, "__name__", str(planner or "default"))
        try:
            rival = memory.plan(layout.blocks, planner, alignment, time_limit=_SEARCH_SECONDS)
            rivals.append(_describe(rival) | {"planner": name})
        except ArmlabError as error:
            rivals.append({"planner": name, "error": str(error)})
    return {"alignment": alignment, "layouts": rivals}
