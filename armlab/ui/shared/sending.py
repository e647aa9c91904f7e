"""Stops the views' messages before Python exits.

Once ZeroMQ has cleaned up, it fails halfway through a message with buffers, and the browser takes
the next message for their bytes.
"""

import atexit
import sys
import threading
from collections.abc import Callable

import zmq.utils.garbage  # noqa: F401  (its exit handler is registered first, so runs after ours)

from armlab.memory.locks import new_lock

_turn = new_lock()
_stopped = threading.Event()


def unless_exiting(send: Callable[[], None]) -> None:
    with _turn:
        if not _stopped.is_set():
            send()


@atexit.register
def _stop() -> None:
    with _turn:
        _stopped.set()
    sys.stdout.flush()  # in a kernel, this waits for the messages that are queued
