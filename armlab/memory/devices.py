"""The OpenCL and GLES devices of this machine. Asking for them opens their drivers."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from armlab._native import CData, call, ffi, lib, text
from armlab.errors import ArgumentError, BackendError

HOST = "host"  # the memory of every back end that has no device
HOST_BACKENDS = ("cpu", "reference")
DEVICE_BACKENDS = {"opencl": lib.AL_API_OPENCL, "gles": lib.AL_API_GLES}


class Limits(NamedTuple):
    buffer_bytes: int
    binding_bytes: int  # of one tensor that a kernel reads or writes
    bindings: int
    group_size: int
    group_shape: tuple[int, ...]
    groups: tuple[int, ...]
    shared_bytes: int
    loop_iterations: int  # of all loops of one invocation together
    lanes: int  # of the widest vector of floats that repays its use


@dataclass(frozen=True, eq=False)
class Device:
    """One of `armlab.devices()`.

    `is_gpu` is false for a driver that runs on the processor. `shares_memory` says that the device
    was seen to work in host memory itself, so that it can import that with no copy.
    """

    backend: str
    index: int
    name: str
    vendor: str
    version: str
    is_gpu: bool
    shares_memory: bool
    has_timestamps: bool = field(repr=False)
    limits: Limits = field(repr=False)
    _pointer: CData = field(repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        return choose_device, (self.backend, self.index)


_known: dict[tuple[str, int], Device] = {}


def devices(backend: str) -> list[Device]:
    """The devices of "opencl" or "gles". With none, it raises an error that says what to do."""
    if not isinstance(backend, str) or backend not in DEVICE_BACKENDS:
        raise ArgumentError(f"{' and '.join(DEVICE_BACKENDS)} have devices, but not {backend!r}")
    pointers, count = ffi.new("al_device *[]", lib.AL_MAX_DEVICES), ffi.new("int32_t *")
    call(lib.al_devices_find, DEVICE_BACKENDS[backend], pointers, count)
    return [
        _known.get((backend, index))
        or _known.setdefault((backend, index), _describe(backend, index, pointers[index]))
        for index in range(count[0])
    ]


def choose_device(backend: str, choice: object = None) -> Device:
    """By its index or a part of its name; by default as the environment says, or the first GPU."""
    found, source = devices(backend), "device"
    if choice is None:
        source = f"ARMLAB_{backend.upper()}_DEVICE"
        choice = os.environ.get(source, "").strip()
        if not choice:
            return max(found, key=lambda device: device.is_gpu)
        choice = int(choice) if choice.isdecimal() else choice
    for device in found:
        named = isinstance(choice, str) and choice.casefold() in device.name.casefold()
        if named or choice is device or (type(choice) is int and choice == device.index):
            return device
    listed = ", ".join(f"{device.index} ({device.name})" for device in found)
    raise ArgumentError(f"{source} is {choice!r}, but the devices of {backend} are {listed}")


def resolve(backend: object, what: str) -> tuple[str, Device | None]:
    """The name and the device behind a tensor's or pool's `backend`."""
    if isinstance(backend, Device):
        return backend.backend, backend
    names = (*HOST_BACKENDS, *DEVICE_BACKENDS)
    if not isinstance(backend, str) or backend not in names:
        raise BackendError(f"a {what}'s back end is one of {', '.join(names)}, not {backend!r}")
    return backend, None if backend in HOST_BACKENDS else choose_device(backend)


def pointer_of(device: Device | None) -> CData:
    return ffi.NULL if device is None else device._pointer


def _describe(backend: str, index: int, pointer: CData) -> Device:
    facts = lib.al_device_describe(pointer)
    limits = [getattr(facts, name) for name in Limits._fields]
    return Device(
        backend,
        index,
        text(facts.name).strip(),
        text(facts.vendor).strip(),
        text(facts.version).strip(),
        facts.is_gpu,
        facts.shares_memory,
        facts.has_timestamps,
        Limits._make(value if isinstance(value, int) else tuple(value) for value in limits),
        pointer,
    )
