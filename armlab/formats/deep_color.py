"""Colour of 16 bits a sample in PNG, TIFF and PPM files, of which Pillow keeps only the high byte.

The libraries are imported on first use, since few files need them.
"""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

_PNG_DEPTH = 24  # the byte of the header that has the bits in a sample
_FULL_SCALE = 65535


def read(image: Image.Image, data: bytes) -> NDArray[np.uint16] | None:
    """RGB or RGBA as stored, or None unless the file, opened as `image`, has deep colour."""
    if image.mode not in ("RGB", "RGBA"):
        return None
    if image.format == "PNG" and data[_PNG_DEPTH] == 16:
        from imagecodecs import png_decode

        pixels: NDArray[Any] = png_decode(data)
        return pixels[..., [0, 0, 0, 1]] if pixels.shape[2] == 2 else pixels
    if image.format == "TIFF" and 16 in image.getexif().get(ExifTags.Base.BitsPerSample, ()):
        from imagecodecs import tiff_decode

        pixels = tiff_decode(data)
        is_planar = image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2
        return (np.moveaxis(pixels, 0, -1) if is_planar else pixels)[..., : len(image.mode)]
    # Pillow's own decoders, which are not "raw", read the files whose white is not 255.
    if image.format == "PPM" and image.tile[0].codec_name != "raw":  # type: ignore[attr-defined]
        return _read_ppm(data)
    return None


def _read_ppm(data: bytes) -> NDArray[np.uint16] | None:
    """The file's white becomes 65,535, as Pillow has it for a gray file."""
    from netpbmfile import NetpbmFile

    with NetpbmFile(io.BytesIO(data)) as file:
        if file.maxval <= 255:
            return None
        pixels = file.asarray().reshape(-1, file.height, file.width, 3)[0]
        levels = np.minimum(pixels, file.maxval).astype(np.uint32)
        scaled = (levels * _FULL_SCALE + file.maxval // 2) // file.maxval
    return np.asarray(scaled, np.uint16)


def write(pixels: NDArray[np.uint16], pillow_name: str) -> bytes:
    if pillow_name == "PPM":
        height, width, _ = pixels.shape
        return f"P6\n{width} {height}\n{_FULL_SCALE}\n".encode() + pixels.astype(">u2").tobytes()
    from imagecodecs import png_encode, tiff_encode

    if pillow_name == "PNG":
        return bytes(png_encode(pixels))
    alpha = "unassalpha" if pixels.shape[2] == 4 else None
    return bytes(tiff_encode(pixels, photometric="rgb", planarconfig="contig", extrasample=alpha))
