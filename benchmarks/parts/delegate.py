"""What armlab's delegate adds to a model's time inside LiteRT."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import armlab as al
from armlab.litert import delegate
from benchmarks.parts.models import litert
from benchmarks.section import Section
from benchmarks.settings import Settings
from benchmarks.subjects import inputs_for, model_paths

CEILING = 0.05
MODELS = ("mobilenet_v2_224_i8", "mobilenet_v2_224_u8")


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(section: Section, settings: Settings) -> None:
    count, rows = settings.count(300, 2), []
    section.say(f"""
        This compares `plan.run` with a stock LiteRT interpreter that uses
        [armlab's delegate](litert.md), including its `set_tensor` and `get_tensor`. The two take
        turns on one thread, and the last column is the median of {count} pairs of calls. The target
        is that the delegate adds less than {CEILING:.0%}.
    """)
    for path in model_paths(section, settings, MODELS):
        plan = al.compile(al.load(path), threads=1)
        inputs = inputs_for(plan)
        calls = partial(plan.run, *inputs), litert(path, 1, inputs, [delegate(path)])
        pairs = [[seconds_of(call) for call in calls] for _ in range(count)]
        alone, inside = (statistics.median(side) * 1e3 for side in zip(*pairs, strict=True))
        added = statistics.median(second / first for first, second in pairs) - 1
        rows.append([path.stem, f"{alone:.2f}", f"{inside:.2f}", f"{added:.1%}"])
        section.require(added < CEILING, f"the delegate adds {added:.1%} to {path.stem}")
    section.table(["Model", "`plan.run` (ms)", "Inside LiteRT (ms)", "Time added"], rows)
