"""`armlab run`: files in, files out."""

import os
from collections.abc import Collection, Sequence
from typing import Any

import click

from armlab.cli.classes import best_classes, classifier_labels
from armlab.cli.folder import ENDINGS, run_folder
from armlab.cli.plans import Job, assign_files, plan_parameters
from armlab.cli.printing import print_line, print_table, shortened
from armlab.errors import ArgumentError
from armlab.formats.files import as_path, write_atomically
from armlab.formats.registry import encode_array


@click.command()
@plan_parameters
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="[NAME=]FILE",
    help="An image, a .npy file or a folder; repeat it for several outputs.",
)
@click.option(
    "--ending",
    type=click.Choice([ending[1:] for ending in ENDINGS], case_sensitive=False),
    help="Of a folder's results; by default that of each file, if it can hold them.",
)
def run(outputs: Sequence[str], ending: str | None, **parameters: Any) -> None:
    """Run GRAPH on images, raw frames or .npy files of any size, or on a folder of them.

    A model gets a photo resized and normalised. A classifier with labels prints its best classes,
    and needs no -o.
    """
    job, context = Job(**parameters), click.get_current_context()
    folders = [name for name, path in job.paths.items() if as_path(path).is_dir()]
    if len(folders) > 1:
        raise ArgumentError(f"only one input can be a folder, but {folders} are")
    if ending and not folders:
        raise click.UsageError("--ending is for a folder; a file's own ending counts.", context)
    # For a folder, this has a fault of the graph or an option said once, and not for each file.
    graph, plan, arrays = job.prepare({} if folders else job.paths)
    if not outputs and not classifier_labels(graph, plan):
        raise click.UsageError("Missing option '-o' / '--output'.", context)
    if missing := [name for name in job.graph.inputs if name not in job.paths]:
        raise ArgumentError(
            f"input {missing[0]!r} has no file; give one for each of {list(plan.inputs)}"
        )
    paths = _output_paths(outputs, plan.outputs)
    if folders:
        run_folder(job, folders[0], paths, ending and f".{ending}")
        return
    results = plan.run(**arrays)
    # All are encoded first, so that a result that its format cannot hold changes no file.
    files = {name: encode_array(results[name], path) for name, path in paths.items()}
    for name, path in paths.items():
        write_atomically(path, files[name])
        print_line(f"{path}: {name}, {results[name].dtype} {results[name].shape}")
    for name, ranked in best_classes(graph, plan, results).items():
        rows = [(label, f"{score:.3f}") for label, score in ranked]
        print_table([shortened(name), "score"], rows, numeric={"score"})


def _output_paths(arguments: Sequence[str], names: Collection[str]) -> dict[str, str]:
    paths = assign_files(arguments, names, "output")
    if len(paths) < len(names) and any(path in arguments for path in paths.values()):
        raise ArgumentError(
            f"the graph's outputs are {list(names)}; "
            "give -o FILE for each, or pick some with -o NAME=FILE"
        )
    seen: dict[str, str] = {}
    for name, path in paths.items():
        if (other := seen.setdefault(os.path.realpath(as_path(path)), name)) != name:
            raise ArgumentError(f"outputs {other!r} and {name!r} would both be written to '{path}'")
    return paths
