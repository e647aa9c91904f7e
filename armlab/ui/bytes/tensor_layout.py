"""Where a tensor, its parent and its sub-tensors lie in their buffer, for the Bytes view."""

from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from armlab.errors import StateError
from armlab.memory import Tensor, TensorInfo
from armlab.memory.info import describe, margins
from armlab.memory.tensor import backing, is_mapped, subtensors_of
from armlab.ui.shared.colours import tensor_colour

Bounds = list[tuple[int, int]]

_MOST_CHILDREN = 32
_ADVICE = {
    "declared": "No memory yet: allocate(), import_memory() or manage() it.",
    "managed": "Its lifetime in the pool is open: allocate() ends it.",
    "pooled": "It has memory only while its pool is acquired.",
    "freed": "Its memory was freed.",
}


@dataclass(frozen=True)
class TensorLayout:
    """A tensor at one moment. `buffer` is None while it has no memory."""

    info: TensorInfo
    buffer: NDArray[np.uint8] | None
    first: int
    address: int | None
    buffer_bytes: int
    extent: Bounds  # the indices that the grid shows: padding, and the parent round a sub-tensor

    def elements(self, index: list[Any]) -> NDArray[Any]:
        """A copy of the elements at an index of broadcast arrays, which may lie in the padding."""
        assert self.buffer is not None
        steps = zip(index, self.info.strides, strict=True)
        offsets = np.asarray(self.first + sum(at * stride for at, stride in steps))
        raw = self.buffer[offsets[..., None] + np.arange(self.info.dtype.itemsize)]
        return np.asarray(raw.view(self.info.dtype)[..., 0])


class Placed(TypedDict):
    """Element `index` lies `first + sum(index * strides)` bytes into the buffer."""

    name: str
    colour: str
    first: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int
    padded: Bounds  # the indices along each axis that have memory


class Quantization(TypedDict):
    scale: list[float]
    zero_point: list[int]
    axis: int | None


class ShownTensor(Placed):
    dtype: str
    summary: str
    axes: list[str]
    valid: Bounds
    extent: Bounds
    quantization: Quantization | None
    parent: Placed | None
    children: list[Placed]
    state: str
    advice: str  # what to do, while there is no memory
    address: int | None
    buffer_bytes: int


def examine(tensor: Tensor) -> TensorLayout:
    with tensor._handle.binding.lock:  # an import changes both
        info, (buffer, first) = tensor.info, _locate(tensor)
    if buffer is not None:
        return TensorLayout(
            info, buffer, first, buffer.ctypes.data, len(buffer), _extent(tensor, first)
        )
    root = tensor
    while root.parent is not None:
        root = root.parent
    return TensorLayout(info, None, first, None, root.info.nbytes, _extent(tensor, first))


def for_browser(tensor: Tensor, layout: TensorLayout) -> ShownTensor:
    info, state = layout.info, tensor.state
    affine = info.quantization
    return {
        **_placed(tensor),
        "dtype": info.dtype.name,
        "summary": describe(info),
        "axes": list(info.layout or map(str, range(len(info.shape)))),
        "valid": [(part.start, part.stop) for part in info.valid_region],
        "extent": layout.extent,
        "quantization": None
        if affine is None
        else {
            "scale": np.atleast_1d(affine.scale).tolist(),
            "zero_point": np.atleast_1d(affine.zero_point).tolist(),
            "axis": affine.axis,
        },
        "parent": None if tensor.parent is None else _placed(tensor.parent),
        "children": [_placed(child) for child in subtensors_of(tensor)[-_MOST_CHILDREN:]],
        "state": "mapped" if is_mapped(tensor) else state,
        "advice": _ADVICE.get(state, ""),
        "address": layout.address,
        "buffer_bytes": layout.buffer_bytes,
    }


def _locate(tensor: Tensor) -> tuple[NDArray[np.uint8] | None, int]:
    try:
        return backing(tensor)
    except StateError:
        return None, tensor.info.offset


def _placed(tensor: Tensor) -> Placed:
    info = tensor.info
    return {
        "name": tensor.name,
        "colour": tensor_colour(tensor.name),
        "first": _locate(tensor)[1],
        "shape": info.shape,
        "strides": info.strides,
        "itemsize": info.dtype.itemsize,
        "padded": _padded(info),
    }


def _padded(info: TensorInfo) -> Bounds:
    sides = zip(info.shape, margins(info), strict=True)
    return [(-before, length + after) for length, (before, after) in sides]


def _extent(tensor: Tensor, first: int) -> Bounds:
    """A window that keeps its parent's strides is shown inside it."""
    info, parent = tensor.info, tensor.parent
    if parent is None or parent.info.strides != info.strides or min(info.strides, default=0) <= 0:
        return _padded(info)
    rest, extent = first - _locate(parent)[1], _padded(parent.info)
    for axis in sorted(range(len(extent)), key=lambda axis: -info.strides[axis]):
        corner = min(rest // info.strides[axis], parent.shape[axis] - 1)
        rest -= corner * info.strides[axis]
        extent[axis] = (extent[axis][0] - corner, extent[axis][1] - corner)
    inside = all(a <= 0 and n <= b for (a, b), n in zip(extent, info.shape, strict=True))
    return extent if inside and rest == 0 and parent.dtype == info.dtype else _padded(info)
