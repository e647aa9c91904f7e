"""`armlab run` on a folder: one file after another, and a bad one loses nothing else."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from armlab.cli.answers import find_answers, run_and_draw
from armlab.cli.inputs import LoadedGraph
from armlab.cli.outputs import OutputGuard, missing_output
from armlab.cli.printing import counted, one_line, print_line, progress_bar
from armlab.cli.watching import DRAWING
from armlab.errors import ArgumentError, ArmlabError, FileError, PixelRangeError
from armlab.formats.files import FilePath, as_path, write_atomically
from armlab.formats.preprocessing import is_network
from armlab.formats.registry import FRAME_KINDS, encode_array, endings, kind_of

ENDINGS = endings(*FRAME_KINDS, writable=True)


def run_folder(
    loaded: LoadedGraph, name: str, targets: Mapping[str, str], ending: str | None
) -> None:
    """Input `name` gets each file of its folder. `targets` has a folder for each output."""
    folder = as_path(loaded.paths[name])
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    frames = (path for path in entries if kind_of(path.name, b"", loaded.layout) in FRAME_KINDS)
    if not (files := [path for path in frames if not path.is_dir()]):
        raise ArgumentError(f"the folder '{folder}' holds no images, raw frames or .npy files")
    if not loaded.free_inputs():
        loaded.prepare({})  # so that a fault of the graph or an option is not said for each file
    formats = dict.fromkeys(targets, ending)
    if ending is None and is_network(loaded.structure):
        # Its results are no pictures, even where they would fit one.
        formats |= dict.fromkeys(targets.keys() - {DRAWING}, ".npy")
    writer = _ResultWriter(folder, files, targets, formats, [*loaded.files_read, *entries])
    failed = 0
    with progress_bar() as bar:
        for path in bar.track(files):
            try:
                prepared = loaded.prepare(loaded.paths | {name: str(path)}, in_folder=True)
                prepared.plan.reset()
                results = run_and_draw(prepared)
                writer.write(path, results)
            except PixelRangeError:
                raise  # every other file would fail in the same way
            except ArmlabError as error:
                failed += 1
                cause = str(error) if f"'{path}'" in str(error) else f"'{path}': {error}"
                bar.console.print(f"armlab: {one_line(cause)}")
                continue
            if not (answers := find_answers(prepared, results, bool(targets))) and not targets:
                raise missing_output(loaded.structure)
            for answer in answers:
                print_line(f"{path}: {answer.summary}", bar)
    passed_over = len(entries) - len(files)
    others = f", and passed over {counted(passed_over, 'other name')}" if passed_over else ""
    print_line(f"Ran {counted(len(files) - failed, 'file')} of '{folder}'{others}.")
    if failed:
        raise FileError(f"{failed:,} of {counted(len(files), 'file')} failed")


class _ResultWriter:
    """Gives each file of a folder all of its results or none, in a folder for each output."""

    def __init__(
        self,
        folder: Path,
        files: list[Path],
        targets: Mapping[str, str],
        formats: Mapping[str, str | None],
        files_read: list[FilePath],
    ) -> None:
        self._targets = {output: as_path(path) for output, path in targets.items()}
        for target in self._targets.values():
            if not target.is_dir() and (target.exists() or target.suffix.lower() in ENDINGS):
                raise ArgumentError(
                    f"'{folder}' is a folder, so -o needs a folder too, not '{target}'"
                )
        self._stems, self._endings, self._guard = _stems(files), formats, OutputGuard(files_read)

    def write(self, source: Path, results: Mapping[str, NDArray[Any]]) -> None:
        encoded = {}
        for output, target in self._targets.items():
            ending = self._endings[output]
            choices = [ending] if ending else [source.suffix, ".png", ".npy"]
            path, data = _encoded(results[output], target / self._stems[source], choices)
            self._guard.reserve(path, f"output {output!r} of '{source}'")
            encoded[Path(path)] = data
        for result, data in encoded.items():
            result.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(result, data)


def _stems(files: list[Path]) -> dict[Path, str]:
    """Files that differ only in their endings keep those, so that no result replaces another."""
    stems = {path: path.stem for path in files}
    while True:
        counts = Counter(stem.casefold() for stem in stems.values())
        clashing = [
            p for p, stem in stems.items() if counts[stem.casefold()] > 1 and stem != p.name
        ]
        if not clashing:
            return stems
        stems |= {path: path.name for path in clashing}


def _encoded(array: NDArray[Any], stem: Path, choices: list[str]) -> tuple[str, bytes]:
    """In the first of the formats that can hold it."""
    *preferred, last = (f"{stem}{ending}" for ending in choices)
    for path in preferred:
        with suppress(ArmlabError):
            return path, encode_array(array, path)
    return last, encode_array(array, last)
