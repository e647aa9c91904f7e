"""Rules that see through reshapes, which would otherwise keep transposes from cancelling."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from armlab.compiler.program import Operation
from armlab.compiler.rewrites.editor import Editor
from armlab.compiler.rewrites.transposes import Axes, axes_of, transpose_by
from armlab.memory import TensorInfo
from armlab.primitives import Reduce, Reshape, View

_LONGEST_CHAIN = 6
_COMPOSED = "the reshapes and transposes around it come to one slice"


class _Walk(NamedTuple):
    """Where a view's elements lie in a packed tensor, counted in elements."""

    first: int
    strides: Axes


def compose_views(editor: Editor, last: Operation) -> None:
    """Reshapes, transposes and slices that come to a slice of an earlier tensor become that.

    A ShuffleNet, for example, takes every second channel by way of three of them.
    """
    chain, result = [last], editor.infos[last.output]
    while len(chain) < _LONGEST_CHAIN and (step := editor.writer(chain[0].inputs[0])):
        given = editor.infos[step.inputs[0]] if step.inputs else None
        alike = given and (given.dtype, given.quantization) == (result.dtype, result.quantization)
        if not isinstance(step.primitive, View | Reshape) or not alike:
            break
        chain.insert(0, step)
    while any(isinstance(step.primitive, Reshape) for step in chain) and len(chain) > 1:
        source = editor.infos[chain[0].inputs[0]]
        walk = _walk(editor, chain) if len(source.shape) == len(result.shape) else None
        if (
            walk
            and source.dtype == result.dtype
            and (view := _as_view(walk, source.shape, result.shape))
        ):
            _replace_chain(editor, chain, view)
            return
        del chain[0]


def _packed(shape: Axes) -> Axes:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _walk(editor: Editor, chain: list[Operation]) -> _Walk | None:
    """None if a reshape on the way has to move elements."""
    first, strides = 0, _packed(editor.infos[chain[0].inputs[0]].shape)
    for step in chain:
        before, after = editor.infos[step.inputs[0]].shape, editor.infos[step.output].shape
        if isinstance(view := step.primitive, View):
            first += sum(map(math.prod, zip(view.starts, strides, strict=True)))
            strides = tuple(strides[a] * by for a, by in zip(view.axes, view.steps, strict=True))
            continue
        try:  # NumPy works out the strides, and reads no element
            unread = as_strided(np.empty(1, np.uint8), before, strides)
            strides = np.reshape(unread, after, copy=False).strides
        except ValueError:
            return None
    return _Walk(first, strides)


def _as_view(walk: _Walk, source: Axes, shape: Axes) -> View | None:
    """None unless each axis of the result runs along one of the source's own."""
    starts, packed = tuple(map(int, np.unravel_index(walk.first, source))), _packed(source)
    found: dict[int, tuple[int, int]] = {}
    for axis, (length, stride) in enumerate(zip(shape, walk.strides, strict=True)):
        if length > 1:
            along = next(
                a for a, unit in enumerate(packed) if source[a] > 1 and unit <= abs(stride)
            )
            step, rest = divmod(stride, packed[along])
            if rest or not 0 <= starts[along] + step * (length - 1) < source[along]:
                return None
            found[axis] = along, step
    spare = sorted(set(range(len(source))) - {along for along, _ in found.values()})
    if len(spare) + len(found) != len(source):
        return None
    axes, steps = zip(*(found.get(a) or (spare.pop(0), 1) for a in range(len(shape))), strict=True)
    return View(starts, axes, steps)


def _replace_chain(editor: Editor, chain: list[Operation], view: View) -> None:
    """With a slice and then a transpose, since the other rules move each by itself."""
    last, name = chain[-1], chain[0].inputs[0]
    result, same = editor.infos[last.output], tuple(range(len(view.axes)))
    places = [view.axes.index(axis) for axis in same]
    shape = tuple(result.shape[place] for place in places)
    part = View(view.starts, same, tuple(view.steps[place] for place in places))
    is_whole = shape == editor.infos[name].shape and part == transpose_by(same)
    if view.axes == same:
        editor.put(replace(last, primitive=Reshape() if is_whole else part, inputs=(name,)))
    else:
        if not is_whole:
            info = TensorInfo(shape, result.dtype, quantization=result.quantization)
            whole, name = name, editor.program.temporary(last.output, info)
            editor.put(Operation(last.node, last.operator, part, (whole,), name), beside=last)
        editor.put(replace(last, primitive=transpose_by(view.axes), inputs=(name,)))
    for step in chain[-2::-1]:
        editor.remove_if_unread(step.output, _COMPOSED, last.output)


def reduce_before_transpose(editor: Editor, operation: Operation) -> None:
    """A reduction of each whole plane of an NCHW tensor reads the NHWC one that it came from.

    A float sum is taken in another order, so it may differ by rounding.
    """
    reduce, infos = operation.primitive, editor.infos
    assert isinstance(reduce, Reduce)
    flatten = editor.writer(operation.inputs[0])
    if not flatten or not isinstance(flatten.primitive, Reshape):
        return
    transpose = editor.writer(flatten.inputs[0])
    if not transpose or axes_of(editor, transpose) not in ((0, 3, 1, 2), (0, 2, 1)):
        return
    image, result = infos[transpose.inputs[0]], infos[operation.output]
    batch, *sides, channels = image.shape
    planes = infos[flatten.output].shape[0] == math.prod(result.shape) == batch * channels
    is_whole = planes and math.prod(reduce.size) == math.prod(sides) and reduce.before == (0, 0)
    if not is_whole or image.layout == "NCHW" or image.dtype != infos[flatten.output].dtype:
        return
    info = TensorInfo(
        (batch, *[1] * len(sides), channels), result.dtype, quantization=result.quantization
    )
    pooled = editor.program.temporary(operation.output, info)
    over_image = replace(reduce, size=(math.prod(sides[:-1]), sides[-1]))
    editor.put(
        Operation(operation.node, operation.operator, over_image, transpose.inputs, pooled),
        operation,
    )
    editor.put(replace(operation, primitive=Reshape(), inputs=(pooled,)))
    for step in (flatten, transpose):
        editor.remove_if_unread(step.output, "it is reduced with its channels last", pooled)
