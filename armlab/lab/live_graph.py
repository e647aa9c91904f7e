"""The Lab's pipeline as a `Graph`: it reads what the canvas has, and its changes show there."""

from contextlib import AbstractContextManager

from armlab.graph.graph import Graph
from armlab.graph.structure import Structure
from armlab.lab.session import Session


class LiveGraph(Graph):
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def _structure(self) -> Structure:  # type: ignore[override]
        return self._session.document.complete.copy()

    def _editing(self) -> AbstractContextManager[Structure]:
        return self._session.editing()
