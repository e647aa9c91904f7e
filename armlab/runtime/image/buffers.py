"""The numbered buffers over which the core runs a plan."""

from typing import Any

from numpy.typing import NDArray

from armlab.compiler.driver import Compiled
from armlab.memory.devices import HOST


class Buffers:
    """The host's arena, the inputs, the results, the devices' arenas, then the constants."""

    def __init__(self, compiled: Compiled) -> None:
        self.compiled = compiled
        program = compiled.program
        self.sizes: list[int] = []
        self.shared: list[object] = []  # packed weights, which later plans find while these live
        self.tables: list[object] = []  # of the encoded steps, until the image has its own copy
        self._storages: dict[str, tuple[int, int]] = {}
        self._add_arena(HOST)
        for name in (*program.inputs, *program.results.values()):
            self._add(name)
        for memory in compiled.arenas:
            if memory != HOST:
                self._add_arena(memory)
        self.constants: list[NDArray[Any] | None] = [None] * len(self.sizes)  # by buffer
        self.constants += program.constants.values()
        for name in program.constants:
            self._add(name)

    def locate(self, tensor: str) -> tuple[int, int]:
        """The buffer that holds the tensor's storage, and where in it the storage starts."""
        return self._storages[self.compiled.tensors[tensor].storage]

    def _add(self, name: str) -> None:
        self._storages[name] = len(self.sizes), 0
        self.sizes.append(self.compiled.program.infos[name].nbytes)

    def _add_arena(self, memory: str) -> None:
        layout = self.compiled.arenas[memory]
        for block, offset in zip(layout.blocks, layout.offsets, strict=True):
            self._storages[block.name] = len(self.sizes), offset
        self.sizes.append(layout.arena_bytes)
