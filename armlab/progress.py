"""How long work, such as a build for another core, tells whoever waits for it how far it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Gets a title, and the share that is done if that is known.
Follower = Callable[[str, float | None], None]

_follower = ContextVar[Follower | None]("follower", default=None)


@contextmanager
def following_progress(follower: Follower) -> Iterator[None]:
    """Hears of the work that this thread does in the block."""
    token = _follower.set(follower)
    try:
        yield
    finally:
        _follower.reset(token)


def report_progress(title: str, share: float | None = None) -> bool:
    """Returns whether anyone heard it."""
    if follower := _follower.get():
        follower(title, share)
    return follower is not None
