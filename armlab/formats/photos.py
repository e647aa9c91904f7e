"""Puts a resize and a normalisation in front of a model, so that it takes a photo as it is."""

from typing import NamedTuple

from armlab import ops
from armlab.errors import ShapeError
from armlab.graph.graph import Graph, Value, structure_of
from armlab.graph.metadata import TensorMetadata
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo

_USUAL_MOMENT = (127.5,)  # gives -1 to 1, as most float models that say nothing expect


class _Picture(NamedTuple):
    size: tuple[int, ...]
    channels: int
    channels_first: bool


def _picture(info: TensorInfo) -> _Picture | None:
    match info.shape:
        case (1, height, width, (1 | 3) as channels):
            return _Picture((height, width), channels, False)
        case (1, 3, height, width):
            return _Picture((height, width), 3, True)
    return None


def is_network(structure: Structure) -> bool:
    """Whether it has layers with weights, or nodes of a model that armlab lacks."""
    layers = ("conv2d", "depthwise_conv2d", "fully_connected")
    return any(node.operator in layers or node.unsupported for node in structure.nodes.values())


def is_image_model(graph: Graph) -> bool:
    """Whether it is a network whose one input is one picture."""
    structure = structure_of(graph)
    pictures = [bool(_picture(info)) for info in structure.inputs.values()]
    return is_network(structure) and pictures == [True]


def behind_photo(model: Graph, shape: tuple[int, ...]) -> Graph:
    """A graph with the model's outputs, whose input "photo" is a uint8 image of that shape."""
    ((name, wanted),) = structure_of(model).inputs.items()
    picture = _picture(wanted)
    if picture is None or len(shape) not in (2, 3) or shape[2:] not in ((), (1,), (3,), (4,)):
        raise ShapeError(f"an image of shape {shape} cannot be fitted to {name!r} {wanted.shape}")
    graph = Graph()
    x = _sized(graph.input("photo", shape), picture)
    x = _in_type(x, wanted, model.metadata.tensor(name))
    results = model(ops.transpose(x, (2, 0, 1)) if picture.channels_first else x)
    values = results if isinstance(results, tuple) else (results,)
    for output, value in zip(structure_of(model).outputs, values, strict=True):
        graph.output(output, value)
    return graph


def _sized(photo: Value, picture: _Picture) -> Value:
    # Bilinear sampling would skip most pixels of a much larger photo.
    shrinks = all(given >= 2 * side for given, side in zip(photo.shape, picture.size, strict=False))
    x: Value = ops.scale(photo, picture.size, "area" if shrinks else "bilinear", name="resize")
    given = x.shape[2] if len(x.shape) == 3 else 1
    if given > 1 and picture.channels == 1:
        x = ops.convert_color(x, "rgba"[:given], "gray")
    elif given == 4:
        x = ops.strided_slice(x, stop=(*picture.size, 3), name="drop_alpha")
    if len(x.shape) == 2:
        x = ops.expand_dims(x, -1)
    if x.shape[2] < picture.channels:
        x = ops.concatenate([x] * picture.channels, -1, name="gray_to_rgb")
    return x


def _in_type(x: Value, wanted: TensorInfo, meaning: TensorMetadata) -> Value:
    """A uint8 model takes the pixels themselves, and an int8 one that says nothing 128 less."""
    dtype, is_told = wanted.dtype.name, bool(meaning.mean and meaning.std)
    if dtype == "uint8":
        return x
    if dtype == "int8" and not (is_told and wanted.quantization):
        x = ops.reinterpret(ops.quantize(x, (1, -128), name="to_int8"), None)
    elif wanted.dtype.kind == "f" or wanted.quantization:
        moments = (meaning.mean, meaning.std) if is_told else (_USUAL_MOMENT, _USUAL_MOMENT)
        x = ops.normalize(x, *moments)
        if wanted.quantization:
            x = ops.quantize(x, wanted.quantization, dtype)
    if x.dtype != dtype:
        x = ops.cast(x, dtype)
    return x
