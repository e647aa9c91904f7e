"""Image operators against OpenCV, as a Markdown table. A ratio is OpenCV's time over armlab's.

Both sides are called from Python and allocate their result. Each job's result is checked first.
The exit status is 1 if a scale, blur or Sobel job is below the floor on one thread.
"""

import argparse
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from timing import paired_times

import armlab as al
from armlab import ops

FLOOR = 0.85
HELD_TO_FLOOR = ("scale", "gaussian_blur", "sobel")
EDGE = cv2.BORDER_REPLICATE
TURN = np.array([[0.96, 0.26, -20.0], [-0.26, 0.96, 40.0]])
MEAN, STD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
INTERPOLATIONS = {
    "nearest": cv2.INTER_NEAREST,
    "bilinear": cv2.INTER_LINEAR,
    "area": cv2.INTER_AREA,
}
FACTORS = {
    "nearest": (1 / 2, 0.37, 1.37),
    "bilinear": (1 / 2, 2 / 3, 0.37, 0.15, 1.37, 2),
    "area": (1 / 2, 1 / 5, 0.37, 1.37),
}

Array = NDArray[Any]


@dataclass
class Job:
    name: str
    inputs: tuple[Array, ...]
    ours: Callable[..., Any]  # on a graph's values
    peer: Callable[..., Any]  # on the arrays
    tolerance: float = 0
    outliers: float = 0  # the share of values that may be past the tolerance


def scale_job(image: Array, kind: str, interpolation: Any, factor: float) -> Job:
    height, width = (round(side * factor) for side in image.shape[:2])
    nearest = interpolation == "nearest"
    sampling = "top_left" if nearest else "center"
    return Job(
        f"scale {interpolation} {factor:.2f}, {kind}",
        (image,),
        lambda x: ops.scale(x, (height, width), interpolation, sampling=sampling),
        lambda x: cv2.resize(x, (width, height), interpolation=INTERPOLATIONS[interpolation]),
        tolerance=0 if nearest else 1,
        # OpenCV's positions are floats, so at a pixel's very edge it may pick the neighbour.
        outliers=0.05 if nearest or (interpolation == "area" and factor > 1) else 0,
    )


def blur_job(image: Array, kind: str, size: int, sigma: float | None) -> Job:
    return Job(
        f"gaussian_blur {size}{f' sigma {sigma}' if sigma else ''}, {kind}",
        (image,),
        lambda x: ops.gaussian_blur(x, size, sigma),
        lambda x: cv2.GaussianBlur(x, (size, size), sigma or 0, borderType=EDGE),
        tolerance=1,
    )


def sobel_job(image: Array, kind: str, size: Any) -> Job:
    return Job(
        f"sobel {size} dx, {kind}",
        (image,),
        lambda x: ops.sobel(x, size)[0],
        lambda x: cv2.Sobel(x, cv2.CV_16S, 1, 0, ksize=size, borderType=EDGE),
    )


def pixel_jobs(rgb: Array, gray: Array) -> list[Job]:
    mirrored = np.ascontiguousarray(rgb[:, ::-1])
    dx, dy = cv2.spatialGradient(gray)
    return [
        Job(
            "convert_color to gray, RGB",
            (rgb,),
            lambda x: ops.convert_color(x, "rgb", "gray"),
            lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY),
            tolerance=1,
        ),
        Job(
            "magnitude l2, float32",
            (np.float32(dx), np.float32(dy)),
            ops.magnitude,
            cv2.magnitude,
            1e-3,
        ),
        Job(
            "threshold, gray",
            (gray,),
            lambda x: ops.threshold(x, 100),
            lambda x: cv2.threshold(x, 100, 255, cv2.THRESH_BINARY)[1],
        ),
        Job(
            "normalize, RGB",
            (rgb,),
            lambda x: ops.normalize(x, MEAN, STD),
            lambda x: cv2.divide(cv2.subtract(x, (*MEAN, 0), dtype=cv2.CV_32F), (*STD, 1)),
            tolerance=1e-4,
        ),
        Job("add, RGB", (rgb, mirrored), ops.add, cv2.add),
        Job(
            "multiply by a mask, RGB",
            (rgb, mirrored),
            lambda a, b: ops.multiply(a, b, 1 / 255),
            lambda a, b: cv2.multiply(a, b, scale=1 / 255),
            tolerance=1,
        ),
        Job(
            "cast to uint8, float32",
            (np.float32(gray) * 0.7,),
            lambda x: ops.cast(x, "uint8"),
            cv2.convertScaleAbs,
        ),
    ]


