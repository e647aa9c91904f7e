"""The histogram and the scan."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.runtime.gpu.kernels.images.launching import (
    LINE,
    SHORT_NAMES,
    image_launch,
    image_of_bits,
)
from armlab.runtime.gpu.launch import Bindable, DeviceKernel, KernelRequest, Table, groups_of

_PIECE_HEIGHT, _PIECE_LENGTH = 32, 512
_TALLY = 1024  # 256 bins of four channels


def histogram(request: KernelRequest) -> DeviceKernel:
    step, source, target = request.step.histogram, request.inputs[0], request.output
    planes, cells_down, cells_across, _ = target.shape
    _, height, width, channels = source.shape
    height, width = min(step.cell_height, height), min(step.cell_width, width)
    whole = source.dtype == "uint8"
    edges = request.table(step.edges, "float32", step.bins + 1)
    table = _bins_of_bytes(edges) if whole else _signed_magnitudes(edges)
    reads: dict[str, Bindable] = {"source": image_of_bits(source), "table": Table(table)}
    numbers = {"BINS": step.bins, "CELL_HEIGHT": height, "CELL_LENGTH": width * channels}
    search = 1 if whole else step.bins.bit_length() + 2
    if len(request.inputs) == 2:
        fill = image_launch(
            ("bins", "votes"),
            reads | {"votes": request.inputs[1]},
            target,
            numbers,
            {"WHOLE": whole},
            grid=(cells_across * channels, cells_down, planes),
            iterations=(height + 1) * (width * search + 2),
        )
    else:
        down, across = groups_of(height, _PIECE_HEIGHT), groups_of(width * channels, _PIECE_LENGTH)
        sizes = {"TALLY": _TALLY, "PIECE_HEIGHT": _PIECE_HEIGHT, "PIECE_LENGTH": _PIECE_LENGTH}
        fill = image_launch(
            ("bins", "counts"),
            reads,
            target,
            numbers | {"PIECES_DOWN": down, "PIECES_ACROSS": across},
            {"WHOLE": whole, **sizes},
            grid=(cells_across * across * LINE[0], cells_down * down, planes),
            group=LINE,
            shared={"tally": ("int", _TALLY)},
            iterations=(_PIECE_LENGTH * (_PIECE_HEIGHT + 2) * search + 4 * _TALLY) // LINE[0],
        )
    clear = image_launch(("clear",), {}, image_of_bits(target), {})
    return DeviceKernel(f"histogram_{SHORT_NAMES[source.dtype]}", (clear, fill))


def scan(request: KernelRequest) -> DeviceKernel:
    planes, height, width, channels = request.output.shape
    launches = (
        image_launch(
            ("scan",),
            {"source": request.inputs[0]},
            request.output,
            {"ALONG": along},
            {"WHOLE": request.output.dtype == "int32"},
            grid=(lines * channels, 1, planes),
            group=LINE,
            iterations=length + 4,
        )
        for along, lines, length in ((False, width, height), (True, height - 1, width))
    )
    return DeviceKernel("scan", tuple(launches))


def _bins_of_bytes(edges: NDArray[Any]) -> NDArray[np.int32]:
    bins = np.searchsorted(edges, np.arange(256), side="right") - 1
    return np.where(bins < len(edges) - 1, bins, -1).astype(np.int32)


def _signed_magnitudes(edges: NDArray[Any]) -> NDArray[np.int32]:
    magnitudes = np.abs(edges).view(np.int32)
    return np.asarray(np.where(edges < 0, -magnitudes, magnitudes))
