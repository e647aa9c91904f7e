"""Sends the nodes' pictures to the browser, each once."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict

from armlab.ui.preview.answers import Answer, thumbnail_of
from armlab.ui.shared import pictures
from armlab.ui.shared.contents import Contents

_SIDE, _SIDE_AMONG_MANY, _MANY = 176, 112, 40
_IN_A_MESSAGE = 50


class Thumbnail(TypedDict):
    """Its pixels are the message's buffer of the same index."""

    name: str
    width: int
    height: int
    answer: str | None  # what the tensor says, such as a classifier's best label
    range: tuple[float, float]  # that its values span, for the sliders of the nodes after it


class ThumbnailNews(TypedDict):
    pictures: list[Thumbnail]
    gone: list[str]


class Thumbnails:
    def __init__(self, emit: Callable[[ThumbnailNews, Sequence[bytes]], None]) -> None:
        self._emit = emit
        self.lock = threading.RLock()
        self.sent: dict[str, tuple[Contents, str | None]] = {}
        self._answers: Mapping[str, Answer] = {}

    def update(
        self, tensors: Mapping[str, Contents], answers: Mapping[str, Answer], is_guess: bool
    ) -> None:
        said = {name: each.summary + "? (a guess)" * is_guess for name, each in answers.items()}
        now = {
            name: (contents, said.get(name))
            for name, contents in tensors.items()
            if contents.array.size and not contents.is_constant
        }
        with self.lock:
            before, self.sent, self._answers = self.sent, now, answers
            changed = [name for name in now if now[name] != before.get(name)]
            try:
                self._send(changed)
            except Exception:
                self.sent = {}  # so that no old picture is left standing
                raise
            finally:
                if gone := [name for name in before if name not in self.sent]:
                    self._emit({"pictures": [], "gone": gone}, [])

    def send_all(self) -> None:
        """For a page that has just been loaded."""
        with self.lock:
            self._send(list(self.sent))

    def _send(self, names: list[str]) -> None:
        side = _SIDE if len(self.sent) < _MANY else _SIDE_AMONG_MANY
        for start in range(0, len(names), _IN_A_MESSAGE):
            described, buffers = [], []
            for name in names[start : start + _IN_A_MESSAGE]:
                contents, answer = self.sent[name]
                bitmap = thumbnail_of(contents, self._answers.get(name), side)
                scale = pictures.Scale.of(pictures.sampled(contents.plane, side, side))
                width, height, span = bitmap["width"], bitmap["height"], (scale.low, scale.high)
                described.append(
                    Thumbnail(name=name, width=width, height=height, answer=answer, range=span)
                )
                buffers.append(bitmap["pixels"])
            self._emit({"pictures": described, "gone": []}, buffers)
