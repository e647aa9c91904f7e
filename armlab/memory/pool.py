"""Pools: memory that tensors share by their lifetimes, and that groups of tensors take in turn."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from armlab._native import CData, ffi, lib, text
from armlab.errors import ArgumentError, ArgumentTypeError
from armlab.memory.devices import Device, pointer_of, resolve
from armlab.memory.handle import Handle, Owned, c_text
from armlab.memory.layout import Block, Layout
from armlab.memory.planners import Planner, check_planner, plan
from armlab.memory.weak import WeakValues

if TYPE_CHECKING:
    from armlab.ui import MemoryView

_BLOB_PLANNERS = ("pool", "separate")


class MemoryGroup:
    """Tensors that have memory at the same time. `Pool.group` makes one.

    Keep it for as long as its tensors are needed: dropping it frees them and leaves the pool.
    """

    def __init__(self, pool: "Pool", name: str, subject: str) -> None:
        self._planner, self._blobs = pool._planner, pool._blobs
        self._native = Owned(
            "al_memory_group",
            lib.al_group_create,
            lib.al_group_destroy,
            pool._native.pointer,
            c_text(name),
            subject=subject,
        )

    def acquire(self) -> "Acquisition":
        """Gives its tensors the pool's bytes, until `release()` or the end of a `with`."""
        self._place()
        self._native.call(lib.al_group_acquire)
        return Acquisition(self)

    def release(self) -> None:
        self._native.call(lib.al_group_release)

    def __repr__(self) -> str:
        return f"<MemoryGroup: {self._native.subject}>"

    def _members(self) -> CData:
        count = ffi.new("size_t *")
        while True:
            members = ffi.new("al_group_member[]", count[0])
            self._native.call(lib.al_group_members, members, len(members), count)
            if count[0] == len(members):
                return members

    def _place(self) -> None:
        if not lib.al_group_needs_placing(self._native.pointer):
            return
        members = self._members()
        layout = plan(map(_block, members), self._planner, lib.AL_ALIGNMENT)
        places = _blob_places(layout) if self._blobs else [(0, at) for at in layout.offsets]
        for member, place in zip(members, places, strict=True):
            member.blob, member.offset = place
        self._native.call(lib.al_group_place, members, len(members))


class Acquisition:
    """Releases a group at the end of a `with`."""

    def __init__(self, group: MemoryGroup) -> None:
        self._group = group

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        self._group.release()


class Pool:
    """Memory for managed tensors: offsets in one arena or, with `blobs=True`, separate blobs.

    `planner` is any that `memory.plan` takes. A pool is also a group of its own. It holds
    the tensors of one `backend`'s memory.
    """

    def __init__(
        self, planner: Planner = "pool", *, blobs: bool = False, backend: str | Device = "cpu"
    ) -> None:
        check_planner(planner)
        if blobs and planner not in _BLOB_PLANNERS:
            raise ArgumentError(
                f"planner {planner!r} chooses offsets in one arena. "
                f"Blobs go with {' or '.join(map(repr, _BLOB_PLANNERS))}."
            )
        self._planner, self._blobs = planner, blobs
        name, self._device = resolve(backend, "pool")
        self._native = Owned(
            "al_memory_pool",
            lib.al_memory_pool_create,
            lib.al_memory_pool_destroy,
            c_text(name),
            pointer_of(self._device),
            subject="pool",
        )
        self._own_group = MemoryGroup(self, "pool", "pool")
        self._groups: WeakValues[int, MemoryGroup] = WeakValues()
        self._groups[0] = self._own_group
        self._numbers = itertools.count(1)

    def group(self, name: str | None = None) -> MemoryGroup:
        """A new group. All of a pool's groups share its bytes, so one is acquired at a time."""
        if name is not None and not isinstance(name, str):
            raise ArgumentTypeError(f"a group's name is a string, not {name!r}")
        number = next(self._numbers)
        name = name or f"g{number}"
        group = self._groups[number] = MemoryGroup(self, name, f"group {name!r}")
        return group

    def acquire(self) -> Acquisition:
        """Gives memory to the tensors that the pool itself manages. See `MemoryGroup.acquire`."""
        return self._own_group.acquire()

    def release(self) -> None:
        self._own_group.release()

    @property
    def device(self) -> Device | None:
        """Where its memory is, or None for the host."""
        return self._device

    @property
    def nbytes(self) -> int:
        """The bytes that it holds now. It takes them at the first acquire."""
        return int(lib.al_memory_pool_bytes(self._native.pointer))

    @property
    def layout(self) -> Layout:
        """Where its tensors lie. Groups follow each other in time, and blobs in address."""
        blocks: list[Block] = []
        places: list[tuple[int, int]] = []
        for group in self._groups.values():
            group._place()
            begin = max((block.end for block in blocks), default=0)
            for member in group._members():
                blocks.append(_block(member, begin))
                places.append((member.blob, member.offset))
        layout = Layout(tuple(blocks), _end_to_end(blocks, places), self._planner_name())
        return replace(layout, optimal=layout.arena_bytes == layout.peak_live_bytes)

    def show(self) -> "MemoryView":
        """A widget that follows the pool's layout and the handles' events."""
        from armlab.ui import MemoryView

        return MemoryView(self)

    def __repr__(self) -> str:
        kind = "blobs" if self._blobs else "one arena"
        return f"<Pool: {self.nbytes:,} bytes in {kind}, planned by {self._planner_name()}>"

    def _planner_name(self) -> str:
        if callable(self._planner):
            return str(getattr(self._planner, "__name__", type(self._planner).__name__))
        return self._planner or "search"


def add_to_group(handle: Handle, pool: Pool | MemoryGroup) -> None:
    group = pool._own_group if isinstance(pool, Pool) else pool
    if not isinstance(group, MemoryGroup):
        raise ArgumentTypeError(
            f"{handle.subject}: manage takes a Pool or one of its groups, not {type(pool).__name__}"
        )
    handle.call(lib.al_tensor_manage, group._native.pointer)


def _block(member: CData, begin: int = 0) -> Block:
    return Block(text(member.name), member.bytes, begin + member.start, begin + member.end)


def _blob_places(layout: Layout) -> list[tuple[int, int]]:
    """Blocks at one offset share a blob. Largest first, so that groups' large blobs coincide."""
    sizes: dict[int, int] = defaultdict(int)
    for block, offset in zip(layout.blocks, layout.offsets, strict=True):
        sizes[offset] = max(sizes[offset], block.size)
    blobs = {offset: blob for blob, offset in enumerate(sorted(sizes, key=lambda at: -sizes[at]))}
    return [(blobs[offset], 0) for offset in layout.offsets]


def _end_to_end(blocks: Sequence[Block], places: Sequence[tuple[int, int]]) -> tuple[int, ...]:
    sizes: dict[int, int] = defaultdict(int)
    for block, (blob, offset) in zip(blocks, places, strict=True):
        sizes[blob] = max(sizes[blob], offset + block.size)
    starts, address = {}, 0
    for blob in sorted(sizes):
        starts[blob] = address
        address += sizes[blob] + -sizes[blob] % lib.AL_ALIGNMENT
    return tuple(starts[blob] + offset for blob, offset in places)
