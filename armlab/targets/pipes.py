"""A rough model of each core's pipes and memory, which turns counts of instructions into a range.

No Arm core has been timed for it. The pipes are round figures for each core's widths, and the
clock and the memory are those of the common board that target.py names.
"""

from typing import NamedTuple

# Stalls make the slow end this much slower. It was chosen with the Cortex-A72's and the A53's times
# in tests/platforms/published_timings.py in view, so those do not check it independently.
_STALLS = 2.0


class Mix(NamedTuple):
    """Counts of instructions, by the pipes that they need."""

    vector: int  # arithmetic in the vector registers, scalar floats included
    memory: int  # loads and stores
    other: int


class Pipes(NamedTuple):
    width: float  # instructions in a cycle, at best
    vector_cycles: float  # for each, at the pipes' full rate
    memory_cycles: float  # likewise, from the first-level cache
    hertz: float
    ram_bytes_a_second: float  # for all cores together

    def seconds(self, mix: Mix, threads: int, ram_bytes: int) -> tuple[float, float]:
        """At best only the busiest pipe counts. At worst nothing overlaps, and the pipes stall."""
        vector, memory = mix.vector * self.vector_cycles, mix.memory * self.memory_cycles
        fewest = max(vector, memory, sum(mix) / self.width)
        most = _STALLS * (vector + memory + mix.other / self.width)
        rate = self.hertz * threads
        return fewest / rate, most / rate + ram_bytes / self.ram_bytes_a_second


PIPES = {
    "cortex-a76": Pipes(4, 0.5, 0.5, 2.4e9, 8e9),
    "cortex-a72": Pipes(3, 1, 1, 1.5e9, 4e9),
    "cortex-a55": Pipes(2, 1, 2, 1.8e9, 6e9),
    "cortex-a53": Pipes(2, 1, 2, 1.2e9, 2e9),
    "cortex-a7": Pipes(1.25, 2, 1.5, 0.9e9, 1e9),
}
