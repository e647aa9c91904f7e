"""Commands of the Quantise tab."""

from dataclasses import replace
from pathlib import Path

from armlab.evaluation.accuracy import Case
from armlab.formats.registry import Data
from armlab.graph.structure import Structure
from armlab.lab.commands.data import give
from armlab.lab.commands.opening import Opened, open_graph
from armlab.lab.document import Document, Origin, Rival
from armlab.lab.inputs.files import File
from armlab.lab.inputs.source import Source


def set_kept(document: Document, layer: str, is_kept: bool) -> Document:
    others = document.keep_float - {layer}
    return replace(document, keep_float=others | {layer} if is_kept else others)


def open_quantized(document: Document, small: Structure, exact: Structure) -> Document:
    """It takes the pipeline's place, and Compare holds it against the float model."""
    path = Path(f"{document.origin.path.stem}_int8.json")
    nodes = frozenset(small.nodes if document.origin.model_nodes else ())
    origin = Origin(f"{document.title}, quantised", path, None, nodes)
    rival = Rival(document.title, exact)
    return replace(open_graph(document, Opened(small, origin)), rival=rival)


def show_case(document: Document, case: Case) -> Document:
    """Feeds the pipeline one of an evaluation's samples."""
    if case.path is not None:
        return give(document, Source.of_file(File(str(case.path))))
    for name, array in zip(list(document.structure.inputs), case.inputs, strict=False):
        document = give(document, Source(case.name, Data("array", array), "sample"), name)
    return document