def color_job(image: Array, source: str, target: str, code: int) -> Job:
    return Job(
        f"convert_color {source} to {target}",
        (image,),
        lambda x: ops.convert_color(x, source, target),
        lambda x: cv2.cvtColor(x, code),
        tolerance=1,
        outliers=0.002 if target == "hsv" else 0,  # a hue of 179 is next to 0
    )


def window_jobs(gray: Array, size: int) -> list[Job]:
    square = np.ones((size, size), np.uint8)
    peers: dict[str, Callable[[Array], Any]] = {
        "box_blur": lambda x: cv2.blur(x, (size, size), borderType=EDGE),
        "median_blur": lambda x: cv2.medianBlur(x, size),
        "erode": lambda x: cv2.erode(x, square),
    }
    return [
        Job(
            f"{name} {size}, gray",
            (gray,),
            partial(getattr(ops, name), size=size),
            peer,
            int(name == "box_blur"),
        )
        for name, peer in peers.items()
    ]


def warp_job(image: Array, kind: str, interpolation: Any) -> Job:
    flags, size = INTERPOLATIONS[interpolation], image.shape[1::-1]
    return Job(
        f"warp_affine {interpolation}, {kind}",
        (image,),
        lambda x: ops.warp_affine(x, TURN, None, interpolation),
        lambda x: cv2.warpAffine(x, TURN, size, flags=flags, borderMode=EDGE),
        tolerance=2,
        outliers=0.002,
    )


