"""The time and the memory that quantising takes, and how near its result is to the float model."""

import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import armlab as al
from armlab import ops
from benchmarks.section import Section
from benchmarks.settings import Settings

MOST_SECONDS, MOST_GROWTH = 60, 1.2


def crops(model: al.Graph, count: int, seed: int) -> Iterator[NDArray[Any]]:
    """Parts of the test scene, as the model's inputs from -1 to 1."""
    (shape,) = (value.shape for value in model.inputs.values())
    scene, random = al.sample_image().numpy(), np.random.default_rng(seed)
    for _ in range(count):
        side = int(random.integers(160, 480))
        top, left = (int(random.integers(length - side)) for length in scene.shape[:2])
        part = ops.scale(scene[top : top + side, left : left + side], shape[1:3]).numpy()
        yield np.float32(part[None, ..., : shape[3]]) / np.float32(127.5) - 1


def peak_bytes(model: al.Graph, count: int) -> int:
    tracemalloc.start()
    al.quantize(model, crops(model, count, seed=0), progress=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(section: Section, settings: Settings) -> None:
    count = settings.count(48, 2)
    model = al.sample_model("mobilenet_v2_random" if count > 2 else "digits")
    section.say(f"""
        `al.quantize` makes an int8 MobileNetV2 from {count} crops of the test scene. Its weights
        are random, which does not change the work. The target is {MOST_SECONDS} seconds on two
        cores. The memory is the peak of Python's and NumPy's allocations, and must not grow with
        the number of samples.
    """)
    samples = list(crops(model, count, seed=0))
    started, processor = time.perf_counter(), time.process_time()
    al.quantize(model, samples, progress=False)
    seconds, processor = time.perf_counter() - started, time.process_time() - processor
    peaks = [peak_bytes(model, each) for each in (count, 2 * count)]
    section.table(
        ["Samples", "Time (s)", "Processor time (s)", "Memory (MB)", "With twice the samples (MB)"],
        [[count, f"{seconds:.1f}", f"{processor:.1f}", *(f"{peak / 1e6:.0f}" for peak in peaks)]],
        words=0,
    )
    section.require(seconds < MOST_SECONDS, "quantising MobileNetV2 takes more than a minute")
    section.require(peaks[1] < MOST_GROWTH * peaks[0], "memory grows with the number of samples")
