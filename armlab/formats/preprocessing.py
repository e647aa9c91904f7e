"""`armlab.preprocess`: the nodes that turn a photo or a camera frame into a model's input."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab import ops
from armlab.errors import DTypeError, PixelRangeError, ShapeError
from armlab.formats.pixel_range import PixelRange, given_range, pixel_range
from armlab.graph.graph import Graph, Value, structure_of
from armlab.graph.structure import Structure
from armlab.memory import Tensor, TensorInfo
from armlab.memory.info import describe
from armlab.memory.pixels import check_pixels

_PLAIN_FORMATS = (None, "gray", "rgb", "rgba")


class ImageInput(NamedTuple):
    """The picture that a model takes."""

    size: tuple[int | None, int | None]  # None for a side that may have any length
    channels: int
    channels_first: bool


def image_input(structure: Structure) -> ImageInput | None:
    """None, unless the graph's only input is a batch of one picture."""
    if len(structure.inputs) != 1:
        return None
    ((name, info),) = structure.inputs.items()
    free = structure.metadata.tensor(name).free_axes
    lengths = [None if axis in free else length for axis, length in enumerate(info.shape)]
    match lengths:
        case (1 | None, height, width, (1 | 3) as channels):
            return ImageInput((height, width), channels, False)
        case (1 | None, 3, height, width):
            return ImageInput((height, width), 3, True)
    return None


def is_network(structure: Structure) -> bool:
    """Whether it has layers with weights, or a model's nodes that armlab does not support."""
    layers = ("conv2d", "conv1d", "depthwise_conv2d", "fully_connected", "batch_matmul")
    return any(node.operator in layers or node.unsupported for node in structure.nodes.values())


def is_image_model(graph: Graph) -> bool:
    """Whether it is a network whose one input is one picture."""
    structure = structure_of(graph)
    return is_network(structure) and image_input(structure) is not None


def preprocess(
    model: Graph,
    image: Tensor | NDArray[Any] | Sequence[int],
    *,
    pixel_format: str | None = None,
    pixels: tuple[float, float] | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
) -> Graph:
    """A graph with the model's outputs, whose input "photo" takes images like `image`.

    `image` is gray, RGB or RGBA in uint8 or uint16, or the shape of a uint8 image. A camera frame
    needs its `pixel_format`, unless it is a tensor that has one. Ordinary nodes in front of the
    model convert, resize, normalise and quantise it. A model of any size gets the whole image.
    Compiled for another shape, the graph takes any other gray, RGB or RGBA image too.

    The model's metadata or its input's quantisation says what values it expects. Where nothing
    does, a `PixelRangeError` asks for `pixels`, the values of black and of white, or for the `mean`
    and `std` of (pixel - mean) / std, with pixels from 0 to 255. These also overrule the file.
    """
    structure = structure_of(model)
    if (picture := image_input(structure)) is None:
        has = ", ".join(f"{name!r} {describe(info)}" for name, info in structure.inputs.items())
        raise ShapeError(
            "preprocess needs a model whose only input is one picture, such as (1, H, W, 3), "
            f"but this one takes {has or 'nothing'}"
        )
    ((name, wanted),) = structure.inputs.items()
    graph = Graph()
    x = _resized(_photo(graph, image, pixel_format), picture)
    if (expected := given_range(pixels, mean, std) or pixel_range(model)) is None:
        raise PixelRangeError(
            f"the model does not say what values its input {name!r} expects; give those of black "
            "and white, as in pixels=(0, 1), (-1, 1) or (0, 255), or give mean= and std="
        )
    x = ops.convert_pixels(x, "gray" if picture.channels == 1 else "rgb")
    if picture.channels == 1:
        x = ops.expand_dims(x, -1, name="channel_axis")
    x = _in_range(x, wanted, expected)
    if picture.channels_first:
        x = ops.transpose(x, (2, 0, 1))
    results = model(ops.expand_dims(x, 0, name="batch_axis"))
    values = results if isinstance(results, tuple) else (results,)
    for output, value in zip(structure.outputs, values, strict=True):
        graph.output(output, value)
    return graph


def _photo(
    graph: Graph, image: Tensor | NDArray[Any] | Sequence[int], pixel_format: str | None
) -> Value:
    """Declares the input, and gives it as gray, RGB or RGBA."""
    if isinstance(image, Tensor):
        info, pixel_format = image.info, pixel_format or image.info.pixel_format
    elif isinstance(image, Sequence):
        info = TensorInfo(image, "uint8")
    else:
        info = TensorInfo(np.shape(image), np.asarray(image).dtype)
    if info.dtype.name not in ("uint8", "uint16"):
        raise DTypeError(f"preprocess takes uint8 or uint16 pixels, not {info.dtype}")
    if pixel_format is not None:
        check_pixels(pixel_format, info.shape, info.dtype, None)
    x = graph.input("photo", info.shape, info.dtype)
    if pixel_format not in _PLAIN_FORMATS:
        x = ops.convert_color(x, pixel_format, "rgb", name="to_rgb")
    if len(x.shape) not in (2, 3) or x.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ShapeError(
            f"an image is (H, W), (H, W, 3) or (H, W, 4), not {x.shape}; "
            "a camera frame needs its pixel_format"
        )
    return x


def _resized(photo: Value, picture: ImageInput) -> Value:
    if picture.size == (None, None):
        return photo
    sides = [(side or given, given) for side, given in zip(picture.size, photo.shape, strict=False)]
    # Bilinear sampling would skip most pixels of a much larger photo.
    how = "area" if all(given >= 2 * side for side, given in sides) else "bilinear"
    resized: Value = ops.scale(photo, [side for side, _ in sides], how, name="resize")
    return resized


def _in_range(x: Value, wanted: TensorInfo, expected: PixelRange) -> Value:
    """Where the input's 256 levels span the range, the pixels are those levels already."""
    dtype = wanted.dtype.name
    is_own = expected.source in ("quantisation", "type")
    if dtype == "uint8" and (is_own or expected.source == "metadata"):
        return x
    if dtype == "int8" and is_own:
        x = ops.reinterpret(ops.quantize(x, (1, -128), name="to_int8"), None)
    elif expected.source != "type":
        x = ops.normalize(x, expected.mean, expected.std)
        if wanted.quantization:
            x = ops.quantize(x, wanted.quantization, dtype)
    if x.dtype != dtype:
        x = ops.cast(x, dtype)
    return x
