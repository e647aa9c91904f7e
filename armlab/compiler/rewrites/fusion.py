"""Rules that fuse pads, activations and residual sums into the convolutions beside them.

The step that remains gives the same bits, so watching a tensor undoes a fusion and changes no
result. It takes the place of its last part, where all that it reads is ready.
"""

import math
from dataclasses import replace

import numpy as np

from armlab.compiler.backend import Kernel
from armlab.compiler.program import Operation
from armlab.compiler.rewrites.clamps import final_clamp, narrowed
from armlab.compiler.rewrites.editor import Editor
from armlab.primitives import Convolution, Elementwise, Pad
from armlab.primitives.tensor.convolution import ActivationTable, Limits, Residual

_WITH_BIAS = 3  # inputs; a residual comes after them


def fuse_pad(editor: Editor, operation: Operation) -> None:
    """A convolution reads the image itself, with wider padding of its own."""
    convolution, (image, *rest) = operation.primitive, operation.inputs
    assert isinstance(convolution, Convolution)
    if convolution.of_matrices or not (found := _zero_pad(editor, operation, image)):
        return
    step, pad = found
    if editor.infos[step.inputs[0]].shape[-1] != editor.infos[image].shape[-1]:
        return
    down, across = convolution.vertical, convolution.horizontal
    wider = replace(
        convolution,
        vertical=down._replace(before=down.before + pad.top * down.spacing),
        horizontal=across._replace(before=across.before + pad.left * across.spacing),
    )
    _fuse(
        editor, replace(operation, primitive=wider, inputs=(step.inputs[0], *rest)), step, operation
    )


def fuse_clamp(editor: Editor, operation: Operation) -> None:
    """ReLU and its like become the limits of a convolution, or of that one's residual sum."""
    step = editor.source(operation, operation.inputs[0])
    if not step or not isinstance(convolution := step.primitive, Convolution):
        return
    before, after = (editor.infos[each.output] for each in (step, operation))
    alike = all(getattr(before, n) == getattr(after, n) for n in ("shape", "dtype", "quantization"))
    if not alike or not (limits := _clamp(editor, operation)):
        return
    if residual := convolution.residual:
        residual = residual._replace(limits=narrowed(residual.limits, limits))
        convolution = replace(convolution, residual=residual)
    elif convolution.activation:
        return
    else:
        convolution = replace(convolution, limits=narrowed(convolution.limits, limits))
    _fuse(editor, replace(step, primitive=convolution, output=operation.output), step, operation)


def fuse_activation(editor: Editor, operation: Operation) -> None:
    """A float convolution takes hard swish, and a quantised one any function that is a table."""
    step = editor.source(operation, operation.inputs[0])
    if not step or not isinstance(layer := step.primitive, Convolution):
        return
    before, after = (editor.infos[each.output] for each in (step, operation))
    alike = (before.shape, before.dtype) == (after.shape, after.dtype)
    if not alike or layer.activation or layer.residual:
        return
    if isinstance(program := operation.primitive, Elementwise):
        if program.instructions != (("hard_swish", 0, 0, 0),) or after.dtype.kind != "f":
            return
        layer = replace(layer, activation="hard_swish")
    else:
        table = editor.program.constants.get(operation.inputs[1])
        if table is None or not before.quantization or not after.quantization:
            return
        layer = replace(layer, activation=ActivationTable(table.tobytes(), before.quantization))
    _fuse(editor, replace(step, primitive=layer, output=operation.output), step, operation)


