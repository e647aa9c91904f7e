"""Checks and times jobs that both armlab and OpenCV can do."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

import armlab as al
from benchmarks.section import Times
from benchmarks.settings import Settings
from benchmarks.timing import paired_times

EDGE = cv2.BORDER_REPLICATE
MEAN, STD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)

Array = NDArray[Any]


@dataclass
class Job:
    name: str
    inputs: tuple[Array, ...]
    ours: Callable[..., Any]  # on a graph's values
    peer: Callable[..., Any]  # on the arrays
    tolerance: float = 0
    outliers: float = 0  # the share of values that may be past the tolerance


def as_nv12(gray: Array) -> Array:
    return np.vstack([gray, gray[::2, ::-1] // 2 + 64])


def smooth_noise(height: int, width: int) -> tuple[Array, Array]:
    """In RGB and in gray."""
    noise = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    rgb = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    return rgb, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def time_jobs(
    jobs_for: Callable[[Array, Array], Iterable[Job]], settings: Settings, seconds: float
) -> dict[str, Times]:
    """`jobs_for` gets one image, in RGB and in gray."""
    return {
        job.name: {
            n: paired_times(*checked_calls(job, n), settings.seconds(seconds))
            for n in settings.threads
        }
        for job in jobs_for(*smooth_noise(*settings.image_size))
        if settings.includes(job.name)
    }


def checked_calls(job: Job, threads: int) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """armlab's and OpenCV's, once it is sure that their results agree."""
    graph = al.Graph()
    values = [graph.input(f"x{i}", x.shape, x.dtype.name) for i, x in enumerate(job.inputs)]
    graph.output("result", job.ours(*values))
    ours = partial(al.compile(graph, threads=threads).run, *job.inputs)
    peer = partial(job.peer, *job.inputs)
    cv2.setNumThreads(threads)
    wrong = np.abs(np.float64(ours()["result"]) - peer()) > job.tolerance
    if wrong.mean() > job.outliers:
        raise AssertionError(f"{job.name}: {wrong.mean():.2%} of the values differ from OpenCV's")
    return ours, peer
