"""Keeps a model's own bytes in a file, so that only its packed weights need stay in memory."""

import mmap
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SMALLEST = 1 << 20


class _PagedCopy(mmap.mmap):
    """Its file has no name, so nobody can change it or cut it short, as they could the model's."""


def paged_copy(data: bytes) -> memoryview:
    """The same bytes, which the system reads in as they are used. Small ones stay as they are."""
    if len(data) < _SMALLEST:
        return memoryview(data)
    import tempfile  # not at every start

    try:
        with tempfile.TemporaryFile() as file:
            file.write(data)
            file.flush()
            return memoryview(_PagedCopy(file.fileno(), 0, access=mmap.ACCESS_READ))
    except OSError:  # with no room for the file, the model only takes more memory
        return memoryview(data)


def page_out(arrays: Iterable[NDArray[Any]]) -> None:
    """Gives back the memory of the paged copies that these arrays lie in. They stay readable."""
    for owner in {id(owner): owner for owner in map(_owner, arrays)}.values():
        if isinstance(owner, _PagedCopy):
            owner.madvise(mmap.MADV_DONTNEED)


def _owner(view: object) -> object:
    while isinstance(view, np.ndarray | memoryview):
        view = view.base if isinstance(view, np.ndarray) else view.obj
    return view
