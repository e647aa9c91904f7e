"""Builds each program once for a device."""

import functools

from armlab._native import ffi, lib, text
from armlab.errors import BackendError
from armlab.memory import Device
from armlab.memory.devices import pointer_of
from armlab.memory.handle import Owned

_LOG_BYTES = 1 << 16


class Program(Owned):
    def __init__(self, device: Device, source: str, entry: str) -> None:
        log = ffi.new("char[]", _LOG_BYTES)
        self.start_ns = int(lib.al_now_ns())
        arguments = pointer_of(device), source.encode(), entry.encode(), log, _LOG_BYTES
        create, destroy = lib.al_program_build, lib.al_program_destroy
        try:
            super().__init__("al_program", create, destroy, *arguments, subject=device.name)
        except BackendError as error:
            said = text(log).strip()
            raise BackendError(f"{error}. Its compiler says:\n{said}" if said else error) from None
        self.end_ns = int(lib.al_now_ns())


@functools.lru_cache(maxsize=1024)
def build(device: Device, source: str, entry: str) -> Program:
    """A plan keeps its own programs, even those that have left the cache."""
    return Program(device, source, entry)
