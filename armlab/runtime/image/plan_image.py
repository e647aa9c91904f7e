"""A plan as bytes. native/include/armlab/image.h gives the layout."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from armlab._native import CData, ffi, lib
from armlab.memory.handle import Owned


class Segment(NamedTuple):
    address: int
    owner: object  # keeps the bytes alive


class PlanImage:
    """All that a run needs, with offsets and no addresses. `bytes(image)` gives it as one block.

    Until then its constants and packed weights stay apart, so that plans can share them.
    """

    def __init__(self, program: Owned, segments: Mapping[int, Segment]) -> None:
        """`segments` are by their buffers' numbers."""
        self._program, self._segments = program, segments

    @property
    def nbytes(self) -> int:
        return int(self._header.bytes)

    @property
    def program_bytes(self) -> int:
        """The part of `nbytes` that is this plan's own: the steps, their tables and the turns."""
        return int(self._header.program_bytes)

    @property
    def packed_bytes(self) -> int:
        """The part of `nbytes` that is weights in the order in which the kernels read them."""
        return sum(each.bytes for each in self._buffers if each.kind == lib.AL_BUFFER_PACKED)

    @property
    def memory_bytes(self) -> int:
        """What the loader needs beside the arena, inputs and outputs: tables, and the scratch."""
        return int(self._header.memory_bytes)

    @property
    def scratch_bytes(self) -> int:
        """The part of `memory_bytes` that is the threads' scratch."""
        return int(self._header.scratch_pitch * self._header.threads)

    @property
    def spans(self) -> int:
        """The most events that one thread records in a run."""
        return int(self._header.spans)

    def __bytes__(self) -> bytes:
        return b"".join(self._parts())

    def __repr__(self) -> str:
        return f"<PlanImage of {self.nbytes:,} bytes, {self.packed_bytes:,} of them packed weights>"

    @property
    def _header(self) -> CData:
        return self._program.pointer

    @property
    def _buffers(self) -> CData:
        return section_of(self._header, "buffers", "al_image_buffer")

    def _parts(self) -> Iterator[bytes]:
        end, buffers = self._header.program_bytes, self._buffers
        yield ffi.buffer(self._header, end)
        for number, segment in sorted(self._segments.items()):
            buffer = buffers[number]
            yield bytes(buffer.offset - end)
            yield ffi.buffer(ffi.cast("char *", segment.address), buffer.bytes)
            end = buffer.offset + buffer.bytes


def section_of(header: CData, name: str, record: str) -> CData:
    section = getattr(header, name)
    return ffi.cast(f"{record} *", ffi.cast("char *", header) + section.offset)[0 : section.count]


def aligned_block(nbytes: int) -> Owned:
    """Zeroed memory from the core's allocator."""
    return Owned("void", lib.al_block_create, lib.al_block_destroy, nbytes, subject="plan")
