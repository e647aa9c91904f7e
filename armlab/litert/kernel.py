"""One node of LiteRT's graph, which stands for a part of the model and runs a plan."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData
from armlab._native.litert_abi import ffi, given_integers, integers
from armlab.errors import BackendError
from armlab.graph.graph import Graph
from armlab.litert.partitions import ModelPartition, Shape
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.recorder import Recorder

Compile = Callable[[Graph, int], Plan]  # given the interpreter's number of threads
_IN_USE = b"\xa5\x5a"  # resetting a variable makes all its bytes equal
_handles = count()


@dataclass
class InterpreterState:
    """What the kernels in one interpreter have in common."""

    taken: set[int]  # the numbers of their operators
    shapes: dict[int, Shape] = field(default_factory=dict)  # LiteRT has none for inner tensors


class Kernel:
    """A result stays in `buffers`, under its tensor's handle, until LiteRT asks for it."""

    def __init__(
        self,
        partition: ModelPartition,
        shared: InterpreterState,
        compile: Compile,
        buffers: dict[int, NDArray[Any]],
        delegate: CData,
    ) -> None:
        self._partition, self._shared, self._compile = partition, shared, compile
        self._buffers, self._delegate = buffers, delegate
        self._model = model = partition.model
        read = {index for record in model.operators for index in record.inputs if index >= 0}
        self._variables = [index for index in read if model.tensors[index].is_variable]
        self._inputs: dict[int, Shape] | None = None
        self.plan: Plan | None = None
        self.recorder: Recorder | None = None

    def prepare(self, context: CData) -> None:
        """LiteRT calls it several times for one set of shapes."""
        shapes, model = self._shared.shapes, self._model
        inputs = {i: shapes.get(i) or integers(context.tensors[i].dims) for i in model.inputs}
        if inputs != self._inputs:
            self._close()
            graph, given = self._partition.build(inputs.__getitem__)
            if model.outputs:
                self.plan = self._compile(graph, context.recommended_num_threads)
            shapes.update(given)
            self._inputs = inputs
        for index in model.outputs:
            tensor = context.tensors + index
            if context.ResizeTensor(context, tensor, given_integers(shapes[index])):
                raise BackendError(f"LiteRT cannot resize {model.tensors[index].name!r}")
            if tensor.buffer_handle not in self._buffers:
                tensor.delegate, tensor.buffer_handle = self._delegate, next(_handles)
            self._buffers[tensor.buffer_handle] = np.empty(0)
            tensor.data_is_stale = False

    def invoke(self, context: CData) -> None:
        if self._inputs is None:
            raise BackendError("the last allocate_tensors() failed")
        if self.plan is None:  # all that it gives, the later partitions derive themselves
            return
        tensors = context.tensors
        for index in self._variables:
            start = ffi.buffer(tensors[index].data, min(tensors[index].bytes, len(_IN_USE)))
            if start[:] != _IN_USE[: len(start)]:
                self.plan.reset()
                start[:] = _IN_USE[: len(start)]
        arrays = [self._read(index, shape, tensors[index]) for index, shape in self._inputs.items()]
        is_recorded = self.recorder is not None and self.recorder.plan is self.plan
        results = (self.recorder if self.recorder and is_recorded else self.plan).run(*arrays)
        for index, result in zip(self._model.outputs, results.values(), strict=True):
            tensor = tensors[index]
            self._buffers[tensor.buffer_handle], tensor.data_is_stale = result, True

    def free(self, context: CData) -> None:
        for index in self._model.outputs:
            context.tensors[index].data_is_stale = False
        self._close()

    def _close(self) -> None:
        plan, self.plan, self._inputs = self.plan, None, None
        if plan is not None:
            plan.close()

    def _read(self, index: int, shape: Shape, tensor: CData) -> NDArray[Any]:
        dtype = self._model.tensors[index].info.dtype
        if index in self._partition.measured:
            return np.zeros(shape, dtype)
        if tensor.data_is_stale and tensor.delegate == self._delegate:
            return self._buffers[tensor.buffer_handle]
        return np.frombuffer(bytes_of(tensor), dtype).reshape(shape)


def bytes_of(tensor: CData) -> Any:
    if not tensor.data:
        raise BackendError("LiteRT gave a tensor no memory")
    return ffi.buffer(tensor.data, tensor.bytes)
