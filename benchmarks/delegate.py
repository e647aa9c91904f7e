"""What armlab's delegate adds to a model's time inside LiteRT, as a Markdown table.

Both sides get the same noise and hand back new arrays. Calls alternate one by one, since the gap is
smaller than a machine's drift. The exit status is 1 if it adds more than the ceiling.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from models import litert
from subjects import model_paths, noise

import armlab as al
from armlab.litert import delegate

CEILING = 0.05
MODELS = ("mobilenet_v2_224_i8", "mobilenet_v2_224_u8")


def seconds_of(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help=".tflite files")
    parser.add_argument("--pairs", type=int, default=150, help="of calls, for each model")
    args = parser.parse_args()
    paths = model_paths(args.models, MODELS)
    print("| Model | plan.run (ms) | Inside LiteRT (ms) | Added |\n| --- | ---: | ---: | ---: |")
    slow = []
    for path in paths:
        plan = al.compile(al.load(path), threads=1)
        inputs = [noise(info) for info in plan.inputs.values()]
        calls = partial(plan.run, *inputs), litert(path, 1, inputs, [delegate(path)])
        pairs = [[seconds_of(call) for call in calls] for _ in range(args.pairs)]
        alone, inside = (statistics.median(side) * 1e3 for side in zip(*pairs, strict=True))
        added = statistics.median(second / first for first, second in pairs) - 1
        print(f"| {path.stem} | {alone:.2f} | {inside:.2f} | {added:.1%} |", flush=True)
        slow += [path.stem] * (added >= CEILING)
    if slow:
        sys.exit(f"the delegate adds {CEILING:.0%} or more to {', '.join(slow)}")


if __name__ == "__main__":
    main()
