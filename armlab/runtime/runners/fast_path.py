"""The fast path of `Plan.run`, for packed arrays or tensors in and new arrays out.

native/python/fast_path.c takes it. Whatever is unusual, or wrong, is left to the long way, which
copies or explains it.
"""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, fast_run, ffi
from armlab.memory import TensorInfo
from armlab.memory.handle import geometry
from armlab.memory.meaning import Meaning
from armlab.memory.tensor import Tensor, backing
from armlab.runtime.execution.executable import Executable
from armlab.runtime.inputs import misreading

# Takes the inputs by position and by name. None says that it did nothing.
FastRun = Callable[[tuple[Any, ...], Mapping[str, Any]], dict[str, NDArray[Any]] | None]


def bind_fast_path(
    executable: Executable,
    outputs: Iterable[str],
    arena: Tensor,
    owner: object,
    state: Sequence[NDArray[Any]],
    next_state: Sequence[NDArray[Any]],
) -> FastRun:
    """`outputs` names each of the wanted results, in their order. A run keeps `owner` alive."""
    memory, _ = backing(arena)
    before, after = ([array.ctypes.data for array in each] for each in (state, next_state))
    arrays = [*[0] * len(executable.given), *before, *[0] * len(executable.wanted), *after]
    buffers = ffi.new("uintptr_t[]", [memory.ctypes.data, *arrays])
    # The core takes a complex number for a uint64, so it could not tell such tensors apart.
    planned = [geometry(i) if i.dtype.itemsize < 8 else ffi.NULL for i in executable.given.values()]
    loaded = executable.load()
    binding = (
        *map(_address, (loaded.pointer, loaded.error, buffers)),
        len(executable.compiled.steps),
        loaded.lock.acquire,
        loaded.lock.release,
        loaded.failure,
        np.ndarray,
        Tensor,
        np.empty,
        tuple(map(_address, planned)),
        _ports(executable.given, executable.given.values()),
        _ports(outputs, executable.wanted.values()),
        len(state),
        (memory, buffers, planned, owner, state, next_state),  # kept alive
    )
    return functools.partial(fast_run, binding)


def _address(pointer: CData) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def _ports(names: Iterable[str], infos: Iterable[TensorInfo]) -> tuple[object, ...]:
    pairs = zip(names, infos, strict=True)
    return tuple((name, info.shape, info.dtype, _acceptor(info)) for name, info in pairs)


def _acceptor(info: TensorInfo) -> Callable[[Meaning], bool]:
    return functools.lru_cache(maxsize=4)(lambda meaning: not misreading(meaning, info))
