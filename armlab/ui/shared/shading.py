"""Sampled values as small grey pictures."""

import math
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from armlab.memory import TensorInfo
from armlab.memory.info import padded_axes


class Picture(TypedDict):
    pixels: bytes  # RGBA
    columns: int


def picture_of(pixels: NDArray[np.uint8]) -> Picture:
    return Picture(pixels=pixels.tobytes(), columns=pixels.shape[1])


def shaded(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Opaque RGBA, from black at the lowest finite value to white at the highest."""
    with np.errstate(invalid="ignore"):  # stale bytes may read as signalling NaNs
        real = (np.abs(values) if values.dtype.kind == "c" else values).astype(np.float64)
    finite = real[np.isfinite(real)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
    real = np.nan_to_num(real, nan=low, neginf=low, posinf=high)
    pixels = np.full((*values.shape, 4), 255, np.uint8)
    pixels[..., :3] = ((real - low) * (255 / (high - low or 1)))[..., None]
    return pixels


def spread(start: int, stop: int, most: int) -> NDArray[np.int64]:
    """At most `most` evenly spaced whole numbers of [start, stop)."""
    count = min(most, stop - start)
    return start + np.arange(count) * (stop - start) // count


def width_and_channels(info: TensorInfo) -> tuple[int, int]:
    """How a packed tensor's elements make the rows of a picture."""
    _, axis = padded_axes(info)
    if info.layout is None and len(info.shape) > 2:
        axis = len(info.shape) - 2  # images and feature maps have their channels last
    width, *pixel = (1,) if axis is None else info.shape[axis:]
    return width, math.prod(pixel)
