"""How plans take turns in one pool's memory."""

import weakref
from collections.abc import Callable, Iterable

from armlab.memory import Pool, Tensor
from armlab.memory.turns import new_turn


class _Queue:
    """What the plans of one pool share."""

    def __init__(self) -> None:
        self.turn = new_turn()
        self.latest: Callable[[], PooledArenas | None] = lambda: None


_queues: weakref.WeakKeyDictionary[Pool, _Queue] = weakref.WeakKeyDictionary()


class PooledArenas:
    """A plan's group in a pool. Its arenas in the pool's memory have bytes only during a run."""

    def __init__(self, pool: Pool, arenas: Iterable[Tensor]) -> None:
        self._queue = _queues.setdefault(pool, _Queue())
        self._group = pool.group()
        self._arenas = [arena for arena in arenas if arena.device is pool.device]
        for arena in self._arenas:
            arena.manage(self._group)

    def during(self, run: Callable[[], None]) -> None:
        with self._queue.turn:
            # Ctrl-C or a fork may have cut the latest run short of its release.
            if latest := self._queue.latest():
                latest._release()
            self._queue.latest = weakref.ref(self)
            try:
                if self._arenas:
                    self._group.acquire()
                run()
            finally:
                self._release()

    def _release(self) -> None:
        if any(arena.state == "acquired" for arena in self._arenas):
            self._group.release()
