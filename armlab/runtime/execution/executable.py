"""A compiled program inside the core, ready to run over any addresses."""

import threading

from armlab._native import CData, failure, ffi, lib
from armlab.compiler.backend import Backends
from armlab.compiler.driver import Compiled
from armlab.compiler.streaming.rings import Stream
from armlab.errors import ArmlabError
from armlab.memory import Device, Tensor, TensorInfo
from armlab.memory.devices import HOST
from armlab.memory.locks import new_lock
from armlab.runtime.backends import Loader, RuntimeBackend
from armlab.runtime.execution.buffers import Buffers
from armlab.runtime.extend.extensions import Extensions
from armlab.runtime.extend.hooks import Owners
from armlab.runtime.gpu.backend import DeviceBackend
from armlab.runtime.profiling.profile import Preparation


class Executable:
    def __init__(
        self,
        compiled: Compiled,
        backends: Backends[RuntimeBackend],
        threads: int,
        extensions: Extensions | None = None,
    ) -> None:
        self.compiled, self.threads = compiled, threads
        self.extensions = extensions if extensions and extensions.in_use else None
        program = compiled.program
        self.inputs = {name: program.infos[name] for name in program.inputs}
        self.results = {name: program.infos[name] for name in program.results.values()}
        # The same without the state, which no caller gives or gets.
        self.given = dict(list(self.inputs.items())[: len(self.inputs) - len(program.state)])
        self.wanted = dict(list(self.results.items())[: len(self.results) - len(program.state)])
        self.arena_info = byte_buffer(compiled.memory.arena_bytes)
        self.devices: dict[str, Device] = {
            backend.name: backend.device
            for backend in backends.known
            if isinstance(backend, DeviceBackend)
        }
        self._buffers = Buffers(compiled)
        self.locate = self._buffers.locate

        steps = ffi.new("al_plan_step[]", len(compiled.steps))
        self._loaders: dict[str, Loader] = {}
        for native, step, operation in zip(steps, compiled.steps, program.operations, strict=True):
            native.idle, native.waits = operation.idle, step.waits
            if not operation.idle:
                if step.backend not in self._loaders:
                    self._loaders[step.backend] = backends[step.backend].loader(self._buffers)
                self._loaders[step.backend].load(native, step)
        sizes = self._buffers.sizes
        buffers = ffi.new("int64_t[]", sizes)
        self._streams = list(map(self._encode, program.streams))  # the core points to their tables
        streams = ffi.new("al_stream[]", self._streams)
        description = ffi.new(
            "al_plan_description *",
            (steps, buffers, len(steps), len(sizes), threads, streams, len(streams)),
        )
        made, self._error = ffi.new("al_plan **"), ffi.new("al_error *")
        if status := lib.al_plan_create(description, made, self._error):
            raise self._failure(status)
        self._plan = ffi.gc(made[0], lib.al_plan_destroy)
        self._lock = new_lock()  # runs share the scratch memory

    @property
    def scratch_bytes(self) -> int:
        on_devices = sum(loader.scratch_bytes for loader in self._loaders.values())
        return int(lib.al_plan_scratch_bytes(self._plan)) + on_devices

    @property
    def preparations(self) -> list[Preparation]:
        return [each for loader in self._loaders.values() for each in loader.preparations]

    @property
    def spans_in_a_run(self) -> int:
        return int(lib.al_plan_spans(self._plan))

    def declare_arenas(self, margin: int = 0) -> dict[str, Tensor]:
        """The host's first. Each has `margin` more bytes than its layout needs."""
        return {
            memory: Tensor(
                byte_buffer(layout.arena_bytes + margin),
                self.devices.get(memory, "cpu"),
                name="arena" if memory == HOST else f"{memory} arena",
            )
            for memory, layout in self.compiled.arenas.items()
        }

    def run(
        self,
        buffers: list[int],
        first: int = 0,
        last: int | None = None,
        trace: CData = ffi.NULL,
        owners: Owners = (),
    ) -> None:
        """`buffers` has the host's arena, each input, each result, then each device's arena.

        `owners` hold their memory, for a view that a callback keeps.
        """
        last = len(self.compiled.steps) if last is None else last
        if self.extensions is None:
            self._run(buffers, first, last, trace)
            return
        with self.extensions.running(self.compiled, buffers, range(first, last), owners) as start:
            self._run(buffers, start, last, trace)

    def _run(self, buffers: list[int], first: int, last: int, trace: CData) -> None:
        interruptible = threading.get_ident() == threading.main_thread().ident
        addresses = buffers + self._buffers.constants
        with self._lock:
            status = lib.al_plan_run(
                self._plan, addresses, first, last, trace, interruptible, self._error
            )
            if status:
                raise self._failure(status)

    def take_turns(self, buffers: list[int], stream: int, turns: range) -> None:
        """Runs a part of a stream, on this thread."""
        addresses = buffers + self._buffers.constants
        with self._lock:
            status = lib.al_plan_take_turns(
                self._plan, addresses, stream, turns.start, turns.stop, self._error
            )
            if status:
                raise self._failure(status)

    def cancel(self) -> None:
        lib.al_plan_cancel(self._plan)

    def _encode(self, stream: Stream) -> tuple[object, ...]:
        """The fields of an `al_stream`."""
        rings = []
        for name in stream.rings:
            (buffer, offset), (ring, _) = self.locate(name), self.compiled.program.rings[name]
            rings.append((buffer, ring.rows, offset, ring.row_bytes))
        tables = ffi.new("al_ring[]", rings), ffi.from_buffer("al_turn[]", stream.turns)
        return stream.steps.start, stream.steps.stop, stream.lanes, *tables, *map(len, tables)

    def _failure(self, status: int) -> ArmlabError:
        index = self._error.step
        subject = f"step {index} ({self.compiled.steps[index].node!r})" if index >= 0 else ""
        return failure(status, self._error, subject)


def byte_buffer(nbytes: int) -> TensorInfo:
    """Flat, unless that is too long for one axis. A tensor cannot be empty."""
    shape = (max(nbytes, 1),) if nbytes < 2**31 else (-(-nbytes // 2**20), 2**20)
    return TensorInfo(shape, "uint8")
