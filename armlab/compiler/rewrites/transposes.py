"""Rules that remove transposes, such as those around each convolution of an NCHW network.

They move elements and change none, so every result keeps its bits.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from armlab.compiler.program import Operation
from armlab.compiler.rewrites.editor import Editor
from armlab.memory import TensorInfo
from armlab.memory.info import dense
from armlab.primitives import (
    Concatenate,
    Convolution,
    Elementwise,
    Lookup,
    Pad,
    Primitive,
    Reshape,
    View,
)

Axes = tuple[int, ...]

_MOST_AXES = 4  # with more, kernels broadcast only some shapes
_CANCELLED = "the transpose that makes it has cancelled or merged with another"
_SUNK = "it is computed with its axes in another order, which saves transposes"


def merge_transposes(editor: Editor, outer: Operation) -> None:
    """Two transposes in a row become one, or none if the second undoes the first."""
    inner = editor.writer(outer.inputs[0])
    first, then = axes_of(editor, inner), axes_of(editor, outer)
    if inner is None or not first or not then:
        return
    axes = tuple(first[axis] for axis in then)
    cancels = axes == tuple(range(len(axes)))
    primitive = Reshape() if cancels else transpose_by(axes)
    editor.put(replace(outer, primitive=primitive, inputs=inner.inputs))
    editor.remove_if_unread(inner.output, _CANCELLED, inner.inputs[0], outer.output)
    if cancels:
        editor.bypass(outer.output, inner.inputs[0], _CANCELLED)


def share_transposes(editor: Editor, transpose: Operation) -> None:
    """Branches that each transpose one tensor in the same way read one copy."""
    if axes := axes_of(editor, transpose):
        key = transpose.inputs[0], axes, editor.backend_of(transpose)
        if (first := editor.seen.setdefault(key, transpose.output)) != transpose.output:
            editor.bypass(transpose.output, first, f"it is the same as {first!r}")


def sink_transposes(editor: Editor, transpose: Operation) -> None:
    """Moves a transpose past the operations that work in any order of axes.

    All such operations that touch each other move together, and only if fewer bytes are then
    transposed, or as many while a convolution gets its activation next to it.
    """
    axes, readers = axes_of(editor, transpose), editor.readers(transpose.output)
    if not 0 < len(axes) <= _MOST_AXES or editor.is_result(transpose.output) or not readers:
        return
    if (readers[0].output, axes) in editor.seen:
        return
    region = _Region(editor, axes, readers)
    editor.seen |= {(name, axes): transpose.output for name in region.members}
    if region.is_inside(readers) and region.is_worth_moving():
        region.move()


class _Region:
    """Connected operations that could run on the tensors from before a transpose by `axes`."""

    def __init__(self, editor: Editor, axes: Axes, start: Iterable[Operation]) -> None:
        self.editor, self.axes, self.inverse = editor, axes, tuple(np.argsort(axes).tolist())
        self.members: dict[str, Operation] = {}
        pending = list(start)
        while pending:
            operation = pending.pop()
            if operation.output not in self.members and self._takes_any_order(operation):
                self.members[operation.output] = operation
                pending += editor.readers(operation.output)
                pending += filter(None, map(editor.writer, _images(operation)))
        read = {name: each for each in self.members.values() for name in _images(each)}
        self.inputs = {name: reader for name, reader in read.items() if name not in self.members}

    def is_inside(self, operations: Iterable[Operation]) -> bool:
        return all(each.output in self.members for each in operations)

    def is_worth_moving(self) -> bool:
        editor, saved, frees_convolution = self.editor, 0, False
        for name in self.inputs:
            if (writer := editor.writer(name)) and axes_of(editor, writer) == self.axes:
                readers = editor.readers(name)
                if self.is_inside(readers) and not editor.is_result(name):
                    saved += self._bytes_moved(name)
                    source = editor.writer(writer.inputs[0])
                    if source and isinstance(source.primitive, Convolution):
                        frees_convolution |= any(each.primitive.overwrites for each in readers)
            elif name not in editor.program.constants and not self._transposed_back(name):
                saved -= self._bytes_moved(name)
        for name in self.members:
            outside = [each for each in editor.readers(name) if each.output not in self.members]
            orders = [axes_of(editor, each) for each in outside]
            stays = editor.is_result(name) or not all(orders)
            saved += (orders.count(self.inverse) - stays) * self._bytes_moved(name)
        return saved > 0 or (saved == 0 and frees_convolution)

    def move(self) -> None:
        """Each member's result is transposed afterwards, and what nobody then reads is removed."""
        editor = self.editor
        moved = {name: self._input(name, reader) for name, reader in self.inputs.items()}
        moved |= {name: self._declare(name) for name in self.members}
        for name, member in self.members.items():
            images = [moved[image] for image in _images(member)]
            early = replace(
                member,
                primitive=self._reordered(member.primitive),
                inputs=(*images, *member.inputs[len(images) :]),
                output=moved[name],
                reason="it runs before the transpose, on the axes in their earlier order",
            )
            editor.put(early, beside=member)
            editor.put(
                Operation(member.node, "transpose", transpose_by(self.axes), (moved[name],), name)
            )
        for name in self.members:
            for reader in editor.readers(name):
                merge_transposes(editor, editor.writer(reader.output) or reader)
            editor.remove_if_unread(name, _SUNK, moved[name])
            if not editor.writer(name):
                editor.program.rewritten[name] = _SUNK
        for name, reader in self.inputs.items():
            editor.remove_if_unread(name, _CANCELLED, moved[name], moved[reader.output])

    def _takes_any_order(self, operation: Operation) -> bool:
        infos = [self.editor.infos[name] for name in (*_images(operation), operation.output)]
        by_channel = any(info.quantization and info.quantization.axis is not None for info in infos)
        if by_channel or len(infos[-1].shape) != len(self.axes):
            return False
        match operation.primitive:
            case Elementwise(instructions):  # a list of constants runs along the last axis
                free = all(opcode != "constant" or b == 1 for opcode, _, b, _ in instructions)
            case View(starts, axes):
                free = axes == tuple(range(len(starts))) and not axes_of(self.editor, operation)
            case Pad(mode):  # only a constant pads every axis but the batch
                free = mode == "constant" and (
                    len(self.axes) == 3 or (len(self.axes), self.axes[0]) == (4, 0)
                )
                free &= infos[-1].layout is None
            case other:
                free = isinstance(other, Lookup | Concatenate)
        return free and self.editor.may_change(operation)

    def _reordered(self, primitive: Primitive) -> Primitive:
        match primitive:
            case Concatenate(axis):
                return Concatenate(self.axes[axis])
            case View(starts, axes, steps):
                return View(self._unpermuted(starts), axes, self._unpermuted(steps))
            case Pad(_, top, left, front):
                *_, top, left, front = self._unpermuted((0, top, left, front)[-len(self.axes) :])
                return replace(primitive, top=top, left=left, front=front)
        return primitive

    def _input(self, name: str, reader: Operation) -> str:
        """A tensor from outside the region, with its axes in the earlier order."""
        editor, info = self.editor, self.editor.infos[name]
        if (writer := editor.writer(name)) and axes_of(editor, writer) == self.axes:
            return writer.inputs[0]
        constant = editor.program.constants.get(name)
        if constant is None and (existing := self._transposed_back(name)):
            return existing
        result, shape = self._declare(name), self._all_axes(name)
        if constant is not None:
            editor.program.constants[result] = (
                constant.reshape(shape).transpose(self.inverse).copy()
            )
            return result
        if shape != info.shape:
            source, name = name, editor.program.temporary(name, _shaped(info, shape))
            editor.put(Operation(reader.node, "reshape", Reshape(), (source,), name), reader)
        back = transpose_by(self.inverse)
        editor.put(Operation(reader.node, "transpose", back, (name,), result), reader)
        return result

    def _transposed_back(self, name: str) -> str | None:
        readers = self.editor.readers(name)
        return next((r.output for r in readers if axes_of(self.editor, r) == self.inverse), None)

    def _declare(self, name: str) -> str:
        info = _shaped(self.editor.infos[name], self._unpermuted(self._all_axes(name)))
        return self.editor.program.temporary(f"{name}/transposed", info)

    def _all_axes(self, name: str) -> Axes:
        """Its shape as it broadcasts."""
        shape = self.editor.infos[name].shape
        return (1,) * (len(self.axes) - len(shape)) + shape

    def _unpermuted(self, by_axis: Axes) -> Axes:
        return tuple(by_axis[axis] for axis in self.inverse)

    def _bytes_moved(self, name: str) -> int:
        """A transpose that moves only axes of length 1 is a view."""
        shape = self._all_axes(name)
        order = [axis for axis in self.inverse if shape[axis] > 1]
        return 0 if order == sorted(order) else dense(self.editor.infos[name]).nbytes


def axes_of(editor: Editor, operation: Operation | None) -> Axes:
    """Empty unless the operation is a transpose and nothing more."""
    if operation is None or not isinstance(view := operation.primitive, View):
        return ()
    before, after = (editor.infos[name].shape for name in (*operation.inputs, operation.output))
    is_whole = len(before) == len(after) and after == tuple(before[axis] for axis in view.axes)
    return view.axes if is_whole and view == transpose_by(view.axes) else ()


def transpose_by(axes: Axes) -> View:
    return View((0,) * len(axes), axes, (1,) * len(axes))


def _images(operation: Operation) -> tuple[str, ...]:
    """The inputs that share the output's axes."""
    return operation.inputs[:1] if isinstance(operation.primitive, Lookup) else operation.inputs


def _shaped(info: TensorInfo, shape: Axes) -> TensorInfo:
    return TensorInfo(shape, info.dtype, quantization=info.quantization)
