"""What every view shares: declared messages, failures that show, and copies that stay live."""

import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

import pytest

from armlab.errors import ArgumentError
from armlab.lab.worker import Worker
from armlab.ui.shared import polling
from armlab.ui.shared.messages import Event, State

WRITER = runpy.run_path(str(Path(__file__).parents[2] / "widgets" / "write_messages.py"))


@dataclass
class Time:
    hour: int
    half: Literal["am", "pm"]


class Alarm(TypedDict):
    times: list[Time | None]
    sound: NotRequired[bytes]


class Clock(polling.PollingView):
    _time = State[Time | None](None)
    _rang = Event[Alarm]()
    error = None

    def _refresh(self):
        if self.error:
            raise self.error

    def _on_set(self, hour: int, loudly: bool = False) -> tuple[Time, str]:
        self._refresh()
        self._time = Time(hour, "am")
        return self._time, "set"


@pytest.fixture
def clock():
    view = Clock("clock")
    view.sent = []
    view.send = lambda message, buffers=(): view.sent.append(message)
    yield view
    view.close()


def ask(view, action, **values):
    view._receive(view, {"action": action, "values": values, "ticket": 1}, [])
    return view.sent[-1]["answer"]


def test_the_typescript_is_current():
    for path, text in WRITER["wanted_files"]().items():
        assert path.read_text(encoding="utf-8") == text, "run make widgets"


def test_annotations_become_typescript():
    text = WRITER["typescript"]("clock", Clock, {})
    assert 'interface Time {\n  hour: number;\n  half: "am" | "pm";\n}' in text
    assert "  times: (Time | null)[];\n  sound?: DataView;\n" in text
    assert "set: { values: { hour: number; loudly?: boolean }; answer: [Time, string] };" in text
    assert "_time: Time | null;" in text
    assert "_rang: Alarm;" in text


def test_records_go_as_objects(clock):
    nine = {"hour": 9, "half": "am"}
    assert ask(clock, "set", hour=9) == [nine, "set"]
    assert clock.get_state()["_time"] == nine
    clock._rang(Alarm(times=[clock._time]))
    assert clock.sent[-1] == {"event": "_rang", "values": {"times": [nine]}}


def test_a_refusal_shows_until_the_next_request_and_outdates_nothing(clock):
    clock.error = ArgumentError("no such hour")
    assert ask(clock, "set", hour=25) is None
    ask(clock, "visible", copy="a", visible=False)
    assert (clock._failure.text, clock._failure.outdates) == ("no such hour", False)
    ask(clock, "dismiss_failure")
    assert clock._failure is None


def test_a_fault_in_a_handler_outdates_the_view_and_still_answers(clock):
    clock.error = KeyError("hand")
    with pytest.raises(KeyError):
        ask(clock, "set", hour=1)
    assert clock.sent == [{"ticket": 1, "answer": None}]
    assert (clock._failure.text, clock._failure.outdates) == ("KeyError: 'hand'", True)


@pytest.mark.parametrize("behind", ["worker", "poll"])
def test_a_failure_in_the_background_shows_until_that_work_succeeds(clock, behind):
    worker = Worker(clock._guarded(clock._refresh), "clock")
    work = clock._poll if behind == "poll" else lambda: (worker.request(), worker.wait())
    clock.error = IndexError("spring")
    work()
    ask(clock, "dismiss_failure")
    assert (clock._failure.text, clock._failure.outdates) == ("IndexError: spring", True)
    clock.error = None
    work()
    assert clock._failure is None


def test_a_new_result_ends_staleness_and_failure(clock):
    clock._set_stale(True)
    clock._show_failure(ArgumentError("no plan"))
    assert (clock._stale, clock._failure.outdates) == (True, True)
    clock._mark_current()
    assert (clock._stale, clock._failure) == (False, None)


def test_a_view_is_polled_while_any_copy_is_on_screen(clock):
    for copy, visible, polled in [("a", 1, 1), ("b", 1, 1), ("a", 0, 1), ("b", 0, 0)]:
        ask(clock, "visible", copy=copy, visible=visible)
        assert (clock in polling._on_screen) == polled


def test_one_threads_hold_keeps_back_no_change_of_another(clock):
    updates = []
    clock._send = lambda message, buffers=None: updates.append(sorted(message["state"]))
    other = Worker(lambda: clock._set_stale(True), "other")
    with clock.hold_sync(), clock.hold_sync():
        clock._time = Time(1, "pm")
        other.request()
        other.wait()
        clock._show_failure(ArgumentError("late"))
    assert updates == [["_stale"], ["_failure", "_time"]]
