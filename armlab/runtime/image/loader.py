"""Loads an image into this process, by the same C function as a program without Python does."""

import threading
from collections.abc import Callable

from armlab._native import CData, ffi, lib
from armlab.errors import ArmlabError
from armlab.memory.locks import new_lock
from armlab.runtime.image.plan_image import PlanImage, aligned_block


class LoadedImage:
    """An `al_plan`, ready to run over any addresses."""

    def __init__(
        self,
        image: PlanImage,
        hooks: CData,
        describe_failure: Callable[[int, CData], ArmlabError],
    ) -> None:
        """`hooks` is an `al_hook[]`, for the steps that have one, in their order."""
        header = image._header
        segments = ffi.new("uintptr_t[]", header.buffers.count)
        for number, segment in image._segments.items():
            segments[number] = segment.address
        self._image, self._describe_failure = image, describe_failure
        self._memory, self._hooks = aligned_block(header.memory_bytes), hooks
        memory = self._memory.pointer, header.memory_bytes
        source = header, header.program_bytes, *memory, segments, self._hooks, len(hooks)
        made, self.error = ffi.new("al_plan **"), ffi.new("al_error *")
        if status := lib.al_plan_load(ffi.new("al_plan_source *", source), made, self.error):
            raise self.failure(status)
        self.pointer = made[0]
        self.lock = new_lock()  # runs share the plan's memory, and `error`

    def run(self, buffers: list[int], first: int, last: int, trace: CData) -> None:
        interruptible = threading.get_ident() == threading.main_thread().ident
        with self.lock:
            status = lib.al_plan_run(
                self.pointer, buffers, first, last, trace, interruptible, self.error
            )
            if status:
                raise self.failure(status)

    def take_turns(self, buffers: list[int], stream: int, turns: range) -> None:
        """Runs a part of a stream, on this thread."""
        with self.lock:
            status = lib.al_plan_take_turns(
                self.pointer, buffers, stream, turns.start, turns.stop, self.error
            )
            if status:
                raise self.failure(status)

    def cancel(self) -> None:
        lib.al_plan_cancel(self.pointer)

    def failure(self, status: int) -> ArmlabError:
        return self._describe_failure(status, self.error)
