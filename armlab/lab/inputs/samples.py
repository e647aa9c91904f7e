"""Data for an input that the user has given none yet."""

import math

import numpy as np
from PIL import Image, ImageDraw

from armlab.formats.clips.sound import in_type, stated_rate
from armlab.formats.preprocessing import is_image_model, is_network
from armlab.formats.registry import Data
from armlab.formats.scene import draw_scene
from armlab.graph.graph import graph_of
from armlab.graph.image_axes import image_axes
from armlab.graph.inference import infer
from armlab.graph.structure import Structure
from armlab.lab.inputs.feed import encoding_of
from armlab.lab.inputs.source import Array, Source
from armlab.lab.preprocessing import preprocessing_for
from armlab.memory import TensorInfo
from armlab.memory.pixels import PIXEL_FORMATS
from armlab.runtime.compile import compile

SCENE = "test scene"
_TONE_HERTZ = 440
_LENGTHS, _MOST_ELEMENTS = (64, 1024, 16384), 2**22  # to try for a free axis


def sample_for(structure: Structure, name: str) -> Source:
    """The test scene at the input's size and in its type, or a tone, ones or a ramp."""
    if is_image_model(graph_of(structure)):  # it gets the scene as it would get a photo
        scene = draw_scene()
        nodes = compile(graph_of(preprocessing_for(structure, scene)))
        return _sample(SCENE, nodes.run(scene)[name])
    if size := _frame_size(structure, name):
        return Source(SCENE, Data("picture", draw_scene(*size)), "sample")
    info, rate = _long_enough(structure, name), stated_rate(structure, name)
    count = math.prod(info.shape)
    if rate and (info.dtype.kind == "f" or info.dtype == "int16"):
        tone = np.sin(np.arange(count) * (2 * np.pi * _TONE_HERTZ / rate)) / 2
        return _sample(f"{_TONE_HERTZ} Hz tone", in_type(tone.reshape(info.shape), info.dtype.name))
    if _takes_tokens(structure, info):  # valid as a word, as a mask and as a segment
        return _sample("ones", np.ones(info.shape, info.dtype))
    if not 2 <= len(info.shape) <= 4 or not count:
        return _sample("ramp", (np.arange(count) % 128).reshape(info.shape).astype(info.dtype))
    return _sample(SCENE, _scene_as(info))


def drawn_seven() -> Source:
    """Light on dark, as the shipped digit classifiers read it."""
    image = Image.new("L", (112, 112))
    ImageDraw.Draw(image).line([(30, 26), (82, 24), (50, 94)], 255, 11, "curve")
    return Source("drawn 7", Data("picture", np.asarray(image)), "sample")


def _sample(name: str, array: Array) -> Source:
    return Source(name, Data("array", array), "sample")


def _takes_tokens(structure: Structure, info: TensorInfo) -> bool:
    return info.dtype.name in ("int32", "int64") and len(info.shape) == 2 and is_network(structure)


def _long_enough(structure: Structure, name: str) -> TensorInfo:
    """A model's file gives a free axis the length 1, at which its layers may not fit."""
    declared = structure.inputs[name]
    free = set(structure.metadata.tensor(name).free_axes) - {0}
    shapes = (
        [n if axis in free else side for axis, side in enumerate(declared.shape)] for n in _LENGTHS
    )
    longer = [
        TensorInfo(
            shape, declared.dtype, layout=declared.layout, quantization=declared.quantization
        )
        for shape in shapes
        if free and math.prod(shape) <= _MOST_ELEMENTS
    ]
    if not longer:
        return declared
    choices = [*longer, declared] if _takes_tokens(structure, declared) else [declared, *longer]
    return min(choices, key=lambda info: len(infer(structure, {name: info}).faults))


def _frame_size(structure: Structure, name: str) -> tuple[int, int] | None:
    """The size of the picture in an input that is declared as a YUV frame."""
    info, encoding = structure.inputs[name], encoding_of(structure, name)
    if encoding is None or info.dtype != np.uint8 or len(info.shape) < 2:
        return None
    pixels = PIXEL_FORMATS.get(encoding.pixel_format, PIXEL_FORMATS["gray"])  # as a mosaic is
    height, width = pixels.size(info.shape)
    is_whole = height and not (height % 2 or width % 2)
    return (height, width) if is_whole and pixels.shape(height, width) == info.shape else None


def _scene_as(info: TensorInfo) -> Array:
    axes = image_axes(info)
    scene = Image.fromarray(draw_scene(info.shape[axes.height], info.shape[axes.width]))
    channels = 1 if axes.channel is None else info.shape[axes.channel]
    pixels = np.atleast_3d(np.asarray(scene.convert({1: "L", 4: "RGBA"}.get(channels, "RGB"))))
    pixels = pixels.take(range(channels), axis=2, mode="wrap")
    if axes.channel != len(info.shape) - 1:
        pixels = np.moveaxis(pixels, 2, 0) if axes.channel else pixels[..., 0]
    if info.dtype.name in ("int8", "bool"):
        pixels = pixels >> (1 if info.dtype.name == "int8" else 7)
    return np.broadcast_to(pixels, info.shape).astype(info.dtype, order="C")
