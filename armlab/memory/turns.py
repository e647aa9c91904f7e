"""Locks that a forked child can take, even if one of its parent's other threads held them."""

import os
import threading
import weakref

_turns: "weakref.WeakSet[threading.RLock]" = weakref.WeakSet()


def new_turn() -> "threading.RLock":
    turn = threading.RLock()
    _turns.add(turn)
    return turn


def _free_in_child() -> None:
    for turn in _turns:
        if turn.acquire(blocking=False):
            turn.release()
        else:
            turn._at_fork_reinit()  # type: ignore[attr-defined]  # as `logging` does


os.register_at_fork(after_in_child=_free_in_child)
