"""Chooses each operation's kernel, now that its strides are known, and describes the step."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from armlab.compiler.backend import Backend, Backends, Kernel
from armlab.compiler.place import explain, refused
from armlab.compiler.program import Operation, Program
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST
from armlab.memory.info import dense
from armlab.primitives import External, Transfer
from armlab.primitives.tensor.copy import ReadRows


@dataclass(frozen=True)
class Step:
    """One kernel call of a plan.

    `values` are the graph's values that it computes, under their output names too. `inputs` and
    `outputs` are keys of `Plan.tensors`. `reason` explains a step that was added, that moves no
    bytes, or that did not get the preferred back end or a SIMD kernel. `multiply_adds` are
    those of a convolution or matrix product, and `parameters` the constant elements that it reads.
    `refusals` has each back end that was asked first, with its reason. A step `waits` if it needs
    the work that is queued on devices to be done. `stream` is an index of `Plan.streams`, or
    None, and `streaming` says why it streams or does not.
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
    refusals: tuple[tuple[str, str], ...] = ()
    waits: bool = False
    stream: int | None = None
    streaming: str = ""


def choose_kernels(program: Program, backends: Backends[Backend]) -> tuple[Kernel, ...]:
    return tuple(_choose(each, program, backends[each.backend]) for each in program.operations)


def describe_steps(
    program: Program,
    kernels: Sequence[Kernel],
    values: Mapping[str, Sequence[str]],
    waits: Collection[int],
) -> tuple[Step, ...]:
    """`values` has the names that users know each tensor by."""
    steps, streams = [], program.stream_numbers()
    for index, (operation, kernel) in enumerate(zip(program.operations, kernels, strict=True)):
        reasons = [
            operation.reason,
            operation.placement,
            explain(operation.refusals),
            kernel.reason,
        ]
        moved = [
            0 if operation.idle else dense(program.infos[name]).nbytes
            for name in (*operation.inputs, *operation.outputs)
        ]
        inside = operation.primitive.computes if isinstance(operation.primitive, External) else ()
        inside = (*inside, *operation.fused)
        step = Step(
            index=index,
            node=operation.node,
            operator=operation.operator,
            backend=operation.backend,
            kernel=kernel.name,
            reason="; ".join(filter(None, reasons)),
            values=tuple(v for n in (*inside, *operation.outputs) for v in values.get(n, ())),
            inputs=operation.inputs,
            outputs=operation.outputs,
            bytes_read=sum(moved[: len(operation.inputs)]),
            bytes_written=sum(moved[len(operation.inputs) :]),
            multiply_adds=_multiply_adds(operation, program.infos),
            parameters=sum(
                program.constants[n].size for n in set(operation.inputs) if n in program.constants
            ),
            refusals=operation.refusals,
            waits=index in waits,
            stream=streams.get(index),
            streaming=program.streaming.get(operation.output, ""),
        )
        steps.append(step)
    return tuple(steps)


def _multiply_adds(operation: Operation, infos: Mapping[str, TensorInfo]) -> int:
    inputs = [infos[name] for name in operation.inputs]
    return operation.primitive.cost(inputs, infos[operation.outputs[0]]).multiply_adds


def _choose(operation: Operation, program: Program, backend: Backend) -> Kernel:
    if operation.idle:
        return Kernel("alias")
    if isinstance(operation.primitive, ReadRows):
        return Kernel("read_rows")
    if isinstance(operation.primitive, Transfer):
        return Kernel("download" if program.memory_of(operation.output) == HOST else "upload")
    chooser = operation.primitive.code if isinstance(operation.primitive, External) else backend
    answer: Kernel | str = chooser.select(operation, program)
    if isinstance(answer, str):
        raise refused(operation, (*operation.refusals, (backend.name, answer)))
    return answer
