"""Opens files into a session, and saves from it."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from armlab.errors import ArgumentError, ArmlabError, GraphError
from armlab.formats import pipeline, registry
from armlab.formats.files import FilePath, as_path, read_bytes
from armlab.formats.preprocessing import is_network
from armlab.formats.raw import TYPED_FIELDS, RawLayout
from armlab.formats.samples import sample_model
from armlab.graph.graph import structure_of
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.ui.code.scripting import WeightFiles, reading_of
from armlab.ui.editing import files, fitting
from armlab.ui.editing.album import Album
from armlab.ui.editing.attaching import attach
from armlab.ui.editing.draft import Feed
from armlab.ui.editing.samples import drawn_seven
from armlab.ui.editing.session import Session

Product = Literal["pipeline", "result"]


class Filing:
    """With `joins`, a model follows `target` or the selection, and replaces nothing."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._own_files = files.OwnFiles()
        self.pipeline_path = Path("pipeline.json")
        self.raw_fields = dict.fromkeys(TYPED_FIELDS, "")
        self.weight_files = WeightFiles()

    def open_path(
        self, path: FilePath, layout: RawLayout | None = None, joins: bool = False
    ) -> None:
        path = as_path(path)
        if path.is_dir():
            self.open_album(Album.of_folder(path, layout))
            return
        self.open_data(data := read_bytes(path), name := str(path), None, layout, joins)
        if registry.kind_of(name, data) == "pipeline" and not joins:
            self.pipeline_path = path
            self._own_files.claim(path, "pipeline")

    def open_data(
        self,
        data: bytes,
        name: str,
        target: str | None = None,
        layout: RawLayout | None = None,
        joins: bool = False,
    ) -> None:
        """A pipeline or a model replaces this one. Data goes to `target`, or the selected input."""
        session = self._session
        if registry.kind_of(name, data) == "labels" and is_network(session.draft.structure):
            with session.editing() as draft:
                value = fitting.give_labels(draft, registry.read_labels(data, name), name)
            session.selection.tensor = value
            return
        opened = self._parse(data, name, layout)
        if isinstance(opened, Feed):
            session.give(opened, target)
        elif joins:
            self._attach(opened, target)
        else:
            self._open(opened, Path(name).stem)

    def open_sample(self, name: str, joins: bool = False) -> None:
        model = structure_of(sample_model(name))
        self.weight_files.note(model, f"al.sample_model({name!r})")
        if joins:
            self._attach(model, None)
        else:
            is_digits = name.startswith("digits")
            self._open(model, name, Feed(drawn_seven(), "drawn 7", "sample") if is_digits else None)

    def open_album(self, album: Album) -> None:
        """Starts at its first image that can be read."""
        album.target = self._session.input_for(album.target)
        for album.index in range(len(album.files)):  # noqa: B020
            with suppress(ArmlabError):
                return self._session.give(self._page(album), album.target)
        album.index = 0
        return self._session.give(self._page(album), album.target)

    def turn_album(self, index: int) -> None:
        """Goes to another image, which is no edit to undo."""
        if album := self._session.draft.album:
            album.index = index % len(album.files)
            try:
                self._session.try_on(self._page(album), album.target)
            except ArmlabError as error:
                self._session.blame_input(album.target, error)

    def keep_album_page(self) -> None:
        """Undo brings back an earlier pipeline, but not the image that it was tried on."""
        draft = self._session.draft
        if album := draft.album:
            origins = [feed.origin for feed in draft.feeds.values()]
            if list(album.files)[album.index] not in origins:
                self.turn_album(album.index)

    def encode(self, what: Product, path: FilePath) -> tuple[bytes, str]:
        """The file's bytes, and a remark. The result is the selected tensor."""
        session = self._session
        if what == "pipeline":
            faulty = infer(session.draft.structure).faults
            remark = "It has faults, and cannot run as it is." if faulty else ""
            return pipeline.dumps(session.draft.complete()).encode(), remark
        if (contents := session.tensors.get(session.selection.tensor or "")) is None:
            raise GraphError("the selected node has no result; select one that runs")
        return files.encode_result(contents, as_path(path))

    def save(self, what: Product, path: FilePath, overwrite: bool) -> str | None:
        """Returns a remark, or None if another file is in the way and was left alone."""
        path, draft = as_path(path), self._session.draft
        data, remark = self.encode(what, path)
        origins = [feed.origin for feed in draft.feeds.values()]
        subject = what if what == "pipeline" else f"{self._session.selection.tensor} of {origins}"
        if not overwrite and self._own_files.is_in_the_way(path, subject):
            return None
        self._own_files.write(path, subject, data)
        if what == "pipeline":
            self.pipeline_path = path
            self.weight_files.note(draft.structure, f"al.load({str(path)!r})")
        return remark

    def result_name(self) -> str | None:
        """A file name for the selected tensor, if it has values."""
        name = self._session.selection.tensor or ""
        if (contents := self._session.tensors.get(name)) is None:
            return None
        is_image = contents.array.ndim in (2, 3) and contents.plane.shape[2] in (1, 3, 4)
        return _file_name(name, ".png" if is_image and not contents.is_vector else ".npy")

    def _parse(self, data: bytes, name: str, layout: RawLayout | None) -> Structure | Feed:
        layout = layout or RawLayout()
        defaults = RawLayout.typed(self.raw_fields if registry.kind_of(name) == "raw frame" else {})
        opened = files.parse(data, name, layout, defaults)
        if not files.is_on_disk(data, name):
            return opened
        if isinstance(opened, Structure):
            self.weight_files.note(opened, f"al.load({name!r})")
        elif opened.kind != "sound":
            if opened.pixel_format and defaults != RawLayout():
                layout = registry.read_data(data, name, layout, defaults).layout
            return replace(opened, reading=(reading_of(name, layout), opened.array))
        return opened

    def _page(self, album: Album) -> Feed:
        name, file = list(album.files.items())[album.index]
        data, path = (read_bytes(file), str(file)) if isinstance(file, Path) else (file, name)
        if not isinstance(feed := self._parse(data, path, album.layout), Feed):
            raise ArgumentError(f"'{name}' is not an image")
        return replace(feed, album=album)

    def _open(self, structure: Structure, name: str, example: Feed | None = None) -> None:
        with self._session.editing() as draft:
            draft.become(fitting.start(structure, draft))
            if example and not draft.fronted:
                fitting.give(draft, None, example)
        self._own_files.forget()
        self.pipeline_path = Path(_file_name(name, ".json"))
        self._session.select_result()

    def _attach(self, model: Structure, target: str | None) -> None:
        with self._session.editing() as draft:
            node = draft.structure.nodes.get(target or "")
            after = node.outputs[0] if node else target or self._session.selection.tensor
            value = attach(draft, model, after)
        self._session.selection.tensor = value


def _file_name(name: str, suffix: str) -> str:
    return re.sub(r"[^\w-]+", "_", name) + suffix
