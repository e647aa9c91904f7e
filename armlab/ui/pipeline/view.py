"""The Pipeline view: a palette, the nodes, and the selected one's picture and parameters."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import traitlets

from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, CancelledError, GraphError
from armlab.formats.files import FilePath
from armlab.formats.preprocessing import is_network
from armlab.formats.raw import RawLayout
from armlab.formats.registry import kind_of
from armlab.graph.custom import on_registration
from armlab.graph.graph import Graph, structure_of
from armlab.graph.inference import infer
from armlab.targets.host import thread_count
from armlab.ui.answers import Answer, find_answers
from armlab.ui.code.scripting import write_script
from armlab.ui.editing import cameras, clipboard, files, fitting
from armlab.ui.editing.album import Album, pictures_among
from armlab.ui.editing.describing import describe_operators
from armlab.ui.editing.draft import Draft
from armlab.ui.editing.filing import Filing, Product
from armlab.ui.editing.live_graph import LiveGraph
from armlab.ui.editing.ports import misfit
from armlab.ui.editing.session import Session
from armlab.ui.editing.thumbnails import Thumbnails
from armlab.ui.preview.still import gallery_still
from armlab.ui.preview.view import PreviewView
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.pictures import Array
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import View
from armlab.ui.still import Still

_Positions = Iterable[tuple[str, dict[str, float]]]
_SECONDS_FOR_A_FIRST_STILL = 2
_STOPPED = "Stopped. The next edit, or Run, goes on from here."


class PipelineView(View):
    """Edits a copy of a graph, or of the pipeline or model in a file, or starts one on an image."""

    _KIND = "pipeline"
    _STILL_FOLLOWS: tuple[str, ...] = ("_busy", "_selected")
    _operators = traitlets.List[dict[str, Any]]().tag(sync=True)
    _pipeline = traitlets.Dict().tag(sync=True)
    _samples = traitlets.Dict(files.SAMPLES).tag(sync=True)
    _busy = traitlets.Bool().tag(sync=True)
    _was_stopped = traitlets.Bool().tag(sync=True)
    _job = traitlets.Any(None).tag(sync=True)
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
        self._session = Session(
            structure_of(source) if isinstance(source, Graph) else None, self._selection
        )
        self._filing = Filing(self._session)
        if source is not None and not isinstance(source, Graph):
            self._filing.open_path(source)
            self._session.forget_history()
        self._graph = LiveGraph(self._session)
        self._seen: tuple[dict[str, Contents], dict[str, Answer]] = {}, {}
        self._incoming = Album("", {})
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
        self._session.jobs.on_change = partial(setattr, self, "_job")
        self._session.refresh()
        on_registration(self._follow_definitions)

    @property
    def graph(self) -> Graph:
        """The pipeline on the canvas. What Python adds to it shows there, and can be undone.

        Setting it takes a copy of another graph. `copy.copy(lab.graph)` no longer follows edits.
        """
        return self._graph

    @graph.setter
    def graph(self, graph: Graph) -> None:
        structure = structure_of(graph)
        with self._session.editing() as draft:
            draft.become(fitting.start(structure, draft))
        self._session.keep_selection()

    @property
    def inputs(self) -> dict[str, Array]:
        """Copies of the data that the pipeline is being tried on."""
        return {name: feed.array.copy() for name, feed in self._session.draft.feeds.items()}

    @property
    def outputs(self) -> dict[str, Array]:
        """Copies of the outputs for the current input. A node with a fault gives none."""
        outputs = self._session.draft.runnable().outputs.items()
        tensors = self._session.tensors
        return {name: tensors[value].array.copy() for name, value in outputs if value in tensors}

    @property
    def python(self) -> str:
        """A script that builds, compiles and runs the pipeline: what the Code tab copies."""
        draft, options = self._session.draft, self._session.options
        usual = {"backends": ("cpu",), "threads": thread_count(), "optimize": "speed"}
        chosen = {name: getattr(options, name) for name in usual}
        settings = {name: value for name, value in chosen.items() if value != usual[name]}
        return write_script(draft.runnable(), settings, draft.feeds, self._filing.weight_files)

    def select(self, name: str) -> None:
        """Selects a tensor in every view, by its own name, its output's or its node's."""
        structure = self._session.draft.complete()
        values = self._session.draft.values()
        known = {node.name: node.outputs[0] for node in structure.nodes.values()}
        known |= structure.outputs | {value: value for value in values}
        if name not in known:
            raise ArgumentError(f"the pipeline has no tensor {name!r}; it has {', '.join(values)}")
        self._selection.tensor = known[name]

    def set_parameters(self, node: str, /, **parameters: Any) -> None:
        """Changes a node as its controls do. If one value is refused, none is set."""
        with self._session.editing() as draft:
            for name, value in parameters.items():
                draft.structure.set_parameter(node, name, value)
        self._session.keep_selection()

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

        Data is a .wav file, or any that `imread` reads, or a folder of those to step through.
        """
        self._filing.open_path(path, RawLayout(size, pixel_format, pitch, frame))

    def close(self) -> None:
        """Removes the view and ends its threads. `graph` and `outputs` keep their last values."""
        if getattr(self, "comm", None) is not None:
            self._selection.unobserve(self._show_selection, "tensor")
            self._still_output.close()
            self._session.close()
            self._close_panels()
            self._seen, self._incoming = ({}, {}), Album("", {})
            self._thumbnails.sent, self._uploads = {}, files.Uploads()
        super().close()

    def _still(self) -> Still:
        draft = self._session.draft
        title = (
            f"{draft.structure.metadata.name or 'Pipeline'} of {len(draft.structure.nodes):,} nodes"
        )
        wanted = [self._selection.tensor, *draft.feeds, *draft.complete().outputs.values()]
        return gallery_still(title, *self._seen, wanted)

    def _settle(self) -> None:
        self._session.wait(_SECONDS_FOR_A_FIRST_STILL)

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
            self._busy, self._was_stopped = True, False

    def _show_tensors(self, draft: Draft, moving: bool, error: ArmlabError | None) -> None:
        tensors = self._session.tensors
        hints = {name: f"{name} has no values until its node can run." for name in draft.values()}
        subjects: dict[str, Contents | str] = {**hints, **tensors}
        answers = find_answers(draft.complete(), tensors)
        self._seen = tensors, answers
        self._preview._offer(subjects, answers, exact=not moving)
        if moving:
            self._preview._worker.wait()  # the eye is on the preview, so it goes first
        self._thumbnails.update(tensors, answers)
        self._busy = draft is not self._session.draft
        if error:
            self._tell(error)

    def _tell(self, error: ArmlabError) -> None:
        self._was_stopped = isinstance(error, CancelledError)
        self._notice = _STOPPED if self._was_stopped else str(error)

    def _refuse(self, error: ArmlabError) -> None:
        self._notice = str(error)

    def _on_dismiss(self) -> None:
        self._notice = ""

    def _on_stop(self) -> None:
        self._session.jobs.stop()

    def _on_select(self, name: str | None) -> None:
        self._selection.tensor = name

    def _on_add(self, operator: str) -> None:
        with self._session.editing() as draft:
            after = self._selection.tensor
            if operator == "convert_color" and after in cameras.unconverted(draft):
                value = cameras.add_conversion(draft, after)
            else:
                value = draft.add(operator, after)
        self._selection.tensor = value

    def _on_convert(self, name: str) -> None:
        with self._session.editing() as draft:
            value = cameras.add_conversion(draft, name)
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

    def _on_sample(self, name: str, joins: bool = False) -> None:
        self._filing.open_sample(name, joins)

    def _on_set(self, node: str, name: str, value: object, moving: bool) -> None:
        with self._session.editing((node, name), moving) as draft:
            draft.structure.set_parameter(node, name, value)

    def _on_output(self, value: str, keep: bool) -> None:
        with self._session.editing() as draft:
            draft.set_output(value, keep)

    def _on_remove(self, names: list[str]) -> None:
        with self._session.editing() as draft:
            for name in names:
                draft.remove(name)
        self._session.keep_selection()

    def _on_copy(self, names: list[str]) -> None:
        clipboard.copy(self._session.draft.structure, names)

    def _on_paste(self, names: list[str] | None = None) -> list[str]:
        """Pastes what was copied, or else duplicates the named nodes. Returns the new ones."""
        with self._session.editing() as draft:
            piece = clipboard.held() if names is None else clipboard.cut_out(draft.structure, names)
            if not piece.nodes:
                raise GraphError("nothing has been copied; select some operators and copy them")
            added = clipboard.paste(draft, piece)
        self._selection.tensor = draft.structure.nodes[added[-1]].outputs[0]
        return added

    def _on_undo(self) -> None:
        self._session.undo()
        self._filing.keep_album_page()

    def _on_redo(self) -> None:
        self._session.redo()
        self._filing.keep_album_page()

    def _on_list(self) -> list[str]:
        return files.openable_files()

    def _on_raw(self, **typed: str) -> dict[str, str]:
        self._filing.raw_fields |= typed
        return self._filing.raw_fields

    def _on_open(self, path: str, joins: bool = False) -> None:
        try:
            self._filing.open_path(path, joins=joins)
        except ArmlabError as error:
            self._refuse_file(path, None, error)

    def _on_upload(
        self,
        key: str,
        name: str,
        size: int,
        target: str | None,
        buffers: list[memoryview],
        joins: bool = False,
    ) -> bool:
        """Takes a piece of a file, and answers whether it wants more."""
        try:
            data = self._uploads.add(key, name, size, buffers[0])
            if data is None:
                return True
            self._filing.open_data(data, name, target, joins=joins)
        except ArmlabError as error:
            self._refuse_file(name, target, error)
        return False

    def _on_expect_album(
        self, title: str, sizes: list[tuple[str, int]], target: str | None
    ) -> list[str]:
        """Answers with the files that it wants, in order."""
        size_of = dict(sizes)
        names = pictures_among(size_of, title)
        files.check_upload(title, sum(size_of[name] for name in names))
        self._incoming = Album(title, {}, target=target)
        return names

    def _on_upload_page(self, key: str, name: str, size: int, buffers: list[memoryview]) -> bool:
        if (data := self._uploads.add(key, name, size, buffers[0])) is not None:
            self._incoming.files[name] = data
        return data is None

    def _on_open_album(self) -> None:
        album, self._incoming = self._incoming, Album("", {})
        if album.files:
            self._filing.open_album(album)

    def _on_turn(self, index: int | None = None, by: int = 0) -> None:
        if album := self._session.draft.album:
            self._filing.turn_album(album.index + by if index is None else index)

    def _refuse_file(self, name: str, target: str | None, error: ArmlabError) -> None:
        is_labels = kind_of(name) == "labels"
        has_classes = is_network(self._session.draft.structure)
        if not name.lower().endswith((".json", ".tflite")) and not (is_labels and has_classes):
            self._session.blame_input(target, error)
        self._notice = str(error)

    def _on_suggest(self) -> dict[str, str | None]:
        result = self._filing.result_name()
        tensor = result and self._selection.tensor
        return {"pipeline": str(self._filing.pipeline_path), "result": result, "tensor": tensor}

    def _on_python(self) -> str:
        return self.python

    def _on_download(self, what: Product, path: str, key: float) -> dict[str, str]:
        try:
            data, remark = self._filing.encode(what, path)
        except ArmlabError as error:
            return {"status": "failed", "message": str(error)}
        self._emit("download", key, [data])
        return {"status": "saved", "message": f"Downloaded {path}. {remark}"}

    def _on_save(self, what: Product, path: str, replace: bool) -> dict[str, str]:
        try:
            remark = self._filing.save(what, path, replace)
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
