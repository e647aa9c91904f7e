"""NumPy's .npy files."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArmlabError, FormatError
from armlab.graph.operator import blame
from armlab.memory import TensorInfo


def decode(data: bytes, name: str) -> NDArray[Any]:
    """The array, packed and in the machine's byte order. Reading runs no code."""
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


def encode(array: NDArray[Any], name: str) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
