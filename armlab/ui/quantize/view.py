"""The Quantise tab: what an int8 version of the Lab's model gains, and what it costs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from armlab.errors import ArmlabError, CancelledError, StateError
from armlab.evaluation.folders import has_samples
from armlab.formats import registry
from armlab.formats.files import as_path, write_atomically
from armlab.formats.preprocessing import is_network
from armlab.lab.commands.quantizing import open_quantized, set_kept, show_case
from armlab.lab.document import Document, SampleFolder, Settings
from armlab.lab.results.jobs import Job
from armlab.lab.results.quantizing import Costs, Quantized, Study, Subject
from armlab.lab.session import Session
from armlab.lab.worker import Worker
from armlab.progress import following_progress
from armlab.ui.evaluation.mistakes import mistakes_still
from armlab.ui.pipeline.file_requests import Outcome
from armlab.ui.quantize.report import OnTarget, Result, on_target, result_of
from armlab.ui.quantize.uploads import SampleFile, SampleUpload, without_temporary_folders
from armlab.ui.shared.messages import Event, State
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.targets import TargetMenu
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still

_NO_MODEL = "Open a float model, or draw a pipeline that has layers with weights."
_NO_SAMPLES = (
    "Drop a folder of samples here: a few dozen pictures or .npy files like the model's real "
    "inputs. With a subfolder for each class, or a table of files and labels, you also see its "
    "accuracy."
)
_STOPPED = "Stopped. Open this tab again to go on."


class Request(NamedTuple):
    subject: Subject
    keep_float: frozenset[str]
    settings: Settings


class Chosen(NamedTuple):
    samples: str
    keep_float: list[str]
    file_name: str


class QuantizeView(SelectingView):
    """It works only while its tab is open. Work that an edit has outdated is stopped."""

    _chosen = State[Chosen](Chosen("", [], ""))
    _result = State[Result | None](None)
    _costs = State[OnTarget | None](None)
    _is_current = State[bool](False)  # whether `_result` is of the present model and ticks
    _doing = State[str]("")
    _hint = State[str](_NO_MODEL)
    _download = Event[float]()

    def __init__(self, session: Session, selection: Selection, targets: TargetMenu) -> None:
        self._session, self._targets, self._is_open = session, targets, False
        self._wanted: Request | None = None
        self._done: Request | None = None
        self._job: Job | None = None
        self._study: Study | None = None
        self._quantized: Quantized | None = None
        self._float_costs: dict[bool, Costs] = {}  # of `_study`, without and with the time
        self._costed: Settings | None = None
        self._uploads: dict[float, SampleUpload] = {}
        self._worker = Worker(self._guarded(self._work), "quantize")
        super().__init__("quantize", selection)

    def set_open(self, is_open: bool) -> None:
        self._is_open = is_open
        self.follow()
        if is_open:
            self._worker.request()

    def follow(self) -> None:
        """Call it whenever the document may have changed."""
        if not self._is_open:
            return
        with self._lock, self.hold_sync():
            document = self._session.document
            wanted, hint = _request(document)
            title = document.samples.title if document.samples else ""
            name = f"{document.origin.path.stem}_int8.tflite"
            self._chosen = Chosen(title, sorted(document.keep_float), name)
            if wanted is None:
                self._result, self._hint = None, hint
            if wanted == self._wanted:
                return
            self._wanted, self._done, self._costs = wanted, None, None
            self._is_current = self._result is not None and self._is_for(wanted)
            if self._job:
                self._job.stop()
        self._worker.request()

    def wait(self) -> None:
        self._worker.wait()

    def close(self) -> None:
        self._worker.close(lambda: self._job.stop() if self._job else None)
        self._wanted = self._done = self._study = self._quantized = None
        super().close()

    def _still(self) -> Still:
        if not (result := self._result) or not self._is_current:
            return Still("Quantise", note=self._hint)
        rows = [*result.quality, *(self._costs.rows if self._costs else ())]
        said = (f"{r.label}: {r.before + ' to ' if r.before else ''}{r.after}." for r in rows)
        return replace(mistakes_still("From float32 to int8", result.mistakes), note=" ".join(said))

    def _is_for(self, wanted: Request | None) -> bool:
        study, quantized = self._study, self._quantized
        if wanted is None or study is None or quantized is None:
            return False
        return (wanted.subject, wanted.keep_float) == (study.subject, quantized.keep_float)

    def _work(self) -> None:
        if (wanted := self._wanted) is None or wanted is self._done:
            return

        def report(title: str, share: float | None) -> None:
            job.report(title, share)
            self._doing = title

        try:
            with self._session.jobs.doing("Quantising") as job, following_progress(report):
                with self._lock:
                    self._job = job
                    if wanted is not self._wanted:
                        return
                self._show(wanted, job)
            self._done = wanted
        except ArmlabError as error:
            with self._lock, self.hold_sync():
                if wanted is not self._wanted:
                    return
                if not isinstance(error, CancelledError):
                    self._result, self._done = None, wanted
                    self._hint = f"Cannot quantise: {without_temporary_folders(str(error))}."
                elif not self._is_current:
                    self._result, self._hint = None, _STOPPED
        finally:
            self._job, self._doing = None, ""

    def _show(self, wanted: Request, job: Job) -> None:
        if self._study is None or self._study.subject != wanted.subject:
            with self._lock, self.hold_sync():
                self._study = self._quantized = self._result = None
                self._hint, self._float_costs = "", {}
            self._study = Study.of(wanted.subject)
        study, settings = self._study, wanted.settings
        if self._quantized is None or self._quantized.keep_float != wanted.keep_float:
            self._quantized = study.quantize(wanted.keep_float)
        quantized, result = self._quantized, result_of(study, self._quantized)
        with self._lock, self.hold_sync():
            job.check()
            self._result, self._is_current = result, True
        if settings != self._costed:
            self._float_costs, self._costed = {}, settings
        for is_timed in (False, True):  # the sizes come at once
            self._doing = "Measuring"
            if is_timed not in self._float_costs:
                before = study.costs(study.float_model, settings, job, is_timed)
                self._float_costs[is_timed] = before
            after = study.costs(quantized.model, settings, job, is_timed)
            title, before = self._targets.title(settings.target), self._float_costs[is_timed]
            with self._lock:
                job.check()
                self._costs = on_target(title, settings.target, before, after)

    def _current(self) -> tuple[Study, Quantized]:
        with self._lock:
            if not (self._is_current and self._study and self._quantized):
                raise StateError("the quantised model is not ready yet")
            return self._study, self._quantized

    def _use(self, samples: SampleFolder) -> None:
        self._session.apply(lambda document: replace(document, samples=samples))

    def _on_folders(self) -> list[str]:
        """Those beside the notebook that hold samples."""
        return [path.name for path in sorted(Path().iterdir()) if has_samples(path)]

    def _on_use_folder(self, path: str) -> None:
        self._use(SampleFolder(path, as_path(path).absolute()))

    def _on_use_beside(self, path: str) -> None:
        """A folder from JupyterLab's browser, by its path from the notebook's folder."""
        folder = Path(os.environ.get("JPY_SESSION_NAME", "")).parent
        self._on_use_folder(os.path.relpath(folder / path))

    def _on_start_upload(self, key: float, files: list[SampleFile]) -> bool:
        self._uploads[key] = SampleUpload(files)
        return True

    def _on_upload(self, key: float, indices: list[int], buffers: Sequence[memoryview]) -> bool:
        for index, piece in zip(indices, buffers, strict=True):
            self._uploads[key].add(index, piece)
        return True

    def _on_use_upload(self, key: float) -> None:
        self._use(self._uploads.pop(key).folder())

    def _on_keep(self, layer: str, is_kept: bool) -> None:
        self._session.apply(lambda document: set_kept(document, layer, is_kept))

    def _on_open_case(self, index: int) -> None:
        case = self._current()[1].evaluation.worst[index]
        self._session.apply(lambda document: show_case(document, case))

    def _on_open_model(self) -> None:
        study, quantized = self._current()
        self._session.apply(lambda d: open_quantized(d, quantized.model, study.float_model))

    def _on_save(self, path: str, replace: bool) -> Outcome:
        try:
            data = registry.encode_graph(self._current()[1].model, path)
            if as_path(path).exists() and not replace:
                return Outcome(status="exists", message=f"{path} already exists.")
            write_atomically(path, data)
        except (ArmlabError, OSError) as error:
            return Outcome(status="failed", message=str(error))
        return Outcome(status="saved", message=f"Saved {path}.")

    def _on_download(self, path: str, key: float) -> Outcome:
        try:
            self._download(key, [registry.encode_graph(self._current()[1].model, path)])
        except ArmlabError as error:
            return Outcome(status="failed", message=str(error))
        return Outcome(status="saved", message=f"Downloaded {path}.")


def _request(document: Document) -> tuple[Request | None, str]:
    """What to compute, or else what the user should do first."""
    if not is_network(document.structure):
        return None, _NO_MODEL
    try:
        subject = Subject.of(document)
    except ArmlabError as error:
        return None, f"Cannot quantise: {error}."
    if subject.samples is None:
        return None, _NO_SAMPLES
    return Request(subject, document.keep_float, document.settings), ""
