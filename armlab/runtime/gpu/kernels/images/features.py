"""Canny's ridges and FAST's arcs."""

from armlab._native import lib
from armlab.runtime.gpu.kernels.images.launching import pixel_launch
from armlab.runtime.gpu.launch import DeviceKernel, KernelRequest


def ridges(request: KernelRequest) -> DeviceKernel:
    step, (dx, dy) = request.step.ridges, request.inputs
    names = ("MAX_GRADIENT", "TAN_22_5", "WEAK_MARK", "STRONG_MARK")
    launch = pixel_launch(
        ("ridges",),
        {"dx": dx, "dy": dy},
        request.output,
        {"SQUARED": step.squared, "LOW": step.low, "HIGH": step.high},
        {name: getattr(lib, f"AL_{name}") for name in names},
        pixel_iterations=3 * (dx.shape[3] + 1),
    )
    return DeviceKernel("ridges", (launch,))


def arcs(request: KernelRequest) -> DeviceKernel:
    numbers = {"THRESHOLD": request.step.arcs.threshold}
    launch = pixel_launch(("arcs",), {"source": request.inputs[0]}, request.output, numbers)
    return DeviceKernel("arcs", (launch,))
