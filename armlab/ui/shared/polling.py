"""Views that follow changing memory: one thread looks again at those that are on screen."""

import threading
import time
from typing import Any

from IPython.core.getipython import get_ipython

from armlab.memory.weak import WeakValues
from armlab.ui.shared.messages import State
from armlab.ui.shared.view import View

_INTERVAL_SECONDS = 1 / 30

_changed = threading.Condition()
_on_screen: set["PollingView"] = set()
_displayed: WeakValues[int, "PollingView"] = WeakValues()
_thread: threading.Thread | None = None


class PollingView(View):
    """A view whose `_refresh` is called 30 times a second while any copy of it is on screen.

    Off screen it is called after each cell, so that the view's still picture misses no write.
    """

    _polls = State[bool](True)

    def __init__(self, kind: str, **traits: Any) -> None:
        self._visible_copies: set[str] = set()
        super().__init__(kind, **traits)

    def close(self) -> None:
        _unwatch(self)
        _displayed.pop(id(self))
        super().close()

    def _ipython_display_(self) -> None:
        if self.comm is not None and (shell := get_ipython()):
            _displayed[id(self)] = self
            shell.events.register("post_run_cell", _after_cell)  # which keeps it only once
        super()._ipython_display_()

    def _refresh(self) -> None:
        """Brings the state up to date. Equal values send nothing."""
        raise NotImplementedError

    def _poll(self) -> None:
        with self._lock:
            self._guarded(self._refresh)()

    def _on_visible(self, copy: str, visible: bool) -> None:
        with self._lock:
            copies = self._visible_copies
            self._visible_copies = copies | {copy} if visible else copies - {copy}
            if self._visible_copies and self.comm is not None:
                _watch(self)
            else:
                _unwatch(self)


def _after_cell(_result: object) -> None:
    for view in _displayed.values():
        view._poll()
        view._still_output.update()


def _watch(view: PollingView) -> None:
    global _thread
    with _changed:
        _on_screen.add(view)
        if _thread is None:
            _thread = threading.Thread(target=_poll, name="armlab views", daemon=True)
            _thread.start()


def _unwatch(view: PollingView) -> None:
    with _changed:
        _on_screen.discard(view)
        if not _on_screen:
            _changed.notify()


def _poll() -> None:
    global _thread
    while True:
        due = time.monotonic() + _INTERVAL_SECONDS
        _refresh_all()
        rest = max(due - time.monotonic(), _INTERVAL_SECONDS / 2)
        with _changed:
            if _changed.wait_for(lambda: not _on_screen, rest):
                _thread = None
                return


def _refresh_all() -> None:
    with _changed:
        views = list(_on_screen)
    for view in views:
        view._poll()
