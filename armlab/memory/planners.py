"""The planners, which turn blocks into a layout."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Real

from armlab._native import call, ffi, lib
from armlab.errors import AllocationError, ArgumentError, ArgumentTypeError, PlanError
from armlab.memory.layout import MAX_BLOCKS, Block, Layout, native_blocks, validate, whole_number

PlannerFunction = Callable[[Sequence[Block], int], Iterable[int]]
Planner = str | PlannerFunction | None

_GREEDY_RULES = {
    "separate": lib.AL_PACK_SEPARATE,
    "pool": lib.AL_PACK_POOL,
    "first_fit": lib.AL_PACK_FIRST_FIT,
    "best_fit": lib.AL_PACK_BEST_FIT,
}
PLANNERS = (*_GREEDY_RULES, "search")
_MAX_ALIGNMENT = 1 << 30
_BRIEF_WORK = 10_000_000  # visits to a block or a section
_THOROUGH_WORK = 300_000_000  # about a second
_UNLIMITED = 1 << 62


def plan(
    blocks: Iterable[Block],
    planner: Planner = "search",
    alignment: int = 64,
    capacity: int | None = None,
    time_limit: float = 1.0,
) -> Layout:
    """Places blocks in one arena, at multiples of `alignment`. Every layout is validated.

    `planner` is one of:

    - `"separate"`: no reuse.
    - `"pool"`: each block takes the blob freed last.
    - `"first_fit"`: largest first, into the lowest gap.
    - `"best_fit"`: largest first, into the smallest gap.
    - `"search"`: a complete search. It stops once the arena is at most `capacity` bytes, at a
      proven optimum, or after `time_limit` seconds, and returns the best layout that it found.
    - `None`: a brief search that gives the same layout on every machine.
    - A function `(blocks, alignment)` that returns one offset for each block.

    The greedy rules follow ideas of other runtimes, but do not predict those runtimes' arenas.
    """
    blocks = _checked_blocks(blocks)
    check_planner(planner)
    alignment = whole_number(alignment, "alignment")
    _check_limits(alignment, capacity, time_limit)
    if callable(planner):
        layout = _call_function(planner, blocks, alignment)
    elif planner in _GREEDY_RULES:
        layout = _pack_greedily(planner, blocks, alignment)
    elif planner is None:
        layout = _search(blocks, alignment, capacity, _BRIEF_WORK, math.inf)
    else:
        found = _search(blocks, alignment, capacity, _UNLIMITED, float(time_limit))
        layout = replace(found, planner="search")
    validate(layout, alignment)
    if layout.arena_bytes == layout.peak_live_bytes:
        return replace(layout, optimal=True)
    return layout


def repeatable_search(blocks: Sequence[Block], alignment: int) -> Sequence[int]:
    """A planner like "search" that counts its work, not time, so every machine stops alike."""
    return _search(tuple(blocks), alignment, None, _THOROUGH_WORK, math.inf).offsets


def check_planner(planner: object) -> None:
    if planner is None or callable(planner) or (isinstance(planner, str) and planner in PLANNERS):
        return
    raise ArgumentError(
        f"there is no planner {planner!r}; use one of {', '.join(PLANNERS)}, "
        "or a function (blocks, alignment) that returns offsets"
    )


def _checked_blocks(blocks: Iterable[Block]) -> tuple[Block, ...]:
    if not isinstance(blocks, Iterable):
        raise ArgumentTypeError(f"blocks must be a list of memory.Block, not {blocks!r}")
    blocks = tuple(blocks)
    if len(blocks) > MAX_BLOCKS:
        raise AllocationError(
            f"{len(blocks):,} blocks are past the planners' limit of {MAX_BLOCKS:,}"
        )
    for block in blocks:
        if not isinstance(block, Block):
            raise ArgumentTypeError(f"each block must be a memory.Block, not {block!r}")
    return blocks


def _check_limits(alignment: int, capacity: int | None, time_limit: object) -> None:
    if not 1 <= alignment <= _MAX_ALIGNMENT:
        raise ArgumentError(f"alignment is {alignment}, but must be 1 to {_MAX_ALIGNMENT:,} bytes")
    if capacity is not None and whole_number(capacity, "capacity") < 0:
        raise ArgumentError(f"capacity is {capacity}, but must be 0 or more bytes")
    if not isinstance(time_limit, Real):
        raise ArgumentTypeError(f"time_limit must be a number of seconds, not {time_limit!r}")
    if not float(time_limit) >= 0:
        raise ArgumentError(f"time_limit is {time_limit}, but must be 0 or more seconds")


def _call_function(function: PlannerFunction, blocks: tuple[Block, ...], alignment: int) -> Layout:
    name = getattr(function, "__name__", type(function).__name__)
    returned = function(blocks, alignment)
    if not isinstance(returned, Iterable) or isinstance(returned, dict | set):
        raise PlanError(
            f"planner {name!r} returned {type(returned).__name__}; "
            "it must return a list of offsets, in the blocks' order"
        )
    returned = list(returned)
    try:
        offsets = tuple(whole_number(offset, "an offset") for offset in returned)
    except ArgumentTypeError as error:
        raise PlanError(f"planner {name!r}: {error}") from None
    return Layout(blocks, offsets, name)


def _pack_greedily(name: str, blocks: tuple[Block, ...], alignment: int) -> Layout:
    offsets = ffi.new("int64_t[]", len(blocks))
    rule = _GREEDY_RULES[name]
    call(lib.al_pack_greedy, rule, native_blocks(blocks), len(blocks), alignment, offsets)
    return Layout(blocks, tuple(offsets), name)


def _best_greedy(blocks: tuple[Block, ...], alignment: int) -> Layout:
    best = _pack_greedily("best_fit", blocks, alignment)
    if best.arena_bytes == best.peak_live_bytes:
        return best
    others = [_pack_greedily(name, blocks, alignment) for name in ("first_fit", "pool")]
    return min(best, *others, key=lambda layout: layout.arena_bytes)


def _search(
    blocks: tuple[Block, ...], alignment: int, capacity: int | None, work: int, seconds: float
) -> Layout:
    """The layout keeps the greedy planner's name unless the search beat it."""
    greedy = _best_greedy(blocks, alignment)
    on_main_thread = threading.current_thread() is threading.main_thread()
    enough = min(int(capacity or 0), _UNLIMITED)
    limits = ffi.new("al_search_limits *", (enough, work, seconds, on_main_thread))
    offsets, optimal = ffi.new("int64_t[]", greedy.offsets), ffi.new("bool *")
    problem = (native_blocks(blocks), len(blocks), alignment)
    call(lib.al_pack_search, *problem, limits, offsets, optimal)
    name = greedy.planner if tuple(offsets) == greedy.offsets else "search"
    return Layout(blocks, tuple(offsets), name, bool(optimal[0]))
