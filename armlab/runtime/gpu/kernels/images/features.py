"""Canny's thinning and FAST's score."""

from armlab._native import lib
from armlab.runtime.gpu.kernels.images.launching import pixel_launch
from armlab.runtime.gpu.launch import DeviceKernel, KernelRequest


def edge_thinning(request: KernelRequest) -> DeviceKernel:
    step, (dx, dy) = request.step.edge_thinning, request.inputs
    names = ("MAX_GRADIENT", "TAN_22_5", "WEAK_MARK", "STRONG_MARK")
    launch = pixel_launch(
        ("edge_thinning",),
        {"dx": dx, "dy": dy},
        request.output,
        {"SQUARED": step.squared, "LOW": step.low, "HIGH": step.high},
        {name: getattr(lib, f"AL_{name}") for name in names},
        pixel_iterations=3 * (dx.shape[3] + 1),
    )
    return DeviceKernel("edge_thinning", (launch,))


def fast_corners(request: KernelRequest) -> DeviceKernel:
    numbers = {"THRESHOLD": request.step.fast_corners.threshold}
    launch = pixel_launch(("fast_corners",), {"source": request.inputs[0]}, request.output, numbers)
    return DeviceKernel("fast_corners", (launch,))
