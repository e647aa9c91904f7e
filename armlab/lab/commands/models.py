"""Commands that join a model to a drawing, name its classes, and learn its pixel range."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from armlab import ops
from armlab.errors import ArmlabError, GraphError, ShapeError
from armlab.formats.pixel_range import pixel_range
from armlab.formats.preprocessing import image_input, is_image_model, is_network
from armlab.graph.graph import Value, graph_of
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.lab.commands.data import set_pixel_range, with_structure
from armlab.lab.document import Document, Labels, name_output
from armlab.lab.inputs.feed import takes_pictures
from armlab.lab.pieces import rewire
from armlab.lab.preprocessing import GUESS, behind_photo, model_alone, with_stated_range
from armlab.memory import TensorInfo
from armlab.reports.answers import with_labels


def attach(document: Document, model: Structure, after: str | None) -> Document:
    """Feeds the model from the value `after`, through nodes for whatever does not fit yet."""
    if len(model.inputs) != 1 or not model.outputs:
        raise GraphError(
            f"only a model of one input can follow a node, and this has {len(model.inputs)}; "
            "open it on its own"
        )
    structure = document.structure.copy()
    x = graph_of(structure).values.get(after or "")
    if x is None:
        raise GraphError("select the node that is to feed the model; it must have no fault")
    try:
        results = _call(model, x)
    except ArmlabError as error:
        raise GraphError(
            f"the model cannot follow {after!r}: {error}. Select the node that is to feed it, "
            "or choose it under Open to replace this pipeline"
        ) from None
    for name, value in zip(model.outputs, results, strict=True):
        name_output(structure, value.name, name)
    return with_structure(document, structure)


def give_labels(document: Document, labels: Labels) -> Document:
    """Names the classes of the output that has as many. Until a model has, the labels wait."""
    if is_network(document.structure):
        with suppress(ShapeError):
            metadata, _ = with_labels(document.complete, labels.names, labels.file)
            structure = replace(document.structure.copy(), metadata=metadata)
            return replace(document, structure=structure, waiting_labels=None)
    return replace(document, waiting_labels=labels)


def why_labels_wait(document: Document) -> ShapeError | None:
    """None if there are none, or no model to which they could belong."""
    if (labels := document.waiting_labels) and is_network(document.structure):
        try:
            with_labels(document.complete, labels.names, labels.file)
        except ShapeError as misfit:
            return misfit
    return None


def learn_from_twin(document: Document) -> Document:
    """Where the pixel range is a guess, the same network in another type may know it."""
    twin = document.rival.model
    for entry, _, source, _ in document.pixel_ranges:
        if twin and source == GUESS and entry in document.inference.infos:
            ours = model_alone(document.complete, entry, entry)
            known = pixel_range(graph_of(ours), graph_of(twin))
            if known and _outline(ours) == _outline(twin):
                document = set_pixel_range(document, entry, known, document.rival.title)
    return document


def _outline(model: Structure) -> list[object]:
    """What quantising leaves as it is: the shapes of the inputs and of the weights."""
    weights = sorted(each.info.shape for each in model.constants.values() if each.array.ndim > 1)
    return [[info.shape for info in model.inputs.values()], weights]


def _call(model: Structure, x: Value) -> tuple[Value, ...]:
    (wanted,) = model.inputs.values()
    is_picture = is_image_model(graph_of(model)) and len(x.shape) < 4 and takes_pictures(x.info)
    if is_picture and x.dtype.name == "uint8" and x.info.quantization is None:
        model = _behind_pixels(with_stated_range(model), x.shape)
    else:
        x = _in_type(_sized(x, model) if is_picture else x, wanted)
    results = graph_of(model)(x)
    return results if isinstance(results, tuple) else (results,)


def _behind_pixels(model: Structure, shape: tuple[int, ...]) -> Structure:
    """As for a dropped photo, but with no resize if the pipeline has seen to that."""
    joined, made = behind_photo(model, np.broadcast_to(np.uint8(0), shape), None)
    first, (photo,) = made.nodes[0], joined.inputs
    if first.operator == "scale" and infer(joined).infos[first.name].shape == shape:
        rewire(joined, first.name, photo)
        joined.remove(first.name)
    return joined


def _sized(x: Value, model: Structure) -> Value:
    """The user has chosen the values' range, so only the size and the channels are fitted."""
    picture = image_input(model)
    assert picture is not None
    size = tuple(side or given for side, given in zip(picture.size, x.shape, strict=False))
    if x.shape[:2] != size:
        x = ops.scale(x, size, "area" if x.shape[0] >= 2 * size[0] else "bilinear")
    if picture.channels == 1 and x.shape[2:] == (3,):
        x = ops.convert_color(x, "rgb", "gray")
    elif picture.channels == 3 and len(x.shape) == 2:
        x = ops.convert_color(x, "gray", "rgb")
    return ops.transpose(x, (2, 0, 1)) if picture.channels_first else x


def _in_type(x: Value, wanted: TensorInfo) -> Value:
    if x.dtype.kind == "f" and wanted.quantization:
        x = ops.quantize(x, wanted.quantization, wanted.dtype.name)
    elif x.dtype != wanted.dtype and wanted.dtype.kind == "f":
        x = ops.dequantize(x) if x.info.quantization else ops.cast(x, wanted.dtype.name)
    return x
