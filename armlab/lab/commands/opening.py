"""Commands that open files. Any order of them, or all at once, gives the same document."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from armlab.errors import ArgumentError, ArmlabError
from armlab.formats import registry
from armlab.formats.preprocessing import is_image_model
from armlab.formats.samples import sample_model
from armlab.graph.graph import graph_of, structure_of
from armlab.graph.structure import Structure
from armlab.lab.commands.data import give, with_structure
from armlab.lab.commands.models import attach, give_labels, learn_from_twin, why_labels_wait
from armlab.lab.document import Document, Labels, Origin, Rival, Settings, WeightFile, unread_values
from armlab.lab.inputs.feed import takes_pictures
from armlab.lab.inputs.files import File, Folder, digest_of
from armlab.lab.inputs.samples import drawn_seven
from armlab.lab.inputs.source import Source
from armlab.lab.preprocessing import with_stated_range
from armlab.memory import TensorInfo

# What a model does: replace the pipeline, follow a node, or be compared with it. A dropped one
# follows a node if there is a drawing to lose.
Role = Literal["replace", "follow", "compare", "drop"]

SAMPLE_TITLES = {
    "digits": "Digit classifier, float32",
    "digits_int8": "Digit classifier, int8",
    "mobilenet_v2": "MobileNetV2, trained (downloads 14 MB)",
    "mobilenet_v2_random": "MobileNetV2, random weights",
    "mobilenet_v2_random_int8": "MobileNetV2, random weights, int8",
}


@dataclass(frozen=True)
class Opened:
    """A pipeline or a model, read but not yet in a document."""

    structure: Structure
    origin: Origin
    weights: tuple[WeightFile, ...] = ()
    example: Source | None = None  # what to show it on, if the user has given nothing

    @classmethod
    def of_graph(cls, structure: Structure) -> "Opened":
        nodes = structure.nodes if is_image_model(graph_of(structure)) else ()
        return cls(structure.copy(), Origin(model_nodes=frozenset(nodes)))

    @classmethod
    def of_file(cls, file: File, signature: str | None = None) -> "Opened":
        file = file.loaded()
        options = {"signature": signature} if signature else {}
        structure = registry.read_graph(file.read(), file.path, **options)
        digest, told = digest_of(file.read()), f", signature={signature!r}" * bool(signature)
        weights = weight_file(f"al.load({file.path!r}{told})", structure, file.path, digest)
        if file.kind != "model":
            return cls(structure, Origin(file.name, Path(file.path), digest), (weights,))
        path = Path(file_name(Path(file.name).stem, ".json"))
        origin = Origin(file.name, path, None, frozenset(structure.nodes), file)
        return cls(structure, origin, (weights,))

    @classmethod
    def of_sample(cls, name: str) -> "Opened":
        model = structure_of(sample_model(name))
        origin = Origin(
            SAMPLE_TITLES[name].partition(" (")[0],
            Path(f"{name}.json"),
            None,
            frozenset(model.nodes),
        )
        weights = weight_file(f"al.sample_model({name!r})", model)
        return cls(model, origin, (weights,), drawn_seven() if name.startswith("digits") else None)


def new_document(settings: Settings | None = None) -> Document:
    """An empty pipeline on the test scene."""
    structure = Structure(inputs={"image": TensorInfo((480, 640, 3), "uint8")})
    return with_structure(Document(structure, {}, settings or Settings(), Origin()), structure)


def open_files(
    document: Document,
    given: Sequence[File | Folder],
    role: Role = "replace",
    target: str | None = None,
) -> Document:
    """`target` is the input that data goes to, or the value that a model follows."""
    files = [each.loaded() for each in given if isinstance(each, File)]
    graphs = [file for file in files if file.kind in registry.GRAPH_KINDS]
    labels = [file for file in files if file.kind == "labels"]
    data = [file for file in files if file not in graphs and file not in labels]
    folders = [each for each in given if isinstance(each, Folder)]
    if len(graphs) > 2 or len(labels) > 1:
        raise ArgumentError("give at most two models or pipelines, and one file of labels, at once")
    # Of two models, the smaller is likely the quantised one, whose errors are to be found.
    graphs.sort(key=lambda file: (len(file.read()), file.name))
    if len(graphs) == 2:
        document = open_graph(document, Opened.of_file(graphs.pop()), "compare")
        role = "replace" if role == "compare" else role
    for file in graphs:
        document = open_graph(document, Opened.of_file(file), role, target)
    if len(data) == 1 and not folders:
        document = give(document, Source.of_file(data[0]), target)
    elif data or folders:
        title = folders[0].title if len(folders) == 1 and not data else "the dropped files"
        folder = Folder.of(title, [*data, *(file for each in folders for file in each.files)])
        document = give(document, Source.of_folder(folder), target)
    for file in labels:
        names = registry.read_labels(file.read(), file.path)
        document = give_labels(document, Labels(file.name, names))
        if len(given) == 1 and (misfit := why_labels_wait(document)):
            raise misfit
    return learn_from_twin(document)


def open_graph(
    document: Document, opened: Opened, role: Role = "replace", after: str | None = None
) -> Document:
    if role == "compare":
        return learn_from_twin(
            replace(document, rival=Rival(opened.origin.title, opened.structure))
        )
    is_model = bool(opened.origin.model_nodes)
    if role == "follow" or (role == "drop" and is_model and document.is_drawn):
        weights = (*document.weight_files, *opened.weights)
        document = replace(attach(document, opened.structure, after), weight_files=weights)
    else:
        document = _replaced(document, opened)
    if document.waiting_labels:
        document = give_labels(document, document.waiting_labels)
    return learn_from_twin(document)


def open_example(document: Document, example: Opened) -> Document:
    """On its own data, of which its guide speaks. Undo brings the user's back."""
    return open_graph(replace(document, feeds={}), example)


def set_signature(document: Document, signature: str) -> Document:
    if (file := document.origin.model_file) is None:
        raise ArgumentError("no model file is open")
    return open_graph(document, Opened.of_file(file, signature))


def weight_file(
    expression: str, structure: Structure, path: str | None = None, digest: bytes | None = None
) -> WeightFile:
    names = {constant: name for name, constant in structure.constants.items()}
    return WeightFile(expression, names, path, digest)


def file_name(name: str, ending: str) -> str:
    return re.sub(r"[^\w-]+", "_", name) + ending


def _replaced(earlier: Document, opened: Opened) -> Document:
    """It has exactly the outputs that it names, if any, and the user's data where that fits."""
    structure = opened.structure.copy()
    if is_image_model(graph_of(structure)):
        structure = with_stated_range(structure)
    named = set(structure.outputs.values())
    document = replace(
        earlier,
        feeds={},
        origin=opened.origin,
        unwanted=frozenset(unread_values(structure)) - named if named else frozenset(),
        preprocessing=None,
        keep_float=frozenset(),
        weight_files=opened.weights,
    )
    document = with_structure(document, structure)
    if opened.example:
        document = give(document, opened.example)
    for name, feed in zip(list(document.feeds), earlier.feeds.values(), strict=False):
        if feed.source.origin != "sample":
            with suppress(ArmlabError):  # such as a photo for a model that takes sound
                document = _if_no_worse(document, give(document, feed.source, name), name)
    return document


def _if_no_worse(before: Document, after: Document, name: str) -> Document:
    """A folder of pictures stays even so, since its other files may fit."""
    has_folder = any(feed.source.folder for feed in after.feeds.values())
    if has_folder and takes_pictures(before.structure.inputs[name]):
        return after
    return after if len(after.inference.faults) <= len(before.inference.faults) else before
