"""An emulated core with no operating system: a program's memory, and calls of its functions."""

import ctypes
import io
import threading
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi
from armlab.deploy.emulator.cores import Core
from armlab.errors import AllocationError
from armlab.extras import require_extra

PAGE_BYTES = 4096
FREE_ADDRESS = 0x2000_0000  # the program and its stack lie below

_STACK_BYTES = 8 << 20  # as on Linux
_STACK_ADDRESS = FREE_ADDRESS - 2 * _STACK_BYTES
_RETURN_ADDRESS = _STACK_ADDRESS - _STACK_BYTES
_TRANSLATED_BYTES = 32 << 20  # Unicorn would reserve a gigabyte
_POLL_SECONDS = 0.02
_SYSTEM_CALL, _UNDEFINED = 2, 1  # QEMU's numbers for these exceptions

# Gets the address and the bytes of a straight run of instructions, before they are executed.
BlockHook = Callable[[int, int], None]


class NativeHook(NamedTuple):
    """A C function with the signature of one of Unicorn's hooks, and its last argument."""

    function: CData
    data: CData


class Symbol(NamedTuple):
    address: int
    nbytes: int


class Fault(Exception):
    """Its message says what the code did, as in "read the address 0x10, where there is nothing"."""


class _Region(NamedTuple):
    address: int
    data: NDArray[np.uint8]
    permissions: int


