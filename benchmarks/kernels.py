"""This machine's roofline, and each kernel's share of it, as Markdown tables. It needs no peer.

A kernel's share is the least time that the roof allows for all its steps, over their time.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from subjects import model_graphs, noise

import armlab as al
from armlab import ops
from armlab.runtime.profiling.roofline import roofline

MODELS = ("mobilenet_v2_224_i8", "mobilenet_v2_224_u8", "hand_landmark_lite_f16", "resnet8_f32")
SIZES = {"32 kB": 32 << 10, "512 kB": 512 << 10, "4 MB": 4 << 20, "64 MB": 64 << 20}
GRAY, RGB, NV12 = (1080, 1920), (1080, 1920, 3), (1620, 1920)
TURN = np.array([[0.96, 0.26, -20.0], [-0.26, 0.96, 40.0]])
IMAGE_JOBS: dict[str, tuple[tuple[int, ...], Callable[[Any], Any]]] = {
    "NV12 to RGB": (NV12, lambda x: ops.convert_color(x, "nv12", "rgb")),
    "RGB to gray": (RGB, lambda x: ops.convert_color(x, "rgb", "gray")),
    "scale 2/3, RGB": (RGB, lambda x: ops.scale(x, (720, 1280))),
    "gaussian_blur 5, RGB": (RGB, lambda x: ops.gaussian_blur(x, 5)),
    "median_blur 3": (GRAY, ops.median_blur),
    "erode 3": (GRAY, ops.erode),
    "threshold": (GRAY, lambda x: ops.threshold(x, 60)),
    "warp_affine, RGB": (RGB, lambda x: ops.warp_affine(x, TURN, GRAY)),
    "equalize_histogram": (GRAY, ops.equalize_histogram),
    "edges": (GRAY, lambda x: ops.magnitude(*ops.sobel(x))),
}
SMALLEST_PART = 0.02  # of a job's time, for a kernel to get a row


def print_roof(thread_counts: list[int]) -> None:
    print(f"The roofline with `{roofline().isa}`:\n")
    columns = ["float32 GMAC/s", "int8 GMAC/s", *(f"GB/s in {size}" for size in SIZES)]
    print(f"| Threads | {' | '.join(columns)} |\n|{' ---: |' * (1 + len(columns))}")
    for roof in map(roofline, thread_counts):
        peaks = [roof.gmacs("float32"), roof.gmacs("int8"), *map(roof.gbs, SIZES.values())]
        print(f"| {roof.threads} | {' | '.join(f'{peak:.3g}' for peak in peaks)} |")


def print_kernels(name: str, graph: al.Graph, threads: int, seconds: float) -> None:
    plan = al.compile(graph, threads=threads)
    inputs = [noise(info) for info in plan.inputs.values()]
    once = plan.profile(*inputs, runs=2).run_seconds[1]
    profile = plan.profile(*inputs, runs=int(np.clip(seconds / once, 3, 1000)))
    times = np.median(profile.step_seconds, axis=0)
    by_kernel = defaultdict(list)
    for step, time, rate in zip(profile.steps, times, profile.roofline(), strict=True):
        if rate.bound:
            by_kernel[step.kernel].append(
                (time, rate.gmacs, rate.gbs, rate.share, rate.bound == "memory")
            )
    for kernel, rows in by_kernel.items():
        own, *rates = np.array(rows).T
        if own.sum() >= SMALLEST_PART * times.sum():
            gmacs, gbs, share, memory = (np.average(each, weights=own) for each in rates)
            cells = [len(rows), f"{own.sum() * 1e3:.3f}", f"{gmacs:.1f}" if gmacs else ""]
            cells += [f"{gbs:.1f}", f"{share:.0%}", "memory" if memory > 0.5 else "arithmetic"]
            print(f"| {name} | {kernel} | {' | '.join(map(str, cells))} |", flush=True)


def image_graphs() -> dict[str, al.Graph]:
    graphs = {}
    for name, (shape, build) in IMAGE_JOBS.items():
        graphs[name] = graph = al.Graph()
        graph.output("result", build(graph.input("image", shape)))
    return graphs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, help=".tflite files")
    parser.add_argument("--threads", type=int, nargs="+", default=sorted({1, roofline().threads}))
    parser.add_argument("--seconds", type=float, default=0.1, help="for each job and thread count")
    args = parser.parse_args()
    graphs = model_graphs(args.models, MODELS) | ({} if args.models else image_graphs())
    print_roof(args.threads)
    for threads in args.threads:
        print(f"\nOn {threads} thread{'s' * (threads > 1)}; images are 1920 by 1080:\n")
        print("| Job | Kernel | Steps | ms | GMAC/s | GB/s | Share of the roof | Bound by |")
        print(f"| --- | --- |{' ---: |' * 5} --- |")
        for name, graph in graphs.items():
            print_kernels(name, graph, threads, args.seconds)


if __name__ == "__main__":
    main()
