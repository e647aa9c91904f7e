"""The operators of camera applications, and a doorbell's path to its detector, against OpenCV."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from armlab import ops
from benchmarks.opencv_jobs import EDGE, Array, Job, as_nv12, time_jobs
from benchmarks.section import Section, speedup
from benchmarks.settings import Settings

OPERATOR_TARGET, DOORBELL_TARGET = 1.2, 3
SIDE, PADDING = 320, 128  # of the detector's input, and the bytes after each row of a frame
DOORBELL = f"NV12 with a pitch to a letterboxed float32 tensor of {SIDE}"
GAINS, LENS = (1.9, 1, 1.5), np.array([-0.3, 0.1, 0.001, 0.002, 0])


def doorbell_job(gray: Array) -> Job:
    height, width = gray.shape
    rows = round(height * SIDE / width)
    above = (SIDE - rows) // 2

    def ours(frame: Any) -> Any:
        boxed = ops.letterbox(ops.convert_color(frame[:, :width], "nv12", "rgb"), (SIDE, SIDE))
        return ops.normalize(boxed, 127.5, 127.5)

    def peer(frame: Array) -> Any:
        rgb = cv2.cvtColor(frame[:, :width], cv2.COLOR_YUV2RGB_NV12)
        small = cv2.resize(rgb, (SIDE, rows))
        boxed = cv2.copyMakeBorder(small, above, SIDE - rows - above, 0, 0, cv2.BORDER_CONSTANT)
        return cv2.addWeighted(boxed, 1 / 127.5, boxed, 0, -1, dtype=cv2.CV_32F)

    frame = np.pad(as_nv12(gray), ((0, 0), (0, PADDING)))
    return Job(DOORBELL, (frame,), ours, peer, 2.01 / 127.5)


def sensor_jobs(rgb: Array, gray: Array) -> Iterator[Job]:
    for raw in (gray, gray.astype(np.uint16) * 257):
        yield Job(
            f"convert_color bayer_rggb to rgb, {raw.dtype}",
            (raw,),
            lambda x: ops.convert_color(x, "bayer_rggb", "rgb"),
            lambda x: cv2.cvtColor(x, cv2.COLOR_BayerRGGB2RGB),
        )
    yield Job(
        "white_balance, given gains",
        (rgb,),
        lambda x: ops.white_balance(x, GAINS),
        lambda x: cv2.transform(x, np.diag(GAINS)),
        1,
    )
    yield Job(
        "white_balance, gray world",
        (rgb,),
        ops.white_balance,
        lambda x: cv2.transform(x, np.diag((means := np.array(cv2.mean(x)[:3])).mean() / means)),
        1,
    )
    height, width = gray.shape
    camera = np.array([[width * 0.9, 0, width / 2], [0, width * 0.9, height / 2], [0, 0, 1]])
    maps = cv2.initUndistortRectifyMap(
        camera, LENS, np.eye(3), camera, (width, height), cv2.CV_16SC2
    )
    for kind, image in (("gray", gray), ("RGB", rgb)):
        yield Job(
            f"undistort, {kind}",
            (image,),
            lambda x: ops.undistort(x, camera, LENS),
            lambda x: cv2.remap(x, *maps, cv2.INTER_LINEAR),
            1,
            1e-4,  # positions on a tie between two 32nds of a pixel
        )


def mask_jobs(rgb: Array, gray: Array) -> Iterator[Job]:
    yield Job("clahe", (gray,), ops.clahe, cv2.createCLAHE(2.0, (8, 8)).apply, 1)
    yield Job(
        "threshold at otsu_level",
        (gray,),
        lambda x: ops.threshold(x, ops.otsu_level(x)),
        lambda x: cv2.threshold(x, 0, 255, cv2.THRESH_OTSU)[1],
    )
    for method, size in (("mean", 11), ("mean", 101), ("gaussian", 11)):
        kind = getattr(cv2, f"ADAPTIVE_THRESH_{method.upper()}_C")
        yield Job(
            f"adaptive_threshold {method} {size}",
            (gray,),
            partial(ops.adaptive_threshold, size=size, method=method),
            partial(
                cv2.adaptiveThreshold,
                maxValue=255,
                adaptiveMethod=kind,
                thresholdType=cv2.THRESH_BINARY,
                blockSize=size,
                C=2,
            ),
            outliers=1e-3,  # where the two means round apart
        )
    for kind, image in (("gray", gray), ("RGB", rgb)):
        for size in (21, 101):
            ours, peer = (
                partial(ops.box_blur, size=size),
                partial(cv2.blur, ksize=(size, size), borderType=EDGE),
            )
            yield Job(f"box_blur {size}, {kind}", (image,), ours, peer, 1)
    mask = cv2.threshold(cv2.blur(gray, (31, 31)), 140, 255, cv2.THRESH_BINARY)[1]
    yield Job(
        "connected_components",
        (mask,),
        lambda x: ops.connected_components(x, max_count=4096)[4],
        lambda x: cv2.connectedComponentsWithStats(x)[0] - 1,
    )


def crop_job(rgb: Array) -> Job:
    height, width = rgb.shape[:2]
    box, angle = np.array([0.25, 0.3, 0.75, 0.6], np.float32), np.array([20], np.float32)

    def peer(image: Array, box: Array, angle: Array) -> Any:
        top, left, bottom, right = box * (height, width, height, width)
        turned = ((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top), angle[0]
        matrix = cv2.getAffineTransform(cv2.boxPoints(turned)[1:] - 0.5, corners)
        return cv2.warpAffine(image, matrix, (224, 224))

    corners = np.array([[0, 0], [224, 0], [224, 224]], np.float32) - 0.5
    return Job(
        "crop_box, turned, to 224",
        (rgb, box, angle),
        lambda x, b, a: ops.crop_box(x, b, a, size=(224, 224))[0],
        peer,
        1,
    )


def jobs(rgb: Array, gray: Array) -> list[Job]:
    return [doorbell_job(gray), crop_job(rgb), *sensor_jobs(rgb, gray), *mask_jobs(rgb, gray)]


def measure(section: Section, settings: Settings) -> None:
    height, width = settings.image_size
    section.say(f"""
        Each job takes an image of {width} by {height} pixels, and its result is checked against
        OpenCV's first. To `undistort`, OpenCV is given fixed-point maps that were made beforehand,
        while armlab computes the positions in each run. Both label and measure all the components.
        On one thread, the target is {DOORBELL_TARGET} for the doorbell's path from a frame to a
        tensor, and {OPERATOR_TARGET} for each operator.
    """)
    if not (times := time_jobs(jobs, settings, 0.4)):
        section.skipped = "no job has such a name"
        return
    section.compare("OpenCV", "Camera operators", times)
    for name, job in times.items():
        target = DOORBELL_TARGET if name == DOORBELL else OPERATOR_TARGET
        section.require(1 not in job or speedup(job[1]) >= target, f"{name} is below {target}")
