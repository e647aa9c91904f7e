"""The back ends by name, and what this machine offers them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from armlab._native import ffi, lib, text
from armlab.compiler.place import Kernel
from armlab.compiler.program import Operation
from armlab.errors import ArgumentError, BackendError
from armlab.graph.irregular import Irregular
from armlab.memory import TensorInfo
from armlab.runtime.encode import encode

BACKENDS = ("cpu", "reference")
_ISA_CODES = {text(lib.al_isa_name(code)): code for code in range(1, lib.AL_ISA_COUNT)}
_AVAILABLE = [name for name, code in _ISA_CODES.items() if lib.al_isa_available(code)]


@dataclass(frozen=True)
class CpuBackend:
    """The core's own kernels, up to one instruction set."""

    name: str
    isa: int

    def select(self, operation: Operation, infos: Mapping[str, TensorInfo]) -> Kernel | str:
        step, error = ffi.new("al_step *"), ffi.new("al_error *")
        choice = ffi.new("al_kernel_choice *")
        _tables = encode(step, operation, infos, lambda name: (0, 0))
        if lib.al_choose_kernel(step, self.isa, choice, error):
            return text(error.message)
        name = f"{text(choice.name)}_{text(lib.al_isa_name(choice.isa))}"
        if isinstance(operation.primitive, Irregular):
            return Kernel(name, "irregular work, which stays on the CPU as a plain loop")
        plain = choice.isa == lib.AL_ISA_REFERENCE and self.isa != lib.AL_ISA_REFERENCE
        return Kernel(name, "no SIMD kernel takes this step, so a plain loop runs" if plain else "")


def available_isas() -> list[str]:
    """The instruction sets that this processor runs, the best last."""
    return list(_AVAILABLE)


def current_isa() -> str:
    """The best instruction set, or the best that ARMLAB_ISA allows."""
    cap = os.environ.get("ARMLAB_ISA", "").strip().lower()
    if not cap:
        return _AVAILABLE[-1]
    if cap not in _ISA_CODES:
        raise BackendError(f"ARMLAB_ISA is {cap!r}, but must be one of {', '.join(_ISA_CODES)}")
    same_family = [name for name in _AVAILABLE[1:] if name[:3] == cap[:3]]
    if cap != "portable" and not same_family:
        raise BackendError(f"ARMLAB_ISA is {cap!r}, but this processor has {', '.join(_AVAILABLE)}")
    return [name for name in _AVAILABLE if _ISA_CODES[name] <= _ISA_CODES[cap]][-1]


def find_backends(names: Sequence[str] | str) -> tuple[CpuBackend, ...]:
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list | tuple) or not names:
        raise ArgumentError(f"backends must be a list of names, such as ['cpu'], not {names!r}")
    for name in names:
        if name not in BACKENDS:
            raise BackendError(f"there is no back end {name!r}; choose from {', '.join(BACKENDS)}")
    isas = {"cpu": _ISA_CODES[current_isa()], "reference": lib.AL_ISA_REFERENCE}
    return tuple(CpuBackend(name, isas[name]) for name in names)


def thread_count(threads: int | None = None) -> int:
    """By default, the cores that this process may use."""
    limit: int = lib.AL_MAX_THREADS
    if threads is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, limit)
    if not isinstance(threads, int | np.integer) or not 1 <= threads <= limit:
        raise ArgumentError(f"threads must be a whole number from 1 to {limit}, not {threads!r}")
    return int(threads)
