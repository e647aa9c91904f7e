"""`armlab run` on a video or a sound: a frame after another, with state carried between them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.cli.answers import find_answers, run_and_draw
from armlab.cli.inputs import LoadedGraph
from armlab.cli.outputs import missing_output
from armlab.cli.printing import counted, print_line, progress_bar
from armlab.errors import ArgumentError, FormatError
from armlab.formats.clips.sound import Pieces
from armlab.formats.clips.video import Video
from armlab.formats.clips.video_writer import WRITTEN, VideoWriter
from armlab.formats.files import write_atomically
from armlab.formats.registry import encode_array, kind_of
from armlab.memory.exhaustion import memory_to


class _ArrayWriter:
    """Stacks the frames' results along a new first axis."""

    def __init__(self, name: str) -> None:
        self._name, self._arrays = name, list[NDArray[Any]]()

    def add(self, array: NDArray[Any]) -> None:
        self._arrays.append(array)

    def finish(self) -> bytes:
        with memory_to(f"write '{self._name}'"):
            return encode_array(np.stack(self._arrays), self._name)


def run_clip(
    loaded: LoadedGraph, name: str, clip: Video | Pieces, targets: Mapping[str, str]
) -> None:
    """Input `name` gets each frame. A cut file's good frames are written before it fails."""
    path = loaded.paths[name]
    writers = {output: _writer(target, clip.rate, path) for output, target in targets.items()}
    count, cut = 0, None
    with progress_bar() as bar:
        try:
            for prepared in bar.track(loaded.prepare_each(name, clip), clip.count):
                results = run_and_draw(prepared)
                for output, writer in writers.items():
                    writer.add(results[output])
                if not (answers := find_answers(prepared, results, bool(targets))) and not targets:
                    raise missing_output(loaded.structure)
                for answer in answers:
                    print_line(f"{clip.seconds(count):8.2f} s  {answer.summary}", bar)
                count += 1
        except FormatError as error:
            if not count:
                raise
            cut = error
    files = {targets[output]: writer.finish() for output, writer in writers.items()}
    for target, data in files.items():
        write_atomically(target, data)
    unit, written = "frame" if isinstance(clip, Video) else "piece", " and ".join(files)
    print_line(f"Ran {counted(count, unit)} of '{path}'{written and f', and wrote {written}'}.")
    if cut:
        raise cut


def _writer(target: str, rate: float, clip: str) -> VideoWriter | _ArrayWriter:
    if kind_of(target) == "video":
        return VideoWriter(target, rate)
    if kind_of(target) == "array":
        return _ArrayWriter(target)
    raise ArgumentError(
        f"'{clip}' gives a result for each frame, which '{target}' cannot hold; end its name with "
        f".npy, or with one of {' '.join(WRITTEN)}"
    )
