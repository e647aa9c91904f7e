"""`armlab run`: files in, files out."""

from collections.abc import Sequence
from typing import Any

import click

from armlab.cli.answers import find_answers, run_and_draw
from armlab.cli.clip import run_clip
from armlab.cli.folder import ENDINGS, run_folder
from armlab.cli.inputs import LoadedGraph
from armlab.cli.options import assign_files, plan_command, shown_names, target_option
from armlab.cli.outputs import OutputGuard, missing_output
from armlab.cli.printing import print_line
from armlab.cli.watching import DRAWING
from armlab.errors import ArgumentError
from armlab.formats.files import as_path, write_atomically
from armlab.formats.registry import encode_array


@plan_command
@target_option
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="[NAME=]FILE",
    help="An image, a .npy file, a video or a folder; repeat it for several outputs.",
)
@click.option(
    "--draw",
    metavar="FILE",
    help="An image, a video or a folder: the photo, with its boxes, keypoints or components.",
)
@click.option("--labels", metavar="FILE", help="The names of a model's classes.")
@click.option(
    "--ending",
    type=click.Choice([ending[1:] for ending in ENDINGS], case_sensitive=False),
    help="Of a folder's results; by default that of each file, if it can hold them.",
)
def run(outputs: Sequence[str], draw: str | None, ending: str | None, **parameters: Any) -> None:
    """Run GRAPH on images, raw frames or .npy files of any size, or on a folder of them.

    A video or a sound runs a frame or a piece at a time, with state carried between them.

    A model gets a photo or a frame converted, resized and normalised. A classifier prints its best
    classes and a detector what it found, so they need no -o. A detector's raw outputs get the
    decoder that their shapes suggest.
    """
    loaded = LoadedGraph(answers=True, draws=draw is not None, **parameters)
    structure = loaded.structure
    folders = [name for name, path in loaded.paths.items() if as_path(path).is_dir()]
    if len(folders) > 1:
        raise ArgumentError(f"only one input can be a folder, but {folders} are")
    if ending and not folders:
        raise click.UsageError("--ending is for a folder; a file's own ending counts.")
    if missing := [name for name in structure.inputs if name not in loaded.paths]:
        aliases = structure.input_aliases()
        raise ArgumentError(
            f"input {shown_names(missing, aliases)[0]!r} has no file; "
            f"give one for each of {shown_names(structure.inputs, aliases)}"
        )
    aliases = structure.output_aliases()
    titles = dict(zip(structure.outputs, shown_names(structure.outputs, aliases), strict=True))
    paths = assign_files(outputs, structure.outputs, aliases, "output")
    if len(paths) < len(titles) and any(path in outputs for path in paths.values()):
        raise ArgumentError(
            f"the graph's outputs are {list(titles.values())}; "
            "give -o FILE for each, or pick some with -o NAME=FILE"
        )
    if draw is not None:
        paths[DRAWING], titles[DRAWING] = draw, "what was found"
    if loaded.decoder:
        print_line(f"Decoded as {loaded.decoder.title}, which the outputs' shapes suggest.")
    guard = OutputGuard(loaded.files_read)
    for name, path in paths.items():
        guard.reserve(path, f"output {titles[name]!r}")
    if clips := loaded.open_clips():
        if len(clips) + len(folders) > 1:
            raise ArgumentError(
                f"only one input can be a clip or a folder, not {[*clips, *folders]}"
            )
        run_clip(loaded, *clips.popitem(), paths)
        return
    if folders:
        run_folder(loaded, folders[0], paths, ending and f".{ending}")
        return
    prepared = loaded.prepare(loaded.paths)
    results = run_and_draw(prepared)
    if not (answers := find_answers(prepared, results, bool(paths))) and not paths:
        raise missing_output(structure)
    # All are encoded first, so that a result that its format cannot hold changes no file.
    files = {name: encode_array(results[name], path) for name, path in paths.items()}
    for name, path in paths.items():
        write_atomically(path, files[name])
        print_line(f"{path}: {titles[name]}, {results[name].dtype} {results[name].shape}")
    for answer in answers:
        answer.print()
