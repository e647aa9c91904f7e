"""Makes float32 convolutions compute in float16, and keeps the tensors between them so.

The steps that a convolution can fuse go with it, whether or not they are fused later. So watching a
value changes no result, and `reference` rounds where `cpu` does. Every other step stays in float32,
behind a cast, and so do the plan's inputs and results.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from armlab.compiler.program import Operation, Program
from armlab.compiler.rewrites.clamps import final_clamp
from armlab.errors import ArgumentError
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST_BACKENDS
from armlab.primitives import Convolution, Elementwise, Pad

Precision = Literal["float32", "float16"]

_LARGEST = float(np.finfo(np.float16).max)


def use_float16(program: Program, hints: Mapping[str, str]) -> None:
    """`hints` has the back end that a node asks for."""
    elsewhere = {node for node, backend in hints.items() if backend not in HOST_BACKENDS}
    narrow = _choose(program, elsewhere)
    if not narrow:
        raise ArgumentError(
            'precision="float16" would change nothing: the graph has no float32 convolution or '
            "matrix product with constant weights that float16 can hold"
        )
    _Casts(program, narrow).insert()


def _choose(program: Program, elsewhere: set[str]) -> set[str]:
    """The outputs of the operations that are to compute in float16."""
    narrow: set[str] = set()
    for index, operation in enumerate(program.operations):
        names = (*_images(operation), operation.output)
        if operation.node in elsewhere or any(program.infos[n].dtype != "float32" for n in names):
            continue
        if isinstance(operation.primitive, Convolution):
            if obstacle := _obstacle(program, operation):
                reasons = filter(None, [operation.reason, f"in float32, since {obstacle}"])
                program.operations[index] = replace(operation, reason="; ".join(reasons))
            else:
                narrow.add(operation.output)
        elif narrow.intersection(operation.inputs) and _is_fusable(program, operation):
            narrow.add(operation.output)
    # A pad in front of float16 steps is fused only if no cast comes between.
    readers, results = program.readers(), set(program.results.values())
    for operation in reversed(program.operations):
        name = operation.output
        outputs = {program.operations[each].output for each in readers.get(name, ())}
        is_pad = isinstance(operation.primitive, Pad) and _is_fusable(program, operation)
        is_free = operation.node not in elsewhere and name not in results
        if is_pad and is_free and outputs <= narrow and program.infos[name].dtype == "float32":
            narrow.add(name)
    return narrow


def _images(operation: Operation) -> tuple[str, ...]:
    """The inputs that have the output's type. Weights keep theirs until they are packed."""
    is_layer = isinstance(operation.primitive, Convolution)
    return operation.inputs[:1] if is_layer else operation.inputs


def _obstacle(program: Program, convolution: Operation) -> str:
    for name in convolution.inputs[1:]:
        if (raw := program.constants.get(name)) is None:
            return "its weights are not constant"
        scales = program.infos[name].quantization
        values = raw if scales is None else scales.dequantize(raw)
        if not -_LARGEST <= values.min() <= values.max() <= _LARGEST:
            return "float16 cannot hold its weights"
    return ""


def _is_fusable(program: Program, operation: Operation) -> bool:
    """A pad of zeros, a clamp, a hard swish, or a sum of two tensors with any clamp."""
    primitive, count = operation.primitive, len(operation.inputs)
    if isinstance(primitive, Pad):
        return primitive.mode == "constant" and not any(primitive.value)
    shapes = {program.infos[name].shape for name in (*operation.inputs, operation.output)}
    if not isinstance(primitive, Elementwise) or not primitive.instructions or len(shapes) > 1:
        return False
    register = final_clamp(primitive, count).register
    if count == 1:
        return register == 0 or primitive.instructions == (("hard_swish", 0, 0, 0),)
    return count == register == 2 and primitive.instructions[0][0] == "add"


class _Casts:
    """Gives each operation its inputs in its own type. A tensor is cast once, when it is needed."""

    def __init__(self, program: Program, narrow: set[str]) -> None:
        self._program, self._narrow = program, narrow
        self._twins: dict[str, str] = {}  # the same values in the other type
        self._operations: list[Operation] = []

    def insert(self) -> None:
        program = self._program
        results = set(program.results.values())
        for operation in program.operations:
            name = operation.output
            if name not in self._narrow:
                inputs = tuple(self._as("float32", each, operation) for each in operation.inputs)
                self._operations.append(replace(operation, inputs=inputs))
                continue
            images = [self._as("float16", each, operation) for each in _images(operation)]
            step = replace(operation, inputs=(*images, *operation.inputs[len(images) :]))
            if isinstance(pad := step.primitive, Pad):
                step = replace(step, primitive=replace(pad, value=bytes(2)))
            if name in results:
                self._twins[name] = program.temporary(name, self._typed(name, "float16"))
                self._operations.append(replace(step, output=self._twins[name]))
                self._cast(self._twins[name], name, operation)
            else:
                program.infos[name] = self._typed(name, "float16")
                self._operations.append(step)
        program.operations = self._operations

    def _as(self, dtype: Precision, name: str, reader: Operation) -> str:
        was_changed = dtype == "float16" or name in self._narrow
        if not was_changed or self._program.infos[name].dtype == dtype:
            return name
        if name not in self._twins:
            self._twins[name] = self._program.temporary(name, self._typed(name, dtype))
            self._cast(name, self._twins[name], reader)
        return self._twins[name]

    def _cast(self, source: str, target: str, beside: Operation) -> None:
        reason = f"converts to {self._program.infos[target].dtype}"
        cast = Operation(beside.node, beside.operator, Elementwise(), (source,), target)
        self._operations.append(replace(cast, reason=reason))

    def _typed(self, name: str, dtype: Precision) -> TensorInfo:
        info = self._program.infos[name]
        return TensorInfo(info.shape, dtype, layout=info.layout)
