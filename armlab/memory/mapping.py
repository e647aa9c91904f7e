"""A tensor's bytes as a NumPy array, from map to unmap."""

import operator
from functools import partial
from typing import Any

from numpy.typing import NDArray

from armlab._native import finalizer, lib
from armlab.errors import StateError
from armlab.memory.handle import Access


class Mapping:
    """What `Tensor.map` returns. `with` gives its array, and unmaps at the end."""

    def __init__(self, access: Access) -> None:
        self._subject = access.subject
        array = access.array()
        self._open: tuple[Access, NDArray[Any]] | None = (access, array)
        # Both are native calls, which may be repeated. The array keeps the access alive.
        self._closing = [
            partial(array.setflags, write=False),
            partial(lib.al_access_end, access.pointer),
        ]
        self._finalizer = finalizer(operator.call, self._closing)

    @property
    def array(self) -> NDArray[Any]:
        """A view of the real bytes. It stays valid after the unmap, and turns read-only."""
        return self._opened()[1]

    @property
    def ready(self) -> bool:
        """False while a run that another thread began earlier still uses the tensor."""
        return self._opened()[0].is_ready()

    def wait(self) -> None:
        """Returns once `ready` is true."""
        self._opened()[0].wait()

    def unmap(self) -> None:
        self._opened()
        self._close()

    def __enter__(self) -> NDArray[Any]:
        return self.array

    def __exit__(self, *exception: object) -> None:
        self._close()

    def _opened(self) -> tuple[Access, NDArray[Any]]:
        if (opened := self._open) is None:
            raise StateError(f"{self._subject}: this mapping was unmapped. Call map() again.")
        return opened

    def _close(self) -> None:
        self._open = None
        for close in self._closing.copy():
            close()
        self._closing.clear()


def is_open(mapping: Mapping) -> bool:
    return mapping._open is not None
