"""The requests that open and save files."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from armlab.errors import ArgumentError, ArmlabError, GraphError
from armlab.formats import pipeline, registry
from armlab.formats.clips.video_writer import VideoWriter
from armlab.formats.files import as_path, write_atomically
from armlab.formats.raw import TYPED_FIELDS, RawLayout
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.lab.commands.opening import (
    SAMPLE_TITLES,
    Opened,
    Role,
    file_name,
    open_example,
    open_files,
    open_graph,
)
from armlab.lab.examples import EXAMPLES
from armlab.lab.inputs.files import File, Folder, at_path, working_folder
from armlab.lab.results.whole_clip import values_through_clip
from armlab.lab.saving import encode_pipeline, save_pipeline
from armlab.lab.session import Session
from armlab.ui.pipeline.clip_pictures import clip_picture
from armlab.ui.pipeline.edit_requests import paste
from armlab.ui.pipeline.uploads import Offered, Upload
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.messages import Event, State
from armlab.ui.shared.pictures import Scale
from armlab.ui.shared.view import SelectingView

Product = Literal["pipeline", "result", "clip"]


class Entry(NamedTuple):
    name: str
    kind: str


class ExampleEntry(NamedTuple):
    name: str
    title: str
    summary: str


class Outcome(TypedDict):
    status: Literal["saved", "exists", "failed", "working"]
    message: str


class Suggestions(TypedDict):
    pipeline: str
    result: str
    tensor: str | None  # the selected one, if it has values
    clip: str | None  # a name for the video of its values, if the input is a clip


class FileRequests(SelectingView):
    _session: Session
    _uploads: dict[float, Upload]  # by the key that the browser chose
    _samples = State[dict[str, str]](SAMPLE_TITLES)
    _examples = State[list[ExampleEntry]](
        [ExampleEntry(name, each.title, each.summary) for name, each in EXAMPLES.items()]
    )
    _raw_fields = State[dict[str, str]](dict.fromkeys(TYPED_FIELDS, ""))
    _download = Event[float]()
    _clip_written = Event[Outcome]()
    _notice: str

    def _on_list(self) -> list[Entry]:
        return [Entry(*each) for each in working_folder()]

    def _on_raw_field(self, name: str, text: str) -> None:
        self._raw_fields = self._raw_fields | {name: text}

    def _on_open(self, path: str, role: Role = "replace") -> None:
        self._open([at_path(path, defaults=self._raw_defaults())], role)

    def _on_open_beside(self, paths: list[str], role: Role, target: str | None) -> None:
        """Files from JupyterLab's browser, by their paths from the notebook's folder."""
        folder = Path(os.environ.get("JPY_SESSION_NAME", "")).parent
        near = (os.path.relpath(folder / path) for path in paths)
        self._open([at_path(path, defaults=self._raw_defaults()) for path in near], role, target)

    def _on_sample(self, name: str, role: Role = "replace") -> None:
        opened = Opened.of_sample(name)
        self._session.apply(lambda document: open_graph(document, opened, role, self._selected))

    def _on_example(self, name: str) -> None:
        self._session.apply(lambda document: open_example(document, EXAMPLES[name].opened(name)))

    def _on_start_upload(self, key: float, files: list[Offered]) -> list[int]:
        """Answers with the indices of the files that it wants."""
        self._uploads[key] = Upload(files)
        return list(self._uploads[key].received)

    def _on_upload(self, key: float, index: int, buffers: Sequence[memoryview]) -> None:
        self._uploads[key].received[index] += buffers[0]

    def _on_open_upload(self, key: float, role: Role, target: str | None) -> None:
        self._open(self._uploads.pop(key).files(self._raw_defaults()), role, target)

    def _on_paste_upload(self, key: float) -> list[str]:
        """Answers with the new nodes."""
        copied = bytes(self._uploads.pop(key).received[0])
        piece = pipeline.loads(copied, "the copied nodes") if copied else Structure()
        return paste(self._session, piece)

    def _on_suggest(self) -> Suggestions:
        contents = self._selected_contents()
        is_image = contents and contents.array.ndim in (2, 3) and not contents.is_vector
        is_image = contents and is_image and contents.plane.shape[2] in (1, 3, 4)
        has_clip = clip_picture(self._session.values(), self._selected or "")
        return Suggestions(
            pipeline=str(self._session.document.origin.path),
            result=file_name(self._selected or "", ".png" if is_image else ".npy"),
            tensor=self._selected if contents else None,
            clip=file_name(self._selected or "", ".mp4") if has_clip else None,
        )

    def _on_save(self, what: Product, path: str, replace: bool) -> Outcome:
        try:
            if what == "pipeline":
                is_saved, remark = save_pipeline(self._session, path, replace), self._fault_remark()
            elif what == "clip":
                if is_saved := replace or not as_path(path).exists():
                    return self._write_clip(path, "Saved", partial(write_atomically, path))
                remark = ""
            else:
                data, remark = self._encode(what, path)
                if is_saved := replace or not as_path(path).exists():
                    write_atomically(path, data)
        except (ArmlabError, OSError) as error:
            return Outcome(status="failed", message=str(error))
        if not is_saved:
            return Outcome(status="exists", message=f"{path} already exists.")
        return Outcome(status="saved", message=f"Saved {path}. {remark}")

    def _on_download(self, what: Product, path: str, key: float) -> Outcome:
        try:
            if what == "clip":
                return self._write_clip(
                    path, "Downloaded", lambda data: self._download(key, [data])
                )
            data, remark = self._encode(what, path)
        except ArmlabError as error:
            return Outcome(status="failed", message=str(error))
        self._download(key, [data])
        return Outcome(status="saved", message=f"Downloaded {path}. {remark}")

    def _open(self, given: Sequence[File | Folder], role: Role, node: str | None = None) -> None:
        """They go to the node that they were dropped on, or else to the selection."""
        nodes = self._session.document.structure.nodes
        target = nodes[node].outputs[0] if node in nodes else node or self._selected
        self._session.apply(lambda document: open_files(document, given, role, target))

    def _write_clip(self, path: str, verb: str, deliver: Callable[[bytes], None]) -> Outcome:
        """Runs the whole clip as a job that can be stopped, and then sends the real outcome."""
        shown = self._session.values()
        feed, picture = shown.computation.played_feed, clip_picture(shown, self._selected or "")
        if not (feed and feed.clip and picture):
            raise GraphError(
                "give the pipeline a clip, and select a picture or what was found in one"
            )
        writer = VideoWriter(path, feed.clip.rate)

        def write() -> None:
            try:
                with self._session.jobs.doing(f"Writing {path}") as job:
                    for arrays in values_through_clip(shown.computation, picture.values, job):
                        writer.add(picture.draw(arrays))
                deliver(writer.finish())
            except ArmlabError as error:
                self._notice = message = f"{path} was not written: {error}"
                self._clip_written(Outcome(status="failed", message=message))
            else:
                message = f"{verb} {path}, with {writer.count:,} frames."
                self._clip_written(Outcome(status="saved", message=message))

        threading.Thread(target=self._guarded(write), name="armlab-clip", daemon=True).start()
        return Outcome(status="working", message=f"Writing {path}…")

    def _raw_defaults(self) -> RawLayout:
        try:
            return RawLayout.typed(self._raw_fields)
        except ArgumentError as error:
            return RawLayout(problem=str(error))

    def _selected_contents(self) -> Contents | None:
        values, name = self._session.values(), self._selected or ""
        if name not in values.arrays:
            return None
        return Contents(values.arrays[name], values.computation.inference.infos[name])

    def _fault_remark(self) -> str:
        faults = infer(self._session.document.structure).faults
        return "It has faults, and cannot run as it is." if faults else ""

    def _encode(self, what: Product, path: str) -> tuple[bytes, str]:
        """The file's bytes, and a remark if they do not hold all as it is."""
        if what == "pipeline":
            return encode_pipeline(self._session.document, path), self._fault_remark()
        if (contents := self._selected_contents()) is None:
            raise GraphError("the selected node has no result; select one that runs")
        if registry.kind_of(path) != "picture":
            return registry.encode_array(contents.array, path), ""
        plane = contents.plane
        if plane.dtype.name in ("uint8", "uint16"):
            with suppress(ArmlabError):  # not every format has 16 bits
                return registry.encode_array(plane, path), ""
        scale = Scale.of(plane)
        remark = f"Black is {scale.low:g} and white is {scale.high:g}; .npy keeps the values."
        return registry.encode_array(scale.levels(plane), path), remark
