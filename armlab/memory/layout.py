"""Blocks with lifetimes, their places in an arena, and the check that the places are sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING

from armlab._native import CData, ffi, lib
from armlab.errors import AllocationError, ArgumentError, ArgumentTypeError, PlanError

if TYPE_CHECKING:
    from armlab.ui import MemoryView

MAX_BLOCKS: int = lib.AL_MAX_BLOCKS
MAX_BLOCK_BYTES: int = 1 << lib.AL_MAX_BLOCK_SIZE_LOG2
_MAX_POSITION = 1 << 62  # of steps and offsets, which the core holds in 64 bits


def whole_number(value: object, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ArgumentTypeError(f"{what} must be a whole number, not {value!r}")
    return int(value)


@dataclass(frozen=True, slots=True)
class Block:
    """`size` bytes that are alive from step `start` up to, but not at, step `end`."""

    name: str
    size: int
    start: int
    end: int

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise ArgumentTypeError(f"a block's name must be a string, not {self.name!r}")
        subject = f"block {self.name!r}"
        for field in ("size", "start", "end"):
            number = whole_number(getattr(self, field), f"{subject}: {field}")
            object.__setattr__(self, field, number)
        if self.size < 0:
            raise ArgumentError(f"{subject}: size is {self.size}, but must be 0 or more")
        if self.size > MAX_BLOCK_BYTES:
            raise AllocationError(
                f"{subject}: {self.size:,} bytes is past the limit of {MAX_BLOCK_BYTES:,}"
            )
        if self.start >= self.end:
            raise ArgumentError(
                f"{subject} is never alive: end ({self.end}) must be after start ({self.start})"
            )
        if max(-self.start, self.end) > _MAX_POSITION:
            raise ArgumentError(f"{subject}: start and end must lie between -2**62 and 2**62")


@dataclass(frozen=True, repr=False)
class Layout:
    """Where each block lies in one arena; `memory.plan` makes it.

    `offsets[i]` belongs to `blocks[i]`. `optimal` is true only if it is proven that no layout with
    the same alignment needs a smaller arena.
    """

    blocks: tuple[Block, ...]
    offsets: tuple[int, ...]
    planner: str
    optimal: bool = False

    @cached_property
    def arena_bytes(self) -> int:
        """The end of the highest block."""
        placed = zip(self.blocks, self.offsets, strict=True)
        return max((offset + block.size for block, offset in placed), default=0)

    @cached_property
    def peak_blocks(self) -> tuple[Block, ...]:
        """The blocks that are alive at the first step with the most live bytes."""
        births = [(block.start, block.size) for block in self.blocks]
        deaths = [(block.end, -block.size) for block in self.blocks]
        live, peak, peak_step = 0, 0, None
        for step, change in sorted(births + deaths):
            live += change
            if live > peak:
                peak, peak_step = live, step
        if peak_step is None:
            return ()
        return tuple(block for block in self.blocks if block.start <= peak_step < block.end)

    @property
    def peak_live_bytes(self) -> int:
        """The most bytes that are alive at once. No arena can be smaller."""
        return sum(block.size for block in self.peak_blocks)

    def show(self) -> "MemoryView":
        """A widget that draws the blocks by step and address, and compares planners."""
        from armlab.ui import MemoryView

        return MemoryView(self)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        from armlab.ui.shared.display import layout_png

        return layout_png(self)

    def __repr__(self) -> str:
        return (
            f"<Layout of {len(self.blocks)} blocks by {self.planner}: {self.arena_bytes:,} bytes, "
            f"{self.peak_live_bytes:,} alive at the peak{', optimal' if self.optimal else ''}>"
        )


def native_blocks(blocks: Sequence[Block]) -> CData:
    return ffi.new("al_block[]", [(block.size, block.start, block.end) for block in blocks])


def validate(layout: Layout, alignment: int = 1) -> None:
    """Raises PlanError unless every block has an aligned place of its own for its whole life."""
    blocks, offsets = layout.blocks, layout.offsets
    subject = f"planner {layout.planner!r}"
    if len(offsets) != len(blocks):
        raise PlanError(
            f"{subject} gave {len(offsets)} offsets for {len(blocks)} blocks; "
            "it must give one for each, in the blocks' order"
        )
    for block, offset in zip(blocks, offsets, strict=True):
        if not 0 <= offset <= _MAX_POSITION:
            raise PlanError(
                f"{subject} put {block.name!r} at {offset}; an offset lies between 0 and 2**62"
            )
        if offset % alignment:
            raise PlanError(
                f"{subject} put {block.name!r} at {offset}, "
                f"which is not a multiple of the alignment, {alignment}"
            )
    pair = ffi.new("int32_t[2]")
    if lib.al_find_overlap(native_blocks(blocks), offsets, len(blocks), pair):
        places = [
            f"{blocks[i].name!r} (bytes {offsets[i]:,} to {offsets[i] + blocks[i].size:,})"
            for i in pair
        ]
        step = max(blocks[i].start for i in pair)
        raise PlanError(
            f"{subject} overlaps {places[0]} and {places[1]}, which are both alive at step {step}; "
            "blocks may share bytes only if one ends before the other starts"
        )
