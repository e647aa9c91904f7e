"""The aarch64 side. It marks one call of armlab and one of its peer for each job, and names it."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import armlab as al
from benchmarks.arm.results import FLOAT, FLOAT16, IMAGE_SIZE, INT8, OPERATORS, PIPELINES, UINT8
from benchmarks.subjects import inputs_for

IMAGE_JOBS = (
    "scale nearest 0.50, gray",
    "scale bilinear 0.67, RGB",
    "scale area 0.20, RGB",
    "convert_color to gray, RGB",
    "convert_color nv12 to rgb",
    "gaussian_blur 5, RGB",
    "box_blur 3, gray",
    "median_blur 3, gray",
    "erode 3, gray",
    "sobel 3 dx, gray",
    "warp_affine bilinear, RGB",
    "equalize_histogram, gray",
    "canny, gray",
)

Call = Callable[[], object]
Jobs = Iterator[tuple[str, str, Call, Call]]


def model_jobs(path: Path) -> Jobs:
    from benchmarks.parts.models import litert

    graph = al.load(path)
    plan = al.compile(graph, threads=1)
    inputs = inputs_for(plan)
    heaviest = max(plan.steps, key=lambda step: step.multiply_adds)
    dtype = plan.tensors[heaviest.inputs[0]].info.dtype.name
    group, ours = {"int8": INT8, "uint8": UINT8}.get(dtype, FLOAT), partial(plan.run, *inputs)
    yield group, path.stem, ours, litert(path, 1, inputs)
    if group == FLOAT and plan.target.has_float16:
        narrow = al.compile(graph, threads=1, precision="float16")
        yield FLOAT16, path.stem, partial(narrow.run, *inputs), ours


def image_jobs() -> Jobs:
    from benchmarks.opencv_jobs import checked_calls, smooth_noise
    from benchmarks.parts import images, pipelines

    pictures = smooth_noise(*IMAGE_SIZE)
    singles = {job.name: job for job in images.jobs(*pictures)}
    for name in IMAGE_JOBS:
        yield OPERATORS, name, *checked_calls(singles[name], 1)
    for job in pipelines.jobs(*pictures):
        yield PIPELINES, job.name, *checked_calls(job, 1)


def main(words: list[str]) -> None:
    """Each word is a model's file, or "images"."""
    for word in words:
        for group, name, *calls in image_jobs() if word == "images" else model_jobs(Path(word)):
            for call in calls:
                call()  # the first call sets things up
                os.getpgid(0)
                call()
                os.getpgid(0)
            print(json.dumps([group, name]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
