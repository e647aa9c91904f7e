"""Gives each tensor a storage, and lets tensors share one where that is safe.

Going backwards, a tensor that is only moved into another (a part of a concatenation, the input of
a reshape) is written there in the first place. Going forwards, a reshape becomes a view of its
input; so does a slice or a transposition, if its readers take the strides.
"""

from dataclasses import dataclass, replace
from typing import Literal

from armlab.compiler.program import Operation, Program
from armlab.memory import TensorInfo
from armlab.memory.info import dense, is_dense, with_strides
from armlab.primitives import Concatenate, Copy, Reshape, View

StorageKind = Literal["arena", "input", "output", "constant", "handle"]


@dataclass(frozen=True)
class Allocation:
    """A storage is named after the tensor that it was made for."""

    storage: str
    kind: StorageKind
    reason: str = ""


def share_memory(program: Program) -> dict[str, Allocation]:
    """Also moves each tensor's strides and offset to its place in its storage."""
    allocations = {name: Allocation(name, "input") for name in program.inputs}
    allocations |= {name: Allocation(name, "constant") for name in program.constants}
    allocations |= {name: Allocation(name, "output") for name in program.results.values()}
    allocations |= {name: Allocation(name, "handle") for name in program.handles}
    _Destinations(program, allocations).assign()
    _make_views(program, allocations)
    return allocations


class _Destinations:
    def __init__(self, program: Program, allocations: dict[str, Allocation]) -> None:
        self.program, self.allocations = program, allocations
        self.users: dict[str, list[Operation]] = {}
        for operation in program.operations:
            for name in (*operation.inputs, *operation.outputs):
                self.users.setdefault(name, []).append(operation)

    def assign(self) -> None:
        backwards: list[Operation] = []
        for operation in reversed(self.program.operations):
            if isinstance(operation.primitive, Concatenate):
                backwards += self._concatenate(operation, operation.primitive.axis)[::-1]
            elif isinstance(operation.primitive, Reshape) and operation.output in self.allocations:
                backwards.append(self._reshape(operation))
            else:
                backwards.append(operation)
        self.program.operations = backwards[::-1]

    def _concatenate(self, operation: Operation, axis: int) -> list[Operation]:
        whole = self.program.infos[operation.output]
        allocation = self.allocations.setdefault(
            operation.output, Allocation(operation.output, "arena")
        )
        allocation = replace(allocation, reason=f"a sub-tensor of {operation.output!r}")
        copies, parts, offset = [], [], whole.offset
        for name in operation.inputs:
            view = with_strides(self.program.infos[name], whole.strides, offset)
            offset += view.shape[axis] * whole.strides[axis]
            part = name
            if obstacle := self._obstacle(name, view):
                part = self.program.temporary(operation.output, view)
                copy = replace(operation, primitive=Copy(), inputs=(name,), output=part)
                copies.append(replace(copy, reason=obstacle, fused=()))
            self.program.infos[part], self.allocations[part] = view, allocation
            parts.append(part)
        reason = "each part was written in its place"
        return [*copies, replace(operation, inputs=tuple(parts), idle=True, reason=reason)]

    def _reshape(self, operation: Operation) -> Operation:
        (name,), infos = operation.inputs, self.program.infos
        view = _packed_at(infos[name], infos[operation.output].offset)
        if obstacle := self._obstacle(name, view):
            return replace(operation, reason=obstacle)
        reason = f"the same bytes as {operation.output!r}"
        infos[name], self.allocations[name] = (
            view,
            replace(self.allocations[operation.output], reason=reason),
        )
        return replace(operation, idle=True, reason=f"{name!r} was written in its place")

    def _obstacle(self, name: str, view: TensorInfo) -> str:
        """Why the tensor cannot live in `view`, if it cannot."""
        if allocation := self.allocations.get(name):
            where = (
                f"lies in {allocation.storage!r}"
                if allocation.reason
                else f"is the plan's {allocation.kind}"
            )
            return f"copied, because {name!r} already {where}"
        return _needs_packing(self.program, self.users[name], name, view)


def overwritable(operation: Operation) -> tuple[str, ...]:
    """The inputs whose very bytes a kernel can write its output on."""
    return operation.inputs[: operation.primitive.overwrites]


def _needs_packing(program: Program, users: list[Operation], name: str, view: TensorInfo) -> str:
    for user in users:
        if user.primitive.geometry(view, program.infos[user.output]) is None:
            return f"copied, because {user.operator} needs {name!r} in contiguous memory"
    return ""


def _make_views(program: Program, allocations: dict[str, Allocation]) -> None:
    readers = program.readers()
    for index, operation in enumerate(program.operations):
        output, primitive = operation.output, operation.primitive
        if output not in allocations and isinstance(primitive, Reshape | View):
            (source,), obstacle = operation.inputs, ""
            if isinstance(primitive, Reshape):
                view = _packed_at(program.infos[output], program.infos[source].offset)
            else:
                view = primitive.operand(program.infos[source], program.infos[output])
                users = [program.operations[reader] for reader in readers[output]]
                obstacle = _needs_packing(program, users, output, view)
            reason = obstacle or f"a view of {source!r}"
            program.operations[index] = replace(operation, idle=not obstacle, reason=reason)
            if not obstacle:
                program.infos[output], allocations[output] = (
                    view,
                    replace(allocations[source], reason=reason),
                )
                if allocations[output].kind == "constant":
                    program.constant_views.add(output)
        for name in operation.outputs:
            allocations.setdefault(name, Allocation(name, "arena"))


def compute_in_place(program: Program, allocations: dict[str, Allocation]) -> None:
    """Lets an elementwise step write over an input that nothing reads again, unless it streams."""
    last_reads: dict[str, int] = {}  # of each storage
    tensors_in: dict[str, list[str]] = {}
    for name, readers in program.readers().items():
        storage = allocations[name].storage
        last_reads[storage] = max(last_reads.get(storage, -1), readers[-1])
    for name, allocation in allocations.items():
        tensors_in.setdefault(allocation.storage, []).append(name)
    streamed = program.stream_numbers()
    for index, operation in enumerate(program.operations):
        output = operation.output
        if index in streamed or allocations[output] != Allocation(output, "arena"):
            continue
        for source in overwritable(operation):
            storage = allocations[source].storage
            if last_reads[storage] == index and _can_overwrite(
                program, allocations, operation, source
            ):
                reason = f"computed in place over {source!r}"
                allocations |= {
                    name: replace(allocations[name], storage=storage) for name in tensors_in[output]
                }
                allocations[output] = replace(allocations[output], reason=reason)
                last_reads[storage] = last_reads.get(output, index)
                program.operations[index] = replace(operation, reason=reason)
                break


def _can_overwrite(
    program: Program, allocations: dict[str, Allocation], operation: Operation, source: str
) -> bool:
    """Only in the arena, and only if every input in that storage fills it, element for element."""
    storage, result = allocations[source].storage, program.infos[operation.output]
    size = result.nbytes
    sharing = [
        program.infos[name] for name in operation.inputs if allocations[name].storage == storage
    ]
    fills = all(
        is_dense(info) and (info.shape, info.nbytes) == (result.shape, size) for info in sharing
    )
    if program.memory_of(storage) != program.memory_of(operation.output):
        return False
    if operation.output in program.exported:  # the device would import the same bytes twice
        return False
    return allocations[source].kind == "arena" and fills and program.infos[storage].nbytes == size


def _packed_at(info: TensorInfo, offset: int) -> TensorInfo:
    return with_strides(info, dense(info).strides, offset)