class Machine:
    """The memory lasts from call to call. Each call gets a new core, which no fault has upset."""

    def __init__(self, core: Core, elf: bytes) -> None:
        self.core, self.elf = core, elf
        self._unicorn = require_extra("unicorn", "targets", "emulation")
        self._constants = getattr(self._unicorn, f"{core.architecture.lower()}_const")
        self._regions: list[_Region] = []
        self._engine: Any = None
        self._fault: str | None = None
        file = require_extra("elftools.elf.elffile", "targets", "emulation").ELFFile(
            io.BytesIO(elf)
        )
        for segment in file.iter_segments("PT_LOAD"):
            address, flags, contents = segment["p_vaddr"], segment["p_flags"], segment.data()
            before = address % PAGE_BYTES
            if address + segment["p_memsz"] > _RETURN_ADDRESS:
                raise AllocationError("the program's code and static data are too large to emulate")
            data = self.map(
                address - before,
                before + segment["p_memsz"],
                writable=bool(flags & 2),
                executable=bool(flags & 1),
            )
            data[before : before + len(contents)] = np.frombuffer(contents, np.uint8)
        self.symbols = {
            each.name: Symbol(each["st_value"], each["st_size"])
            for each in file.get_section_by_name(".symtab").iter_symbols()
            if each["st_info"]["type"] in ("STT_FUNC", "STT_OBJECT")
        }
        self.map(_STACK_ADDRESS, _STACK_BYTES, writable=True)
        self.map(_RETURN_ADDRESS, PAGE_BYTES, executable=True)

    def map(
        self, address: int, nbytes: int, *, writable: bool = False, executable: bool = False
    ) -> NDArray[np.uint8]:
        """Adds zeroed pages at `address`, which Python can always write."""
        nbytes += -nbytes % PAGE_BYTES
        if address + nbytes > 1 << 8 * self.core.pointer_bytes:
            raise AllocationError(f"{nbytes:,} bytes do not fit in a 32-bit core's addresses")
        try:
            block = np.zeros(nbytes + PAGE_BYTES, np.uint8)
        except MemoryError:
            raise AllocationError(f"there is no memory to emulate {nbytes:,} bytes") from None
        data, unicorn = block[-block.ctypes.data % PAGE_BYTES :][:nbytes], self._unicorn
        permissions = unicorn.UC_PROT_READ
        permissions |= unicorn.UC_PROT_WRITE * writable | unicorn.UC_PROT_EXEC * executable
        self._regions.append(_Region(address, data, permissions))
        return data

    def read(self, address: int, nbytes: int) -> bytes:
        """Stops short where the memory does."""
        for start, data, _ in self._regions:
            if start <= address < start + len(data):
                return data[address - start :][:nbytes].tobytes()
        return b""

    def read_pointer(self, address: int) -> int:
        return int.from_bytes(self.read(address, self.core.pointer_bytes), "little")

    @property
    def engine(self) -> Any:
        """Unicorn's own object, for a hook to use."""
        return self._engine

    def region_at(self, address: int) -> tuple[int, NDArray[np.uint8]]:
        """The first address and the bytes of the pages that were mapped with this one."""
        return next(each[:2] for each in self._regions if 0 <= address - each[0] < len(each[1]))

    def register(self, name: str) -> int:
        """For a hook to call."""
        return int(self._engine.reg_read(self._constant("REG", name)))

    def call(
        self,
        function: str,
        argument: int,
        check_cancelled: Callable[[], None],
        hook: BlockHook | None = None,
        hooked: Iterable[int] | None = None,
        counter: NativeHook | None = None,
    ) -> int:
        """Returns the function's int. `hook` sees the blocks at the addresses `hooked`, or all.

        `counter` sees every block, after `hook`.
        """
        unicorn, engine = self._unicorn, self._new_engine(argument)
        self._engine, self._fault = engine, None
        handles = [
            engine.hook_add(unicorn.UC_HOOK_MEM_INVALID, self._on_bad_access),
            engine.hook_add(unicorn.UC_HOOK_INTR, self._on_exception),
        ]
        if hook:

            def on_block(_: object, address: int, nbytes: int, data: None) -> None:
                hook(address, nbytes)

            ranges = [(1, 0)] if hooked is None else [(each, each) for each in hooked]
            handles += [
                engine.hook_add(unicorn.UC_HOOK_BLOCK, on_block, None, *each) for each in ranges
            ]
        if counter:
            self.add_native_hook(unicorn.UC_HOOK_BLOCK, counter)
        error = _emulate(engine, self.symbols[function].address, check_cancelled)
        result, stopped_at = self.register(self.core.arguments[0]), self.register("PC")
        for handle in handles:  # they refer to the engine, which would wait for the collector
            engine.hook_del(handle)
        self._engine = None
        if error and not isinstance(error, unicorn.UcError):
            raise error
        if self._fault or error or stopped_at != _RETURN_ADDRESS:
            raise Fault(self._fault or f"stopped the core ({error or 'it waits for an interrupt'})")
        return result & 0xFFFF_FFFF

    def add_native_hook(self, kind: int, hook: NativeHook) -> None:
        """To the call in progress. Unicorn's Python interface takes only Python functions."""
        library = import_module("unicorn.unicorn_py3.unicorn").uclib
        pointers = (int(ffi.cast("uintptr_t", each)) for each in hook)
        handle = ctypes.byref(ctypes.c_size_t())
        if status := library.uc_hook_add(self._engine._uch, handle, kind, *pointers, 1, 0):
            raise self._unicorn.UcError(status)

    def _constant(self, kind: str, name: str) -> int:
        return int(getattr(self._constants, f"UC_{self.core.architecture}_{kind}_{name}"))

    def _new_engine(self, argument: int) -> Any:
        unicorn, core = self._unicorn, self.core
        mode = unicorn.UC_MODE_THUMB if core.is_thumb else unicorn.UC_MODE_ARM
        engine = unicorn.Uc(getattr(unicorn, f"UC_ARCH_{core.architecture}"), mode)
        engine.ctl_set_cpu_model(
            getattr(self._constants, f"UC_CPU_{core.architecture}_{core.model}")
        )
        engine.ctl_set_tcg_buffer_size(_TRANSLATED_BYTES)
        for address, data, permissions in self._regions:
            engine.mem_map_ptr(address, len(data), permissions, data.ctypes.data)
        for name, value in (
            *core.enabling_vectors,
            ("SP", _STACK_ADDRESS + _STACK_BYTES),
            ("LR", _RETURN_ADDRESS | core.is_thumb),
            (core.arguments[0], argument),
        ):
            engine.reg_write(self._constant("REG", name), value)
        return engine

    def _on_bad_access(self, engine: Any, access: int, address: int, *rest: object) -> bool:
        unicorn = self._unicorn
        what = {
            unicorn.UC_MEM_READ_UNMAPPED: "read the address {:#x}, where there is no memory",
            unicorn.UC_MEM_WRITE_UNMAPPED: "wrote to the address {:#x}, where there is no memory",
            unicorn.UC_MEM_WRITE_PROT: "wrote to the address {:#x}, which holds a constant",
        }.get(access, "jumped to the address {:#x}, where there is no code")
        if _RETURN_ADDRESS + PAGE_BYTES <= address < _STACK_ADDRESS:
            what = "overflowed its stack"
        self._fault = self._fault or what.format(address)
        return False

    def _on_exception(self, engine: Any, number: int, data: None) -> None:
        self._fault = self._fault or {
            _SYSTEM_CALL: "called the operating system, which the emulator lacks",
            _UNDEFINED: "reached an instruction that the core does not have",
        }.get(number, "trapped")
        engine.emu_stop()


def _emulate(engine: Any, start: int, check_cancelled: Callable[[], None]) -> Exception | None:
    """On a thread, because Python acts on Ctrl-C only while its main thread is in Python."""
    errors: list[Exception] = []
    done = threading.Event()

    def work() -> None:
        try:
            engine.emu_start(start, _RETURN_ADDRESS)
        except Exception as error:
            errors.append(error)
        finally:
            done.set()

    thread = threading.Thread(target=work, name="armlab emulator", daemon=True)
    try:
        thread.start()
        while not done.wait(_POLL_SECONDS):
            check_cancelled()
    finally:
        while thread.is_alive() and not done.is_set():  # a stop before the start is lost
            engine.emu_stop()
            done.wait(_POLL_SECONDS)
    return errors[0] if errors else None
