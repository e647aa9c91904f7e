"""Draws frames from a clip or the user's iterable, on a thread, as fast as they are used."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from armlab.errors import ArgumentTypeError, ArmlabError
from armlab.formats.clips.video_writer import is_one_image
from armlab.lab.inputs.source import Array
from armlab.memory import Tensor, TensorInfo

_SHORTEST_FRAME_SECONDS = 1 / 30


Frame = TypeVar("Frame")


class Feeder(Generic[Frame]):
    """`use` returns once a frame has run. `on_end` gets what went wrong, or an empty string.

    A frame lasts `seconds` at least. Nothing ever waits for its thread, which the iterable may
    block for good.
    """

    def __init__(
        self,
        frames: Iterator[Frame],
        use: Callable[[Frame], None],
        on_end: Callable[[str], None],
        seconds: Callable[[], float] = lambda: _SHORTEST_FRAME_SECONDS,
    ) -> None:
        self._frames, self._use, self._on_end, self._seconds = frames, use, on_end, seconds
        self._wanted = threading.Event()
        self._stopped = False
        threading.Thread(target=self._work, name="armlab-feed", daemon=True).start()

    def set_running(self, running: bool) -> None:
        if running:
            self._wanted.set()
        elif not self._stopped:
            self._wanted.clear()

    def stop(self) -> None:
        self._stopped = True
        self._wanted.set()

    def _may_go_on(self) -> bool:
        return self._wanted.wait() and not self._stopped

    def _work(self) -> None:
        used, problem = 0, ""
        try:
            while self._may_go_on():
                due = time.monotonic() + self._seconds()
                frame = next(self._frames)
                if self._may_go_on():
                    self._use(frame)
                used += 1
                time.sleep(max(0, due - time.monotonic()))
        except StopIteration:
            problem = "" if used else "The feed had no frames."
        except BaseException as error:  # the user's code may raise anything, SystemExit too
            kind = "" if isinstance(error, ArmlabError) else f"{type(error).__name__}: "
            problem = f"The feed stopped at frame {used}: {kind}{error}"
        if not self._stopped:
            self._on_end(problem)


def copied_arrays(frames: Iterable[Any]) -> Iterator[Array]:
    """Refuses at once what is no iterable of arrays."""
    if isinstance(frames, str | bytes | Tensor) or is_one_image(frames):
        raise ArgumentTypeError("feed takes an iterable of arrays; put one image in a list")
    try:
        return map(_copied, frames)
    except TypeError:
        given = type(frames).__name__
        raise ArgumentTypeError(f"feed takes an iterable of arrays, not {given}") from None


def _copied(frame: Any) -> Array:
    """A camera may write its next frame into the same buffer."""
    if not hasattr(frame, "__array__") and not hasattr(frame, "__array_interface__"):
        raise ArgumentTypeError(f"a frame must be an array, not {type(frame).__name__}")
    array = np.asarray(frame).copy(order="C")
    TensorInfo(array.shape, array.dtype)
    return array
