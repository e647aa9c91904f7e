import csv
import itertools
import math
import random
import signal
import threading

import pytest
from helpers.support import data_folder

import armlab as al
from armlab import memory
from armlab.memory import Block
from armlab.memory.layout import MAX_BLOCKS
from armlab.memory.planners import PLANNERS


def blocks_of(*shapes):
    return [Block(str(index), *shape) for index, shape in enumerate(shapes)]


def random_blocks(seed, count, steps, largest):
    draw = random.Random(seed)
    lives = (sorted(draw.sample(range(steps + 1), 2)) for _ in range(count))
    return blocks_of(*((draw.randint(0, largest), *life) for life in lives))


def crowded_blocks(seed, steps, height):
    """Short lives that fill every step to the same height, which often cannot be reached."""
    draw, shapes = random.Random(seed), []
    for step in range(steps):
        while free := height - sum(size for size, _, end in shapes if end > step):
            size = draw.randint(min(free, height // 4), min(free, height // 2 + 1))
            shapes.append((size, step, step + draw.randint(1, 3)))
    return blocks_of(*shapes)


def clash(a, a_at, b, b_at):
    together = a.start < b.end and b.start < a.end
    return together and max(a_at, b_at) < min(a_at + a.size, b_at + b.size)


def fits(blocks, capacity, alignment):
    """Brute force: every offset for every block, keeping only what later blocks can run into."""
    alive, layouts = [], {()}
    for block in sorted((b for b in blocks if b.size), key=lambda b: b.start):
        survives = [other.end > block.start for other in alive]
        alive = list(itertools.compress(alive, survives))
        layouts = {
            (*offsets, at)
            for offsets in {tuple(itertools.compress(layout, survives)) for layout in layouts}
            for at in range(0, capacity - block.size + 1, alignment)
            if not any(clash(block, at, *other) for other in zip(alive, offsets, strict=True))
        }
        alive.append(block)
    return bool(layouts)


@pytest.mark.parametrize("planner", [*PLANNERS, None])
def test_every_layout_is_sound(planner):
    for seed in range(30):
        blocks, alignment = random_blocks(seed, seed, 12, 200), (1, 16, 48)[seed % 3]
        layout = memory.plan(blocks, planner, alignment, time_limit=0.02)
        placed = list(zip(blocks, layout.offsets, strict=True))
        assert not any(clash(*a, *b) for a, b in itertools.combinations(placed, 2))
        assert all(offset % alignment == 0 for offset in layout.offsets)
        live = [sum(b.size for b in blocks if b.start <= step < b.end) for step in range(12)]
        assert layout.arena_bytes >= layout.peak_live_bytes == max(live)


def test_the_pool_takes_the_blob_freed_last_whatever_its_size():
    blocks = blocks_of((100, 0, 1), (10, 0, 2), (90, 2, 3))
    assert memory.plan(blocks, "pool", 1).offsets == (0, 100, 100)
    assert memory.plan(blocks, "separate", 64).offsets == (0, 128, 192)


def test_first_fit_takes_the_lowest_gap_and_best_fit_the_smallest():
    blocks = blocks_of((50, 0, 1), (40, 0, 2), (30, 0, 1), (20, 0, 2), (10, 1, 3))
    assert memory.plan(blocks, "first_fit", 1).offsets == (0, 50, 90, 120, 0)
    assert memory.plan(blocks, "best_fit", 1).offsets == (0, 50, 90, 120, 90)


def test_best_fit_puts_whole_run_blocks_first():
    assert memory.plan(blocks_of((50, 0, 1), (10, 0, 2)), "best_fit", 1).offsets == (10, 0)


@pytest.mark.parametrize(("alignment", "cases"), [(1, 1000), (2, 150), (3, 150)])
def test_the_search_agrees_with_brute_force(alignment, cases):
    above_the_peak = beats_greedy = 0
    for seed in range(cases):
        blocks = crowded_blocks(seed, 4 + seed % 20, 8 + seed % 7)
        layout = memory.plan(blocks, "search", alignment, time_limit=math.inf)
        assert layout.optimal
        if layout.arena_bytes > layout.peak_live_bytes:
            above_the_peak += 1
            assert not fits(blocks, layout.arena_bytes - 1, alignment), seed
        beats_greedy += layout.arena_bytes < memory.plan(blocks, "best_fit", alignment).arena_bytes
    assert above_the_peak >= 10
    assert beats_greedy >= cases // 4


def test_the_search_stops_at_the_capacity():
    blocks = random_blocks(0, 200, 100, 1000)
    greedy = memory.plan(blocks, "best_fit", 1)
    capacity = (greedy.arena_bytes + greedy.peak_live_bytes) // 2
    layout = memory.plan(blocks, "search", 1, capacity, time_limit=math.inf)
    assert greedy.peak_live_bytes < layout.arena_bytes <= capacity
    assert not layout.optimal


def test_an_impossible_capacity_gives_the_best_layout():
    blocks = crowded_blocks(1, 7, 6)
    best = memory.plan(blocks, alignment=1, time_limit=math.inf)
    assert memory.plan(blocks, alignment=1, capacity=1, time_limit=math.inf) == best


def test_the_time_limit_ends_a_search_that_cannot_finish():
    blocks = crowded_blocks(0, 1500, 1000)
    layout = memory.plan(blocks, alignment=1, time_limit=0.05)
    assert not layout.optimal
    assert layout.arena_bytes <= memory.plan(blocks, "best_fit", 1).arena_bytes


def test_ctrl_c_ends_a_search():
    blocks = crowded_blocks(0, 300, 1000)
    timer = threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        memory.plan(blocks, alignment=1, time_limit=math.inf)


def test_the_brief_search_ignores_the_clock_and_beats_greedy():
    blocks = crowded_blocks(0, 40, 1000)
    layout = memory.plan(blocks, None, 1, time_limit=0)
    assert layout == memory.plan(blocks, None, 1, time_limit=100)
    assert layout.arena_bytes < memory.plan(blocks, "best_fit", 1).arena_bytes


def test_a_problem_too_large_to_search_gets_a_greedy_layout():
    blocks = blocks_of(*((1 + i % 7, i, i + 4200) for i in range(8400)))
    layout = memory.plan(blocks, time_limit=math.inf)
    assert (layout.arena_bytes // 64, layout.optimal) == (4199, False)


@pytest.mark.parametrize("name", "ABCEFGH")
def test_hard_problems_fit(name):
    with (data_folder() / "packing" / f"{name}.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    blocks = blocks_of(*([int(row[key]) for key in ("size", "lower", "upper")] for row in rows))
    assert memory.plan(blocks, "search", 1, 1 << 20, time_limit=math.inf).arena_bytes <= 1 << 20


def test_a_function_can_plan():
    def spaced(blocks, alignment):
        return range(0, 2 * alignment * len(blocks), 2 * alignment)

    layout = memory.plan(blocks_of((10, 0, 2), (10, 1, 3)), spaced)
    assert (layout.planner, layout.offsets, layout.arena_bytes) == ("spaced", (0, 128), 138)


@pytest.mark.parametrize(
    ("offsets", "message"),
    [
        ([0, 64], r"overlaps '0' \(bytes 0 to 65\) and '1' .* both alive at step 1"),
        ([0], "1 offsets for 2 blocks"),
        ([0, 100], "not a multiple of the alignment"),
        ([0, -128], "between 0 and"),
        ([0, 128.0], "whole number"),
        (None, "returned NoneType"),
        ({0: 0, 128: 0}, "returned dict"),
    ],
)
def test_an_unsound_function_is_refused(offsets, message):
    with pytest.raises(al.ArmlabError, match=message):
        memory.plan(blocks_of((65, 0, 2), (10, 1, 3)), lambda blocks, alignment: offsets)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Block("a", -1, 0, 1), "'a': size is -1"),
        (lambda: Block("a", 1, 2, 2), "'a' is never alive"),
        (lambda: Block("a", 1.5, 0, 1), "whole number"),
        (lambda: Block("a", 1 << 60, 0, 1), "past the limit"),
        (lambda: memory.plan([("a", 1, 0, 1)]), "must be a memory.Block"),
        (lambda: memory.plan([Block("a", 1, 0, 1)] * (MAX_BLOCKS + 1)), "limit of 20,000"),
        (lambda: memory.plan([], "best"), "there is no planner 'best'"),
        (lambda: memory.plan([], alignment=0), "alignment is 0"),
        (lambda: memory.plan([], capacity=-1), "capacity is -1"),
        (lambda: memory.plan([], time_limit=math.nan), "time_limit is nan"),
    ],
)
def test_bad_arguments_are_named(attempt, message):
    with pytest.raises(al.ArmlabError, match=message):
        attempt()
