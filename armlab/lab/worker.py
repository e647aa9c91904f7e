"""Work that follows the user's hand without ever queueing up behind it."""

import logging
import threading
from collections.abc import Callable

_PATIENCE_SECONDS = 0.25


class Worker:
    """Runs `job` on a thread. Any number of requests during one run lead to one more run.

    The thread lives only while there is work, so an idle view holds none. It waits `delay` seconds
    before each run, in which more requests may gather.
    """

    def __init__(self, job: Callable[[], None], name: str, delay: float = 0) -> None:
        self._job, self._delay = job, delay
        self._name = f"armlab-{name}"
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._requested = False
        self._closed = threading.Event()

    def request(self) -> None:
        with self._lock:
            self._requested = not self._closed.is_set()
            if self._requested and self._thread is None:
                self._thread = threading.Thread(target=self._work, name=self._name, daemon=True)
                self._thread.start()

    def wait(self, seconds: float | None = None) -> None:
        """Returns once all that was requested is done, or after that long."""
        with self._lock:  # or it might find a thread that has not started yet
            thread = self._thread
        if thread is not None and thread is not threading.current_thread():
            thread.join(seconds)

    def close(self, interrupt: Callable[[], None] = lambda: None) -> None:
        """`interrupt` is called again and again while the job goes on."""
        with self._lock:
            self._closed.set()
            self._requested = False
            thread = self._thread
        while thread and thread.is_alive() and thread is not threading.current_thread():
            thread.join(_PATIENCE_SECONDS)
            interrupt()

    def _work(self) -> None:
        while self._take_request():
            try:
                self._job()
            except Exception:
                logging.getLogger("armlab").exception("%s failed", self._name)

    def _take_request(self) -> bool:
        if self._requested:
            self._closed.wait(self._delay)
        with self._lock:
            requested, self._requested = self._requested, False
            if not requested:
                self._thread = None
            return requested
