"""The demosaic, the box mean of any size, and the tile lookup."""

import math
from dataclasses import replace

import numpy as np

from armlab.runtime.gpu.kernels.images.launching import border_numbers, image_launch, pixel_launch
from armlab.runtime.gpu.launch import DeviceKernel, KernelRequest, Scratch


def demosaic(request: KernelRequest) -> DeviceKernel:
    step = request.step.demosaic
    numbers = {"FIRST_ROW": step.row, "FIRST_COLUMN": step.column}
    launch = pixel_launch(("demosaic",), {"source": request.inputs[0]}, request.output, numbers)
    return DeviceKernel(f"demosaic_u{8 * request.output.itemsize}", (launch,))


def box(request: KernelRequest) -> DeviceKernel:
    step, source = request.step.box, request.inputs[0]
    planes, height, width, channels = source.shape
    columns = Scratch("int32", math.prod(source.shape))
    numbers = {"DOWN": step.height, "ACROSS": step.width} | border_numbers(step.border, "uint8")
    down = image_launch(
        ("borders", "box_columns"),
        {"source": source},
        request.output,
        numbers,
        grid=(width * channels, height, planes),
        iterations=step.height + 8,
    )
    across = pixel_launch(
        ("borders", "box"),
        {"source": source, "columns": columns},
        request.output,
        numbers,
        element_iterations=step.width + 2,
    )
    return DeviceKernel("box_u8", (replace(down, writes={"target": columns}), across))


def tile_lookup(request: KernelRequest) -> DeviceKernel:
    step = request.step.tile_lookup
    down, across = (1 / np.array([step.tile_height, step.tile_width], np.float32)).tolist()
    launch = pixel_launch(
        ("tile_lookup",),
        dict(zip(("source", "tables"), request.inputs, strict=True)),
        request.output,
        {"TILES_A_ROW": down, "TILES_A_COLUMN": across},
    )
    return DeviceKernel("tile_lookup_u8", (launch,))
