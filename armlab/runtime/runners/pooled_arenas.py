"""How plans share one pool's memory."""

import weakref
from collections.abc import Callable, Iterable

from armlab.memory import Pool, Tensor
from armlab.memory.locks import new_lock
from armlab.memory.weak import WeakValues


class _Queue:
    """What the plans of one pool share."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool  # its id is the key, and must stay its own
        self.lock = new_lock()
        self.latest: Callable[[], PooledArenas | None] = lambda: None


_queues: WeakValues[int, _Queue] = WeakValues()


class PooledArenas:
    """A plan's group in a pool. Its arenas in the pool's memory have bytes only during a run."""

    def __init__(self, pool: Pool, arenas: Iterable[Tensor]) -> None:
        self._queue = _queues.setdefault(id(pool), _Queue(pool))
        self._group = pool.group()
        self._arenas = [arena for arena in arenas if arena.device is pool.device]
        for arena in self._arenas:
            arena.manage(self._group)

    def during(self, run: Callable[[], None]) -> None:
        with self._queue.lock:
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
