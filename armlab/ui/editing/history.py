"""Undo and redo."""

from collections import deque
from collections.abc import Hashable

from armlab.ui.editing.draft import Draft

_DEPTH = 200


class History:
    """The drafts before and after the current one. A draft in here is never changed."""

    def __init__(self, draft: Draft) -> None:
        self.current = draft
        self.past: deque[Draft] = deque(maxlen=_DEPTH)
        self.future: list[Draft] = []
        self.gesture: Hashable = None

    def push(self, draft: Draft, gesture: Hashable = None) -> None:
        """Edits in a row with one `gesture`, such as a slider's, are undone together."""
        if not draft.same_as(self.current):
            if gesture is None or gesture != self.gesture:
                self.past.append(self.current)
            self.current, self.gesture = draft, gesture
            self.future.clear()

    def undo(self) -> None:
        if self.past:
            self.future.append(self.current)
            self.current, self.gesture = self.past.pop(), None

    def redo(self) -> None:
        if self.future:
            self.past.append(self.current)
            self.current, self.gesture = self.future.pop(), None
