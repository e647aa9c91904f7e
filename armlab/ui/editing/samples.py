"""Data for an input that the user has given none yet."""

import math

import numpy as np
from PIL import Image, ImageDraw

from armlab.formats.scene import draw_scene
from armlab.graph.image_axes import image_axes
from armlab.graph.metadata import TensorMetadata
from armlab.memory import TensorInfo
from armlab.ui.shared.pictures import Array

_TONE_HERTZ = 440


def sample_for(info: TensorInfo, meaning: TensorMetadata) -> tuple[Array, str]:
    """The test scene at the input's size and in its type, or a tone, or a ramp; and its name."""
    count = math.prod(info.shape)
    if meaning.sample_rate and info.dtype.kind == "f":
        tone = np.sin(np.arange(count) * (2 * np.pi * _TONE_HERTZ / meaning.sample_rate)) / 2
        return tone.reshape(info.shape).astype(info.dtype), f"{_TONE_HERTZ} Hz tone"
    if not 2 <= len(info.shape) <= 4 or not count:
        return (np.arange(count) % 128).reshape(info.shape).astype(info.dtype), "ramp"
    axes = image_axes(info)
    scene = Image.fromarray(draw_scene(info.shape[axes.height], info.shape[axes.width]))
    channels = 1 if axes.channel is None else info.shape[axes.channel]
    pixels = np.atleast_3d(np.asarray(scene.convert({1: "L", 4: "RGBA"}.get(channels, "RGB"))))
    pixels = pixels.take(range(channels), axis=2, mode="wrap")
    if axes.channel != len(info.shape) - 1:
        pixels = np.moveaxis(pixels, 2, 0) if axes.channel else pixels[..., 0]
    if info.dtype.name in ("int8", "bool"):
        pixels = pixels >> (1 if info.dtype.name == "int8" else 7)
    return np.broadcast_to(pixels, info.shape).astype(info.dtype, order="C"), "test scene"


def drawn_seven() -> Array:
    """Light on dark, as the shipped digit classifiers read it."""
    image = Image.new("L", (112, 112))
    ImageDraw.Draw(image).line([(30, 26), (82, 24), (50, 94)], 255, 11, "curve")
    return np.asarray(image)
