"""The short way through `Plan.run`, for packed arrays or tensors in and new arrays out.

native/python/direct_run.c takes it. Whatever is unusual, or wrong, is left to the long way, which
copies or explains it.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, direct_run, ffi
from armlab.memory import TensorInfo
from armlab.memory.handle import geometry
from armlab.memory.tensor import Tensor, backing
from armlab.runtime.execution.executable import Executable

# Takes the inputs by position and by name. None says that it did nothing.
DirectRun = Callable[[tuple[Any, ...], Mapping[str, Any]], dict[str, NDArray[Any]] | None]


def bind_directly(executable: Executable, outputs: Iterable[str], arena: Tensor) -> DirectRun:
    """`outputs` names each of the results, in their order."""
    memory, _ = backing(arena)
    arrays = [0] * (len(executable.inputs) + len(executable.results))
    buffers = ffi.new("uintptr_t[]", [memory.ctypes.data, *arrays, *executable._buffers.constants])
    # The core takes a complex number for a uint64, so it could not tell such tensors apart.
    planned = [
        geometry(i) if i.dtype.itemsize < 8 else ffi.NULL for i in executable.inputs.values()
    ]
    binding = (
        *map(_address, (executable._plan, executable._error, buffers)),
        len(executable.compiled.steps),
        executable._turn.acquire,
        executable._turn.release,
        executable._failure,
        np.ndarray,
        Tensor,
        np.empty,
        tuple(map(_address, planned)),
        _ports(executable.inputs, executable.inputs.values()),
        _ports(outputs, executable.results.values()),
        (memory, buffers, planned),  # kept alive
    )
    return functools.partial(direct_run, binding)


def _address(pointer: CData) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def _ports(names: Iterable[str], infos: Iterable[TensorInfo]) -> tuple[object, ...]:
    return tuple((name, info.shape, info.dtype) for name, info in zip(names, infos, strict=True))
