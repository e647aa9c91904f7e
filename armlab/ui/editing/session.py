"""One pipeline under edit: its history and the tensors that it computes."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from armlab.errors import ArmlabError
from armlab.formats.preprocessing import is_network
from armlab.graph.structure import Structure
from armlab.targets.host import thread_count
from armlab.ui.editing import cameras, fitting
from armlab.ui.editing.describing import describe_nodes
from armlab.ui.editing.draft import STREAM, Draft, Feed
from armlab.ui.editing.history import History
from armlab.ui.editing.jobs import Jobs
from armlab.ui.editing.watching import Options, Watcher
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.worker import Worker


class Session:
    """Any thread may edit. An edit returns at once, and the tensors follow on a worker.

    `on_edit` is called after each edit, and `on_tensors(draft, moving, error)` from the worker.
    """

    def __init__(self, structure: Structure | None, selection: Selection) -> None:
        self.selection = selection
        self.options = Options("cpu", thread_count())
        self.jobs = Jobs()
        self.on_edit: Callable[[], None] = lambda: None
        self.on_tensors: Callable[[Draft, bool, ArmlabError | None], None] = lambda *_: None
        self._lock = threading.RLock()
        self._history = History(Draft.blank() if structure is None else fitting.start(structure))
        self._moving = False
        self._file_faults: dict[str, str] = {}
        self._watcher = Watcher()
        self._worker = Worker(self._compute, "pipeline")
        if selection.tensor is None:
            self.select_result()

    @property
    def draft(self) -> Draft:
        return self._history.current

    @property
    def tensors(self) -> dict[str, Contents]:
        """Every tensor that can be computed, as of the latest edit."""
        self.wait()
        return self._watcher.tensors

    def wait(self, seconds: float | None = None) -> None:
        self._worker.wait(seconds)

    def describe(self) -> dict[str, Any]:
        with self._lock:
            draft, past, future = self.draft, self._history.past, self._history.future
            about, album = draft.structure.metadata, draft.album
            return {
                "nodes": describe_nodes(draft, self._file_faults),
                "title": about.name,
                "description": about.description,
                "isNetwork": is_network(draft.structure),
                "canUndo": bool(past),
                "canRedo": bool(future),
                "album": album
                and {"title": album.title, "names": list(album.files), "index": album.index},
                "unconverted": list(cameras.unconverted(draft).items()),
            }

    @contextmanager
    def editing(self, gesture: Hashable = None, moving: bool = False) -> Iterator[Draft]:
        """Yields a copy of the draft, which takes its place unless the block raises."""
        with self._lock:
            draft = self.draft.copy()
            yield draft
            cameras.follow_encodings(draft)
            self._history.push(draft, gesture)
            if not moving:
                self._history.gesture = None
            self._file_faults = {}
            self.refresh(moving)

    def undo(self) -> None:
        self._travel(self._history.undo)

    def redo(self) -> None:
        self._travel(self._history.redo)

    def forget_history(self) -> None:
        self._history = History(self.draft)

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
            self.select_result()

    def select_result(self) -> None:
        """Or the first node that armlab lacks, since that is why there is no result."""
        lacking = [
            node.outputs[0] for node in self.draft.structure.nodes.values() if node.unsupported
        ]
        outputs = self.draft.runnable().outputs.values()
        self.selection.tensor = next(iter([*lacking, *outputs, *self.draft.values()]), None)

    def give(self, feed: Feed, target: str | None) -> None:
        """Gives data to `target`, or the selected input, or the first."""
        with self.editing() as draft:
            fed = fitting.give(draft, self.input_for(target), feed)
        if not draft.structure.nodes:
            self.selection.tensor = fed
        self.keep_selection()

    def try_on(self, feed: Feed, target: str | None) -> None:
        """Gives an input its next frame or image, which is no edit to undo."""
        with self._lock:
            before, draft = self.draft, self.draft.copy()
            name = fitting.give(draft, target, feed)
            cameras.follow_encodings(draft)
            self._history.current, self._file_faults = draft, {}
            same = draft.structure == before.structure
            if same and before.feeds[name].origin == feed.origin == STREAM:
                self._worker.request()
            else:
                self.refresh()
                self.keep_selection()

    def blame_input(self, target: str | None, error: ArmlabError) -> None:
        """Shows why a file was refused on the input that it was for, if there is one."""
        with self._lock:
            if (name := self.input_for(target)) is not None:
                self._file_faults = {name: str(error)}
                self.refresh()

    def input_for(self, target: str | None) -> str | None:
        inputs = self.draft.structure.inputs
        return next(
            (name for name in (target, self.selection.tensor, *inputs) if name in inputs), None
        )

    def close(self) -> None:
        """Keeps only the pipeline and its outputs."""
        self._worker.close(self.jobs.stop)
        self.forget_history()
        outputs = self.draft.runnable().outputs.values()
        self._watcher.tensors = {n: t for n, t in self._watcher.tensors.items() if n in outputs}

    def _travel(self, move: Callable[[], None]) -> None:
        """Selects the last node that comes back, if any does."""
        with self._lock:
            before = self.draft.structure.nodes
            move()
            self._file_faults = {}
            self.refresh()
        if back := [n for name, n in self.draft.structure.nodes.items() if name not in before]:
            self.selection.tensor = back[-1].outputs[0]
        self.keep_selection()

    def _compute(self) -> None:
        with self._lock:
            draft, options, moving = self.draft, self.options, self._moving
        try:
            with self.jobs.doing("Running") as job:
                self._watcher.update(draft, options, job)
        except ArmlabError as error:
            self.on_tensors(draft, moving, error)
        else:
            self.on_tensors(draft, moving, None)
