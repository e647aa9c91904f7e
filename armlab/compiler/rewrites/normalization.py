"""Finds a softmax or a layer norm along the last axis, however many operators spell it.

As separate steps, each reads and writes its tensor five times or more. As one step, a row stays in
the cache from its first sum to its result. Sums are regrouped, so results differ by rounding.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armlab.compiler.backend import Kernel
from armlab.compiler.program import Operation
from armlab.compiler.rewrites.editor import Editor
from armlab.compiler.rewrites.programs import Expression, expression_of
from armlab.primitives import Elementwise, Normalize, Reduce, Reshape, Select
from armlab.primitives.geometry import contiguous_rows

# A name stands for any value, and for the same one each time. A number stands for that constant.
Pattern = str | int | tuple[Any, ...]
# What each name stands for, and under each tensor's own expression, the operations that make it.
Found = dict[Any, Any]

_SHORTEST_ROW = 16  # shorter ones fill no vector, and are better reduced side by side
_LONGEST_LONE_ROW = 1 << 14  # a longer one is better shared among threads
_FARTHEST_END = 8  # operations after the last sum
_BETWEEN = Elementwise | Reshape | Select


def _softmax(logits: Pattern) -> Pattern:
    powers = "exp", ("subtract", logits, ("max", logits))
    return "divide", powers, ("sum", powers)


# Attention scales its scores and adds a mask. PyTorch also sets a fully masked row to zeros.
_SCALED: tuple[Pattern, ...] = ("multiply", "x", "scale"), ("divide", "x", "divisor"), "x"
_SOFTMAXES = [_softmax(("add", x, "mask")) for x in _SCALED] + [_softmax(x) for x in _SCALED]
_GUARDED = [("select", ("subtract", 1, ("equal", s, s)), 0, s) for s in _SOFTMAXES]

_CENTRED = "subtract", "x", ("mean", "x")
_SPREAD = "sqrt", ("add", ("mean", ("multiply", _CENTRED, _CENTRED)), "epsilon")
_NORMALS = ("divide", _CENTRED, _SPREAD), ("multiply", _CENTRED, ("divide", 1, _SPREAD))
_FACTOR = "multiply", ("divide", 1, _SPREAD), "gain"  # Keras takes the mean out last
_LAYER_NORMS = [
    *(("add", ("multiply", normal, "gain"), "shift") for normal in _NORMALS),
    (
        "add",
        ("multiply", "x", _FACTOR),
        ("subtract", "shift", ("multiply", ("mean", "x"), _FACTOR)),
    ),
    *(("multiply", normal, "gain") for normal in _NORMALS),
    *_NORMALS,
]
_PATTERNS: dict[str, Sequence[Pattern]] = {"sum": [*_GUARDED, *_SOFTMAXES], "mean": _LAYER_NORMS}


def fuse_normalization(editor: Editor, total: Operation) -> None:
    """Starts from a sum or a mean, and takes in as much of what follows it as fits a pattern."""
    assert isinstance(total.primitive, Reduce)
    if total.primitive.reduction not in _PATTERNS or not _row_length(editor, total):
        return
    chain = [total]
    while len(chain) <= _FARTHEST_END and (readers := editor.readers(chain[-1].output)):
        if not isinstance((last := max(readers, key=editor.place_of)).primitive, _BETWEEN):
            break
        chain.append(last)
    for end in reversed(chain[1:]):
        for pattern in _PATTERNS[total.primitive.reduction]:
            whole = "input", end.output, None
            for found in _Matcher(editor, end).matches(pattern, whole, {}):
                if _replace(editor, end, found, pattern):
                    return


def _row_length(editor: Editor, operation: Operation) -> int:
    """Of a float32 reduction whose windows are its input's elements in order. Otherwise 0."""
    reduce, info = operation.primitive, editor.infos[operation.inputs[0]]
    seen = contiguous_rows(info, channels_first=info.layout == "NCHW")
    if not isinstance(reduce, Reduce) or seen is None or info.dtype != "float32":
        return 0
    _, height, width, channels = seen.shape
    is_whole = channels == 1 and reduce.size in ((1, width), (height, width))
    length = math.prod(reduce.size) * (is_whole and reduce.before == (0, 0))
    is_short_enough = length < math.prod(info.shape) or length <= _LONGEST_LONE_ROW
    return length * (length >= _SHORTEST_ROW and is_short_enough)


