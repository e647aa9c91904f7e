"""Each core's pipes, caches and memory, as the estimate of time models them.

No Arm core has been timed for these. They are round figures for each core's design, and the clock,
the caches and the RAM are those of a common board that has it.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

WHOLE_CORE = "C"  # as a pipe: nothing else is issued meanwhile

# A cell has the pipes that a kind of instruction occupies, its turns on each for 16 bytes, and its
# latency. After a slash is the latency from one accumulation to the next.
#
#   I integer   M multiply and divide   B branch   L load   S store   V any vector pipe
#   X the vector pipe that multiplies and converts   Y the one that shifts
_TABLE = """
                | cortex-a76 | cortex-a72 | cortex-a55 | cortex-a53 | cortex-a7 | cortex-m7 | cortex-m4
integer         | I 1 1      | I 1 1      | I 1 1      | I 1 1      | I 1 1     | I 1 1     | C 1 1
multiply        | IM 1 2/1   | M 1 3/1    | M 1 3/1    | M 1 3/1    | C 1 3/1   | IM 1 2/1  | C 1 1
packed          | IM 1 2     | M 1 2      | M 1 2      | M 1 2      | C 1 2     | IM 1 1    | C 1 1
divide          | M 10 10    | M 12 12    | M 8 8      | M 8 8      | C 10 10   | C 7 7     | C 7 1
branch          | B 1 1      | B 1 1      | B 1 1      | B 1 1      | B 1 1     | B 1 1     | C 2 1
jump            | B 1 1      | B 1 1      | B 1 1      | B 1 1      | C 1 1     | B 1 1     | C 3 1
load            | L 1 4      | L 1 4      | L 2 3      | L 2 3      | C 2 3     | L 4 2     | C 6 1
store           | L 1 1      | S 2 1      | S 1 1      | L 1 1      | C 2 1     | S 2 1     | C 4 1
vector_load     | L 1 5      | L 1 5      | L 2 3      | CL 2 3     | C 2 4     | L 4 2     | C 6 1
vector_store    | LV 2 1     | S 2 1      | S 1 1      | L 1 1      | C 2 1     | S 2 1     | C 4 1
unzipping_load  | LV 1 7     | LV 1 8     | L 2 5      | CL 2 5     | C 3 5     |           |
zipping_store   | LV 2 1     | SV 2 1     | S 2 1      | L 2 1      | C 3 1     |           |
vector          | V 1 2      | V 1 3      | V 2 2      | V 2 3      | C 2 3     |           |
vector_multiply | VX 2 5/2   | VX 2 5/2   | V 2 4/1    | V 2 4/1    | C 4 5/2   |           |
long_multiply   | VX 1 4/1   | VX 1 4/1   | V 2 4/1    | V 2 4/1    | C 2 4/1   |           |
dot             | V 1 2/1    |            | V 2 4/1    |            |           |           |
shift           | VY 1 3/1   | VY 1 4/1   | V 2 3/2    | V 2 3/2    | C 2 4/2   |           |
permute         | V 1 2      | V 1 3      | V 2 2      | V 2 3      | C 2 3     | V 1 1     | C 1 1
table           | V 0.7 2    | V 2 6      | V 2 3      | V 2 3      | C 2 4     |           |
across          | VY 1 5     | VY 2 7     | V 2 4      | V 2 4      | C 2 4     |           |
transfer        | VY 1 3     | L 1 6      | V 1 3      | V 1 3      | C 1 4     | V 1 2     | C 1 1
float           | V 1 2      | V 2 4      | V 2 4      | V 2 4      | C 4 4     | V 4 3     | C 4 2
multiply_add    | V 1 4/2    | V 2 7/3    | V 2 4      | V 2 8/4    | C 4 8/4   | V 4 6/3   | C 12 1
convert         | VX 2 4     | VX 2 4     | V 2 4      | V 2 4      | C 4 4     | V 4 3     | C 4 2
float_divide    | X 9 10     | X 18 20    | X 20 13    | X 20 13    | C 60 18   | X 56 16   | C 56 1
"""  # noqa: E501


class Cost(NamedTuple):
    pipes: str
    turns: float
    latency: float
    accumulation_latency: float


class Memory(NamedTuple):
    first_cache_bytes: int  # of each core
    last_cache_bytes: int  # of all together, with any third level
    cache_bytes_a_cycle: float  # from the second level, for each core
    ram_bytes_a_second: float  # for all together


class Pipeline(NamedTuple):
    width: int  # the most instructions that start in a cycle
    is_in_order: bool
    pipes: Mapping[str, int]  # of each letter, where there is more than one
    hertz: float
    # How much longer than its pipes need a step may take, for what is not modelled: mispredicted
    # branches, data that is read again from a further cache, and wait states of flash. It also
    # allows for the model's distance from llvm-mca, which docs/estimates.md gives.
    stalls: float = 1.5


@cache
def costs_of(core: str) -> dict[str, Cost]:
    """By the kind of instruction."""
    heading, *rows = ([cell.strip() for cell in row.split("|")] for row in _TABLE[1:].splitlines())
    costs = {}
    for row in rows:
        if cell := row[heading.index(core)]:
            pipes, turns, latencies = cell.split()
            latency, _, chained = latencies.partition("/")
            costs[row[0]] = Cost(pipes, float(turns), float(latency), float(chained or latency))
    return costs


PIPELINES = {
    "cortex-a76": Pipeline(4, False, {"I": 3, "L": 2, "V": 2}, 2.4e9),
    "cortex-a72": Pipeline(3, False, {"I": 2, "V": 2}, 1.5e9),
    "cortex-a55": Pipeline(2, True, {"I": 2, "V": 2}, 1.8e9),
    "cortex-a53": Pipeline(2, True, {"I": 2, "V": 2}, 1.2e9),
    "cortex-a7": Pipeline(2, True, {"I": 2}, 0.9e9),
    "cortex-m55": Pipeline(1, True, {}, 400e6, stalls=2),  # Helium takes one or two cycles
    "cortex-m7": Pipeline(2, True, {"I": 2, "L": 2}, 216e6, stalls=1.6),
    "cortex-m4": Pipeline(1, True, {}, 120e6, stalls=1.3),
}
# A microcontroller has none: its RAM is as fast as its core.
MEMORIES = {
    "cortex-a76": Memory(64 << 10, 4096 << 10, 16, 8e9),
    "cortex-a72": Memory(32 << 10, 1024 << 10, 8, 4e9),
    "cortex-a55": Memory(32 << 10, 3584 << 10, 8, 6e9),
    "cortex-a53": Memory(32 << 10, 512 << 10, 4, 2e9),
    "cortex-a7": Memory(32 << 10, 512 << 10, 4, 1e9),
}
