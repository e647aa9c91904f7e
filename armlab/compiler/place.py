"""Gives each operation to the first back end that takes it, and records why."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from armlab.compiler.program import Operation, Program
from armlab.errors import BackendError
from armlab.graph.convolution import Convolution
from armlab.memory import TensorInfo
from armlab.memory.info import dense


class Kernel(NamedTuple):
    name: str
    reason: str = ""


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    def select(self, operation: Operation, infos: Mapping[str, TensorInfo]) -> Kernel | str:
        """The kernel that would run the operation, or the reason why none can."""
        ...


@dataclass(frozen=True)
class Step:
    """One kernel call of a plan.

    `values` are the graph's values that it computes, under their output names too. `inputs` and
    `outputs` are keys of `Plan.tensors`. `reason` explains a step that was added, that moves no
    bytes, or that did not get the preferred back end or a SIMD kernel. `multiply_adds` are
    those of a convolution or matrix product, and `parameters` the constant elements that it reads.
    """

    index: int
    node: str
    operator: str
    backend: str
    kernel: str
    reason: str
    values: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    bytes_read: int
    bytes_written: int
    multiply_adds: int = 0
    parameters: int = 0


def place(
    program: Program, backends: Sequence[Backend], values: Mapping[str, Sequence[str]]
) -> tuple[Step, ...]:
    """`values` has the names that users know each tensor by."""
    steps = []
    for index, operation in enumerate(program.operations):
        backend, kernel, refusals = _select(operation, program.infos, backends)
        moved = [
            0 if operation.idle else dense(program.infos[name]).nbytes
            for name in (*operation.inputs, operation.output)
        ]
        step = Step(
            index=index,
            node=operation.node,
            operator=operation.operator,
            backend=backend.name,
            kernel=kernel.name,
            reason="; ".join(filter(None, [operation.reason, *refusals, kernel.reason])),
            values=tuple(values.get(operation.output, ())),
            inputs=operation.inputs,
            outputs=(operation.output,),
            bytes_read=sum(moved[:-1]),
            bytes_written=moved[-1],
            multiply_adds=_multiply_adds(operation, program.infos),
            parameters=sum(
                program.constants[n].size for n in set(operation.inputs) if n in program.constants
            ),
        )
        steps.append(step)
    return tuple(steps)


def _multiply_adds(operation: Operation, infos: Mapping[str, TensorInfo]) -> int:
    if not isinstance(operation.primitive, Convolution):
        return 0
    outputs = math.prod(infos[operation.output].shape)
    return operation.primitive.multiply_adds(outputs, infos[operation.inputs[1]].shape)


def _select(
    operation: Operation, infos: Mapping[str, TensorInfo], backends: Sequence[Backend]
) -> tuple[Backend, Kernel, list[str]]:
    if operation.idle:
        return backends[0], Kernel("alias"), []
    refusals: list[str] = []
    for backend in backends:
        choice = backend.select(operation, infos)
        if isinstance(choice, Kernel):
            return backend, choice, refusals
        refusals.append(f"{backend.name} refused: {choice}")
    raise BackendError(f"node {operation.node!r}: {'; '.join(refusals)}")