def as_nv12(gray: Array) -> Array:
    return np.vstack([gray, gray[::2, ::-1] // 2 + 64])


def camera_jobs(rgb: Array, gray: Array) -> list[Job]:
    sharpen = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
    return [
        color_job(as_nv12(gray), "nv12", "rgb", cv2.COLOR_YUV2RGB_NV12),
        color_job(rgb, "rgb", "bgr", cv2.COLOR_RGB2BGR),
        color_job(rgb, "rgb", "hsv", cv2.COLOR_RGB2HSV),
        *window_jobs(gray, 3),
        *window_jobs(gray, 5),
        warp_job(gray, "gray", "bilinear"),
        warp_job(rgb, "RGB", "bilinear"),
        warp_job(rgb, "RGB", "nearest"),
        Job(
            "filter2d 3, RGB",
            (rgb,),
            lambda x: ops.filter2d(x, sharpen),
            lambda x: cv2.filter2D(x, -1, sharpen, borderType=EDGE),
        ),
        Job(
            "gaussian_pyramid 2, gray",
            (gray,),
            lambda x: ops.gaussian_pyramid(x, 2, border="reflect")[1],
            cv2.pyrDown,
        ),
        Job("flip, RGB", (rgb,), ops.flip, lambda x: cv2.flip(x, 1)),
        Job(
            "rotate90, RGB",
            (rgb,),
            ops.rotate90,
            lambda x: cv2.rotate(x, cv2.ROTATE_90_COUNTERCLOCKWISE),
        ),
        Job(
            "absolute_difference, RGB",
            (rgb, rgb[::-1].copy()),
            ops.absolute_difference,
            cv2.absdiff,
        ),
    ]


def feature_jobs(gray: Array) -> list[Job]:
    return [
        Job(
            "histogram, gray",
            (gray,),
            ops.histogram,
            lambda x: cv2.calcHist([x], [0], None, [256], [0, 256]).ravel(),
        ),
        Job("equalize_histogram, gray", (gray,), ops.equalize_histogram, cv2.equalizeHist),
        Job("integral_image, gray", (gray,), ops.integral_image, cv2.integral),
        Job(
            "mean_deviation, gray",
            (gray,),
            lambda x: ops.mean_deviation(x)[1],
            lambda x: cv2.meanStdDev(x)[1],
            tolerance=1e-3,
        ),
        Job(
            "min_max_location, gray",
            (gray,),
            lambda x: ops.min_max_location(x)[2],
            lambda x: np.array(cv2.minMaxLoc(x)[2:]),
        ),
        Job(
            "canny, gray", (gray,), lambda x: ops.canny(x, 40, 100), lambda x: cv2.Canny(x, 40, 100)
        ),
        Job(
            "harris_response, gray",
            (gray,),
            ops.harris_response,
            lambda x: cv2.cornerHarris(x, 3, 3, 0.04, borderType=EDGE),
            tolerance=1e-7,
        ),
    ]


def jobs(rgb: Array, gray: Array) -> Iterator[Job]:
    for kind, image in (("gray", gray), ("RGB", rgb)):
        for interpolation, factors in FACTORS.items():
            yield from (scale_job(image, kind, interpolation, factor) for factor in factors)
        for size, sigma in ((3, None), (5, None), (11, 2.0)):
            yield blur_job(image, kind, size, sigma)
        yield from (sobel_job(image, kind, size) for size in (3, 5))
    yield from pixel_jobs(rgb, gray)
    yield from camera_jobs(rgb, gray)
    yield from feature_jobs(gray)


def measure(job: Job, threads: int, seconds: float) -> tuple[float, float]:
    graph = al.Graph()
    values = [graph.input(f"x{i}", x.shape, x.dtype.name) for i, x in enumerate(job.inputs)]
    graph.output("result", job.ours(*values))
    ours = partial(al.compile(graph, threads=threads).run, *job.inputs)
    peer = partial(job.peer, *job.inputs)
    cv2.setNumThreads(threads)
    wrong = np.abs(np.float64(ours()["result"]) - peer()) > job.tolerance
    if wrong.mean() > job.outliers:
        sys.exit(f"{job.name}: {wrong.mean():.2%} of the values differ from OpenCV's")
    return paired_times(ours, peer, seconds)


def smooth_noise(height: int, width: int) -> tuple[Array, Array]:
    """In RGB and in gray."""
    noise = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    rgb = cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    return rgb, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def compare(
    description: str, jobs_for: Callable[[Array, Array], Iterable[Job]]
) -> dict[int, dict[str, float]]:
    """Prints the table for the command line's choices. The ratios are by threads and job."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="*", help="run the jobs whose name holds one of these")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--size", type=int, nargs=2, default=(1080, 1920), metavar=("H", "W"))
    parser.add_argument("--seconds", type=float, default=0.4, help="for each job and thread count")
    args = parser.parse_args()
    every = jobs_for(*smooth_noise(*args.size))
    chosen = [job for job in every if any(s in job.name for s in args.only or [""])]
    if not chosen:
        parser.error(f"no job's name holds any of {args.only}")

    columns = (
        f"armlab, {n} thread{'s' * (n > 1)} (ms) | OpenCV (ms) | Ratio" for n in args.threads
    )
    print(f"| Job | {' | '.join(columns)} |\n| --- |{' ---: |' * 3 * len(args.threads)}")
    ratios: dict[int, dict[str, float]] = {threads: {} for threads in args.threads}
    for job in chosen:
        cells = []
        for threads in args.threads:
            ours, peer = measure(job, threads, args.seconds)
            ratios[threads][job.name] = peer / ours
            cells.append(f"{ours * 1e3:.2f} | {peer * 1e3:.2f} | {peer / ours:.2f}")
        print(f"| {job.name} | {' | '.join(cells)} |", flush=True)
    means = (f"| | {statistics.geometric_mean(r.values()):.2f}" for r in ratios.values())
    print(f"| Geometric mean | {' | '.join(means)} |")
    return ratios


def main() -> None:
    ratios = compare(__doc__, jobs)
    slow = [n for n, r in ratios.get(1, {}).items() if r < FLOOR and n.startswith(HELD_TO_FLOOR)]
    if slow:
        sys.exit(f"below {FLOOR} times OpenCV's speed on one thread: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
