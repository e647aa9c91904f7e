"""Folds a constant scale and shift, such as a batch norm, into the convolution before it.

This regroups a float32 sum, so its result may differ by rounding. Quantised results are rounded
after each step, so they are left alone and keep their bits.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.program import Operation
from armlab.compiler.rewrites.clamps import final_clamp
from armlab.compiler.rewrites.editor import Editor
from armlab.graph.folding import remembered
from armlab.primitives import Convolution, Elementwise
from armlab.primitives.tensor.convolution import OPEN


class _Line(NamedTuple):
    """scale * x + shift, with one number or one for each channel. A constant has no scale."""

    scale: NDArray[Any] | None
    shift: NDArray[Any]


def fold_scale_and_shift(editor: Editor, operation: Operation) -> None:
    """conv(x, w, b) * s + t becomes conv(x, w * s, b * s + t), and takes over a clamp after it."""
    program, constants, infos = operation.primitive, editor.program.constants, editor.infos
    assert isinstance(program, Elementwise)
    variables = [name for name in operation.inputs if name not in constants]
    step = editor.source(operation, variables[0]) if len(variables) == 1 else None
    if not step or not isinstance(layer := step.primitive, Convolution) or layer.limits != OPEN:
        return
    before, after = infos[step.output], infos[operation.output]
    alike = (before.shape, before.dtype) == (after.shape, after.dtype) and after.layout != "NCHW"
    is_real = after.dtype == "float32" and not program.integer and not any(program.reads)
    is_real &= infos[step.inputs[0]].dtype == "float32"
    if not alike or not is_real or not all(name in constants for name in step.inputs[1:]):
        return
    register, limits = final_clamp(program, len(operation.inputs))
    if register < len(operation.inputs):  # a clamp alone is `fuse_clamp`'s
        return
    image, weights, *bias = step.inputs
    with np.errstate(all="ignore"):  # what overflows is refused below
        line = _lines(program, [constants.get(name) for name in operation.inputs])[register]
        if line is None or line.scale is None:
            return
        scale = np.broadcast_to(line.scale, after.shape[-1:])
        offsets = (scale * (constants[bias[0]] if bias else 0) + line.shift).astype(np.float32)
        if not np.isfinite(offsets).all():
            return
        if (scale != 1).any():
            if (scaled := _scale_weights(constants[weights], scale, layer.axis("O"))) is None:
                return
            weights = editor.constant(f"{step.node}/weights", scaled)
    inputs = image, weights, editor.constant(f"{step.node}/bias", offsets)
    layer = replace(layer, limits=limits)
    folded = replace(step, primitive=layer, inputs=inputs, output=operation.output)
    editor.merge(folded, step, operation, verb="its weights and bias take in")
    why = f"{operation.node!r} is folded into the weights and bias of {step.node!r}"
    editor.program.rewritten[step.output] = why


def _lines(program: Elementwise, inputs: list[NDArray[Any] | None]) -> list[_Line | None]:
    """Each register as a function of the one input that is None, or None if it is no line."""
    lines = [_Line(np.ones(1), np.zeros(1)) if a is None else _by_channel(a) for a in inputs]
    for opcode, a, b, _ in program.instructions:
        if opcode == "constant":
            lines.append(_Line(None, np.array(program.constants[a : a + b], np.float64)))
        else:
            x, y = lines[a], lines[b]
            lines.append(x and y and _combine(opcode, x, y))
    return lines


def _by_channel(constant: NDArray[Any]) -> _Line | None:
    rows = constant.reshape(-1, *constant.shape[-1:] or (1,))
    return _Line(None, rows[0].astype(np.float64)) if (rows == rows[0]).all() else None


def _combine(opcode: str, x: _Line, y: _Line) -> _Line | None:
    if opcode == "subtract":
        opcode, y = "add", _times(y, -1)
    if opcode in ("add", "multiply") and x.scale is None:
        x, y = y, x
    if opcode == "negate":
        return _times(x, -1)
    if y.scale is not None:
        return None
    if opcode == "add":
        return _Line(x.scale, x.shift + y.shift)
    if opcode == "multiply":
        return _times(x, y.shift)
    return _times(x, 1 / y.shift) if opcode == "divide" else None


def _times(line: _Line, factor: NDArray[Any] | int) -> _Line:
    return _Line(None if line.scale is None else line.scale * factor, line.shift * factor)


def _scale_weights(weights: NDArray[Any], scale: NDArray[Any], axis: int) -> NDArray[Any] | None:
    """None if they would overflow, or are in a narrower type that would have to grow."""
    if weights.dtype != np.float32:
        return None
    factors = scale.reshape(-1, *[1] * (-1 - axis))
    scaled = remembered(
        [weights], ("scaled", axis, scale.tobytes()), lambda: (weights * factors).astype(np.float32)
    )
    return scaled if np.isfinite(scaled).all() else None
