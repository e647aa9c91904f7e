"""Tensors: a TensorInfo, and memory that comes and goes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from armlab._native import ffi, lib
from armlab.errors import AllocationError, StateError
from armlab.memory.info import TensorInfo, reach, with_strides, with_valid_region


class Tensor:
    """A handle to the memory of one tensor."""

    def __init__(self, info: TensorInfo, backend: str = "cpu", name: str | None = None) -> None:
        self._info = info
        self.backend = backend
        self.name = name or "tensor"
        self.parent: Tensor | None = None
        self._base = 0
        self._bytes: NDArray[np.uint8] | None = None

    @classmethod
    def from_numpy(
        cls, array: NDArray[Any], *, layout: str | None = None, name: str | None = None
    ) -> "Tensor":
        info = TensorInfo(array.shape, array.dtype, layout=layout)
        info = with_strides(info, array.strides, reach(array.shape, array.strides)[0])
        tensor = cls(info, name=name)
        forwards = array[(*(slice(None, None, -1 if s < 0 else 1) for s in array.strides), ...)]
        first = forwards[(*(slice(0, 1) for _ in array.shape), ...)].reshape(1).view(np.uint8)
        tensor._bytes = np.lib.stride_tricks.as_strided(first, (info.nbytes,), (1,))
        return tensor

    @property
    def info(self) -> TensorInfo:
        return self._info

    @property
    def shape(self) -> tuple[int, ...]:
        return self._info.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._info.dtype

    def allocate(self) -> None:
        memory = lib.al_allocate(self._info.nbytes)
        if not memory:
            raise AllocationError(f"{self.name}: no memory for {self._info.nbytes:,} bytes")
        owner = ffi.buffer(ffi.gc(memory, lib.al_release), self._info.nbytes)
        self._bytes = np.frombuffer(owner, np.uint8)

    def free(self) -> None:
        self._bytes = None

    @contextmanager
    def map(self, mode: str = "readwrite") -> Iterator[NDArray[Any]]:
        view = self._view()
        try:
            yield view
        finally:
            view.flags.writeable = False

    def copy_from(self, source: ArrayLike) -> None:
        self._view()[...] = source

    def numpy(self) -> NDArray[Any]:
        return self._view().copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._view(), dtype, copy=copy)

    def __getitem__(self, index: Any) -> "Tensor":
        whole = self._view()
        part = whole[index]
        offset = self._info.offset + part.ctypes.data - whole.ctypes.data
        info = with_strides(TensorInfo(part.shape, part.dtype), part.strides, offset)
        return view_of(self, 0, info, self.name)

    def _buffer(self) -> NDArray[np.uint8]:
        if self.parent is not None:
            return self.parent._buffer()
        if self._bytes is None:
            raise StateError(f"{self.name} has no memory yet. Call allocate() first.")
        return self._bytes

    def _view(self) -> NDArray[Any]:
        offset = self._base + self._info.offset
        return np.ndarray(self.shape, self.dtype, self._buffer(), offset, self._info.strides)


@contextmanager
def in_use(tensor: Tensor, writes: bool) -> Iterator[int]:
    """Yields the first element's address, and keeps the bytes alive while a run uses them."""
    view = tensor._view()
    yield view.ctypes.data


def set_valid_region(tensor: Tensor, region: Sequence[slice]) -> None:
    tensor._info = with_valid_region(tensor._info, region)


def view_of(tensor: Tensor, byte_offset: int, info: TensorInfo, name: str | None) -> Tensor:
    """A sub-tensor whose buffer starts `byte_offset` into its parent's; `info.offset` is added."""
    view = Tensor(info, tensor.backend, name)
    view.parent = tensor
    view._base = tensor._base + byte_offset
    return view


def backing(tensor: Tensor) -> tuple[NDArray[np.uint8], int]:
    """The whole underlying buffer, read-only, and where the tensor's first element is in it."""
    flat = tensor._buffer().view()
    flat.flags.writeable = False
    return flat, tensor._base + tensor._info.offset
