"""Pixel formats: the shape of the uint8 tensor that holds a picture."""

from typing import Any, NamedTuple

import numpy as np

from armlab.errors import ArgumentError, DTypeError, ShapeError


class PixelFormat(NamedTuple):
    name: str
    channels: tuple[int, ...] = ()  # the last axis, if the samples of a pixel lie together
    half_rows: int = 2  # the tensor's rows for two rows of the picture
    even_height: bool = False
    even_width: bool = False

    def shape(self, height: int, width: int) -> tuple[int, ...]:
        if (self.even_height and height % 2) or (self.even_width and width % 2):
            sides = "height and width" if self.even_height else "width"
            raise ShapeError(f"{self.name} needs an even {sides}, not {height}×{width}")
        return (height * self.half_rows // 2, width, *self.channels)

    def size(self, shape: tuple[int, ...]) -> tuple[int, int]:
        """The picture's (height, width)."""
        return shape[0] * 2 // self.half_rows, shape[1]


PIXEL_FORMATS = {
    pixels.name: pixels
    for pixels in (
        PixelFormat("gray"),
        PixelFormat("rgb", (3,)),
        PixelFormat("rgba", (4,)),
        PixelFormat("uv", (2,)),
        PixelFormat("yuyv", (2,), even_width=True),
        PixelFormat("uyvy", (2,), even_width=True),
        PixelFormat("nv12", half_rows=3, even_height=True, even_width=True),
        PixelFormat("nv21", half_rows=3, even_height=True, even_width=True),
        PixelFormat("i420", half_rows=3, even_height=True, even_width=True),
        PixelFormat("yuv444", half_rows=6),
    )
}


def pixel_format_named(name: str) -> PixelFormat:
    if not isinstance(name, str) or name not in PIXEL_FORMATS:
        raise ArgumentError(f"pixel_format must be one of {', '.join(PIXEL_FORMATS)}, not {name!r}")
    return PIXEL_FORMATS[name]


def check_pixels(
    name: str, shape: tuple[int, ...], dtype: np.dtype[Any], layout: str | None
) -> str:
    """Raises unless such a tensor can hold a picture in this format. Returns its layout."""
    pixels = pixel_format_named(name)
    if dtype != np.uint8:
        raise DTypeError(f"{name} pixels are uint8, not {dtype}")
    expected_layout = "HWC" if pixels.channels else "HW"
    if (
        len(shape) != len(expected_layout)
        or layout not in (None, expected_layout)
        or pixels.shape(*pixels.size(shape)) != shape
    ):
        raise ShapeError(
            f"shape {shape} holds no {name} picture. "
            f"TensorInfo.image((height, width), {name!r}) gives the right one."
        )
    return expected_layout
