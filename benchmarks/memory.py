"""Working bytes against LiteRT's arena, and the time to compile large graphs, as Markdown tables.

LiteRT's figure is the span of the activations under its reference kernels, which need no scratch.
The exit status is 1 if a target is missed. The mean saving is held to its target only for the usual
models of the public test data in ARMLAB_TEST_DATA.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ai_edge_litert.interpreter import Interpreter, OpResolverType
from subjects import model_paths, noise
from timing import paired_times

import armlab as al
from armlab import ops
from armlab.graph.graph import Value

MODELS = (
    "mobilenet_v2_224_i8",
    "mobilenet_v1_025_224_f32",
    "ssd_mobilenet_v1_u8",
    "hand_landmark_lite_f16",
    "movenet_lightning_i8",
)
LEAST_MEAN_SAVING = 2.5
MOST_SLOWDOWN = 1.5
MOST_GROWTH = 2  # of the time for each node, from the small graph to the large one


def litert_arena(path: Path) -> int:
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    computed = {each["index"] for each in interpreter.get_input_details()}
    for operator in interpreter._get_ops_details():
        if not computed.isdisjoint(operator["inputs"]):  # and not from constants alone
            computed.update(operator["outputs"])
    views = [interpreter.tensor(index)() for index in computed]
    return max(v.ctypes.data + v.nbytes for v in views) - min(v.ctypes.data for v in views)


def savings(paths: list[Path], threads: list[int], seconds: float) -> Iterator[str]:
    """Prints a table, and yields each target that is missed."""
    columns = (f"For memory, {n} thread{'s' * (n > 1)} | Saving | Time" for n in threads)
    print(f"| Model | LiteRT's arena | For speed | {' | '.join(columns)} |")
    print(f"| --- | ---: | ---: |{' ---: |' * 3 * len(threads)}")
    ratios: dict[int, list[float]] = {count: [] for count in threads}
    for path in paths:
        graph, theirs = al.load(path), litert_arena(path)
        cells = [f"{theirs:,}", f"{al.compile(graph, threads=threads[0]).working_bytes:,}"]
        for count in threads:
            small, fast = (
                al.compile(graph, threads=count, optimize=o) for o in ("memory", "speed")
            )
            inputs = [noise(info) for info in small.inputs.values()]
            times = paired_times(partial(small.run, *inputs), partial(fast.run, *inputs), seconds)
            ratios[count].append(theirs / small.working_bytes)
            slowdown = times[0] / times[1]
            cells += [f"{small.working_bytes:,}", f"{ratios[count][-1]:.2f}", f"{slowdown:.2f}"]
            if slowdown > MOST_SLOWDOWN:
                yield f"{path.stem} takes {slowdown:.2f} times as long for memory"
        print(f"| {path.stem} | {' | '.join(cells)} |", flush=True)
    means = {count: statistics.geometric_mean(values) for count, values in ratios.items()}
    print(f"| Geometric mean | | |{''.join(f' | {mean:.2f} | |' for mean in means.values())}")
    if tuple(path.stem for path in paths) == MODELS and means.get(1, 9) < LEAST_MEAN_SAVING:
        yield f"the mean saving is under {LEAST_MEAN_SAVING}"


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


def compile_times(nodes: int) -> Iterator[str]:
    """Prints a table, and yields each target that is missed."""
    print(f"\n| Graph | For | {nodes // 10:,} nodes (s) | {nodes:,} nodes (s) |")
    print("| --- | --- | ---: | ---: |")
    for build in (chain, tree, concatenation):
        for optimize in ("speed", "memory"):
            small, large = (seconds_to_compile(build, n, optimize) for n in (nodes // 10, nodes))
            print(f"| {build.__name__} | {optimize} | {small:.2f} | {large:.2f} |", flush=True)
            if large > MOST_GROWTH * 10 * small:
                yield f"the time to compile a {build.__name__} for {optimize} is not linear"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help=".tflite files")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seconds", type=float, default=0.5, help="for each pair of plans")
    parser.add_argument("--nodes", type=int, default=5000, help="of the large graphs; 0 for none")
    args = parser.parse_args()
    paths = model_paths(args.models, MODELS)
    faults = list(savings(paths, args.threads, args.seconds)) if paths else []
    faults += compile_times(args.nodes) if args.nodes else ()
    sys.exit("; ".join(faults) or None)


if __name__ == "__main__":
    main()
