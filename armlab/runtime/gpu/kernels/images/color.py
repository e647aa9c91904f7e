"""The mix and the HSV and YUV conversions, which work on a pixel's channels."""

from dataclasses import replace

import numpy as np

from armlab._native import ffi, lib
from armlab.runtime.gpu.kernels.images.launching import SHORT_NAMES, copy_of, pixel_launch
from armlab.runtime.gpu.launch import Bindable, DeviceKernel, KernelRequest, Table

_MIX_BITS = 15
_PACKINGS = {
    name.removeprefix("AL_YUV_"): code
    for code, name in ffi.typeof("al_yuv_packing").elements.items()
}


def mix(request: KernelRequest) -> DeviceKernel:
    step, whole = request.step.mix, request.output.dtype == "uint8"
    images = {f"image{k}": image for k, image in enumerate(request.inputs)}
    channels, outputs = sum(image.shape[3] for image in request.inputs), request.output.shape[3]
    table = np.zeros((outputs, 8), np.float32)
    table[:, 4 - channels : 4] = copy_of(step.weights, "float32", outputs, 4)[:, :channels]
    table[:, 4] = copy_of(step.offsets, "float32", outputs)
    weights = np.rint(table * 2**_MIX_BITS).astype(np.int32) if whole else table
    takes = (f"TAKE({name}_ROW(plane, y), {name}_load, {name}_CHANNELS);" for name in images)
    launch = pixel_launch(
        ("mix",),
        {**images, "weights": Table(weights)},
        request.output,
        {},
        {"WHOLE": whole, "FRACTION_BITS": _MIX_BITS, "TAKE_ALL": " ".join(takes)},
        pixel_iterations=2 * channels,
    )
    return DeviceKernel(
        f"mix_{SHORT_NAMES[request.output.dtype]}", (replace(launch, aligned=["weights"]),)
    )


def hsv(request: KernelRequest) -> DeviceKernel:
    red = {"RED": 2 if request.step.hsv.blue_first else 0}
    reads = {"image": request.inputs[0]}
    launch = pixel_launch(("hsv",), reads, request.output, red, {"SIXTH": lib.AL_HSV_SIXTH})
    return DeviceKernel("hsv_u8", (launch,))


def yuv(request: KernelRequest) -> DeviceKernel:
    step, source, target = request.step.yuv, request.inputs[0], request.output
    table = np.zeros((4, 4), np.int32)
    table[:, :3] = copy_of(step.weights, "int16", 4, 3)
    table[:, 3] = copy_of(step.offsets, "int16", 4)
    is_pixels = step.input == lib.AL_YUV_PIXELS
    if is_pixels:
        table[:, source.shape[3] : 3] = 0  # the channels that it lacks
    if step.output != lib.AL_YUV_PIXELS:
        planes, height, width, channels = target.shape
        strides = (*target.strides[:2], 1, 1)
        target = replace(target, shape=(planes, height, width * channels, 1), strides=strides)
    numbers = {
        "FROM": step.input,
        "TO": step.output,
        "HEIGHT": source.shape[1] // 3 * 2 if step.input >= lib.AL_YUV_NV12 else source.shape[1],
        "LOWEST_LUMA": 0 if is_pixels else step.lowest_luma,
    }
    reads: dict[str, Bindable] = {"source": source, "weights": Table(table)}
    launch = pixel_launch(("yuv",), reads, target, numbers, _PACKINGS, pixel_iterations=5)
    return DeviceKernel("yuv", (replace(launch, aligned=["weights"]),))
