"""Tensors: a TensorInfo, and memory that comes and goes."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from armlab._native import CData, ffi, lib
from armlab.errors import ArgumentError, ArgumentTypeError, ExportError, StateError
from armlab.memory import printing, subtensors
from armlab.memory.conversion import as_elements
from armlab.memory.devices import Device, pointer_of, resolve
from armlab.memory.exhaustion import memory_to
from armlab.memory.handle import Access, Handle
from armlab.memory.importing import SOURCES, checked_flags, import_into
from armlab.memory.info import TensorInfo, dense, describe, reach, with_strides, with_valid_region
from armlab.memory.mapping import Mapping, is_open
from armlab.memory.pool import MemoryGroup, Pool, add_to_group
from armlab.memory.quantization import Quantization
from armlab.memory.weak import WeakValues

if TYPE_CHECKING:
    from armlab.ui import BytesView

_MODES = {"read": lib.AL_READ, "write": lib.AL_WRITE, "readwrite": lib.AL_READ | lib.AL_WRITE}
_BORDERS = {
    "replicate": lib.AL_BORDER_REPLICATE,
    "constant": lib.AL_BORDER_CONSTANT,
    "reflect": lib.AL_BORDER_REFLECT,
}
_numbers = itertools.count(1)


class Tensor:
    """A handle to one tensor's memory. It starts with none: allocate, import or manage it."""

    def __init__(
        self,
        info: TensorInfo,
        backend: str | Device = "cpu",
        name: str | None = None,
        *,
        import_flags: Iterable[str] | None = None,
    ) -> None:
        if not isinstance(info, TensorInfo):
            raise ArgumentTypeError(
                f"a Tensor is declared from a TensorInfo(shape, dtype), not {type(info).__name__}. "
                "For an array, use Tensor.from_numpy()."
            )
        backend, device = resolve(backend, "tensor")
        if name is not None and not isinstance(name, str):
            raise ArgumentTypeError(f"a tensor's name is a string, not {name!r}")
        flags = checked_flags(import_flags, device)
        bits = sum(SOURCES[flag] for flag in flags)
        name = name or f"t{next(_numbers)}"
        handle = Handle.declare(info, name, backend, pointer_of(device), bits)
        self._start(handle, backend, device, flags, None)

    def _start(
        self,
        handle: Handle,
        backend: str,
        device: Device | None,
        flags: frozenset[str],
        parent: "Tensor | None",
    ) -> None:
        self._handle = handle
        self._backend, self._device = backend, device
        self._import_flags = flags
        self._parent = parent
        self._declared = handle.info  # without the strides of an import
        self._mappings: list[Mapping] = []
        self._subtensors: WeakValues[int, Tensor] = WeakValues()

    @classmethod
    def from_numpy(
        cls,
        array: NDArray[Any],
        *,
        layout: str | None = None,
        quantization: Quantization | None = None,
        pixel_format: str | None = None,
        name: str | None = None,
    ) -> "Tensor":
        """Imports the array's memory: no copy, strides kept, read-only if the array is."""
        if not isinstance(array, np.ndarray):
            raise ArgumentTypeError(
                f"from_numpy takes an ndarray, not {type(array).__name__}. Use np.asarray() first."
            )
        info = TensorInfo(
            array.shape,
            array.dtype,
            layout=layout,
            quantization=quantization,
            pixel_format=pixel_format,
        )
        tensor = cls(info, name=name)
        if array.strides != info.strides:
            info = with_strides(info, array.strides, reach(array.shape, array.strides)[0])
        tensor._handle.import_host(info, np.asarray(array), -info.offset, info.nbytes)
        return tensor

    @classmethod
    def from_dlpack(cls, source: Any, *, name: str | None = None) -> "Tensor":
        """Imports, with no copy, any host array that has `__dlpack__`."""
        if not hasattr(source, "__dlpack__"):
            raise ArgumentTypeError(f"{type(source).__name__} does not support DLPack")
        try:
            array = np.from_dlpack(source)
        except (BufferError, RuntimeError) as error:
            raise ArgumentError(f"cannot import this {type(source).__name__}: {error}") from error
        return cls.from_numpy(array, name=name)

    @property
    def info(self) -> TensorInfo:
        return self._handle.info

    @property
    def shape(self) -> tuple[int, ...]:
        return self.info.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.info.dtype

    @property
    def name(self) -> str:
        return self._handle.name

    @property
    def backend(self) -> str:
        return self._backend

    @property
    def device(self) -> Device | None:
        """Where its memory is, or None for the host."""
        return self._device

    @property
    def parent(self) -> "Tensor | None":
        """The tensor whose bytes a sub-tensor shares."""
        return self._parent

    @property
    def import_flags(self) -> frozenset[str]:
        """The memory that it may import, from "host", "file" and "dma_buf"."""
        return self._import_flags

    @property
    def state(self) -> str:
        """One of declared, allocated, imported, managed, pooled, acquired and freed."""
        state = ffi.cast("al_tensor_state", lib.al_tensor_get_state(self._handle.pointer))
        return str(ffi.string(state)).removeprefix("AL_TENSOR_").lower()

    @property
    def planes(self) -> dict[str, "Tensor"]:
        """The sub-tensors of a planar picture: y and uv, y and vu, or y, u and v."""
        with self._handle.binding.lock:
            infos = subtensors.planes(self.info, self._handle.subject)
            return {
                key: view_of(self, 0, info, f"{self.name}.{key}") for key, info in infos.items()
            }

    def extend_padding(self, top: int = 0, right: int = 0, bottom: int = 0, left: int = 0) -> None:
        """As `TensorInfo.extend_padding`. Once a tensor has memory, its padding is fixed."""
        self._pad(lambda info: info.extend_padding(top, right, bottom, left))

    def auto_padding(self) -> None:
        """As `TensorInfo.auto_padding`."""
        self._pad(TensorInfo.auto_padding)

    def _pad(self, extend: Callable[[TensorInfo], TensorInfo]) -> None:
        if self._parent is not None:
            raise StateError(
                f"{self._handle.subject}: a sub-tensor has no padding of its own, since the bytes "
                "round it are its neighbours'. Pad the parent."
            )
        with self._handle.binding.lock:
            if (padded := extend(self._declared)) != self._declared:
                self._handle.set_info(padded)
                self._declared = padded

    def set_valid_region(self, region: Sequence[slice]) -> None:
        """Says which elements are meaningful, with one slice for each axis. No byte changes."""
        with self._handle.binding.lock:
            self._handle.set_info(with_valid_region(self.info, region))
            self._declared = with_valid_region(self._declared, region)

    def allocate(self) -> None:
        """Gives it zeroed memory of its own or, if it is managed, ends its lifetime."""
        self._forget_imported_strides()
        self._handle.call(lib.al_tensor_allocate)

    def manage(self, pool: Pool | MemoryGroup) -> None:
        """Starts its lifetime in a pool or one of a pool's groups. `allocate()` ends it."""
        self._forget_imported_strides()
        add_to_group(self._handle, pool)

    def _forget_imported_strides(self) -> None:
        with self._handle.binding.lock:
            if self.info != self._declared and self.state == "freed":
                self._handle.set_info(self._declared)

    def import_memory(self, source: Any, *, offset: int = 0, row_pitch: int | None = None) -> None:
        """Uses a buffer, an open file or a file descriptor as its memory, with no copy.

        The tensor's buffer starts `offset` bytes in, and its rows lie `row_pitch` bytes apart.
        It replaces an earlier import. If it fails, the tensor is as it was.
        """
        with self._handle.binding.lock:
            import_into(self._handle, self._declared, source, offset, row_pitch)

    def free(self) -> None:
        """Gives up its memory. Arrays that still show it stay valid."""
        self._handle.free()

    def map(self, mode: str | None = None, *, blocking: bool = True) -> Mapping:
        """Shows the real bytes as an array: `with tensor.map() as view`.

        `mode` is "read", "write" or "readwrite"; by default, all that the memory allows.
        A blocking map waits for runs on other threads. Otherwise see `Mapping.ready`.
        """
        self._require_strides("map")
        bits = self._widest_mode() if mode is None else _choose(_MODES, mode, "mode")
        mapping = Mapping(Access(self._handle, lib.AL_FOR_MAP, bits))
        if blocking:
            try:
                mapping.wait()
            except BaseException:
                mapping.unmap()
                raise
        with self._handle.binding.lock:
            self._mappings = [*filter(is_open, self._mappings), mapping]
        return mapping

    def unmap(self) -> None:
        """Ends the latest map that is still open."""
        with self._handle.binding.lock:
            self._mappings = list(filter(is_open, self._mappings))
            if not self._mappings:
                raise StateError(f"{self._handle.subject}: cannot unmap it: it is not mapped.")
            self._mappings.pop().unmap()

    def copy_from(self, source: ArrayLike) -> None:
        """Copies in an array or tensor of the same shape. The padding stays as it is."""
        elements = as_elements(source, self.shape, self.dtype, self._handle.subject)
        if self.info.chroma_pitch:
            planes = self.planes.values()
            ends = np.cumsum([math.prod(plane.shape) for plane in planes])
            for plane, part in zip(planes, np.split(elements.flatten(), ends), strict=False):
                plane.copy_from(part.reshape(plane.shape))
            return
        with Access(self._handle, lib.AL_FOR_COPY, lib.AL_WRITE) as access:
            access.copy(lib.AL_WRITE, elements)

    def numpy(self) -> NDArray[Any]:
        """A packed copy of the elements."""
        if self.info.chroma_pitch:
            parts = [plane.numpy().ravel() for plane in self.planes.values()]
            return np.concatenate(parts).reshape(self.shape)
        with Access(self._handle, lib.AL_FOR_COPY, lib.AL_READ) as access:
            with memory_to(f"copy {access.subject}"):
                copy = np.empty(self.shape, self.dtype)
            access.copy(lib.AL_READ, copy)
        return copy

    def fill_border(self, border: str = "replicate", border_value: float = 0) -> None:
        """Fills all that lies round the valid region, padding included."""
        self._require_strides("fill the border of")
        mode = _choose(_BORDERS, border, "border")
        element = as_elements(border_value, (), self.dtype, self._handle.subject).tobytes()
        with Access(self._handle, lib.AL_FOR_COPY, _MODES["readwrite"]) as access:
            access.call(lib.al_access_fill_border, mode, element)

    def format(
        self,
        region: str = "unpadded",
        *,
        precision: int | None = None,
        align: bool = True,
        delimiter: str = " ",
        row_delimiter: str = "\n",
    ) -> str:
        """The "valid", "unpadded" or "full" elements, row by row. `precision` counts decimals."""
        self._require_strides("format")
        printing.check_options(region, precision, delimiter, row_delimiter)
        with Access(self._handle, lib.AL_FOR_MAP, lib.AL_READ) as access:
            planes = printing.planes_of(access, region)
            return printing.format_planes(planes, precision, align, delimiter, row_delimiter)

    def _require_strides(self, action: str) -> None:
        if self.info.chroma_pitch:
            raise ExportError(
                f"{self._handle.subject}: cannot {action} it whole, since its U and V rows have a "
                "pitch of their own. Its planes are in place, and numpy() gives a packed copy."
            )

    def _widest_mode(self) -> int:
        read_only = lib.al_tensor_is_read_only(self._handle.pointer)
        return int(_MODES["read" if read_only else "readwrite"])

    def __getitem__(self, index: object) -> "Tensor":
        self._require_strides("index")
        with self._handle.binding.lock:
            info = subtensors.window(self.info, index, self._handle.subject)
            return view_of(self, 0, info, subtensors.window_name(self.name, index))

    def __setitem__(self, index: object, values: ArrayLike) -> None:
        """Copies into a sub-tensor: values of its shape, or one number for all of it."""
        part = self[index]
        if np.isscalar(values):
            element = as_elements(values, (), self.dtype, self._handle.subject)
            values = np.broadcast_to(element, part.shape)
        part.copy_from(values)

    def __contains__(self, value: object) -> bool:
        return value in self.numpy()

    def __int__(self) -> int:
        return int(self._element())

    def __float__(self) -> float:
        return float(self._element())

    def _element(self) -> Any:
        if math.prod(self.shape) != 1:
            raise ArgumentTypeError(
                f"{self._handle.subject}: its shape is {self.shape}, so it is not one number. "
                "Index it, or use numpy()."
            )
        return self.numpy().item()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """A view, except of pooled, device or dma-buf memory, whose contents do not last."""
        if self.info.chroma_pitch and copy is not False:
            return np.asarray(self.numpy(), dtype)
        self._require_strides("view")
        with Access(self._handle, lib.AL_FOR_MAP, self._widest_mode()) as access:
            if access.pointer.transient and copy is False:
                raise ExportError(
                    f"{access.subject}: its bytes are only lent to it, so an array that lasts must "
                    "be a copy. For a view, use `with tensor.map() as view`."
                )
            return np.array(access.array(), dtype, copy=access.pointer.transient or copy)

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> object:
        try:
            array = self.__array__(copy=False)
        except ExportError:  # NumPy must make the copy, so that the capsule says that it is one
            array, copy = self.__array__(copy=copy), True
        return array.__dlpack__(copy=copy, **options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)  # the host

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles and copies hold the elements, in packed memory of their own."""
        elements = self.numpy() if has_memory(self) else None
        return _restore, (dense(self.info), self._device or self._backend, self.name, elements)

    def show(self) -> "BytesView":
        """A widget that shows its bytes, and follows every write to them."""
        from armlab.ui import BytesView

        return BytesView(self)

    def _repr_html_(self) -> str | None:
        from armlab.ui.shared.display import tensor_html

        return tensor_html(self)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        from armlab.ui.shared.display import tensor_png

        return tensor_png(self)

    def __repr__(self) -> str:
        facts = [describe(self.info), self.info.pixel_format or self.info.layout]
        facts += [f"on {self._backend}"] if self._device else []
        return f"<Tensor {self.name!r}: {' '.join(filter(None, facts))}, {self.state}>"

    def __str__(self) -> str:
        if not has_memory(self) or self.info.chroma_pitch:
            return repr(self)
        if math.prod(self.shape) <= printing.MOST_PRINTED:
            return f"{self!r}\n{self.format()}"
        with self.map("read") as view:
            return f"{self!r}\n{printing.corners(view)}"


class in_use:
    """Yields the first element's address, and keeps the bytes alive and bound during a run."""

    def __init__(self, tensor: Tensor, writes: bool) -> None:
        tensor._require_strides("configure an operator on")
        self._handle = tensor._handle
        self._mode = _MODES["readwrite" if writes else "read"]
        self._accesses: list[Access] = []

    def __enter__(self) -> int:
        access = Access(self._handle, lib.AL_FOR_RUN, self._mode)
        self._accesses.append(access)
        return access.address

    def __exit__(self, *exception: object) -> None:
        self._accesses.pop().end()

    def buffer(self, before: int = 0) -> int:
        """What a plan takes for a buffer that starts `before` bytes ahead of the first element."""
        access = self._accesses[-1]
        if not access.pointer.on_device:
            return access.address - before
        self._region: CData = ffi.new(
            "al_region *", (access.pointer.on_device, access.pointer.first - before)
        )
        return int(ffi.cast("uintptr_t", self._region))


