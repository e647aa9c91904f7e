"""Folds pads, activations and residual sums into the convolutions beside them, on `cpu`.

Only a tensor that one step reads and nobody asked for is folded away, and the step that remains
gives the same bits. So watching a tensor undoes a fusion, and changes no result.
"""

import math
from dataclasses import replace

import numpy as np

from armlab.compiler.backend import Backend, Backends, Kernel
from armlab.compiler.program import Operation, Program
from armlab.primitives import Convolution, Elementwise, Lookup, Pad
from armlab.primitives.tensor.convolution import OPEN, Limits, Residual

_BACKEND = "cpu"  # `reference` runs each primitive as it stands, to be compared with
_WITH_BIAS = 3  # inputs; a residual comes after them


def fuse(program: Program, backends: Backends[Backend]) -> None:
    if any(_is_convolution(each) for each in program.operations):
        _Fuser(program, backends[_BACKEND]).run()


def _is_convolution(operation: Operation) -> bool:
    return operation.backend == _BACKEND and isinstance(operation.primitive, Convolution)


class _Fuser:
    def __init__(self, program: Program, backend: Backend) -> None:
        self.program, self.backend = program, backend
        single = {name for name, readers in program.readers().items() if len(readers) == 1}
        self.private = single - set(program.results.values())
        self.writers: dict[str, Operation] = {}  # in the order of the steps, by first output
        self.places = {each.output: index for index, each in enumerate(program.operations)}

    def run(self) -> None:
        """A fused step takes the place of its last part, where all that it reads is ready."""
        for operation in self.program.operations:
            if operation.backend == _BACKEND:
                for rule in (self._pad, self._activation, self._sum):
                    operation = rule(operation) or operation
            self.writers[operation.output] = operation
        self.program.operations = list(self.writers.values())

    def _source(self, name: str) -> Operation | None:
        """The step that writes the tensor, if it may be fused with the one that reads it."""
        writer = self.writers.get(name)
        return writer if name in self.private and writer and writer.backend == _BACKEND else None

    def _join(self, fused: Operation, *parts: Operation) -> Operation | None:
        """The parts are in their order, and the last is the step in hand."""
        infos, primitive = self.program.infos, fused.primitive
        output = infos[fused.output]
        if (
            any(infos[n].layout == "NCHW" for part in parts for n in (*part.inputs, part.output))
            or any(not primitive.geometry(infos[n], output) for n in (*fused.inputs, fused.output))
            or not isinstance(self.backend.select(fused, self.program), Kernel)
        ):
            return None
        for part in parts[:-1]:
            del self.writers[part.output]
        inside = [name for part in parts for name in (*part.fused, part.output)][:-1]
        others = [repr(part.node) for part in parts if part.node != fused.node]
        reason = f"fused with {' and '.join(others)}" if others else ""
        reason = "; ".join(filter(None, [fused.reason, reason]))
        return replace(fused, fused=tuple(inside), reason=reason)

    def _zero_pad(self, name: str) -> tuple[Operation, Pad] | None:
        step = self._source(name)
        if not step or not isinstance(pad := step.primitive, Pad) or pad.mode != "constant":
            return None
        before, after = (self.program.infos[n] for n in (step.inputs[0], name))
        zero = after.quantization.zero_point if after.quantization else 0
        is_zero = np.array_equal(np.frombuffer(pad.value, after.dtype), [zero])
        alike = (before.quantization, len(before.shape)) == (after.quantization, len(after.shape))
        return (step, pad) if is_zero and alike and not pad.front and len(after.shape) > 2 else None

    def _pad(self, operation: Operation) -> Operation | None:
        """A convolution reads the image itself, with wider padding of its own."""
        convolution, (image, *rest) = operation.primitive, operation.inputs or ("",)
        if not isinstance(convolution, Convolution) or not (found := self._zero_pad(image)):
            return None
        (step, pad), infos = found, self.program.infos
        down, across = convolution.vertical, convolution.horizontal
        pads_channels = infos[step.inputs[0]].shape[-1] != infos[image].shape[-1]
        if convolution.of_matrices or pads_channels:
            return None
        wider = replace(
            convolution,
            vertical=down._replace(before=down.before + pad.top * down.spacing),
            horizontal=across._replace(before=across.before + pad.left * across.spacing),
        )
        fused = replace(operation, primitive=wider, inputs=(step.inputs[0], *rest))
        return self._join(fused, step, operation)

    def _activation(self, operation: Operation) -> Operation | None:
        """A clamp becomes that of the convolution before it, or of that one's residual sum."""
        if not isinstance(operation.primitive, Elementwise | Lookup):
            return None
        step = self._source(operation.inputs[0])
        if not step or not isinstance(convolution := step.primitive, Convolution):
            return None
        before, after = (self.program.infos[n] for n in (step.output, operation.output))
        limits = self._clamp(operation)
        if not limits or any(
            getattr(before, n) != getattr(after, n) for n in ("shape", "dtype", "quantization")
        ):
            return None
        if residual := convolution.residual:
            residual = residual._replace(limits=_narrowed(residual.limits, limits))
            convolution = replace(convolution, residual=residual)
        else:
            convolution = replace(convolution, limits=_narrowed(convolution.limits, limits))
        fused = replace(step, primitive=convolution, output=operation.output)
        return self._join(fused, step, operation)

    def _clamp(self, operation: Operation) -> Limits | None:
        """The real limits of a step that only clamps: floats, or bytes by a constant table."""
        info = self.program.infos[operation.output]
        if isinstance(program := operation.primitive, Elementwise):
            is_plain = len(operation.inputs) == 1 and info.dtype == "float32"
            return _limits(program, skip=0, value=0) if is_plain else None
        table = self.program.constants.get(operation.inputs[1])
        if table is None or info.quantization is None or table.dtype.itemsize > 1:
            return None
        ends = np.array([table.min(), table.max()])
        if not np.array_equal(table.ravel(), np.arange(256).astype(table.dtype).clip(*ends)):
            return None
        low, high = info.quantization.dequantize(ends).tolist()
        return (low, high) if math.isfinite(high - low) else None

    def _sum(self, operation: Operation) -> Operation | None:
        """The later of two terms' convolutions adds the other term."""
        program, infos = operation.primitive, self.program.infos
        if not isinstance(program, Elementwise) or len(operation.inputs) != 2:
            return None
        is_sum = [(opcode, {a, b}) for opcode, a, b, _ in program.instructions[:1]] == [
            ("add", {0, 1})
        ]
        output = infos[operation.output]
        alike = all(
            (infos[n].shape, infos[n].dtype) == (output.shape, output.dtype)
            for n in operation.inputs
        )
        if not is_sum or not alike or not (limits := _limits(program, skip=1, value=2)):
            return None
        steps = [step for step in map(self._source, operation.inputs) if step]
        steps = [step for step in steps if _is_convolution(step) and len(step.inputs) == _WITH_BIAS]
        if not steps:
            return None
        step = max(steps, key=lambda each: self.places[each.output])
        assert isinstance(step.primitive, Convolution)
        own = operation.inputs.index(step.output)
        other, parts = operation.inputs[1 - own], [step, operation]
        if not step.primitive.of_matrices and (pad := self._channel_pad(other)):
            other, parts = pad.inputs[0], [step, pad, operation]
        reads = program.reads or (None, None)
        affines = tuple(filter(None, (reads[own], reads[1 - own], program.writes)))
        residual = Residual(limits, infos[step.output].quantization, affines)
        fused = replace(
            step,
            primitive=replace(step.primitive, residual=residual),
            inputs=(*step.inputs, other),
            output=operation.output,
        )
        return self._join(fused, *parts)

    def _channel_pad(self, name: str) -> Operation | None:
        """A float residual may lack its last channels."""
        if not (found := self._zero_pad(name)):
            return None
        before, after = (self.program.infos[n] for n in (found[0].inputs[0], name))
        same_pixels = before.shape[:-1] == after.shape[:-1]
        return found[0] if same_pixels and after.dtype == "float32" else None


def _limits(program: Elementwise, skip: int, value: int) -> Limits | None:
    """If the instructions after `skip` only clamp the register `value` by constants, the limits."""
    rest, bounds = program.instructions[skip:], {}
    if program.integer:
        return None
    if not rest:
        return OPEN
    for register, (opcode, first, count, _) in enumerate(rest[:-1], start=value + 1):
        if opcode != "constant" or count != 1 or not abs(program.constants[first]) < math.inf:
            return None
        bounds[register] = program.constants[first]
    opcode, a, b, c = rest[-1]
    if a != value or b not in bounds:
        return None
    if opcode == "clamp" and c in bounds and bounds[b] <= bounds[c]:
        return bounds[b], bounds[c]
    return (bounds[b], math.inf) if opcode == "maximum" else None


def _narrowed(first: Limits, then: Limits) -> Limits:
    """One clamp that does what these two do in turn."""
    low, high = (min(max(limit, then[0]), then[1]) for limit in first)
    return low, high
