"""The search on hard packing problems, beside the greedy best fit.

A problem's CSV file has the columns id, lower, upper and size, and fits in 1 MiB.
"""

import csv
import random
import time

from armlab import memory
from benchmarks.section import Section
from benchmarks.settings import Settings
from benchmarks.subjects import data_files

CAPACITY = 1 << 20
GRAIN = 1024


def read_problem(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [
            memory.Block(row["id"], int(row["size"]), int(row["lower"]), int(row["upper"]))
            for row in csv.DictReader(file)
        ]


def cut_problem(count, seed):
    """Cuts the whole of time and space into pieces, so that a layout with no gap exists."""
    draw, pieces = random.Random(seed), [(CAPACITY // GRAIN, 0, 1024)]
    while len(pieces) < count:
        size, start, end = piece = draw.choices(pieces, [s * (e - b) for s, b, e in pieces])[0]
        if draw.random() < 0.5 and size > 1:
            cut = draw.randrange(1, size)
            pieces += [(cut, start, end), (size - cut, start, end)]
        elif end - start > 1:
            cut = draw.randrange(start + 1, end)
            pieces += [(size, start, cut), (size, cut, end)]
        else:
            continue
        pieces.remove(piece)
    return [memory.Block(str(i), size * GRAIN, *life) for i, (size, *life) in enumerate(pieces)]


def disguised(blocks, seed):
    """The same problem in another order, and for odd seeds with time running backwards."""
    if seed % 2:
        blocks = [memory.Block(b.name, b.size, -b.end, -b.start) for b in blocks]
    return random.Random(seed).sample(blocks, len(blocks))


def timed(blocks, planner, time_limit):
    start = time.perf_counter()
    layout = memory.plan(blocks, planner, alignment=1, capacity=CAPACITY, time_limit=time_limit)
    return layout.arena_bytes / CAPACITY, time.perf_counter() - start


def solve_all(section, problems, time_limit):
    rows, fitted = [], 0
    for name, blocks in problems.items():
        greedy, _ = timed(blocks, "best_fit", 0)
        brief, brief_seconds = timed(blocks, None, 0)
        forms = [disguised(blocks, seed) for seed in range(2)]
        arenas, seconds = zip(*(timed(form, "search", time_limit) for form in forms), strict=True)
        fitted += max(arenas) <= 1
        briefly = f"{brief:.3f}", f"{brief_seconds * 1e3:.0f}"
        searched = f"{max(arenas):.3f}", f"{max(seconds):.2f}"
        rows.append([name, len(blocks), f"{greedy:.3f}", *briefly, *searched])
    columns = ['`"best_fit"`', "The brief search", "Its time (ms)", '`"search"`', "Its time (s)"]
    section.table(["Problem", "Blocks", *columns], rows)
    section.say(f"Given {time_limit:g} s for each, the search fits {fitted} of these {len(rows)}.")


def measure(section: Section, settings: Settings) -> None:
    section.say("""
        Each of these problems is known to fit in 1 MiB. The figure for a [planner](planners.md) is
        its arena as a share of that, so above 1 it does not fit. The search solves each problem
        twice, in a shuffled order and with time reversed, and the worse result is shown.
    """)
    if paths := settings.problems or data_files("packing/*.csv"):
        if not settings.problems:
            section.say("""
                These are the "challenging" problems of
                [MiniMalloc](https://github.com/google/minimalloc):
            """)
        solve_all(section, {path.stem: read_problem(path) for path in paths}, settings.seconds(10))
    section.say("These are a full arena cut into pieces, so only a layout with no gap fits:")
    counts = range(100, settings.count(500, 100) + 1, 50)
    problems = {f"{count} pieces": cut_problem(count, count) for count in counts}
    solve_all(section, problems, settings.seconds(2))
