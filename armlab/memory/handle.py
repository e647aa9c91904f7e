"""The core's tensor handles and accesses, with the lifetimes that Python gives them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, call, dtype_code, ffi, finalizer, lib
from armlab.errors import ArgumentTypeError
from armlab.memory.info import TensorInfo, margins
from armlab.memory.locks import new_lock
from armlab.memory.meaning import Meaning, meaning_of

_WAIT_MILLISECONDS = 50  # between chances for Ctrl-C


class Owned:
    """An object of the core, destroyed with this one.

    No Python code runs then, so Ctrl-C can neither be lost nor leave the object behind.
    """

    def __init__(
        self,
        kind: str,
        create: Callable[..., int],
        destroy: Callable[[CData], None],
        *arguments: object,
        subject: str,
    ) -> None:
        self.subject = subject
        cell = ffi.new(f"{kind} *[1]")
        self._finalizer = finalizer(destroy, cell)
        call(create, *arguments, cell, subject=subject)
        self.pointer: CData = cell[0]

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        call(function, self.pointer, *arguments, subject=self.subject)

    def __reduce__(self) -> NoReturn:
        raise ArgumentTypeError(
            f"{self.subject}: it cannot be pickled or copied, since it belongs to this process"
        )


class Binding:
    """What a tensor shares with its sub-tensors: the owner of imported host memory.

    The lock makes a change in the core, and of the owner and the info here, one step.
    """

    def __init__(self) -> None:
        self.lock = new_lock()
        self.owner: object = None


class Handle(Owned):
    def __init__(
        self,
        info: TensorInfo,
        name: str,
        binding: Binding,
        create: Callable[..., int],
        *rest: object,
    ) -> None:
        subject = f"tensor {name!r}"
        super().__init__("al_tensor", create, lib.al_tensor_destroy, *rest, subject=subject)
        self.info = info
        self.name = name
        self.binding = binding
        self.address = int(ffi.cast("uintptr_t", self.pointer))  # for fast_path.c
        self.meaning = None if (meaning := meaning_of(info)) == Meaning() else meaning  # likewise

    @classmethod
    def declare(
        cls, info: TensorInfo, name: str, backend: str, device: CData, import_flags: int
    ) -> "Handle":
        arguments = geometry(info), c_text(name), c_text(backend), device, import_flags
        return cls(info, name, Binding(), lib.al_tensor_create, *arguments)

    def view(self, byte_offset: int, info: TensorInfo, name: str) -> "Handle":
        arguments = self.pointer, geometry(info), byte_offset, c_text(name)
        return Handle(info, name, self.binding, lib.al_tensor_create_view, *arguments)

    def set_info(self, info: TensorInfo) -> None:
        with self.binding.lock:
            self.call(lib.al_tensor_set_geometry, geometry(info))
            self.info = info

    def import_host(self, info: TensorInfo, owner: NDArray[Any], start: int, nbytes: int) -> None:
        """Imports `nbytes` from `start` bytes after the first element of `owner`."""
        address, read_only = owner.__array_interface__["data"]
        memory = ffi.cast("void *", address + start)
        self._import(info, owner, lib.al_tensor_import_host, memory, nbytes, read_only)

    def import_file(self, info: TensorInfo, descriptor: int, offset: int) -> None:
        self._import(info, None, lib.al_tensor_import_file, descriptor, offset)

    def _import(
        self, info: TensorInfo, owner: object, function: Callable[..., int], *source: object
    ) -> None:
        binding = self.binding
        with binding.lock:
            earlier = binding.owner
            binding.owner = (earlier, owner)  # an interrupt must drop neither
            try:
                self.call(function, geometry(info), *source)
            except Exception:
                binding.owner = earlier
                raise
            self.info, binding.owner = info, owner

    def free(self) -> None:
        with self.binding.lock:
            self.call(lib.al_tensor_free)
            self.binding.owner = None


class Access(Owned):
    """A loan of a tensor's bytes, which stay valid for as long as this object lives."""

    def __init__(self, handle: Handle, purpose: int, mode: int) -> None:
        with handle.binding.lock:
            super().__init__(
                "al_access",
                lib.al_access_begin,
                lib.al_access_destroy,
                handle.pointer,
                purpose,
                mode,
                subject=handle.subject,
            )
            self._owner = handle.binding.owner
            self.info = handle.info
        self._writable = bool(mode & lib.AL_WRITE)

    @property
    def address(self) -> int:
        """Of the first element."""
        return int(ffi.cast("uintptr_t", self.pointer.buffer + self.pointer.first))

    def array(self, shape: Sequence[int] | None = None, shift: int = 0) -> NDArray[Any]:
        """The tensor's elements, or a box of `shape` that starts `shift` bytes from them."""
        info = self.info
        lengths = info.shape if shape is None else tuple(shape)
        return self._view(self.address + shift, info.dtype.str, lengths, info.strides)

    def whole_buffer(self) -> NDArray[np.uint8]:
        start = self.address - self.pointer.first
        return self._view(start, "|u1", (self.pointer.buffer_bytes,), (1,))

    def _view(
        self, address: int, typestr: str, shape: tuple[int, ...], strides: tuple[int, ...]
    ) -> NDArray[Any]:
        interface = {
            "version": 3,
            "data": (address, not self._writable),
            "typestr": typestr,
            "shape": shape,
            "strides": strides,
        }
        # NumPy keeps the namespace as the array's base, and so this access.
        return np.asarray(SimpleNamespace(__array_interface__=interface, access=self))

    def copy(self, direction: int, array: NDArray[Any]) -> None:
        first = ffi.cast("void *", array.ctypes.data)
        self.call(lib.al_access_copy, direction, first, array.strides)

    def is_ready(self, milliseconds: int = 0) -> bool:
        ready = bool(lib.al_access_wait(self.pointer, milliseconds))
        if ready and self.pointer.on_device:
            self.call(lib.al_access_attach)
        return ready

    def wait(self) -> None:
        while not self.is_ready(_WAIT_MILLISECONDS):
            pass

    def end(self) -> None:
        lib.al_access_end(self.pointer)

    def __enter__(self) -> "Access":
        """Waits for runs on other threads."""
        try:
            self.wait()
        except BaseException:
            self.end()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()


@lru_cache(maxsize=256)
def geometry(info: TensorInfo) -> CData:
    fields = {
        "dtype": dtype_code(info.dtype.name),
        "rank": len(info.shape),
        "shape": info.shape,
        "strides": info.strides,
        "offset": info.offset,
        "nbytes": info.nbytes,
        "padding": margins(info),
        "valid": [(part.start, part.stop) for part in info.valid_region],
    }
    return ffi.new("al_geometry *", fields)


def c_text(name: str) -> bytes:
    return name.encode(errors="replace")
