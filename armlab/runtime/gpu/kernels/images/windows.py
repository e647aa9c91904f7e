"""The filter, the stencil and the rank, which look at a window around each pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData
from armlab.runtime.gpu.kernels.images.launching import (
    LINE,
    SHORT_NAMES,
    border_numbers,
    copy_of,
    image_launch,
    image_of_bits,
)
from armlab.runtime.gpu.launch import DeviceKernel, KernelRequest, Operand, Table

_STRETCH = 4 * LINE[0]
_MOST_BESIDE = 256  # elements that a stretch reads beside its own: 63 taps of four channels fit
_KEPT = 5  # by near_an_end in rank.cl


def separable_filter(request: KernelRequest) -> DeviceKernel | str:
    step = request.step.filter
    down, across = (
        copy_of(t.weights, "float32", t.count) for t in (step.vertical, step.horizontal)
    )
    if _fits_a_group(request, across):
        return _in_two_passes(request, down, across, 1 << step.shift, step.border)
    if step.ordered:
        return "the taps span too many channels for two passes, and one would round differently"
    return _tap_by_tap(request, np.outer(down, across), 1 << step.shift, step.border)


def stencil(request: KernelRequest) -> DeviceKernel:
    step = request.step.stencil
    weights = request.table(step.weights, "float32", step.height, step.width)
    has_equal_rows = (weights == weights[0]).all()  # such as a box
    if has_equal_rows and not step.ordered and _fits_a_group(request, weights[0]):
        return _in_two_passes(request, np.ones(step.height), weights[0], step.divisor, step.border)
    return _tap_by_tap(request, weights, step.divisor, step.border)


def rank(request: KernelRequest) -> DeviceKernel:
    step, source = request.step.rank, request.inputs[0]
    mask = request.table(step.mask, "uint8", step.height, step.width)
    taps, bits = int(np.count_nonzero(mask)), 8 * source.itemsize
    from_end = min(step.index, taps - 1 - step.index)
    numbers = {"TAPS": taps, "INDEX": step.index, "FROM_END": from_end}
    numbers["FLIP"] = 0 if from_end == step.index else -1
    launch = image_launch(
        ("borders", "rank"),
        {"source": image_of_bits(source), "places": _places(mask, source)},
        image_of_bits(request.output),
        numbers | border_numbers(step.border, source.dtype, as_bits=True),
        {"BITS": bits, "KEPT": _KEPT},
        iterations=(taps + 2) * (1 if from_end < _KEPT else bits) + 8,
    )
    return DeviceKernel(f"rank_{SHORT_NAMES[source.dtype]}", (launch,))


def _fits_a_group(request: KernelRequest, across: NDArray[Any]) -> bool:
    return (len(across) - 1) * request.output.shape[3] <= _MOST_BESIDE


def _in_two_passes(
    request: KernelRequest, down: NDArray[Any], across: NDArray[Any], divisor: int, border: CData
) -> DeviceKernel:
    source = request.inputs[0]
    kind = "float" if source.dtype == "float32" else "int"
    launch = image_launch(
        ("borders", "sums", "filter"),
        {"source": source, "weights": _weights(np.concatenate([down, across]), source)},
        request.output,
        {"DOWN": len(down), "ACROSS": len(across), **_ending(request, divisor, border)},
        group=LINE,
        shared={"columns": (kind, _STRETCH + _MOST_BESIDE)},
        iterations=2 * (len(down) + 2) + len(across) + 8,
    )
    return DeviceKernel(f"filter_{SHORT_NAMES[source.dtype]}", (launch,))


def _tap_by_tap(
    request: KernelRequest, weights: NDArray[Any], divisor: int, border: CData
) -> DeviceKernel:
    source, used = request.inputs[0], weights[weights != 0]
    launch = image_launch(
        ("borders", "sums", "stencil"),
        {"source": source, "places": _places(weights, source), "weights": _weights(used, source)},
        request.output,
        {"TAPS": len(used), **_ending(request, divisor, border)},
        iterations=len(used) + 8,
    )
    return DeviceKernel(f"stencil_{SHORT_NAMES[source.dtype]}", (launch,))


def _ending(request: KernelRequest, divisor: int, border: CData) -> dict[str, int | float]:
    numbers = border_numbers(border, request.inputs[0].dtype)
    if request.output.dtype == "float32":
        return numbers
    limits = np.iinfo(request.output.dtype)
    numbers |= {"DIVISOR": divisor, "SHIFT": divisor.bit_length() - 1}
    return numbers | {"LOWEST": limits.min, "HIGHEST": limits.max}


def _places(window: NDArray[Any], source: Operand) -> Table:
    away = (np.argwhere(window) - np.array(window.shape) // 2) * (1, source.shape[3])
    return _never_empty(away, "int32")


def _weights(weights: NDArray[Any], source: Operand) -> Table:
    return _never_empty(weights, "float32" if source.dtype == "float32" else "int32")


def _never_empty(values: NDArray[Any], dtype: str) -> Table:
    """A device has no buffer of 0 bytes, and every weight may be 0."""
    return Table(np.append(values, 0).astype(dtype))