def fuse_residual(editor: Editor, operation: Operation) -> None:
    """Of the two terms of a sum, the one whose convolution comes later adds the other."""
    program, infos = operation.primitive, editor.infos
    assert isinstance(program, Elementwise)
    first = [(opcode, {a, b}) for opcode, a, b, _ in program.instructions[:1]]
    if len(operation.inputs) != 2 or first != [("add", {0, 1})] or program.integer:
        return
    register, limits = final_clamp(program, 2)
    types = {(infos[n].shape, infos[n].dtype) for n in (*operation.inputs, operation.output)}
    steps = [
        step
        for step in (editor.source(operation, name) for name in operation.inputs)
        if step and isinstance(step.primitive, Convolution) and not step.primitive.residual
    ]
    if register != 2 or len(types) > 1 or not steps:
        return
    step = max(steps, key=editor.place_of)
    assert isinstance(step.primitive, Convolution)
    own = operation.inputs.index(step.output)
    other, parts = operation.inputs[1 - own], [step, operation]
    if not step.primitive.of_matrices and (pad := _channel_pad(editor, operation, other)):
        other, parts = pad.inputs[0], [step, pad, operation]
    reads = program.reads or (None, None)
    affines = tuple(filter(None, (reads[own], reads[1 - own], program.writes)))
    residual = Residual(limits, infos[step.output].quantization, affines)
    fused = replace(
        step,
        primitive=replace(step.primitive, residual=residual),
        inputs=(*_with_bias(editor, step), other),
        output=operation.output,
    )
    _fuse(editor, fused, *parts)


def _fuse(editor: Editor, fused: Operation, *parts: Operation) -> None:
    """Merges the parts, if their back end has a kernel for the fused step."""
    infos, output = editor.infos, editor.infos[fused.output]
    if (
        all(infos[n].layout != "NCHW" for part in parts for n in (*part.inputs, part.output))
        and all(fused.primitive.geometry(infos[n], output) for n in (*fused.inputs, fused.output))
        and isinstance(editor.backends[fused.backend].select(fused, editor.program), Kernel)
    ):
        editor.merge(fused, *parts)


def _with_bias(editor: Editor, convolution: Operation) -> tuple[str, ...]:
    if len(convolution.inputs) == _WITH_BIAS:
        return convolution.inputs
    output = editor.infos[convolution.output]
    zeros = np.zeros(output.shape[-1], np.int32 if output.quantization else np.float32)
    return (*convolution.inputs, editor.constant(f"{convolution.node}/bias", zeros))


def _zero_pad(editor: Editor, reader: Operation, name: str) -> tuple[Operation, Pad] | None:
    step = editor.source(reader, name)
    if not step or not isinstance(pad := step.primitive, Pad) or pad.mode != "constant":
        return None
    before, after = (editor.infos[n] for n in (step.inputs[0], name))
    zero = after.quantization.zero_point if after.quantization else 0
    is_zero = np.array_equal(np.frombuffer(pad.value, after.dtype), [zero])
    alike = (before.quantization, len(before.shape)) == (after.quantization, len(after.shape))
    return (step, pad) if is_zero and alike and not pad.front and len(after.shape) > 2 else None


def _channel_pad(editor: Editor, reader: Operation, name: str) -> Operation | None:
    """A float residual may lack its last channels."""
    if not (found := _zero_pad(editor, reader, name)):
        return None
    before, after = (editor.infos[n] for n in (found[0].inputs[0], name))
    return found[0] if before.shape[:-1] == after.shape[:-1] and after.dtype.kind == "f" else None


def _clamp(editor: Editor, operation: Operation) -> Limits | None:
    """The real limits of a step that only clamps: floats, or bytes by a constant table."""
    info = editor.infos[operation.output]
    if isinstance(program := operation.primitive, Elementwise):
        register, limits = final_clamp(program, len(operation.inputs))
        is_plain = len(operation.inputs) == 1 and info.dtype.kind == "f" and not program.integer
        return limits if is_plain and register == 0 else None
    table = editor.program.constants.get(operation.inputs[1])
    if table is None or info.quantization is None or table.dtype.itemsize > 1:
        return None
    ends = np.array([table.min(), table.max()])
    if not np.array_equal(table.ravel(), np.arange(256).astype(table.dtype).clip(*ends)):
        return None
    low, high = info.quantization.dequantize(ends).tolist()
    return (low, high) if math.isfinite(high - low) else None
