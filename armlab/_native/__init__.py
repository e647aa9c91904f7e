"""The C core, and the one place where its statuses become exceptions."""

import threading
from collections.abc import Callable
from typing import Any

from armlab import errors

try:
    from armlab._native._core import ffi, lib
except ModuleNotFoundError as missing:
    if missing.name != "armlab._native._core":
        raise
    raise ImportError(
        "armlab's native core is not built here. Python is importing the source tree: "
        "start it from another folder, or run `make install` and use .venv/bin/python."
    ) from missing

lib.al_python_extend(threading.main_thread().ident)
from armlab._native._core import fast_run, finalizer  # noqa: E402  # which that call adds

__all__ = ["CData", "call", "dtype_code", "failure", "fast_run", "ffi", "finalizer", "lib", "text"]

CData = Any

_EXCEPTIONS: dict[int, type[errors.ArmlabError]] = {
    lib.AL_INVALID: errors.ArgumentError,
    lib.AL_WRONG_STATE: errors.StateError,
    lib.AL_UNSUPPORTED: errors.BackendError,
    lib.AL_NO_MEMORY: errors.AllocationError,
    lib.AL_CANCELLED: errors.CancelledError,
    lib.AL_SYSTEM: errors.FileError,
}


def text(characters: CData) -> str:
    return str(ffi.string(characters), "utf-8", "replace")


def dtype_code(name: str) -> int:
    """The `al_dtype` for a NumPy type's name. The core only moves complex numbers, as 8 bytes."""
    return int(getattr(lib, "AL_UINT64" if name == "complex64" else f"AL_{name.upper()}"))


def failure(status: int, error: CData, subject: str = "") -> errors.ArmlabError:
    """The exception for a failed call; `subject` names the tensor or node at fault."""
    message = text(error.message)
    return _EXCEPTIONS[status](f"{subject}: {message}" if subject else message)


def call(function: Callable[..., int], *arguments: object, subject: str = "") -> None:
    """Calls a core function whose last parameter is an `al_error *`, and raises if it fails."""
    error = ffi.new("al_error *")
    if status := function(*arguments, error):
        raise failure(status, error, subject)
