"""The Lab's pipeline as a `Graph`: it reads what the canvas has, and its changes show there."""

from collections.abc import Iterator
from contextlib import contextmanager

from armlab.graph.graph import Graph
from armlab.graph.structure import Structure
from armlab.ui.editing.session import Session


class LiveGraph(Graph):
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def _structure(self) -> Structure:  # type: ignore[override]
        return self._session.draft.complete()

    @contextmanager
    def _editing(self) -> Iterator[Structure]:
        with self._session.editing() as draft:
            yield draft.structure
            draft.feed_samples()
        self._session.keep_selection()
