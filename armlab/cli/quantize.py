"""`armlab quantize` and `armlab evaluate`."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

import armlab as al
from armlab.cli.options import PlanCommand, json_option, pixel_options
from armlab.cli.outputs import OutputGuard
from armlab.cli.printing import counted, one_line, print_json, print_line, print_table, shortened
from armlab.errors import ArgumentError, MissingFileError, PixelRangeError
from armlab.formats import registry
from armlab.formats.files import as_path, read_bytes
from armlab.graph.graph import structure_of
from armlab.reports.answers import with_labels
from armlab.reports.units import format_bytes
from armlab.transforms.builder import LAYERS
from armlab.transforms.channels_last import SUFFIX

if TYPE_CHECKING:
    from armlab.evaluation.accuracy import Evaluation

_FIGURES = ("top1", "top5", "float_top1", "agreement", "snr")
_WORST_PRINTED = 5
_labels_option = click.option("--labels", metavar="FILE", help="The names of the model's classes.")


@click.command(cls=PlanCommand)
@click.argument("model")
@click.argument("samples")
@click.option("-o", "--output", required=True, metavar="FILE", help="A .tflite or a .json file.")
@click.option("--keep-float", multiple=True, metavar="LAYER", help="A name or pattern; repeatable.")
@click.option("--accuracy", type=float, help="Keep layers in float until top-1 is this, as 0.95.")
@click.option("--snr", type=float, metavar="DB", help="Or until the outputs are this exact.")
@click.option("--float-io", is_flag=True, help="Keep the inputs and the outputs in float.")
@click.option("--signature", metavar="NAME", help="Of a model that has several.")
@_labels_option
@pixel_options
def quantize(
    model: str, samples: str, output: str, signature: str | None, labels: str | None, **options: Any
) -> None:
    """Make an int8 model of the float MODEL.

    SAMPLES is a folder of pictures or .npy files like its real inputs, or one .npy file of many.
    """
    OutputGuard(filter(None, [model, samples, labels])).reserve(output, "-o")
    if as_path(output).suffix.lower() not in (
        endings := registry.endings(*registry.GRAPH_KINDS, writable=True)
    ):
        raise ArgumentError(f"cannot write '{output}': end its name with {' or '.join(endings)}")
    if not as_path(output).resolve().parent.is_dir():
        raise MissingFileError(f"cannot write '{output}': its folder does not exist")
    graph = _load(model, signature, labels)
    with _reporting():
        small = al.quantize(graph, samples, **options)
    small.save(output)
    values = small.values
    layers = [node.outputs[0] for node in small.nodes if node.operator in LAYERS]
    floats = [name.removesuffix(SUFFIX) for name in layers if values[name].dtype.kind == "f"]
    before, after = (
        format_bytes(as_path(path).stat().st_size) if as_path(path).is_file() else "?"
        for path in (model, output)
    )
    print_line(f"Wrote '{output}': {after}, from {before}.")
    print_line(
        f"{len(layers) - len(floats):,} of {counted(len(layers), 'layer')} with weights are int8."
    )
    for name in floats:
        print_line(f"In float: {shortened(name)}")
    print_line(f"To see what it costs: armlab evaluate {output} OTHER_SAMPLES --reference {model}")


@click.command(cls=PlanCommand)
@click.argument("model")
@click.argument("samples")
@click.option("--reference", metavar="MODEL", help="The float model to hold it against.")
@_labels_option
@pixel_options
@json_option
def evaluate(
    model: str,
    samples: str,
    reference: str | None,
    labels: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Say how often MODEL is right.

    SAMPLES is a folder with a subfolder for each class, or a table of files and labels. Without
    labels, it says how often MODEL agrees with the --reference.
    """
    exact = al.load(reference) if reference else None
    with _reporting():
        found = al.evaluate(_load(model, None, labels), samples, reference=exact, **options)
    if as_json:
        print_json(_as_json(found))
        return
    for line in (repr(found).splitlines()[0], *found.caveats):
        print_line(line)
    rows = [
        [case.name, found.classes[case.expected], found.classes[case.predicted]]
        for case in found.worst[:_WORST_PRINTED]
        if case.expected is not None and case.predicted is not None
    ]
    if rows:
        print_table(["worst cases", "expected", "predicted"], rows)


def _load(path: str, signature: str | None, labels: str | None) -> al.Graph:
    graph = al.load(path, signature=signature)
    if labels is not None:
        structure, names = structure_of(graph), registry.read_labels(read_bytes(labels), labels)
        structure.metadata, _ = with_labels(structure, names, labels)
    return graph


@contextmanager
def _reporting() -> Iterator[None]:
    """Says in the command line's own words which files were skipped, and what is missing."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        try:
            yield
        except PixelRangeError:
            raise PixelRangeError(
                "the model does not say what values it expects; give those of black and white, "
                "as in --pixels 0 1, or give --mean and --std"
            ) from None
    for warning in caught:
        click.echo(f"armlab: {one_line(str(warning.message))}", err=True)


def _as_json(found: "Evaluation") -> dict[str, Any]:
    figures = {name: getattr(found, name) for name in _FIGURES}
    return {
        "count": found.count,
        **{name: n if n is not None and math.isfinite(n) else None for name, n in figures.items()},
        "confusion": [
            {"expected": found.classes[a], "predicted": found.classes[b], "count": count}
            for (a, b), count in sorted(found._pairs.items())
        ],
        "worst": [case.name for case in found.worst],
        "skipped": found.skipped,
        "caveats": found.caveats,
    }
