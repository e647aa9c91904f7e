"""Arrays that wait on the disk, so that memory does not grow with the number of samples."""

import tempfile
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import FileError
from armlab.memory import TensorInfo

_BYTES_IN_MEMORY = 1 << 16


class Spool:
    """A list of arrays of one type. Its temporary file goes when it does."""

    def __init__(self, info: TensorInfo) -> None:
        self._shape, self._dtype, self._count = info.shape, info.dtype, 0
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._count

    def put(self, index: int, array: NDArray[Any]) -> None:
        """Replaces an array, or adds one at the end."""
        try:
            self._file.seek(index * array.nbytes)
            self._file.write(np.ascontiguousarray(array).data)
        except OSError as error:
            folder = tempfile.gettempdir()
            raise FileError(
                f"cannot keep the samples' values in '{folder}': {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from None
        self._count = max(self._count, index + 1)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        for index in range(self._count):
            array = np.empty(self._shape, self._dtype)
            self._file.seek(index * array.nbytes)
            self._file.readinto(array.reshape(-1).view(np.uint8).data)
            yield array
