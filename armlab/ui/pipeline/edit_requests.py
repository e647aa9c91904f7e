"""The editor's requests. Each is one command on the document."""

from armlab.errors import ArgumentError
from armlab.formats import pipeline
from armlab.formats.pixel_range import USUAL_RANGES
from armlab.graph.structure import Structure
from armlab.lab.commands import data, decoding, editing, opening
from armlab.lab.pieces import cut_out
from armlab.lab.session import Session
from armlab.ui.shared.forms import Setting
from armlab.ui.shared.view import SelectingView

_Places = list[tuple[str, float, float]]


class EditRequests(SelectingView):
    _session: Session

    def _on_add(self, operator: str) -> None:
        self._session.apply(lambda document: editing.add(document, operator, self._selected))

    def _on_add_at(self, operator: str, x: float, y: float, others: _Places) -> None:
        at, places = (round(x), round(y)), _rounded(others)
        self._session.apply(lambda document: editing.add_at(document, operator, at, places))

    def _on_place(self, places: _Places) -> None:
        self._session.apply(lambda document: editing.place(document, _rounded(places)))

    def _on_connect(self, value: str | None, node: str, port: int) -> None:
        self._session.apply(lambda document: editing.connect(document, value, node, port))

    def _on_refusing_ports(self, value: str) -> list[tuple[str, int]]:
        return editing.refusing_ports(self._session.document, value)

    def _on_set(self, node: str, name: str, value: Setting, moving: bool) -> None:
        self._session.slide(
            lambda document: editing.set_parameters(document, node, {name: value}),
            (node, name),
            moving,
        )

    def _on_output(self, value: str, keep: bool) -> None:
        self._session.apply(lambda document: editing.set_output(document, value, keep))

    def _on_remove(self, names: list[str]) -> None:
        self._session.apply(lambda document: editing.remove(document, names))

    def _on_copy(self, names: list[str]) -> str | None:
        """The nodes as a pipeline file. The browser holds it, so any notebook can paste it."""
        piece = cut_out(self._session.document.structure, names)
        return pipeline.dumps(piece) if piece.nodes else None

    def _on_duplicate(self, names: list[str]) -> list[str]:
        return paste(self._session, cut_out(self._session.document.structure, names))

    def _on_undo(self) -> None:
        self._session.undo()

    def _on_redo(self) -> None:
        self._session.redo()

    def _on_step_folder(self, by: int = 0, index: int | None = None) -> None:
        self._session.apply(lambda document: data.step_folder(document, by, index), "folder")

    def _on_convert_frame(self, name: str) -> None:
        self._session.apply(lambda document: editing.convert_frame(document, name))

    def _on_frame_format(self, name: str, pixel_format: str) -> None:
        self._session.apply(lambda document: data.set_frame_format(document, name, pixel_format))

    def _on_pixel_range(self, entry: str, choice: str) -> None:
        if choice not in USUAL_RANGES:
            raise ArgumentError(f"the range must be one of {list(USUAL_RANGES)}, not {choice!r}")
        chosen = USUAL_RANGES[choice]
        self._session.apply(lambda document: data.set_pixel_range(document, entry, chosen))

    def _on_decode(self) -> None:
        self._session.apply(decoding.decode)

    def _on_signature(self, signature: str) -> None:
        self._session.apply(lambda document: opening.set_signature(document, signature))


def paste(session: Session, piece: Structure) -> list[str]:
    """Returns the new nodes, for the browser to select."""
    before = session.document.structure.nodes
    session.apply(lambda document: editing.paste(document, piece))
    return [name for name in session.document.structure.nodes if name not in before]


def _rounded(places: _Places) -> editing.Places:
    return {name: (round(x), round(y)) for name, x, y in places}
