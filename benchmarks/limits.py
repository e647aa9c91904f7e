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

T = TypeVar("T")
SIZES = {"image": (2_000_000, 20_000_000), "graph": (400, 4000)}  # pixels, and nodes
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


def measure(work: str, size: int, folder: str) -> list[list[str]]:
    command = [sys.executable, __file__, work, str(size), folder]
    return [line.split() for line in subprocess.check_output(command, text=True).splitlines()]


def main() -> bool:
    too_slow = False
    with tempfile.TemporaryDirectory() as folder:
        for pixels in SIZES["image"]:
            measure("photo", pixels, folder)
        for work, sizes in SIZES.items():
            print(f"{work:10}", *(f"{size:>20,}" for size in sizes))
            for both in zip(*(measure(work, size, folder) for size in sizes), strict=True):
                cells = (f"{1e3 * float(s):9.1f} ms {float(mb):4.0f} MB" for _, s, mb in both)
                print(f"  {both[0][0]:8}", *cells)
                too_slow |= float(both[1][1]) > MOST_GROWTH * float(both[0][1]) + NOISE_SECONDS
    return too_slow


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(main())
    {"image": image, "graph": graph, "photo": photo}[sys.argv[1]](
        int(sys.argv[2]), Path(sys.argv[3])
    )
