"""One pipeline under edit: its history, its files and the tensors that it computes."""

import re
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from armlab.errors import ArmlabError, GraphError
from armlab.formats import labels, pipeline
from armlab.formats.files import FilePath, as_path, read_bytes
from armlab.formats.loading import is_model
from armlab.formats.photos import is_network
from armlab.formats.raw import TYPED_FIELDS, RawLayout, is_raw
from armlab.formats.samples import sample_model
from armlab.graph.graph import structure_of
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.runtime.backends import thread_count
from armlab.ui.contents import Contents
from armlab.ui.editing import files, fitting
from armlab.ui.editing.describing import describe_nodes
from armlab.ui.editing.draft import STREAM, Draft, Feed
from armlab.ui.editing.history import History
from armlab.ui.editing.samples import drawn_seven
from armlab.ui.editing.watching import Options, Watcher
from armlab.ui.pictures import Array
from armlab.ui.selection import Selection
from armlab.ui.worker import Worker


class Session:
    """Any thread may edit. An edit returns at once, and the tensors follow on a worker.

    `on_edit` is called after each edit, and `on_tensors(draft, moving, error)` from the worker.
    """

    def __init__(self, source: Structure | FilePath | None, selection: Selection) -> None:
        self.selection = selection
        self.options = Options("cpu", thread_count())
        self.on_edit: Callable[[], None] = lambda: None
        self.on_tensors: Callable[[Draft, bool, ArmlabError | None], None] = lambda *_: None
        self.pipeline_path = Path("pipeline.json")
        self.raw_fields = dict.fromkeys(TYPED_FIELDS, "")
        self._lock = threading.RLock()
        self._history = History(
            fitting.start(source) if isinstance(source, Structure) else Draft.blank()
        )
        self._moving = False
        self._file_faults: dict[str, str] = {}
        self._own_files = files.OwnFiles()
        self._watcher = Watcher()
        self._worker = Worker(self._compute, "pipeline")
        if source is not None and not isinstance(source, Structure):
            self.open_path(source)
            self._history = History(self.draft)
        if selection.tensor is None:
            self._select_result()

    @property
    def draft(self) -> Draft:
        return self._history.current

    @property
    def tensors(self) -> dict[str, Contents]:
        """Every tensor that can be computed, as of the latest edit."""
        self.wait()
        return self._watcher.tensors

    def wait(self) -> None:
        self._worker.wait()

    def describe(self) -> dict[str, Any]:
        with self._lock:
            nodes = describe_nodes(self.draft, self._file_faults)
            past, future = self._history.past, self._history.future
            about = self.draft.structure.metadata
            return {
                "nodes": nodes,
                "title": about.name,
                "description": about.description,
                "canUndo": bool(past),
                "canRedo": bool(future),
            }

    @contextmanager
    def editing(self, gesture: Hashable = None, moving: bool = False) -> Iterator[Draft]:
        """Yields a copy of the draft, which takes its place unless the block raises."""
        with self._lock:
            draft = self.draft.copy()
            yield draft
            self._history.push(draft, gesture)
            if not moving:
                self._history.gesture = None
            self._file_faults = {}
            self.refresh(moving)

    def undo(self) -> None:
        with self._lock:
            self._history.undo()
            self.refresh()

    def redo(self) -> None:
        with self._lock:
            self._history.redo()
            self.refresh()

    def refresh(self, moving: bool = False) -> None:
        with self._lock:
            self._moving, self.draft.backends = moving, self.options.backends
            self.on_edit()
            self._worker.request()

    def follow_definitions(self) -> None:
        """After a custom operator is defined, computes everything again."""
        with self.editing() as draft:
            draft.follow_definitions()
            self.options = replace(self.options, definitions=self.options.definitions + 1)

    def keep_selection(self) -> None:
        """Moves the selection on, if its tensor has gone."""
        if self.selection.tensor not in self.draft.values():
            self._select_result()

    def open_path(self, path: FilePath, layout: RawLayout | None = None) -> None:
        path = as_path(path)
        self.open_data(data := read_bytes(path), name := str(path), None, layout)
        is_labels = name.lower().endswith(labels.SUFFIXES)
        if files.is_graph(data, name) and not is_model(data, name) and not is_labels:
            self.pipeline_path = path
            self._own_files.claim(path, "pipeline")

    def open_data(
        self, data: bytes, name: str, target: str | None = None, layout: RawLayout | None = None
    ) -> None:
        """A pipeline or a model replaces this one. Data goes to `target`, or the selected input."""
        if name.lower().endswith(labels.SUFFIXES) and is_network(self.draft.structure):
            with self.editing() as draft:
                value = fitting.give_labels(draft, labels.decode_labels(data, name), name)
            self.selection.tensor = value
            return
        opened = files.parse(data, name, layout or self._typed_layout(name))
        if isinstance(opened, Structure):
            self._open(opened, Path(name).stem)
        else:
            with self.editing() as draft:
                fed = fitting.give(draft, self._input_for(target), opened)
            if not draft.structure.nodes:
                self.selection.tensor = fed
            self.keep_selection()

    def open_sample(self, name: str) -> None:
        digit = Feed(drawn_seven(), "drawn 7", "sample") if name.startswith("digits") else None
        self._open(structure_of(sample_model(name)), name, digit)

    def _open(self, structure: Structure, name: str, example: Feed | None = None) -> None:
        with self.editing() as draft:
            draft.become(fitting.start(structure, draft))
            if example and not draft.fronted:
                fitting.give(draft, None, example)
        self._own_files.forget()
        self.pipeline_path = Path(_file_name(name, ".json"))
        self._select_result()

    def show_frame(self, frame: Array, target: str | None) -> None:
        """Gives an input its next frame, which is no edit to undo."""
        with self._lock:
            before, draft = self.draft, self.draft.copy()
            name = fitting.give(draft, target, Feed(frame, STREAM, "array"))
            self._history.current = draft
            if draft.structure == before.structure and before.feeds[name].origin == STREAM:
                self._worker.request()
            else:
                self.refresh()
                self.keep_selection()

    def blame_input(self, target: str | None, error: ArmlabError) -> None:
        """Shows why a file was refused on the input that it was for, if there is one."""
        with self._lock:
            if (name := self._input_for(target)) is not None:
                self._file_faults = {name: str(error)}
                self.on_edit()

    def save_pipeline(self, path: FilePath, replace: bool) -> str | None:
        """Returns a remark, or None if another file is in the way and was left alone."""
        path = as_path(path)
        if not replace and self._own_files.is_in_the_way(path, "pipeline"):
            return None
        self._own_files.write(path, "pipeline", pipeline.dumps(self.draft.complete()).encode())
        self.pipeline_path = path
        return (
            "It has faults, and cannot run as it is." if infer(self.draft.structure).faults else ""
        )

    def save_result(self, path: FilePath, replace: bool) -> str | None:
        """Saves the selected tensor, and answers as `save_pipeline` does."""
        path, name = as_path(path), self.selection.tensor
        contents = self.tensors.get(name or "")
        if name is None or contents is None:
            raise GraphError("the selected node has no result; select one that runs")
        data, remark = files.encode_result(contents, path)
        subject = f"{name} of {[feed.origin for feed in self.draft.feeds.values()]}"
        if not replace and self._own_files.is_in_the_way(path, subject):
            return None
        self._own_files.write(path, subject, data)
        return remark

    def result_name(self) -> str | None:
        """A file name for the selected tensor, if it has values."""
        name = self.selection.tensor or ""
        if (contents := self.tensors.get(name)) is None:
            return None
        is_image = contents.array.ndim in (2, 3) and contents.plane.shape[2] in (1, 3, 4)
        return _file_name(name, ".png" if is_image else ".npy")

    def close(self) -> None:
        self._worker.close()

    def _typed_layout(self, name: str) -> RawLayout:
        return RawLayout.typed(self.raw_fields if is_raw(name) else {})

    def _input_for(self, target: str | None) -> str | None:
        inputs = self.draft.structure.inputs
        return next(
            (name for name in (target, self.selection.tensor, *inputs) if name in inputs), None
        )

    def _select_result(self) -> None:
        """Or the first node that armlab lacks, since that is why there is no result."""
        lacking = [node.outputs[0] for node in self.draft.structure.nodes.values() if node.declared]
        outputs = self.draft.runnable().outputs.values()
        self.selection.tensor = next(iter([*lacking, *outputs, *self.draft.values()]), None)

    def _compute(self) -> None:
        with self._lock:
            draft, options, moving = self.draft, self.options, self._moving
        try:
            self._watcher.update(draft, options)
        except ArmlabError as error:
            self.on_tensors(draft, moving, error)
        else:
            self.on_tensors(draft, moving, None)


def _file_name(name: str, suffix: str) -> str:
    return re.sub(r"[^\w-]+", "_", name) + suffix
