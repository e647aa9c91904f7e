"""The Pipeline view: a palette, the nodes, and the selected one's picture and parameters."""

from collections.abc import Iterable
from typing import Any

import traitlets

from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError
from armlab.formats.files import FilePath
from armlab.formats.raw import RawLayout
from armlab.graph.graph import Graph, graph_of, structure_of
from armlab.ui.editing import files
from armlab.ui.editing.describing import describe_operators
from armlab.ui.editing.draft import Draft
from armlab.ui.editing.session import Session
from armlab.ui.pictures import Array
from armlab.ui.preview_view import Contents, PreviewView
from armlab.ui.selection import Selection
from armlab.ui.view import View

_Positions = Iterable[tuple[str, dict[str, float]]]


class PipelineView(View):
    """Edits a copy of a graph, or of the pipeline in a file, or starts one on an image."""

    _KIND = "pipeline"
    _operators = traitlets.List[dict[str, Any]]().tag(sync=True)
    _pipeline = traitlets.Dict().tag(sync=True)
    _thumbnails = traitlets.List[dict[str, Any]]().tag(sync=True)
    _node_seconds = traitlets.List[tuple[str, float]]().tag(sync=True)
    _selected = traitlets.Unicode(None, allow_none=True).tag(sync=True)
    _notice = traitlets.Unicode().tag(sync=True)
    _preview_id = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, source: Graph | FilePath | None = None, selection: Selection | None = None
    ) -> None:
        if not isinstance(source, Graph | str | None) and not hasattr(source, "__fspath__"):
            wanted = "a Graph, or the path of a pipeline or an image"
            raise ArgumentTypeError(f"expected {wanted}, not a {type(source).__name__}")
        self._selection = selection or Selection()
        start = structure_of(source) if isinstance(source, Graph) else source
        self._session = Session(start, self._selection)
        self._uploads = files.Uploads()
        self._preview = PreviewView(selection=self._selection)
        super().__init__(
            self._KIND,
            _operators=describe_operators(),
            _pipeline=self._session.describe(),
            _selected=self._selection.tensor,
            _preview_id=self._preview.model_id,
            **self._add_panels(),
        )
        self._selection.observe(self._show_selection, "tensor")
        self._session.on_edit = self._show_draft
        self._session.on_tensors = self._show_tensors
        self._session.refresh()

    @property
    def graph(self) -> Graph:
        """A copy of the pipeline as it is drawn now."""
        return graph_of(self._session.draft.complete())

    @property
    def outputs(self) -> dict[str, Array]:
        """Copies of the outputs for the current input. A node with a fault gives none."""
        outputs = self._session.draft.runnable().outputs.items()
        tensors = self._session.tensors
        return {name: tensors[value].array.copy() for name, value in outputs if value in tensors}

    def select(self, name: str) -> None:
        """Selects a tensor in every view, by its own name, its output's or its node's."""
        structure = self._session.draft.complete()
        values = self._session.draft.values()
        known = {node.name: node.outputs[0] for node in structure.nodes.values()}
        known |= structure.outputs | {value: value for value in values}
        if name not in known:
            raise ArgumentError(f"the pipeline has no tensor {name!r}; it has {', '.join(values)}")
        self._selection.tensor = known[name]

    def load(
        self,
        path: FilePath,
        *,
        size: tuple[int, int] | None = None,
        pixel_format: str | None = None,
        pitch: int | None = None,
        frame: int | None = None,
    ) -> None:
        """Opens a pipeline in place of this one, or as its input any file that `imread` reads."""
        self._session.open_path(path, RawLayout(size, pixel_format, pitch, frame))

    def close(self) -> None:
        """Removes the view and ends its threads. `graph` and `outputs` keep their last values."""
        if getattr(self, "comm", None) is not None:
            self._selection.unobserve(self._show_selection, "tensor")
            self._session.close()
            self._close_panels()
        super().close()

    def _add_panels(self) -> dict[str, Any]:
        """Lets the Lab make its other views, and returns their traits."""
        return {}

    def _close_panels(self) -> None:
        self._preview.close()

    def _show_selection(self, _change: object) -> None:
        self._selected = self._selection.tensor

    def _show_draft(self) -> None:
        self._pipeline = self._session.describe()
        self._notice = ""

    def _show_tensors(self, draft: Draft, moving: bool, error: ArmlabError | None) -> None:
        tensors = self._session.tensors
        hints = {name: f"{name} has no values until its node can run." for name in draft.values()}
        subjects: dict[str, Contents | str] = {**hints, **tensors}
        self._preview._offer(subjects, exact=not moving)
        self._thumbnails = [
            {"name": name, **contents.thumbnail}
            for name, contents in tensors.items()
            if contents.array.size
        ]
        if error:
            self._notice = str(error)

    def _receive(self, widget: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        try:
            super()._receive(widget, message, buffers)
        except ArmlabError as error:
            self._notice = str(error)

    def _on_dismiss(self) -> None:
        self._notice = ""

    def _on_select(self, name: str | None) -> None:
        self._selection.tensor = name

    def _on_add(self, operator: str) -> None:
        with self._session.editing() as draft:
            value = draft.add(operator, after=self._selection.tensor)
        self._selection.tensor = value

    def _on_drop(self, operator: str, position: dict[str, float], positions: _Positions) -> None:
        with self._session.editing() as draft:
            value = draft.add(operator)
            node = draft.structure.producers()[value]
            _place(draft, [*positions, (node.name, position)])
        self._selection.tensor = value

    def _on_place(self, positions: _Positions) -> None:
        with self._session.editing() as draft:
            _place(draft, positions)

    def _on_connect(self, value: str | None, node: str, port: int) -> None:
        with self._session.editing() as draft:
            draft.connect(value, node, port)

    def _on_set(self, node: str, name: str, value: object, moving: bool) -> None:
        with self._session.editing((node, name), moving) as draft:
            draft.structure.set_parameter(node, name, value)

    def _on_output(self, value: str, keep: bool) -> None:
        with self._session.editing() as draft:
            draft.set_output(value, keep)

    def _on_remove(self, name: str) -> None:
        with self._session.editing() as draft:
            draft.remove(name)
        self._session.keep_selection()

    def _on_undo(self) -> None:
        self._session.undo()
        self._session.keep_selection()

    def _on_redo(self) -> None:
        self._session.redo()
        self._session.keep_selection()

    def _on_list(self) -> list[str]:
        return files.openable_files()

    def _on_raw(self, **typed: str) -> dict[str, str]:
        self._session.raw_fields |= typed
        return self._session.raw_fields

    def _on_open(self, path: str) -> None:
        try:
            self._session.open_path(path)
        except ArmlabError as error:
            self._refuse_file(path, None, error)

    def _on_upload(
        self, key: str, name: str, size: int, target: str | None, buffers: list[memoryview]
    ) -> bool:
        """Takes a piece of a file, and answers whether it wants more."""
        try:
            data = self._uploads.add(key, name, size, buffers[0])
            if data is None:
                return True
            self._session.open_data(data, name, target)
        except ArmlabError as error:
            self._refuse_file(name, target, error)
        return False

    def _refuse_file(self, name: str, target: str | None, error: ArmlabError) -> None:
        if not name.lower().endswith(".json"):
            self._session.blame_input(target, error)
        self._notice = str(error)

    def _on_suggest(self) -> dict[str, str | None]:
        result = self._session.result_name()
        tensor = result and self._selection.tensor
        return {"pipeline": str(self._session.pipeline_path), "result": result, "tensor": tensor}

    def _on_save(self, what: str, path: str, replace: bool) -> dict[str, str]:
        save = self._session.save_pipeline if what == "pipeline" else self._session.save_result
        try:
            remark = save(path, replace)
        except ArmlabError as error:
            return {"status": "failed", "message": str(error)}
        if remark is None:
            return {"status": "exists", "message": f"{path} already exists."}
        return {"status": "saved", "message": f"Saved {path}. {remark}"}


def _place(draft: Draft, positions: _Positions) -> None:
    """Sets every position. A node left out is placed by the browser."""
    structure = draft.structure
    known = {*structure.inputs, *structure.constants, *structure.nodes}
    structure.positions = {
        name: (round(at["x"]), round(at["y"])) for name, at in positions if name in known
    }