class _Matcher:
    def __init__(self, editor: Editor, end: Operation) -> None:
        self._editor, self._backend = editor, end.backend

    def matches(self, pattern: Pattern, value: Expression, found: Found) -> Iterator[Found]:
        if isinstance(pattern, str):
            if found.get(pattern, value) == value:
                yield found | {pattern: value}
        elif isinstance(pattern, int):
            if _number(self._editor, value) == pattern:
                yield found
        elif value[0] == "input":
            if not value[2] and (opened := self._opened(value[1], pattern)):
                yield from self.matches(pattern, opened[0], found | {value: opened[1]})
        elif value[0] == pattern[0]:
            yield from self._all_match(pattern[1:], value[1:], found)
            if value[0] in ("add", "multiply") and value[1] != value[2]:
                yield from self._all_match(pattern[1:], value[:0:-1], found)

    def _all_match(self, patterns: Expression, values: Expression, found: Found) -> Iterator[Found]:
        for first in self.matches(patterns[0], values[0], found):
            yield from self._all_match(patterns[1:], values[1:], first) if values[1:] else [first]

    def _opened(self, name: str, pattern: Expression) -> tuple[Expression, list[Operation]] | None:
        """How a tensor is computed from others, and by which operations."""
        editor, info = self._editor, self._editor.infos[name]
        writer = editor.writer(name)
        dtype = "bool" if pattern[:2] == ("subtract", 1) else "float32"
        if writer is None or writer.backend != self._backend or info.dtype != dtype:
            return None
        if isinstance(writer.primitive, Select):
            return ("select", *(("input", each, None) for each in writer.inputs)), [writer]
        if isinstance(writer.primitive, Elementwise):
            is_plain = not (writer.primitive.integer or writer.primitive.writes)
            return (expression_of(editor, writer, []), [writer]) if is_plain else None
        parts = self._through_reshapes(name)
        total = editor.writer(parts[-1].inputs[0] if parts else name)
        if total is None or not isinstance(reduce := total.primitive, Reduce):
            return None
        parts += [total, *self._through_reshapes(total.inputs[0])]
        for count in range(parts.index(total) + 1, len(parts) + 1):
            rows = editor.infos[source := parts[count - 1].inputs[0]]
            is_by_row = rows.shape == (*info.shape[:-1], _row_length(editor, total))
            if is_by_row and info.shape[-1:] == (1,):
                return (reduce.reduction, ("input", source, None)), parts[:count]
        return None

    def _through_reshapes(self, name: str) -> list[Operation]:
        writer = self._editor.writer(name)
        if writer is None or not isinstance(writer.primitive, Reshape):
            return []
        return [writer, *self._through_reshapes(writer.inputs[0])]


def _number(editor: Editor, value: Expression) -> float | None:
    if value[0] == "constant":
        return value[1] if len(value) == 2 else None
    known = editor.program.constants.get(value[1]) if value[0] == "input" else None
    return known.item() if known is not None and known.size == 1 and not value[2] else None


def _replace(editor: Editor, end: Operation, found: Found, pattern: Pattern) -> bool:
    """False if the values that were found do not suit the one step."""
    result, is_softmax = editor.infos[end.output], pattern not in _LAYER_NORMS
    defaults = {"scale": 1, "divisor": 1, "epsilon": 0, "gain": 1, "shift": 0}
    found = {name: ("constant", number) for name, number in defaults.items()} | found
    scale, divisor, epsilon = (_number(editor, found[n]) for n in ("scale", "divisor", "epsilon"))
    others = ["mask"] * ("mask" in found) if is_softmax else ["gain", "shift"]
    values = [found[name] for name in ("x", *others)]
    is_read = all(v[0] == "constant" or (v[0] == "input" and not v[2]) for v in values)
    if scale is None or not divisor or epsilon is None or not is_read or values[0][0] != "input":
        return False
    inputs = [
        editor.constant(end.node, np.resize(np.array(value[1:], np.float32), result.shape[-1]))
        if value[0] == "constant"
        else value[1]
        for value in values
    ]
    primitive = Normalize(is_softmax, pattern in _GUARDED, scale / divisor, epsilon)
    operator = "softmax" if is_softmax else "layer_norm"
    infos = [editor.infos[name] for name in (*inputs, end.output)]
    fused = replace(end, primitive=primitive, inputs=tuple(inputs))
    if not (
        infos[0].shape == result.shape
        and all(info.layout != "NCHW" and primitive.geometry(info, result) for info in infos)
        and isinstance(editor.backends[end.backend].select(fused, editor.program), Kernel)
    ):
        return False
    editor.put(replace(fused, operator=operator, reason=f"it is a whole {operator}, as one step"))
    parts = [part for key, parts in found.items() if isinstance(key, tuple) for part in parts]
    for part in sorted(parts, key=editor.place_of, reverse=True):
        if part.output != end.output:
            editor.remove_if_unread(part.output, f"it is part of a {operator}", end.output)
    return True
