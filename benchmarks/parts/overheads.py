"""What armlab adds to its kernels' time."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

import armlab as al
from armlab import ops
from armlab._native import lib
from armlab.runtime.profiling.trace import Trace
from armlab.targets.host import thread_count
from benchmarks.section import Section
from benchmarks.settings import Settings
from benchmarks.subjects import inputs_for, model_graphs

MODELS = ("mobilenet_v2_224_i8",)
RUNS_BETWEEN_DRAINS = 16  # about as in `plan.profile`
Call = Callable[[], object]


class Row(NamedTuple):
    what: str
    baseline: str
    ours: str
    theirs: str
    ratio: float
    ceiling: float | None = None


def alternate(ours: Call, baseline: Call, seconds: float, calls: int = 1) -> tuple[str, str, float]:
    """The median time of each, and the median ratio, over turns of that many calls."""

    def timed(call: Call) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls

    pairs, end = [], time.perf_counter() + seconds
    while len(pairs) < 6 or time.perf_counter() < end:
        first = timed(ours) if len(pairs) % 2 else None  # so that each goes first as often
        theirs = timed(baseline)
        pairs.append((first or timed(ours), theirs))
    times = (f"{statistics.median(side) * 1e6:,.2f} µs" for side in zip(*pairs, strict=True))
    return *times, statistics.median(own / other for own, other in pairs)


def tiny_runs(seconds: float) -> Iterator[Row]:
    graph, array = al.Graph(), np.ones((4, 4), "float32")
    graph.output("sum", ops.add(*(graph.input(name, array.shape, "float32") for name in "ab")))
    plan, tensor = al.compile(graph), al.Tensor.from_numpy(array)
    ways = {
        "arrays": (partial(plan.run, array, array), 5),
        "arrays by name": (partial(plan.run, a=array, b=array), 5),
        "tensors": (partial(plan.run, tensor, tensor), 5),
    }
    for way, (run, ceiling) in ways.items():
        times = alternate(run, partial(np.add, array, array), seconds / 3, calls=200)
        yield Row(f"A run that adds two 4 by 4 {way}", "`np.add`", *times, ceiling)


def tracing(name: str, graph: al.Graph, seconds: float) -> Iterator[Row]:
    for threads in sorted({1, thread_count()}):
        plan = al.compile(graph, threads=threads)
        runner, inputs = plan._build.runner, inputs_for(plan)
        run = partial(runner.run_into, runner.new_results(), inputs)
        trace = Trace(threads, plan._build.executable.image.spans * RUNS_BETWEEN_DRAINS)
        count = itertools.count(1)

        def traced(run=run, trace=trace, count=count) -> None:
            run(trace.handle)
            if next(count) % RUNS_BETWEEN_DRAINS == 0:
                trace.drain()

        times = alternate(traced, run, 2 * seconds)
        what = f"{name} on {threads} thread{'s' * (threads > 1)}, traced"
        yield Row(what, "untraced", *times, 1.02)


def moved_slider(name: str, model: al.Graph) -> Row:
    """A gain before the model changes, while the last plan is still alive."""

    def bytes_packed(gain: float) -> tuple[int, al.Plan]:
        graph, before = al.Graph(), lib.al_weight_bytes_packed()
        x = ops.multiply(graph.input("x", info.shape, "float32"), gain)
        if info.quantization:
            x = ops.quantize(x, info.quantization, info.dtype.name)
        results = model(x)
        for number, value in enumerate(results if isinstance(results, tuple) else [results]):
            graph.output(str(number), value)
        plan = al.compile(graph)
        return lib.al_weight_bytes_packed() - before, plan

    (info,) = (value.info for value in model.inputs.values())
    (first, _alive), (again, _) = bytes_packed(0.5), bytes_packed(0.6)
    sizes = f"{again:,} bytes", f"{first:,} bytes"
    what = f"Weights packed for {name} after a slider moves"
    return Row(what, "the first plan's", *sizes, again / first, 0)


def hand_over(seconds: float) -> Row:
    """Each step is just large enough for a second thread, so the hand-over decides the gain."""
    graph = al.Graph()
    x = graph.input("x", (128, 512))
    for _ in range(50):
        x = ops.median_blur(x)
    graph.output("y", x)
    image = np.zeros(x.shape, "uint8")
    # Watching every value keeps the steps apart, and they write to the same arrays in each run.
    plans = [al.compile(graph, threads=threads, watch="all") for threads in (2, 1)]
    runners = [plan._build.runner for plan in plans]
    runs = [partial(runner.run_into, runner.new_results(), [image]) for runner in runners]
    return Row("50 small steps on 2 threads", "1 thread", *alternate(*runs, seconds, calls=10))


def rows(name: str, graph: al.Graph, seconds: float) -> Iterator[Row]:
    yield from tiny_runs(seconds)
    yield moved_slider(name, graph)
    yield from tracing(name, graph, seconds)
    if thread_count() > 1:
        yield hand_over(seconds)


def measure(section: Section, settings: Settings) -> None:
    section.say("""
        Each row compares one of armlab's own costs with a baseline. The two take turns call by
        call, because the gaps are smaller than the machine's drift. Here a smaller ratio is better.
    """)
    name, graph = next(iter(model_graphs(section, settings, MODELS).items()))
    cells = []
    for row in rows(name, graph, settings.seconds(1)):
        cells.append([*row[:4], f"{row.ratio:.3f}", "" if row.ceiling is None else row.ceiling])
        if row.ceiling is not None:
            section.require(row.ratio <= row.ceiling, f'"{row.what}" is past {row.ceiling}')
    columns = ["What", "Baseline", "armlab's cost", "The baseline's", "Ratio", "Target, at most"]
    section.table(columns, cells, words=2)
