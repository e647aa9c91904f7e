"""Sees every layer as a product of matrices: patches of its input, times rows of its weights.

Both have a first axis for the groups of channels. A patch has all taps of a channel together.
"""

import math

import numpy as np

from armlab.graph.structure import Node
from armlab.ops.lowering.network import padded
from armlab.transforms.builder import Array, Builder


class Patches:
    def __init__(self, graph: Builder, layer: Node) -> None:
        given, self._operator = layer.parameters, layer.operator
        x, self._weights, y = (
            graph.infos[str(v)].shape for v in (*layer.inputs[:2], *layer.outputs)
        )
        stride, dilation = given.get("stride", (1, 1)), given.get("dilation", (1, 1))
        padding, taps = given.get("padding", "valid"), self._weights[1:3]
        if layer.operator == "fully_connected":
            x = (1, 1, math.prod(x) // self._weights[1], self._weights[1])
            y, taps = x, (1, 1)
        elif layer.operator == "conv1d":
            x, y, taps = (x[0], 1, *x[1:]), (y[0], 1, *y[1:]), (1, self._weights[1])
            stride, dilation = (1, stride), (1, dilation)
            padding = "same" if padding is None else ((0, 0), padding)
        self._image, self._pixels = (1, *x)[-4:], (1, *y)[-4:-1]
        self.count = math.prod(self._pixels)  # of patches in one sample
        is_depthwise = layer.operator == "depthwise_conv2d"
        self._groups = x[-1] if is_depthwise else x[-1] // self._weights[-1]
        # For each output row and each tap, the input row that it reads, or -1. Likewise columns.
        self._sources = []
        for axis, (length, count) in enumerate(
            zip(self._image[1:3], self._pixels[1:], strict=True)
        ):
            outputs, offsets = np.arange(count)[:, None], np.arange(taps[axis]) * dilation[axis]
            if layer.operator == "transpose_conv2d":
                before, _ = padded(count, taps[axis], stride[axis], padding, axis)
                places, between = np.divmod(outputs + before - offsets, stride[axis])
            else:
                before, _ = padded(length, offsets[-1] + 1, stride[axis], padding, axis)
                places, between = outputs * stride[axis] - before + offsets, np.zeros(1)
            is_inside = (places >= 0) & (places < length) & (between == 0)
            self._sources.append(np.where(is_inside, places, -1))

    def take(self, x: Array, chosen: Array, zero: float = 0) -> Array:
        """The patches with these numbers, less `zero`, as (groups, patches, inputs)."""
        batch, row, column = np.unravel_index(chosen, self._pixels)
        rows, columns = self._sources[0][row][:, :, None], self._sources[1][column][:, None, :]
        found = x.reshape(self._image)[batch[:, None, None], rows, columns].astype(np.float32)
        found -= zero
        found[(rows < 0) | (columns < 0)] = 0
        by_channel = np.moveaxis(found, 3, 1).reshape(len(chosen), self._groups, -1)
        return by_channel.swapaxes(0, 1)

    def as_rows(self, weights: Array) -> Array:
        """As (groups, outputs of a group, inputs)."""
        if self._operator == "depthwise_conv2d":
            rows = weights.reshape(-1, weights.shape[-1]).T
        else:
            rows = np.moveaxis(weights, -1, 1).reshape(len(weights), -1)
        return rows.reshape(self._groups, -1, rows.shape[1])

    def as_weights(self, rows: Array) -> Array:
        outputs, *taps, inputs = shape = self._weights
        if self._operator == "depthwise_conv2d":
            return np.ascontiguousarray(rows.reshape(shape[-1], -1).T).reshape(shape)
        return np.ascontiguousarray(np.moveaxis(rows.reshape(outputs, inputs, *taps), 1, -1))
