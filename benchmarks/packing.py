"""Times the search on hard packing problems, beside what the greedy best fit needs.

Give it CSV files with the columns id, lower, upper and size that fit in 1 MiB, such as MiniMalloc's
"challenging" set. Without files, it cuts problems of its own out of a full arena.
"""

import argparse
import csv
import random
import statistics
import time
from pathlib import Path

from armlab import memory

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--disguises", type=int, default=2, help="forms of each problem to solve")
    parser.add_argument("--time-limit", type=float, default=10)
    options = parser.parse_args()
    problems = {path.stem: read_problem(path) for path in options.files} or {
        f"cut {count}": cut_problem(count, count) for count in range(100, 501, 50)
    }
    print("problem  blocks  best_fit  brief  brief ms  search  mean s  worst s")
    total, fitted = 0, 0
    for name, blocks in problems.items():
        greedy, _ = timed(blocks, "best_fit", 0)
        brief, brief_seconds = timed(blocks, None, 0)
        forms = [disguised(blocks, seed) for seed in range(options.disguises)]
        arenas, seconds = zip(*(timed(f, "search", options.time_limit) for f in forms), strict=True)
        total, fitted = total + statistics.mean(seconds), fitted + (max(arenas) <= 1)
        print(
            f"{name:8} {len(blocks):6} {greedy:9.3f} {brief:6.3f} {brief_seconds * 1e3:9.0f} "
            f"{max(arenas):7.3f} {statistics.mean(seconds):7.2f} {max(seconds):8.2f}",
            flush=True,
        )
    print(f"Arenas are shares of the capacity. {fitted} of {len(problems)} fit, in {total:.1f} s.")


if __name__ == "__main__":
    main()
