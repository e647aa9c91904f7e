"""A compiled program with its image, and with what its hooks need in this process."""

import functools

from armlab._native import CData, ffi
from armlab.compiler.backend import Backends
from armlab.compiler.driver import Compiled
from armlab.memory import Device, Tensor, TensorInfo
from armlab.memory.devices import HOST
from armlab.runtime.backends import Loader, RuntimeBackend
from armlab.runtime.extend.extensions import Extensions
from armlab.runtime.extend.hooks import Owners
from armlab.runtime.gpu.backend import DeviceBackend
from armlab.runtime.image.buffers import Buffers
from armlab.runtime.image.loader import LoadedImage
from armlab.runtime.image.writer import step_failure, write_image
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
        self.devices: dict[str, Device] = {
            backend.name: backend.device
            for backend in backends.known
            if isinstance(backend, DeviceBackend)
        }
        self.buffers = Buffers(compiled)
        self.locate = self.buffers.locate

        steps = ffi.new("al_plan_step[]", len(compiled.steps))
        self._loaders: dict[str, Loader] = {}
        for native, step, operation in zip(steps, compiled.steps, program.operations, strict=True):
            native.idle, native.waits = operation.idle, step.waits
            if not operation.idle:
                if step.backend not in self._loaders:
                    self._loaders[step.backend] = backends[step.backend].loader(self.buffers)
                self._loaders[step.backend].load(native, step)
        self.image = write_image(steps, self.buffers, threads)
        self._hooks = ffi.new("al_hook[]", [each.hook for each in steps if each.hook.run])
        self._loaded: LoadedImage | None = None

    def load(self) -> LoadedImage:
        """Only the first call loads it. It raises if this machine cannot run the kernels."""
        if self._loaded is None:
            describe_failure = functools.partial(step_failure, self.buffers)
            self._loaded = LoadedImage(self.image, self._hooks, describe_failure)
        return self._loaded

    @property
    def scratch_bytes(self) -> int:
        on_devices = sum(loader.scratch_bytes for loader in self._loaders.values())
        return self.image.scratch_bytes + on_devices

    @property
    def preparations(self) -> list[Preparation]:
        return [each for loader in self._loaders.values() for each in loader.preparations]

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
            self.load().run(buffers, first, last, trace)
            return
        with self.extensions.running(self.compiled, buffers, range(first, last), owners) as start:
            self.load().run(buffers, start, last, trace)


def byte_buffer(nbytes: int) -> TensorInfo:
    """Flat, unless that is too long for one axis. A tensor cannot be empty."""
    shape = (max(nbytes, 1),) if nbytes < 2**31 else (-(-nbytes // 2**20), 2**20)
    return TensorInfo(shape, "uint8")
