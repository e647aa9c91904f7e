"""What the registers held before or after any instruction of a recording."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.microscope.tracer import FIRST_GENERAL_SLOT, SLOT_BYTES, SLOTS


class RegisterLog:
    """It gives them as one run of bytes: the vector registers, and from byte 512 the general."""

    def __init__(self, changes: NDArray[Any], is_32_bit: bool) -> None:
        self._changes, self._is_32_bit = changes, is_32_bit

    def before(self, instruction: int) -> NDArray[np.uint8]:
        return self._at(2 * instruction)

    def after(self, instruction: int) -> NDArray[np.uint8]:
        return self._at(2 * instruction + 1)

    @cached_property
    def _keys(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The changes by slot and then by time, with where each is."""
        order = np.argsort(self._changes["slot"].astype(np.uint8), kind="stable")
        keys = self._changes["slot"].astype(np.int64) << 32 | self._changes["time"]
        return keys[order], order

    def _at(self, time: int) -> NDArray[np.uint8]:
        (keys, order), slots = self._keys, np.arange(SLOTS)
        last = np.searchsorted(keys, slots << 32 | time, "right") - 1
        has_changed = (last >= 0) & (keys[last] >> 32 == slots)
        file: NDArray[np.uint8] = self._changes["value"][order[last]] * has_changed[:, np.newaxis]
        if self._is_32_bit:  # its slots hold d0 to d31, and two of those make one register
            halves = file[:FIRST_GENERAL_SLOT, : SLOT_BYTES // 2].reshape(-1, SLOT_BYTES).copy()
            file[:FIRST_GENERAL_SLOT] = np.concatenate([halves, np.zeros_like(halves)])
        return file.ravel()
