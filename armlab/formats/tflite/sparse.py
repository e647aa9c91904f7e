"""Expands sparse weights.

The stored values are the leaves of a tree with one level for each axis, and one more for each axis
of a block. A dense level has every child, and a compressed one lists the children that it has.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import FormatError
from armlab.formats.tflite.schema import CODES
from armlab.formats.tflite.table_view import TableView

_MISFIT = "its sparse indices do not fit its shape and its values"
_INDEX_VECTORS = {code: name for name, code in CODES["SparseIndexVector"].items() if code}


def densify(sparsity: TableView, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    rank, count = len(shape), len(sparsity.dim_metadata)
    _require(count == len(sparsity.traversal_order) == rank + len(sparsity.block_map))
    _require(0 < count <= 2 * rank)
    order, blocked = sparsity.traversal_order.tolist(), sparsity.block_map.tolist()
    _require(sorted(order) == list(range(count)))
    levels = list(sparsity.dim_metadata)
    dense = np.zeros(shape, values.dtype)

    lengths, steps = list(shape), [stride // dense.itemsize for stride in dense.strides]
    for block, axis in enumerate(blocked):
        size = levels[order.index(rank + block)].dense_size
        _require(0 <= axis < rank and size > 0 and lengths[axis] % size == 0)
        lengths.append(size)
        steps.append(steps[axis])
        lengths[axis] //= size
        steps[axis] *= size

    positions = np.zeros(1, np.int64)  # in `dense`, of each node of the level
    for axis, level in zip(order, levels, strict=True):
        if level.format == CODES["DimensionType"]["DENSE"]:
            _require(level.dense_size == lengths[axis])
            # Each node takes at least half a byte of the file, for a value or for a segment.
            _require(len(positions) * lengths[axis] <= 2 * len(sparsity.file))
            positions = (positions[:, None] + np.arange(lengths[axis]) * steps[axis]).ravel()
            continue
        segments = _vector(level, "array_segments")
        indices = _vector(level, "array_indices")
        children = np.diff(segments)
        _require(len(children) == len(positions) and segments[0] == 0)
        _require(segments[-1] == len(indices) and _within(children, lengths[axis] + 1))
        _require(_within(indices, lengths[axis]))
        positions = np.repeat(positions, children) + indices * steps[axis]
    _require(len(values) >= len(positions))
    dense.reshape(-1)[positions] = values[: len(positions)]
    return dense


def _vector(level: TableView, union: str) -> NDArray[np.int64]:
    kind = _INDEX_VECTORS.get(getattr(level, f"{union}_type"))
    if kind is None or (vector := level.union(union, kind)) is None:
        raise FormatError(_MISFIT)
    return np.asarray(vector.values, np.int64)


def _within(numbers: NDArray[np.int64], limit: int) -> bool:
    return bool(((numbers >= 0) & (numbers < limit)).all())


def _require(condition: object) -> None:
    if not condition:
        raise FormatError(_MISFIT)
