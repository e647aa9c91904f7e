"""Sends the nodes' pictures to the browser, each once."""

import threading
from collections.abc import Callable, Mapping, Sequence

from armlab.ui.answers import Answer
from armlab.ui.shared.contents import Contents

_SIDE, _SIDE_AMONG_MANY, _MANY = 176, 112, 40
_IN_A_MESSAGE = 50


class Thumbnails:
    """`emit(values, buffers)` reaches widgets/src/pipeline/thumbnails.ts."""

    def __init__(self, emit: Callable[[object, Sequence[bytes]], None]) -> None:
        self._emit = emit
        self._lock = threading.Lock()
        self.sent: dict[str, tuple[Contents, str | None]] = {}

    def update(self, tensors: Mapping[str, Contents], answers: Mapping[str, Answer]) -> None:
        now = {
            name: (contents, answers[name].summary if name in answers else None)
            for name, contents in tensors.items()
            if contents.array.size and not contents.is_constant
        }
        with self._lock:
            before, self.sent = self.sent, now
            if gone := [name for name in before if name not in now]:
                self._emit({"pictures": [], "gone": gone}, [])
            self._send([name for name in now if now[name] != before.get(name)])

    def send_all(self) -> None:
        """For a page that has just been loaded."""
        with self._lock:
            self._send(list(self.sent))

    def _send(self, names: list[str]) -> None:
        side = _SIDE if len(self.sent) < _MANY else _SIDE_AMONG_MANY
        for start in range(0, len(names), _IN_A_MESSAGE):
            made = [
                {"name": name, "answer": self.sent[name][1], **self.sent[name][0].thumbnail(side)}
                for name in names[start : start + _IN_A_MESSAGE]
            ]
            pixels = [picture.pop("pixels") for picture in made]
            self._emit({"pictures": made, "gone": []}, pixels)
