"""This machine's roofline, and each kernel's share of it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import armlab as al
from armlab import ops
from armlab.runtime.profiling.roofline import roofline
from benchmarks.section import Section, threads
from benchmarks.settings import Settings
from benchmarks.subjects import inputs_for, model_graphs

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


def roof_row(thread_count: int) -> list[object]:
    roof = roofline(thread_count)
    peaks = [roof.gmacs("float32"), roof.gmacs("int8"), *map(roof.gbs, SIZES.values())]
    return [roof.threads, *(f"{peak:,.1f}" for peak in peaks)]


def kernel_rows(graph: al.Graph, thread_count: int, seconds: float) -> Iterator[list[object]]:
    plan = al.compile(graph, threads=thread_count)
    inputs = inputs_for(plan)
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
            bound = "memory" if memory > 0.5 else "arithmetic"
            speeds = f"{gmacs:.1f}" if gmacs else "", f"{gbs:.1f}", f"{share:.0%}"
            yield [f"`{kernel}`", bound, len(rows), f"{own.sum() * 1e3:.3f}", *speeds]


def image_graphs() -> dict[str, al.Graph]:
    graphs = {}
    for name, (shape, build) in IMAGE_JOBS.items():
        graphs[name] = graph = al.Graph()
        graph.output("result", build(graph.input("image", shape)))
    return graphs


def measure(section: Section, settings: Settings) -> None:
    section.say("""
        armlab measures the machine's peaks itself: billions of multiply-adds a second (GMAC/s), and
        gigabytes a second through buffers of several sizes.
    """)
    columns = ["Threads", "float32 GMAC/s", "int8 GMAC/s", *(f"GB/s in {size}" for size in SIZES)]
    section.table(columns, map(roof_row, settings.threads), words=0)
    count = settings.threads[0]
    section.say(f"""
        A kernel's share of the roof is the least time that those peaks allow for its steps, divided
        by the time that they took. The roof knows only multiply-adds and bytes, so a kernel that
        gathers or counts, such as a warp or a histogram, gets a low share. These ran on
        {threads(count)}, and the images are 1920 by 1080.
    """)
    graphs = model_graphs(section, settings, MODELS) | ({} if settings.models else image_graphs())
    rows = [
        [name, *row]
        for name, graph in graphs.items()
        for row in kernel_rows(graph, count, settings.seconds(0.2))
    ]
    columns = ["Job", "Kernel", "Limited by", "Steps", "ms", "GMAC/s", "GB/s", "Share of the roof"]
    section.table(columns, rows, words=3)
