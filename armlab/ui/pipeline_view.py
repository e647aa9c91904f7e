"""The Pipeline view: a palette, the nodes, and the selected one's picture and parameters."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import traitlets

from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, GraphError
from armlab.formats import labels
from armlab.formats.files import FilePath
from armlab.formats.photos import is_network
from armlab.formats.raw import RawLayout
from armlab.graph.custom import on_registration
from armlab.graph.graph import Graph, graph_of, structure_of
from armlab.graph.inference import infer
from armlab.ui.answers import find_answers
from armlab.ui.contents import Contents
from armlab.ui.editing import files
from armlab.ui.editing.describing import describe_operators
from armlab.ui.editing.draft import Draft
from armlab.ui.editing.ports import misfit
from armlab.ui.editing.session import Session
from armlab.ui.editing.thumbnails import Thumbnails
from armlab.ui.pictures import Array
from armlab.ui.preview_view import PreviewView
from armlab.ui.selection import Selection
from armlab.ui.view import View

_Positions = Iterable[tuple[str, dict[str, float]]]


class PipelineView(View):
    """Edits a copy of a graph, or of the pipeline or model in a file, or starts one on an image."""

    _KIND = "pipeline"
    _operators = traitlets.List[dict[str, Any]]().tag(sync=True)
    _pipeline = traitlets.Dict().tag(sync=True)
    _samples = traitlets.Dict(files.SAMPLES).tag(sync=True)
    _busy = traitlets.Bool().tag(sync=True)
    _node_costs = traitlets.List[tuple[str, dict[str, int]]]().tag(sync=True)
    _node_seconds = traitlets.List[tuple[str, float]]().tag(sync=True)
    _node_partitions = traitlets.List[tuple[str, str]]().tag(sync=True)
    _placement = traitlets.Any({"nodes": [], "transfers": []}).tag(sync=True)
    _offers = traitlets.List[dict[str, Any]]().tag(sync=True)
    _selected = traitlets.Unicode(None, allow_none=True).tag(sync=True)
    _notice = traitlets.Unicode().tag(sync=True)
    _preview_id = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, source: Graph | FilePath | None = None, selection: Selection | None = None
    ) -> None:
        if not isinstance(source, Graph | str | None) and not hasattr(source, "__fspath__"):
            wanted = "a Graph, or the path of a pipeline, a model or an image"
            raise ArgumentTypeError(f"expected {wanted}, not a {type(source).__name__}")
        self._selection = selection or Selection()
        start = structure_of(source) if isinstance(source, Graph) else source
        self._session = Session(start, self._selection)
        self._uploads = files.Uploads()
        self._thumbnails = Thumbnails(partial(self._emit, "thumbnails"))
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
        on_registration(self._follow_definitions)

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
        """Opens a pipeline or a model in place of this one, its labels, or data as its input.

        Data is a .wav file, or any that `imread` reads.
        """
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

    def _follow_definitions(self) -> None:
        if self.comm is not None:
            self._operators = describe_operators()
            self._session.follow_definitions()

    def _show_selection(self, _change: object) -> None:
        self._selected = self._selection.tensor

    def _show_draft(self) -> None:
        with self.hold_sync():
            self._pipeline = self._session.describe()
            self._notice = ""
            self._busy = True

    def _show_tensors(self, draft: Draft, moving: bool, error: ArmlabError | None) -> None:
        tensors = self._session.tensors
        hints = {name: f"{name} has no values until its node can run." for name in draft.values()}
        subjects: dict[str, Contents | str] = {**hints, **tensors}
        answers = find_answers(draft.complete(), tensors)
        self._preview._offer(subjects, answers, exact=not moving)
        self._thumbnails.update(tensors, answers)
        self._busy = draft is not self._session.draft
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
            structure = draft.structure
            draft.connect(value, node, port)
            wired = structure.nodes[node]
            if value and (reason := misfit(structure, infer(structure), value, wired, port)):
                raise GraphError(f"{value!r} does not fit {node!r}: {reason}")

    def _on_misfits(self, value: str) -> list[tuple[str, int]]:
        """The ports that would refuse a wire from `value`."""
        structure = self._session.draft.structure
        found = infer(structure)
        return [
            (node.name, port)
            for node in structure.nodes.values()
            for port, source in enumerate(node.inputs)
            if source not in structure.constants and misfit(structure, found, value, node, port)
        ]

    def _on_thumbnails(self) -> None:
        self._thumbnails.send_all()

    def _on_sample(self, name: str) -> None:
        self._session.open_sample(name)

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
        is_labels = name.lower().endswith(labels.SUFFIXES)
        has_classes = is_network(self._session.draft.structure)
        if not name.lower().endswith((".json", ".tflite")) and not (is_labels and has_classes):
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
