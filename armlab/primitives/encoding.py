"""Writes a primitive on its operands into the core's `al_step`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from armlab._native import CData, dtype_code, ffi
from armlab.errors import PlanError
from armlab.memory import TensorInfo
from armlab.memory.info import NAME_OF_DTYPE
from armlab.primitives.primitive import Primitive, Tables

# For a tensor's name: which buffer holds its storage, and where in that buffer the storage starts.
Locate = Callable[[str], tuple[int, int]]


class Operation(Protocol):
    """The compiler's, as far as a step shows it."""

    @property
    def primitive(self) -> Primitive: ...
    @property
    def node(self) -> str: ...
    @property
    def inputs(self) -> tuple[str, ...]: ...
    @property
    def output(self) -> str: ...


def encode(
    step: CData, operation: Operation, infos: Mapping[str, TensorInfo], locate: Locate
) -> CData:
    """Returns the step's tables, to be kept as long as it is. It finds them by their distance."""
    primitive, output = operation.primitive, infos[operation.output]

    def operand(name: str, info: TensorInfo) -> dict[str, object]:
        seen = primitive.geometry(info, output)
        if seen is None:
            raise PlanError(f"node {operation.node!r}: no kernel takes the strides of {name!r}")
        buffer, start = locate(name)
        return {
            "dtype": dtype_code(NAME_OF_DTYPE[info.dtype]),
            "rank": len(seen.shape),
            "shape": seen.shape,
            "strides": seen.strides,
            "buffer": buffer,
            "offset": start + info.offset,
        }

    inputs, tables = [primitive.operand(infos[name], output) for name in operation.inputs], Tables()
    step.primitive, step.input_count, step.output_count = primitive.number, len(inputs), 1
    step.inputs = list(map(operand, operation.inputs, inputs))
    step.outputs = [operand(operation.output, output)]
    primitive.encode(step, inputs, output, tables)
    block = ffi.from_buffer(tables.contents)
    start = ffi.addressof(step) if ffi.typeof(step).kind == "struct" else step
    step.table_bytes = len(block)
    step.tables = int(ffi.cast("intptr_t", block)) - int(ffi.cast("intptr_t", start))
    return block


def mark_constants(step: CData, constants: Sequence[object | None]) -> None:
    """Lets the kernel pack them."""
    for index, array in enumerate(constants):
        step.inputs[index].constant = array is not None
