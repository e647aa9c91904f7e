"""Locks that a forked child can take, even if one of its parent's other threads held them."""

import os
import threading

from armlab.memory.weak import WeakValues

_locks: "WeakValues[int, threading.RLock]" = WeakValues()


def new_lock() -> "threading.RLock":
    lock = threading.RLock()
    _locks[id(lock)] = lock
    return lock


def _free_in_child() -> None:
    for lock in _locks.values():
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # type: ignore[attr-defined]  # as `logging` does


os.register_at_fork(after_in_child=_free_in_child)
