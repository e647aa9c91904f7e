"""YUV inputs: a photo stands in for a camera's frame, and a raw frame gets its conversion."""

from dataclasses import replace

import numpy as np
from PIL import Image

from armlab import ops
from armlab.errors import GraphError
from armlab.formats.scene import draw_scene
from armlab.graph.structure import Node, Structure
from armlab.memory.pixels import PIXEL_FORMATS
from armlab.ui.editing.draft import Draft, Encoding, Feed
from armlab.ui.shared.pictures import Array, eight_bits

YUV = ("nv12", "nv21", "i420", "yuyv", "uyvy")


def encoding_read(structure: Structure, name: str) -> Encoding | None:
    """How a node reads the input, if as YUV."""
    for node in _converters(structure, name):
        if (source := node.parameters.get("source")) in YUV:
            given = node.parameters.get
            return Encoding(source, given("standard", "bt601"), given("full_range", False))
    return None


def follow_encodings(draft: Draft) -> None:
    """Gives each input its photo in the format that the pipeline reads it in."""
    for name, feed in list(draft.feeds.items()):
        wanted, photo = encoding_read(draft.structure, name), feed.photo or feed
        if wanted == feed.encoding or photo.kind not in ("image", "sample"):
            continue
        if wanted is None:
            draft.feed(name, photo)
        elif (frame := _encoded(photo, wanted)) is not None:
            draft.feed(name, replace(photo, array=frame, photo=photo, encoding=wanted))


def unconverted(draft: Draft) -> dict[str, str]:
    """The format of each input that holds a raw YUV frame, which nothing turns into colours."""
    return {
        name: feed.pixel_format
        for name, feed in draft.feeds.items()
        if feed.pixel_format in YUV and not encoding_read(draft.structure, name)
    }


def add_conversion(draft: Draft, name: str) -> str:
    """Converts an input's raw frame to RGB, for all that reads it. Returns the RGB value."""
    structure = draft.structure
    if (source := unconverted(draft).get(name)) is None:
        raise GraphError(f"{name!r} holds no raw frame to convert")
    readers = [node for node in structure.nodes.values() if name in node.inputs]
    value = draft.add("convert_color", after=name)
    structure.set_parameter(value, "source", source)
    structure.set_parameter(value, "target", "rgb")
    for node in readers:
        inputs = tuple(value if each == name else each for each in node.inputs)
        structure.nodes[node.name] = replace(node, inputs=inputs)
    return value


def _converters(structure: Structure, name: str) -> list[Node]:
    nodes = structure.nodes.values()
    return [node for node in nodes if node.operator == "convert_color" and node.inputs == (name,)]


def _encoded(photo: Feed, encoding: Encoding) -> Array | None:
    """None if it is no picture, which the node then says."""
    pixels, array = PIXEL_FORMATS[encoding.pixel_format], photo.array
    if array.ndim not in (2, 3) or min(array.shape[:2]) < 2:
        return None
    if photo.kind == "sample" and array.shape[2:] == pixels.channels:
        size = pixels.size(array.shape)  # the input was declared as a frame, and keeps its shape
        if size[0] % 2 or size[1] % 2 or array.dtype != np.uint8 or array.shape[0] < 3:
            return None
        rgb = draw_scene(*size)
    elif array.shape[2:] in ((), (3,), (4,)):
        rgb = np.asarray(Image.fromarray(eight_bits(array)).convert("RGB"))
    else:
        return None
    even = rgb[: len(rgb) // 2 * 2, : rgb.shape[1] // 2 * 2]
    source, standard, full_range = encoding
    frame = ops.convert_color(even, "rgb", source, standard=standard, full_range=full_range)
    return np.asarray(frame.numpy())