def lend(stack: ExitStack, tensor: Tensor, writes: bool, before: int = 0) -> int:
    """`in_use.buffer`, for as long as the stack is open."""
    use = in_use(tensor, writes)
    address = stack.enter_context(use)
    return use.buffer(before) if tensor._device else address - before


def has_memory(tensor: Tensor) -> bool:
    return tensor.state in ("allocated", "imported", "acquired")


def view_of(tensor: Tensor, byte_offset: int, info: TensorInfo, name: str | None) -> Tensor:
    """A sub-tensor whose buffer starts `byte_offset` into its parent's; `info.offset` is added."""
    handle = tensor._handle.view(byte_offset, info, name or tensor.name)
    view = Tensor.__new__(Tensor)
    view._start(handle, tensor.backend, tensor.device, frozenset(), tensor)
    tensor._subtensors[id(view)] = view
    return view


def subtensors_of(tensor: Tensor) -> list[Tensor]:
    """Those that are still alive, oldest first."""
    return tensor._subtensors.values()


def is_mapped(tensor: Tensor) -> bool:
    return any(map(is_open, tensor._mappings))


def backing(tensor: Tensor) -> tuple[NDArray[np.uint8], int]:
    """The whole underlying buffer, read-only, and where the tensor's first element is in it."""
    access = Access(tensor._handle, lib.AL_FOR_LOOKING, lib.AL_READ)
    access.end()
    return access.whole_buffer(), access.pointer.first


def _choose(choices: dict[str, int], given: str, name: str) -> int:
    if not isinstance(given, str) or given not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(choices)}, not {given!r}")
    return choices[given]


def _restore(
    info: TensorInfo, backend: str | Device, name: str, elements: NDArray[Any] | None
) -> Tensor:
    tensor = Tensor(info, backend, name)
    if elements is not None:
        tensor.allocate()
        tensor.copy_from(elements)
    return tensor
