"""Chains of image operators against the same calls in OpenCV."""

from typing import Any

import cv2
import numpy as np

from armlab import ops
from benchmarks.opencv_jobs import EDGE, MEAN, STD, Array, Job, as_nv12, time_jobs
from benchmarks.section import Section
from benchmarks.settings import Settings

TARGET = 2.5
SIDE = 224  # of a model's input
SQUARE = np.ones((3, 3), np.uint8)


def our_gradient(rgb: Any) -> Any:
    blurred = ops.gaussian_blur(ops.convert_color(rgb, "rgb", "gray"), 5)
    return ops.magnitude(*ops.sobel(blurred), "l1")


def peer_gradient(rgb: Array) -> Any:
    blurred = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (5, 5), 0, borderType=EDGE)
    dx, dy = cv2.spatialGradient(blurred, borderType=EDGE)
    return cv2.add(cv2.absdiff(dx, 0), cv2.absdiff(dy, 0))


def our_model_input(nv12: Any) -> Any:
    rgb = ops.convert_color(nv12, "nv12", "rgb")
    return ops.normalize(ops.scale(rgb, (SIDE, SIDE)), MEAN, STD)


def peer_model_input(nv12: Array) -> Any:
    small = cv2.resize(cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12), (SIDE, SIDE))
    return cv2.divide(cv2.subtract(small, (*MEAN, 0), dtype=cv2.CV_32F), (*STD, 1))


def our_motion(before: Any, after: Any) -> Any:
    moved = ops.threshold(ops.median_blur(ops.absolute_difference(before, after)), 25)
    return ops.dilate(ops.erode(moved))


def peer_motion(before: Array, after: Array) -> Any:
    change = cv2.medianBlur(cv2.absdiff(before, after), 3)
    moved = cv2.threshold(change, 25, 255, cv2.THRESH_BINARY)[1]
    return cv2.morphologyEx(moved, cv2.MORPH_OPEN, SQUARE)


def jobs(rgb: Array, gray: Array) -> list[Job]:
    return [
        # A gray level apart is up to 16 in the sum of two Sobel filters.
        Job("gray, blur, Sobel, magnitude", (rgb,), our_gradient, peer_gradient, 16),
        Job(
            f"NV12 to RGB, scale to {SIDE}, normalize",
            (as_nv12(gray),),
            our_model_input,
            peer_model_input,
            2.01 / min(STD),
        ),
        Job(
            "difference, median, threshold, open",
            (gray, np.roll(gray, 3, axis=1)),
            our_motion,
            peer_motion,
        ),
    ]


def measure(section: Section, settings: Settings) -> None:
    height, width = settings.image_size
    section.say(f"""
        Each job is a chain of operators on an image of {width} by {height} pixels, and its result
        is checked against OpenCV's first. armlab [streams](streaming.md) a chain: rows stay in the
        cache between steps, and rows that no step reads are skipped. So it gains less on small
        images. The target for the mean is {TARGET}.
    """)
    if not (times := time_jobs(jobs, settings, 1)):
        section.skipped = "no job has such a name"
        return
    means = section.compare("OpenCV", "Image pipelines", times)
    section.require(min(means.values()) >= TARGET, f"the mean is below {TARGET}")
