"""Times armlab and a peer in the same run, so that a machine's drift cancels in their ratio."""

import itertools
import statistics
import time
from collections.abc import Callable

ROUNDS = 5
SETTLE_SECONDS = 0.005  # for the other side's spinning workers to fall asleep


def paired_times(
    ours: Callable[[], object], peer: Callable[[], object], seconds: float
) -> tuple[float, float]:
    """The median seconds a call of each, over alternating bursts that last `seconds` in all."""
    length = seconds / (2 * ROUNDS)
    rounds = [(burst(ours, length), burst(peer, length)) for _ in range(ROUNDS)]
    our_times, peer_times = zip(*rounds, strict=True)
    return statistics.median(our_times), statistics.median(peer_times)


def burst(call: Callable[[], object], seconds: float) -> float:
    time.sleep(min(SETTLE_SECONDS, seconds))
    call()
    marks = [time.perf_counter()]
    while len(marks) == 1 or marks[-1] < marks[0] + seconds:
        call()
        marks.append(time.perf_counter())
    return statistics.median(after - before for before, after in itertools.pairwise(marks))
