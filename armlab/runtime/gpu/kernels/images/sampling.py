"""The resize and the warp. Each has a program for each size of element, which picks or blends."""

import numpy as np

from armlab._native import ffi, lib
from armlab.runtime.gpu.kernels.images.launching import (
    SHORT_NAMES,
    border_numbers,
    copy_of,
    image_of_bits,
    pixel_launch,
)
from armlab.runtime.gpu.launch import DeviceKernel, KernelRequest, Table


def resize(request: KernelRequest) -> DeviceKernel:
    step, source = request.step.resize, image_of_bits(request.inputs[0])
    axes = list(zip((step.vertical, step.horizontal), request.output.shape[1:3], strict=True))
    first = np.concatenate([request.table(axis.first, "int32", n) for axis, n in axes])
    weights = np.concatenate(
        [request.table(axis.weights, "float32", n * axis.taps) for axis, n in axes]
    )
    down, across = step.vertical.taps, step.horizontal.taps
    launch = pixel_launch(
        ("borders", "resize"),
        {"source": source, "first": Table(first), "weights": Table(weights)},
        image_of_bits(request.output),
        {"DOWN": down, "ACROSS": across} | border_numbers(step.border, request.output.dtype, True),
        {"BYTES": source.itemsize},
        element_iterations=(down + 2) * (across + 2),
    )
    return DeviceKernel(_name("resize", request, blends=down * across > 1), (launch,))


def warp(request: KernelRequest) -> DeviceKernel:
    step, source = request.step.warp, image_of_bits(request.inputs[0])
    names = ("matrix",) if len(request.inputs) == 2 else ("map_x", "map_y")
    given = dict(zip(names, request.inputs[1:], strict=False))
    numbers = border_numbers(step.border, request.output.dtype, True) | {"BILINEAR": step.bilinear}
    if not given:
        numbers |= {f"M{i}{k}": step.matrix[i][k] for i in range(3) for k in range(3)}
        numbers["DIVIDES"] = list(step.matrix[2]) != [0, 0, 1]
    if step.has_lens:  # the struct's floats, in their order
        lens = copy_of(ffi.addressof(step, "lens"), "float32", 16).tolist()
        numbers |= {f"LENS{index}": number for index, number in enumerate(lens)}
    launch = pixel_launch(
        ("borders", "warp"),
        {"source": source, **given},
        image_of_bits(request.output),
        numbers,
        {
            "BYTES": source.itemsize,
            "MAPPED": "map_x" in given,
            "READS_MATRIX": "matrix" in given,
            "LENS_STEPS": lib.AL_LENS_STEPS * step.has_lens,
            "FRACTION_BITS": lib.AL_WARP_BITS,
            "REACH": lib.AL_WARP_REACH,
        },
    )
    return DeviceKernel(_name("warp", request, blends=step.bilinear), (launch,))


def _name(primitive: str, request: KernelRequest, blends: bool) -> str:
    return f"{primitive}_{SHORT_NAMES[request.output.dtype] if blends else 'nearest'}"
