"""Views that follow changing memory: one thread looks again at those that are on screen."""

import logging
import threading
from typing import Any

import traitlets

from armlab.errors import ArgumentTypeError
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import View

_INTERVAL_SECONDS = 1 / 30

_changed = threading.Condition()
_on_screen: set["PollingView"] = set()
_thread: threading.Thread | None = None


class PollingView(View):
    """A view whose `_refresh` is called 30 times a second while the browser shows it.

    Cells, the browser's messages and the polling each have a thread, so `_lock` guards the state.
    """

    def __init__(self, kind: str, **traits: Any) -> None:
        self._lock = threading.RLock()
        super().__init__(kind, **traits)

    def close(self) -> None:
        _unwatch(self)
        super().close()

    def _refresh(self) -> None:
        """Brings the synced traits up to date. Equal values send nothing."""
        raise NotImplementedError

    def _on_visible(self, visible: bool) -> None:
        if visible and self.comm is not None:
            _watch(self)
        else:
            _unwatch(self)


class SelectingView(PollingView):
    """A view that lights up the tensor of a `selection`, which it may share with others."""

    _selected = traitlets.Unicode(None, allow_none=True).tag(sync=True)

    def __init__(self, kind: str, selection: Selection | None, **traits: Any) -> None:
        if not isinstance(selection, Selection | None):
            raise ArgumentTypeError(
                f"selection must be another view's selection, not {selection!r}"
            )
        self.selection = selection or Selection()
        super().__init__(kind, _selected=self.selection.tensor, **traits)
        self.selection.observe(self._follow_selection, "tensor")

    def close(self) -> None:
        if self.comm is not None:
            self.selection.unobserve(self._follow_selection, "tensor")
        super().close()

    def _follow_selection(self, _change: object) -> None:
        with self._lock:
            self._selected = self.selection.tensor

    def _on_select(self, tensor: str | None) -> None:
        self.selection.tensor = tensor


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
        _refresh_all()
        with _changed:
            if _changed.wait_for(lambda: not _on_screen, _INTERVAL_SECONDS):
                _thread = None
                return


def _refresh_all() -> None:
    with _changed:
        views = list(_on_screen)
    for view in views:
        try:
            with view._lock:
                view._refresh()
        except Exception:
            # One broken view must not freeze the others.
            logging.getLogger(__name__).exception("%s stopped updating", type(view).__name__)
            _unwatch(view)
