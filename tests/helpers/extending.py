"""Delegates that write down their callbacks, and a model with operators that armlab lacks."""

import itertools
import re
from pathlib import Path

import numpy as np

import armlab as al
from armlab.formats.tflite.importer import loads
from armlab.formats.tflite.writer import Writer
from armlab.graph.graph import graph_of


class Recorder(al.Delegate):
    """Takes the given operators, and runs them on the reference kernels."""

    def __init__(self, *operators, fail_in=None, name=None):
        self.operators, self.fail_in, self.calls = operators, fail_in, []
        self.name = name or self.name

    def note(self, call):
        self.calls.append(call)
        if call == self.fail_in:
            raise ValueError(f"no luck in {call}")

    def supports(self, node):
        if self.fail_in == "supports":
            self.note("supports")
        return node.operator in self.operators or f"it has no {node.operator}"

    def kernel(self, partition):
        self.note(f"init {partition.nodes[0].name}")
        return RecordedKernel(self, partition)

    def bind(self, tensor):
        pass

    def memory(self, operand):
        return operand


class RecordedKernel:
    def __init__(self, delegate, partition):
        self.delegate, self.name = delegate, partition.nodes[0].name

    def prepare(self, context, *inputs):
        for tensor in (*context.inputs, *context.outputs):
            self.delegate.bind(tensor)
        self.delegate.note(f"prepare {self.name}")
        self.plan = al.compile(context.partition.graph, backends=["reference"])

    def invoke(self, context, inputs, outputs):
        self.delegate.note(f"invoke {self.name}")
        results = self.plan.run(*map(self.delegate.memory, inputs))
        for output, result in zip(outputs, results.values(), strict=True):
            self.delegate.memory(output)[...] = result

    def free(self):
        self.delegate.note(f"free {self.name}")


class Keeper(Recorder):
    """The same, with buffer handles."""

    def __init__(self, *operators, **options):
        super().__init__(*operators, **options)
        self.buffers, self._numbers = {}, itertools.count()

    def bind(self, tensor):
        if tensor.buffer_handle is None:
            tensor.buffer_handle = tensor.name, next(self._numbers)
            self.buffers[tensor.buffer_handle] = np.zeros(tensor.shape, tensor.dtype)

    def memory(self, handle):
        return self.buffers[handle]

    def copy_to_buffer_handle(self, handle, view):
        self.note(f"to {handle[0]}")
        self.buffers[handle][...] = view

    def copy_from_buffer_handle(self, handle, view):
        self.note(f"from {handle[0]}")
        view[...] = self.buffers[handle]

    def free_buffer_handle(self, handle):
        del self.buffers[handle]
        self.note(f"release {handle[0]}")


def model_around(kind, **how):
    """A model of abs, then the operator `kind`, which gives "middle", then negate."""
    writer = Writer()
    x = writer.input((2, 3), "float32", name="x")
    writer.operator("ABS", [x], [size := writer.tensor((2, 3), "float32", name="size")])
    writer.operator(
        kind, [size], [middle := writer.tensor((2, 3), "float32", name="middle")], **how
    )
    writer.operator("NEG", [middle], [writer.output((2, 3), "float32", name="y")])
    return graph_of(loads(writer.pack(), "model"))


class Signum(al.Delegate):
    def supports(self, node):
        return (node.lacking and node.operator == "SIGN") or "only SIGN"

    def kernel(self, partition):
        return self

    def invoke(self, context, inputs, outputs):
        np.sign(inputs[0], out=outputs[0])


def tutorial(containing):
    """The manual's example that has this text."""
    page = (Path(__file__).parents[2] / "docs" / "extending.md").read_text("utf-8")
    return next(
        code for code in re.findall(r"```python\n(.*?)```", page, re.S) if containing in code
    )
