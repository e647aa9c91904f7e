"""`armlab run`: files in, files out."""

import os
from collections.abc import Collection, Sequence
from typing import Any

import click

from armlab.cli.plans import assign_files, plan_parameters, prepare
from armlab.cli.printing import print_line, print_table, shortened
from armlab.errors import ArgumentError
from armlab.formats.arrays import encode_array
from armlab.formats.files import as_path, write_atomically

_BEST_CLASSES = 5


@click.command()
@plan_parameters
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    metavar="[NAME=]FILE",
    help="An image or .npy file; repeat it for several outputs.",
)
def run(outputs: Sequence[str], **parameters: Any) -> None:
    """Run GRAPH on images, raw frames or .npy files of any size.

    A model gets a photo resized and normalised. A classifier with labels prints its best classes,
    and needs no -o.
    """
    graph, plan, arrays = prepare(**parameters)
    classes = {
        name: labels
        for name, labels in graph.labels.items()
        if plan.outputs[name].shape in ((len(labels),), (1, len(labels)))
    }
    if not outputs and not classes:
        raise click.UsageError("Missing option '-o' / '--output'.", click.get_current_context())
    if missing := [name for name in plan.inputs if name not in arrays]:
        raise ArgumentError(
            f"input {missing[0]!r} has no file; give one for each of {list(plan.inputs)}"
        )
    paths = _output_paths(outputs, plan.outputs)
    results = plan.run(**arrays)
    # All are encoded first, so that a result that its format cannot hold changes no file.
    files = {name: encode_array(results[name], path) for name, path in paths.items()}
    for name, path in paths.items():
        write_atomically(path, files[name])
        print_line(f"{path}: {name}, {results[name].dtype} {results[name].shape}")
    for name, labels in classes.items():
        quantization = plan.outputs[name].quantization
        scores = results[name] if quantization is None else quantization.dequantize(results[name])
        ranked = sorted(
            zip(labels, scores.ravel().tolist(), strict=True), key=lambda pair: -pair[1]
        )
        rows = [(label, f"{score:.3f}") for label, score in ranked[:_BEST_CLASSES]]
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
