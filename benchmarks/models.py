"""Models against LiteRT with XNNPACK, as a Markdown table. A ratio is LiteRT's time over armlab's.

Both sides are called from Python, on the same noise, and hand back new arrays. Without arguments it
takes its models from the public test data in ARMLAB_TEST_DATA, or else the samples. The exit status
is 1 if a ratio or a mean falls short, or a model takes too long to load and compile.
"""

import argparse
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray
from subjects import model_paths, noise
from timing import paired_times

import armlab as al

TARGETS = {"quantised": 1.4, "float": 1.1}  # for the mean
FLOOR = 0.85  # for any one model
MOST_SECONDS_TO_COMPILE = 1
MODELS = (
    "mobilenet_v2_224_i8",
    "mobilenet_v2_224_u8",
    "ssd_mobilenet_v1_u8",
    "movenet_lightning_i8",
    "vww_i8",
    "resnet8_i8",
    "mobilenet_v1_025_224_f32",
    "deeplabv3_257_f32",
    "hand_landmark_lite_f16",
    "face_detect_short_f16",
    "resnet8_f32",
)

Array = NDArray[Any]


def litert(
    path: Path, threads: int, inputs: Sequence[Array], delegates: Sequence[object] = ()
) -> Callable[[], list[Array]]:
    interpreter = Interpreter(str(path), num_threads=threads, experimental_delegates=delegates)
    interpreter.allocate_tensors()
    sources = [detail["index"] for detail in interpreter.get_input_details()]
    results = [detail["index"] for detail in interpreter.get_output_details()]

    def run() -> list[Array]:
        for index, array in zip(sources, inputs, strict=True):
            interpreter.set_tensor(index, array)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in results]

    return run


def kind_of(plan: al.Plan) -> str:
    """By the type of the step with the most arithmetic."""
    heaviest = max(plan.steps, key=lambda step: step.multiply_adds)
    return "float" if plan.tensors[heaviest.outputs[0]].info.dtype.kind == "f" else "quantised"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help=".tflite files")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument(
        "--seconds", type=float, default=0.6, help="for each model and thread count"
    )
    args = parser.parse_args()
    paths = model_paths(args.models, MODELS)

    columns = (
        f"armlab, {n} thread{'s' * (n > 1)} (ms) | LiteRT (ms) | Ratio" for n in args.threads
    )
    print(f"| Model | Load and compile (s) | {' | '.join(columns)} |")
    print(f"| --- | ---: |{' ---: |' * 3 * len(args.threads)}")
    ratios: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    faults = []
    for path in paths:
        cells, seconds_to_compile = [], []
        for threads in args.threads:
            start = time.perf_counter()
            plan = al.compile(al.load(path), threads=threads)
            seconds_to_compile.append(time.perf_counter() - start)
            inputs = [noise(info) for info in plan.inputs.values()]
            ours, peer = paired_times(
                partial(plan.run, *inputs), litert(path, threads, inputs), args.seconds
            )
            ratios[kind_of(plan)][threads].append(peer / ours)
            cells.append(f"{ours * 1e3:.2f} | {peer * 1e3:.2f} | {peer / ours:.2f}")
            if peer / ours < FLOOR:
                faults.append(f"{path.stem} with threads={threads} is below {FLOOR}")
        print(f"| {path.stem} | {max(seconds_to_compile):.2f} | {' | '.join(cells)} |", flush=True)
        if max(seconds_to_compile) > MOST_SECONDS_TO_COMPILE:
            faults.append(f"{path.stem} takes over {MOST_SECONDS_TO_COMPILE} s to load and compile")
    for kind, by_threads in ratios.items():
        means = [statistics.geometric_mean(values) for values in by_threads.values()]
        print(f"| Geometric mean, {kind} | | {' | '.join(f'| | {mean:.2f}' for mean in means)} |")
        if min(means) < TARGETS[kind]:
            faults.append(f"{kind} models run below {TARGETS[kind]} times LiteRT's speed")
    if faults:
        sys.exit("; ".join(faults))


if __name__ == "__main__":
    main()
