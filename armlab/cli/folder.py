"""`armlab run` on a folder: one file after another, and a bad one loses nothing else."""

import os
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from armlab.cli.classes import best_classes
from armlab.cli.plans import Job
from armlab.cli.printing import counted, one_line, print_line, printable
from armlab.errors import ArgumentError, ArmlabError, FileError
from armlab.formats.files import as_path, write_atomically
from armlab.formats.preprocessing import is_network
from armlab.formats.registry import FRAME_KINDS, encode_array, endings, kind_of
from armlab.graph.graph import structure_of

ENDINGS = endings(*FRAME_KINDS, writable=True)


def run_folder(job: Job, name: str, targets: Mapping[str, str], ending: str | None) -> None:
    """Input `name` gets each file of its folder. `targets` has a folder for each output."""
    folder = as_path(job.paths[name])
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    files = [
        path
        for path in entries
        if kind_of(path.name, layout=job.layout) in FRAME_KINDS and not path.is_dir()
    ]
    if not files:
        raise ArgumentError(f"the folder '{folder}' holds no images, raw frames or .npy files")
    folders = {output: _checked_target(as_path(path), folder) for output, path in targets.items()}
    for target in folders.values():
        target.mkdir(parents=True, exist_ok=True)
    if ending is None and is_network(structure_of(job.graph)):
        ending = ".npy"  # its results are no pictures, even where they would fit one
    stems, failed = _stems(files), 0
    with _progress_bar() as bar:
        for path in bar.track(files):
            try:
                graph, plan, arrays = job.prepare(job.paths | {name: str(path)})
                plan.reset()
                results = plan.run(**arrays)
                choices = [ending] if ending else [path.suffix, ".png", ".npy"]
                # All are encoded first, so that a file gets all of its results or none.
                encoded = [
                    _encoded(results[output], target / stems[path], choices)
                    for output, target in folders.items()
                ]
                for result_path, data in encoded:
                    write_atomically(result_path, data)
            except ArmlabError as error:
                failed += 1
                cause = str(error) if f"'{path}'" in str(error) else f"'{path}': {error}"
                bar.console.print(f"armlab: {one_line(cause)}")
                continue
            for (label, score), *_ in best_classes(graph, plan, results).values():
                line = f"{path}: {label} {score:.3f}"
                if sys.stdout.isatty() and bar.console.is_terminal:
                    bar.console.print(printable(line))  # above the bar
                else:
                    print_line(line)
    passed_over = len(entries) - len(files)
    others = f", and passed over {counted(passed_over, 'other name')}" if passed_over else ""
    print_line(f"Ran {counted(len(files) - failed, 'file')} of '{folder}'{others}.")
    if failed:
        raise FileError(f"{failed:,} of {counted(len(files), 'file')} failed")


def _checked_target(target: Path, source: Path) -> Path:
    if os.path.realpath(target) == os.path.realpath(source):
        raise ArgumentError(f"results would overwrite the files of '{source}'; give another -o")
    if not target.is_dir() and (target.exists() or target.suffix.lower() in ENDINGS):
        raise ArgumentError(f"'{source}' is a folder, so -o needs a folder too, not '{target}'")
    return target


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


def _progress_bar() -> Progress:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
    return Progress(*columns, console=console, redirect_stdout=False, redirect_stderr=False)
