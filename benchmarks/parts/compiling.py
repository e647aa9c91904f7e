"""The time to compile large graphs, which should grow no faster than they do."""

import time
from collections.abc import Callable

import armlab as al
from armlab import ops
from armlab.graph.graph import Value
from benchmarks.section import Section
from benchmarks.settings import Settings

MOST_GROWTH = 2  # of the time for each node, from the small graph to the large one


def chain(x: Value, nodes: int) -> Value:
    for number in range(nodes):
        x = (ops.gaussian_blur, ops.bitwise_not, ops.erode)[number % 3](x)
    return x


def tree(x: Value, nodes: int) -> Value:
    values = [ops.threshold(x, number % 250) for number in range(nodes // 2)]
    for first in range(0, 2 * len(values) - 2, 2):
        values.append(ops.add(values[first], values[first + 1]))
    return values[-1]


def concatenation(x: Value, nodes: int) -> Value:
    parts = [ops.threshold(x, number % 250) for number in range(nodes)]
    return ops.bitwise_not(ops.concatenate(parts, axis=1))


def seconds_to_compile(build: Callable[..., Value], nodes: int, optimize: str) -> float:
    graph = al.Graph()
    graph.output("result", build(graph.input("image", (96, 128), "uint8"), nodes))
    start = time.process_time()
    al.compile(graph, threads=2, optimize=optimize)
    return time.process_time() - start


def measure(section: Section, settings: Settings) -> None:
    nodes, rows = settings.count(5000, 20), []
    section.say(f"""
        These are seconds of processor time in `al.compile`, for graphs of three shapes. The target
        is that ten times the nodes take at most {10 * MOST_GROWTH} times as long.
    """)
    for build in (chain, tree, concatenation):
        for optimize in ("speed", "memory"):
            small, large = (seconds_to_compile(build, n, optimize) for n in (nodes // 10, nodes))
            rows.append([f"A {build.__name__}", optimize, f"{small:.2f}", f"{large:.2f}"])
            section.require(
                large <= MOST_GROWTH * 10 * small,
                f"the time to compile a {build.__name__} for {optimize} grows too fast",
            )
    columns = ["Graph", "Optimised for", f"{nodes // 10:,} nodes (s)", f"{nodes:,} nodes (s)"]
    section.table(columns, rows, words=2)
