"""How often each step executed each block. The hook is in C, since a run has millions of them."""

import numpy as np

from armlab._native import ffi, lib
from armlab.deploy.emulator.machine import NativeHook
from armlab.errors import AllocationError

_COUNT = np.dtype([("address", "u4"), ("bytes", "u4"), ("step", "i4"), ("times", "i8")], align=True)
_LEAST_CAPACITY, _BLOCKS_IN_A_STEP = 1 << 17, 1024


class BlockCounter:
    def __init__(self, steps: int) -> None:
        self._steps = steps
        self._counts = np.zeros(_LEAST_CAPACITY + _BLOCKS_IN_A_STEP * steps, _COUNT)
        counts = ffi.cast("al_block_count *", self._counts.ctypes.data)
        self._native = ffi.new("al_block_counter *", [counts, len(self._counts), 0, -1])
        self.hook = NativeHook(ffi.addressof(lib, "al_count_block"), self._native)
        self.started: set[int] = set()

    @property
    def is_in_a_step(self) -> bool:
        return bool(self._native.step >= 0)

    def enter(self, step: int, return_address: int) -> None:
        self._native.step, self._native.return_address = step, return_address
        self.started.add(step)

    def by_step(self) -> list[list[tuple[int, int, int]]]:
        """Each block's address, bytes and count. The executor's come after the last step's."""
        if self._native.is_full:
            raise AllocationError("the run executed more distinct code than armlab can count")
        steps: list[list[tuple[int, int, int]]] = [[] for _ in range(self._steps + 1)]
        for address, nbytes, step, times in self._counts[self._counts["times"] > 0].tolist():
            steps[step].append((address, nbytes, times))
        return steps
