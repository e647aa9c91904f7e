"""Image files, through Pillow. deep_color.py has the colour of 16 bits that it cannot keep."""

import codecs
import io
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from armlab.errors import (
    AllocationError,
    ArgumentError,
    ArmlabError,
    DTypeError,
    FormatError,
    ShapeError,
)
from armlab.formats import deep_color
from armlab.formats.files import FilePath, as_path, write_atomically
from armlab.memory.exhaustion import memory_to
from armlab.memory.tensor import Tensor

MAX_PIXELS = 150_000_000


@dataclass(frozen=True)
class _Format:
    pillow_name: str
    holds: tuple[str, ...]
    longest_side: int = 2**31 - 1
    options: dict[str, Any] = field(default_factory=dict)


_GRAY, _RGB, _RGBA = "uint8 gray", "uint8 RGB", "uint8 RGBA"
_GRAY_16, _GRAY_FLOAT, _BILEVEL = "uint16 gray", "float32 gray", "bool gray"
_RGB_16, _RGBA_16 = "uint16 RGB", "uint16 RGBA"
_CHANNEL_NAMES: dict[tuple[int, ...], str] = {(): "gray", (3,): "RGB", (4,): "RGBA"}

_JPEG = _Format("JPEG", (_GRAY, _RGB), 65_500, {"quality": 95})
_TIFF = _Format("TIFF", (_GRAY, _RGB, _RGBA, _GRAY_16, _RGB_16, _RGBA_16, _GRAY_FLOAT))
_FORMATS = {
    ".png": _Format("PNG", (_GRAY, _RGB, _RGBA, _GRAY_16, _RGB_16, _RGBA_16)),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".ppm": _Format("PPM", (_GRAY, _RGB, _GRAY_16, _RGB_16)),
    ".pnm": _Format("PPM", (_GRAY, _RGB, _GRAY_16, _RGB_16)),
    ".pgm": _Format("PPM", (_GRAY, _GRAY_16)),
    ".pbm": _Format("PPM", (_BILEVEL,)),
    ".pfm": _Format("PPM", (_GRAY_FLOAT,)),
    ".bmp": _Format("BMP", (_GRAY, _RGB)),
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": _Format("WEBP", (_GRAY, _RGB, _RGBA), 16_383, {"lossless": True, "exact": True}),
}
# Named, because some of Pillow's other readers start programs.
_READERS = ("PPM", "PNG", "JPEG", "BMP", "TIFF", "WEBP", "GIF")


def imwrite(path: FilePath, image: Tensor | ArrayLike) -> None:
    """Writes an image in the format that the file's ending names. A failure changes no file.

    An array that the format cannot hold is refused, and never converted.
    """
    path = as_path(path)
    with memory_to(f"write '{path}'"):
        write_atomically(path, encode(image, path.suffix, f"'{path}'"))


def decode(data: bytes, name: str) -> NDArray[Any]:
    subject = f"cannot read '{name}'"
    data = data.removeprefix(codecs.BOM_UTF8)  # editors put one before a typed Netpbm file
    if not data:
        raise FormatError(f"{subject}: the file is empty")
    too_large = f"{subject}: it is past the limit of {MAX_PIXELS:,} pixels; make it smaller first"
    try:
        # Pillow warns of large images and of damaged metadata, and reads both.
        with warnings.catch_warnings(action="ignore"), memory_to(f"read '{name}'"):
            image = Image.open(io.BytesIO(data), formats=_READERS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            deep = deep_color.read(image, data)
            return _shown_pixels(image) if deep is None else _upright(deep, image)
    except AllocationError:
        raise
    except Image.DecompressionBombError:
        raise FormatError(too_large) from None
    except UnidentifiedImageError:
        raise FormatError(
            f"{subject}: it is not an image, or its header is damaged; "
            "armlab reads PBM, PGM, PPM, PNG, JPEG, BMP, TIFF, WebP and GIF"
        ) from None
    except Exception as error:  # Pillow's decoders raise many kinds
        raise FormatError(f"{subject}: the image is cut short or damaged ({error})") from None


def _upright(pixels: NDArray[Any], image: Image.Image) -> NDArray[Any]:
    """EXIF's orientations 5 to 8 swap the axes, and each four then mirror in the same ways."""
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(pixels[::down, ::across])


def _shown_pixels(image: Image.Image) -> NDArray[Any]:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        return np.array(image)
    if image.mode.startswith("I"):
        return np.array(image).astype(np.uint16)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in ("1", "L") else "RGB"
    return np.array(image if image.mode == mode else image.convert(mode))  # it always copies


def encode(image: Tensor | ArrayLike, suffix: str, name: str = "the image") -> bytes:
    subject, suffix = f"cannot write {name}", suffix.lower()
    if suffix not in _FORMATS:
        raise ArgumentError(
            f"{subject}: {f'{suffix} is no image format' if suffix else 'it has no ending'}; "
            f"use one of {' '.join(_FORMATS)}"
        )
    target = _FORMATS[suffix]
    pixels = _as_pixels(image, subject)
    if pixels.dtype == np.bool_ and _BILEVEL not in target.holds:
        pixels = pixels * np.uint8(255)
    elif suffix == ".pbm" and _kind(pixels) == _GRAY and np.isin(pixels, (0, 255)).all():
        pixels = pixels == 255
    if _kind(pixels) not in target.holds:
        raise _cannot_hold(pixels, suffix, subject)
    if max(pixels.shape[:2]) > target.longest_side:
        raise ShapeError(
            f"{subject}: a {suffix} file is at most {target.longest_side:,} pixels a side, "
            f"and the shape is {pixels.shape}; use .png"
        )
    if _kind(pixels) in (_RGB_16, _RGBA_16):
        return deep_color.write(pixels, target.pillow_name)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, target.pillow_name, **target.options)
    return file.getvalue()


def _as_pixels(image: Tensor | ArrayLike, subject: str) -> NDArray[Any]:
    """A packed array of shape (H, W), (H, W, 3) or (H, W, 4), in the machine's byte order."""
    try:
        pixels = image.numpy() if isinstance(image, Tensor) else np.asarray(image)
    except ValueError as error:
        raise ShapeError(f"{subject}: {error}") from None
    if pixels.shape[2:] == (1,):
        pixels = pixels[:, :, 0]
    if pixels.ndim < 2 or pixels.shape[2:] not in _CHANNEL_NAMES or pixels.size == 0:
        raise ShapeError(
            f"{subject}: an image is (H, W), (H, W, 3) or (H, W, 4) with at least one pixel, "
            f"not {pixels.shape}; pick one plane, or save it as .npy with NumPy"
        )
    return np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))


def _kind(pixels: NDArray[Any]) -> str:
    return f"{pixels.dtype.name} {_CHANNEL_NAMES[pixels.shape[2:]]}"


def _cannot_hold(pixels: NDArray[Any], suffix: str, subject: str) -> ArmlabError:
    kind = _kind(pixels)
    fitting = [ending for ending, other in _FORMATS.items() if kind in other.holds]
    holds = "black and white (0 and 255)" if suffix == ".pbm" else ", ".join(_FORMATS[suffix].holds)
    problem = f"{subject}: a {suffix} file holds {holds}, not {kind}"
    if pixels.dtype == np.uint8:
        return ShapeError(f"{problem}; use {fitting[0]}")
    keep = f"{fitting[0]} or .npy" if fitting else ".npy"
    return DTypeError(
        f"{problem}; bring the values into 0 to 255 and cast them to uint8, "
        f"or keep them exact in a {keep} file"
    )
