"""Files that hold one array: NumPy's .npy, or an image."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import FormatError
from armlab.formats import images
from armlab.formats.files import FilePath, as_path, read_bytes


def is_npy(path: FilePath) -> bool:
    return as_path(path).suffix.lower() == ".npy"


def read_array(path: FilePath) -> NDArray[Any]:
    """The array, packed and in the machine's byte order. Reading runs no code."""
    data = read_bytes(path)
    if not is_npy(path):
        return images.decode(data, str(path))
    try:
        array = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except Exception as error:  # a damaged header raises many kinds
        raise FormatError(
            f"cannot read '{path}': it is not a whole .npy file of numbers ({error})"
        ) from None
    return np.asarray(array, array.dtype.newbyteorder("="), order="C")


def encode_array(array: NDArray[Any], path: FilePath) -> bytes:
    """The bytes of the file that `path`'s ending names."""
    if not is_npy(path):
        return images.encode(array, as_path(path).suffix, f"'{path}'")
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
