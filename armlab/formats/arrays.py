"""Files that hold one array: NumPy's .npy, a raw camera frame, or an image."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError, ArmlabError, FormatError
from armlab.formats import images, raw
from armlab.formats.files import FilePath, as_path, read_bytes
from armlab.formats.raw import RawLayout
from armlab.graph.operator import blame
from armlab.memory import Tensor, TensorInfo
from armlab.memory.pixels import PIXEL_FORMATS


def is_npy(path: FilePath) -> bool:
    return as_path(path).suffix.lower() == ".npy"


def imread(
    path: FilePath,
    *,
    size: tuple[int, int] | None = None,
    pixel_format: str | None = None,
    pitch: int | None = None,
    frame: int | None = None,
) -> Tensor:
    """Reads an image as a viewer shows it: upright, and (H, W), (H, W, 3) RGB or (H, W, 4) RGBA.

    Reads PBM, PGM, PPM, PNG, JPEG, BMP, TIFF, WebP and GIF of up to 150 million pixels. The result
    is uint8, except that a gray file of more than 8 bits keeps its depth. A .npy file gives its
    array as it is.

    A raw camera frame needs its `size`, (height, width), and `pixel_format`, unless it is named
    like "a_640x480.nv12". `pitch` is the bytes from row to row, and `frame` picks one of several.
    The result has its rows packed, and its colours as they are.
    """
    path, layout = as_path(path), RawLayout(size, pixel_format, pitch, frame)
    data = read_bytes(path)
    if _holds_raw(str(path), layout):
        pixels, found = raw.decode(data, str(path), layout)
        tensor = Tensor(
            TensorInfo.image(PIXEL_FORMATS[found].size(pixels.shape), found), name=path.name
        )
        tensor.allocate()
        tensor.copy_from(pixels)
        return tensor
    if layout != RawLayout():
        raise ArgumentError(
            f"'{path}' is not a raw frame; leave out size, pixel_format, pitch and frame"
        )
    array = decode_array(data, str(path), layout)
    axes = None if is_npy(path) else "HW" if array.ndim == 2 else "HWC"
    return Tensor.from_numpy(array, layout=axes, name=path.name)


def _has_header(name: str) -> bool:
    return is_npy(name) or name.lower().endswith((*images.WRITTEN_SUFFIXES, ".gif"))


def _holds_raw(name: str, layout: RawLayout) -> bool:
    """A file with an unknown ending does, once it is given a layout."""
    return raw.is_raw(name) or (layout != RawLayout() and not _has_header(name))


def holds_array(name: str, layout: RawLayout) -> bool:
    """Whether the file is named like one that `decode_array` reads."""
    return _has_header(name) or _holds_raw(name, layout)


def holds_picture(name: str, layout: RawLayout) -> bool:
    """Whether the file decodes to gray, RGB or RGBA pixels, and not to bytes that need a format."""
    return not is_npy(name) and not _holds_raw(name, layout)


def decode_array(data: bytes, name: str, layout: RawLayout) -> NDArray[Any]:
    """The array, packed and in the machine's byte order. Only a raw frame heeds `layout`."""
    if _holds_raw(name, layout):
        return raw.decode(data, name, layout)[0]
    return _decode_npy(data, name) if is_npy(name) else images.decode(data, name)


def _decode_npy(data: bytes, name: str) -> NDArray[Any]:
    """Reading runs no code."""
    try:
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # a damaged header raises many kinds
        raise FormatError(
            f"cannot read '{name}': it is not a whole .npy file of numbers ({error})"
        ) from None
    array = np.asarray(array, array.dtype.newbyteorder("="), order="C")
    try:
        TensorInfo(array.shape, array.dtype)
    except ArmlabError as error:
        raise blame(f"cannot read '{name}'", error) from None
    return array


def encode_array(array: NDArray[Any], path: FilePath) -> bytes:
    """The bytes of the file that `path`'s ending names."""
    if not is_npy(path):
        return images.encode(array, as_path(path).suffix, f"'{path}'")
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
