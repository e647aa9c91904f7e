"""Canny's ridges and FAST's arcs."""

from armlab._native import lib
from armlab.runtime.gpu.kernels.images.launching import pixel_launch
from armlab.runtime.gpu.launch import Job, Recipe


def ridges(job: Job) -> Recipe:
    step, (dx, dy) = job.step.ridges, job.inputs
    names = ("MAX_GRADIENT", "TAN_22_5", "WEAK_MARK", "STRONG_MARK")
    launch = pixel_launch(
        ("ridges",),
        {"dx": dx, "dy": dy},
        job.output,
        {"SQUARED": step.squared, "LOW": step.low, "HIGH": step.high},
        {name: getattr(lib, f"AL_{name}") for name in names},
        pixel_iterations=3 * (dx.shape[3] + 1),
    )
    return Recipe("ridges", (launch,))


def arcs(job: Job) -> Recipe:
    numbers = {"THRESHOLD": job.step.arcs.threshold}
    launch = pixel_launch(("arcs",), {"source": job.inputs[0]}, job.output, numbers)
    return Recipe("arcs", (launch,))
