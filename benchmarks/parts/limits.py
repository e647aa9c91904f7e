"""Time and peak memory at the usual size and at ten times that. Both should grow no faster.

Each size runs in a process of its own. The memory is that process's peak so far, less its start.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

import armlab as al
from armlab import ops
from benchmarks.section import Section
from benchmarks.settings import Settings

T = TypeVar("T")
MOST_GROWTH = 20  # of a stage's time: twice what the size explains
NOISE_SECONDS = 0.05


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


START = peak_megabytes()


def stage(name: str, work: Callable[[], T]) -> T:
    began = time.perf_counter()
    result = work()
    print(name, time.perf_counter() - began, peak_megabytes() - START)
    return result


def image(pixels: int, folder: Path) -> None:
    """A JPEG photo, to its edges."""
    photo = stage("load", lambda: al.imread(folder / f"{pixels}.jpg"))
    graph = al.Graph()
    gray = ops.convert_color(graph.input("image", photo.shape), "rgb", "gray")
    edges = ops.magnitude(*ops.sobel(ops.gaussian_blur(gray, 5)))
    graph.output("edges", ops.threshold(edges, 60))
    plan = stage("compile", lambda: al.compile(graph, threads=1))
    result = stage("run", lambda: plan.run(photo))
    stage("save", lambda: al.imwrite(folder / "edges.png", result["edges"]))


def graph(nodes: int, folder: Path) -> None:
    """Blocks of four nodes with a branch each, on a 64 by 64 image."""

    def build() -> al.Graph:
        built = al.Graph()
        x = built.input("image", (64, 64))
        for _ in range(nodes // 4):
            x = ops.add(ops.erode(ops.gaussian_blur(x)), ops.multiply(x, 0.5))
        built.output("result", x)
        return built

    built = stage("build", build)
    stage("save", lambda: built.save(folder / "graph.json"))
    loaded = stage("load", lambda: al.load(folder / "graph.json"))
    plan = stage("compile", lambda: al.compile(loaded, threads=1))
    stage("run", lambda: plan.run(np.ones((64, 64), np.uint8)))


def photo(pixels: int, folder: Path) -> None:
    height = round((pixels / 1.5) ** 0.5)
    small = np.random.default_rng(0).integers(256, size=(90, 135, 3), dtype=np.uint8)
    al.imwrite(folder / f"{pixels}.jpg", ops.scale(small, (height, pixels // height)))


def in_new_process(work: str, size: int, folder: str) -> list[list[str]]:
    """The name, seconds and megabytes of each stage."""
    command = [sys.executable, "-m", __name__, work, str(size), folder]
    output = subprocess.check_output(command, text=True, cwd=Path(__file__).parents[2])
    return [line.split() for line in output.splitlines()]


def add_table(section: Section, work: str, size: int, unit: str, folder: str) -> None:
    sizes, rows = (size, 10 * size), []
    for usual, large in zip(*(in_new_process(work, n, folder) for n in sizes), strict=True):
        cells = (f"{1e3 * float(s):,.0f} ms, {float(mb):.0f} MB" for _, s, mb in (usual, large))
        rows.append([usual[0].capitalize(), *cells])
        section.require(
            float(large[1]) <= MOST_GROWTH * float(usual[1]) + NOISE_SECONDS,
            f"the time to {usual[0]} the {work} grows too fast",
        )
    section.table(["Stage", *(f"{n:,} {unit}" for n in sizes)], rows)


def measure(section: Section, settings: Settings) -> None:
    section.say(f"""
        Each stage runs once, on one thread. Its memory is the peak of the process by the end of
        that stage, less what the process had after `import armlab`. The target is that ten times
        the size takes at most {MOST_GROWTH} times as long.
    """)
    pixels = settings.count(2_000_000, 20_000)
    with tempfile.TemporaryDirectory() as folder:
        # A process starts with its parent's peak, so this one must stay small.
        for size in (pixels, 10 * pixels):
            in_new_process("photo", size, folder)
        section.say("From a JPEG photo to a PNG of its edges:")
        add_table(section, "image", pixels, "pixels", folder)
        section.say("A graph with branches, on an image of 64 by 64 pixels:")
        add_table(section, "graph", settings.count(400, 4), "nodes", folder)


if __name__ == "__main__":
    work, size, folder = sys.argv[1:]
    {"image": image, "graph": graph, "photo": photo}[work](int(size), Path(folder))
