"""Single image operators against OpenCV."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from armlab import ops
from benchmarks.opencv_jobs import EDGE, MEAN, STD, Array, Job, as_nv12, time_jobs
from benchmarks.section import Section, speedup
from benchmarks.settings import Settings

FLOOR = 0.85
HELD_TO_FLOOR = ("scale", "gaussian_blur", "sobel")
TURN = np.array([[0.96, 0.26, -20.0], [-0.26, 0.96, 40.0]])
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


def measure(section: Section, settings: Settings) -> None:
    height, width = settings.image_size
    section.say(f"""
        Each job is one operator on an image of {width} by {height} pixels, which is uint8 unless
        the job says otherwise. Each result is checked against OpenCV's first. The number in a
        `scale` job is its factor. The time of `canny` depends on how many edges an image has, and
        this one has many. The target is that `scale`, `gaussian_blur` and `sobel` are never below
        {FLOOR} on one thread.
    """)
    if not (times := time_jobs(jobs, settings, 0.4)):
        section.skipped = "no job has such a name"
        return
    section.compare("OpenCV", "Single image operators", times)
    section.say("""
        Operators that only move bytes, such as `threshold`, `add` and `flip`, wait for memory on
        both sides, and trade places from run to run.
    """)
    for name, job in times.items():
        if name.startswith(HELD_TO_FLOOR) and 1 in job:
            section.require(speedup(job[1]) >= FLOOR, f"{name} is below {FLOOR} on one thread")
