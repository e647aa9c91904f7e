"""Pooling, and the windows that it shares with convolutions."""

from typing import NamedTuple

import numpy as np

from armlab.errors import FormatError
from armlab.formats.onnx.builder import UnsupportedError, Value
from armlab.formats.onnx.context import OperatorContext, translates

_MOST_TAPS = 1 << 22  # in the table of one axis


class Window(NamedTuple):
    """Each list has an entry for each spatial axis."""

    size: list[int]
    stride: list[int]
    dilation: list[int]
    pads: list[tuple[int, int]]
    auto_pad: str  # "SAME_UPPER", "SAME_LOWER", or "" if `pads` hold

    @classmethod
    def of(cls, op: OperatorContext, size: list[int]) -> "Window":
        count = len(size)
        stride, dilation = (op.integers(name) or [1] * count for name in ("strides", "dilations"))
        pads = op.integers("pads") or [0] * 2 * count
        kinds = {"NOTSET": "", "": "", "VALID": "VALID"} | {
            k: k for k in ("SAME_UPPER", "SAME_LOWER")
        }
        if (auto_pad := op.choice("auto_pad", "NOTSET", kinds)) == "VALID":
            auto_pad, pads = "", [0] * 2 * count
        if not count or (len(stride), len(dilation), len(pads)) != (count, count, 2 * count):
            raise FormatError(f"its strides, dilations and pads do not fit {count} axes")
        if min(*size, *stride, *dilation) < 1:
            raise FormatError("its kernel, strides and dilations must be positive")
        sides = list(zip(pads[:count], pads[count:], strict=True))
        return cls(size, stride, dilation, sides, auto_pad)

    def reach(self, axis: int) -> int:
        return (self.size[axis] - 1) * self.dilation[axis] + 1

    def explicit(self, op: OperatorContext, x: Value) -> "Window":
        """With the padding in numbers, which under a stride depend on the size of x."""
        if not self.auto_pad:
            return self
        pads = []
        for axis, step in enumerate(self.stride):
            last = (op.fixed_shape(x, [axis + 2])[axis + 2] - 1) % step if step > 1 else 0
            pads.append(halves(max(self.reach(axis) - 1 - last, 0), self.auto_pad))
        return self._replace(pads=pads, auto_pad="")

    def padding(self, op: OperatorContext, x: Value) -> str | list[tuple[int, int]]:
        return "same" if self.auto_pad == "SAME_UPPER" else self.explicit(op, x).pads

    def as_one_row(self) -> "Window":
        """A window along a sequence, as one over an image of one row."""
        lists = ([1, *self.size], [1, *self.stride], [1, *self.dilation], [(0, 0), *self.pads])
        return Window(*lists, self.auto_pad)


def halves(total: int, auto_pad: str) -> tuple[int, int]:
    before = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    return before, total - before


@translates("MaxPool", "AveragePool")
def pool(op: OperatorContext) -> Value:
    op.ignore("storage_order")  # of the indices
    x, window = op.input(), Window.of(op, op.integers("kernel_shape"))
    ceil_mode = op.flag("ceil_mode") and not window.auto_pad
    counts_padding = op.flag("count_include_pad") and (window.auto_pad or np.any(window.pads))
    if len(window.size) > 2 or max(window.dilation) > 1 or (counts_padding and ceil_mode):
        return _axis_by_axis(op, x, window.explicit(op, x), ceil_mode, bool(counts_padding))
    if is_sequence := len(window.size) == 1:
        x, window = op.emit("expand_dims", x, axis=2), window.as_one_row()
    if counts_padding:
        x = op.emit("pad", x, widths=[(0, 0), (0, 0), *window.explicit(op, x).pads])
    y = op.emit(
        "max_pool" if op.kind == "MaxPool" else "average_pool",
        x,
        size=window.size,
        stride=window.stride,
        padding="valid" if counts_padding else window.padding(op, x),
        ceil_mode=ceil_mode,
        channels_first=True,
    )
    return op.emit("squeeze", y, axis=2) if is_sequence else y


def _axis_by_axis(
    op: OperatorContext, x: Value, window: Window, ceil_mode: bool, counts_padding: bool
) -> Value:
    """The rare forms: along each axis in turn, it gathers each window's taps and reduces them."""
    for index, (step, (before, after)) in enumerate(zip(window.stride, window.pads, strict=True)):
        axis = index + 2
        length = op.fixed_shape(x, [axis])[axis]
        room = before + length + after - window.reach(index)
        count = (room + (step - 1) * ceil_mode) // step + 1
        count -= ceil_mode and (count - 1) * step >= before + length
        if not 0 < count * window.size[index] <= _MOST_TAPS:
            raise UnsupportedError(f"with {count:,} windows of {window.size[index]:,} taps")
        offsets = np.arange(window.size[index]) * window.dilation[index] - before
        taps = np.arange(count)[:, None] * step + offsets
        inside = (taps >= 0) & (taps < length)
        if not inside.any(axis=1).all():
            raise UnsupportedError("with a window that lies wholly on padding")
        is_doubtful = op.flag("count_include_pad") and window.dilation[index] > 1
        if is_doubtful and taps.max() >= length + after:  # ONNX and ONNX Runtime disagree on it
            raise UnsupportedError("with a dilated window that counts padding and runs past it")
        first_inside = np.take_along_axis(taps, inside.argmax(axis=1)[:, None], 1)
        x = op.emit("gather", x, np.where(inside, taps, first_inside), axis=axis)
        if op.kind == "AveragePool":
            counted = taps < length + after if counts_padding else inside
            shares = (inside / counted.sum(axis=1, keepdims=True)).astype(np.float32)
            later = [1] * (len(window.size) - index - 1)
            x = op.emit("multiply", x, shares.reshape(*shares.shape, *later))
        x = op.emit("max" if op.kind == "MaxPool" else "sum", x, axis=axis + 1)
    return x
