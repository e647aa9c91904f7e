"""Undo and redo: a list of documents."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from armlab.lab.document import Document

_DEPTH = 200


class History:
    def __init__(self, document: Document) -> None:
        self.current = document
        self.past: list[Document] = []
        self.future: list[Document] = []
        self._gesture: Hashable = None

    def push(self, document: Document, gesture: Hashable = None) -> None:
        """Commands in a row with one `gesture`, such as a slider's, are undone together."""
        if document != self.current:
            if gesture is None or gesture != self._gesture:
                self.past = [*self.past[1 - _DEPTH :], _put_away(self.current)]
            self.current, self.future, self._gesture = document, [], gesture

    def end_gesture(self) -> None:
        self._gesture = None

    def undo(self) -> None:
        self._move(self.past, self.future)

    def redo(self) -> None:
        self._move(self.future, self.past)

    def rewrite(self, change: Callable[[Document], Document]) -> None:
        """For what no undo takes back, such as a file that was written."""
        self.past, self.future = ([*map(change, each)] for each in (self.past, self.future))
        self.current = change(self.current)

    def _move(self, source: list[Document], target: list[Document]) -> None:
        if source:
            target.append(_put_away(self.current))
            self.current, self._gesture = source.pop(), None


def _put_away(document: Document) -> Document:
    """An equal document without what was derived from it, which can be large."""
    return replace(document)
