"""Expands sparse weights.

The stored values are the leaves of a tree with one level for each axis, and one more for each axis
of a block. A dense level has every child, and a compressed one lists the children that it has.
"""

from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

from armlab.errors import FormatError

_INDEX_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def densify(sparsity: Any, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    rank, count = len(shape), sparsity.DimMetadataLength()
    _require(count == sparsity.TraversalOrderLength() == rank + sparsity.BlockMapLength())
    _require(0 < count <= 2 * rank)
    order = [sparsity.TraversalOrder(level) for level in range(count)]
    blocked = [sparsity.BlockMap(block) for block in range(count - rank)]
    _require(sorted(order) == list(range(count)))
    levels = [sparsity.DimMetadata(level) for level in range(count)]
    dense = np.zeros(shape, values.dtype)

    lengths, steps = list(shape), [stride // dense.itemsize for stride in dense.strides]
    for block, axis in enumerate(blocked):
        size = levels[order.index(rank + block)].DenseSize()
        _require(0 <= axis < rank and size > 0 and lengths[axis] % size == 0)
        lengths.append(size)
        steps.append(steps[axis])
        lengths[axis] //= size
        steps[axis] *= size

    positions = np.zeros(1, np.int64)  # in `dense`, of each node of the level
    for axis, level in zip(order, levels, strict=True):
        if level.Format() == tflite.DimensionType.DENSE:
            _require(level.DenseSize() == lengths[axis])
            # Each node takes at least half a byte of the file, for a value or for a segment.
            _require(len(positions) * lengths[axis] <= 2 * len(sparsity._tab.Bytes))
            positions = (positions[:, None] + np.arange(lengths[axis]) * steps[axis]).ravel()
            continue
        segments = _vector(level.ArraySegmentsType(), level.ArraySegments())
        indices = _vector(level.ArrayIndicesType(), level.ArrayIndices())
        children = np.diff(segments)
        _require(len(children) == len(positions) and segments[0] == 0)
        _require(segments[-1] == len(indices) and _within(children, lengths[axis] + 1))
        _require(_within(indices, lengths[axis]))
        positions = np.repeat(positions, children) + indices * steps[axis]
    _require(len(values) >= len(positions))
    dense.reshape(-1)[positions] = values[: len(positions)]
    return dense


def _vector(kind: int, table: Any) -> NDArray[np.int64]:
    _require(kind in _INDEX_VECTORS and table is not None)
    vector = _INDEX_VECTORS[kind]()
    vector.Init(table.Bytes, table.Pos)
    return np.asarray(vector.ValuesAsNumpy() if vector.ValuesLength() else (), np.int64)


def _within(numbers: NDArray[np.int64], limit: int) -> bool:
    return bool(((numbers >= 0) & (numbers < limit)).all())


def _require(condition: object) -> None:
    if not condition:
        raise FormatError("its sparse indices do not fit its shape and its values")
