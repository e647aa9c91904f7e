"""Gives each tensor a storage, and lets tensors share one where that is safe.

Going backwards, a tensor that is only moved into another (a part of a concatenation, the input of
a reshape) is written there in the first place. Going forwards, a reshape becomes a view of its
input; so does a slice or a transposition, if its readers take the strides.
"""

from dataclasses import dataclass, replace
from typing import Literal

from armlab.compiler.geometry import geometry, viewed
from armlab.compiler.program import Operation, Program
from armlab.graph.primitives import Concatenate, Copy, Elementwise, Lookup, Reshape, View
from armlab.memory import TensorInfo
from armlab.memory.info import dense, is_dense, with_strides

StorageKind = Literal["arena", "input", "output", "constant", "handle"]


@dataclass(frozen=True)
class Home:
    """A storage is named after the tensor that it was made for."""

    storage: str
    kind: StorageKind
    reason: str = ""


def share_memory(program: Program) -> dict[str, Home]:
    """Also moves each tensor's strides and offset to its place in its storage."""
    homes = {name: Home(name, "input") for name in program.inputs}
    homes |= {name: Home(name, "constant") for name in program.constants}
    homes |= {name: Home(name, "output") for name in program.results.values()}
    homes |= {name: Home(name, "handle") for name in program.handles}
    _Destinations(program, homes).assign()
    _make_views(program, homes)
    return homes


class _Destinations:
    def __init__(self, program: Program, homes: dict[str, Home]) -> None:
        self.program, self.homes = program, homes
        self.users: dict[str, list[Operation]] = {}
        for operation in program.operations:
            for name in (*operation.inputs, *operation.outputs):
                self.users.setdefault(name, []).append(operation)

    def assign(self) -> None:
        backwards: list[Operation] = []
        for operation in reversed(self.program.operations):
            if isinstance(operation.primitive, Concatenate):
                backwards += self._concatenate(operation, operation.primitive.axis)[::-1]
            elif isinstance(operation.primitive, Reshape) and operation.output in self.homes:
                backwards.append(self._reshape(operation))
            else:
                backwards.append(operation)
        self.program.operations = backwards[::-1]

    def _concatenate(self, operation: Operation, axis: int) -> list[Operation]:
        whole = self.program.infos[operation.output]
        home = self.homes.setdefault(operation.output, Home(operation.output, "arena"))
        home = replace(home, reason=f"a sub-tensor of {operation.output!r}")
        copies, parts, offset = [], [], whole.offset
        for name in operation.inputs:
            view = with_strides(self.program.infos[name], whole.strides, offset)
            offset += view.shape[axis] * whole.strides[axis]
            part = name
            if obstacle := self._obstacle(name, view):
                part = self.program.temporary(operation.output, view)
                copy = replace(operation, primitive=Copy(), inputs=(name,), output=part)
                copies.append(replace(copy, reason=obstacle))
            self.program.infos[part], self.homes[part] = view, home
            parts.append(part)
        reason = "each part was written in its place"
        return [*copies, replace(operation, inputs=tuple(parts), idle=True, reason=reason)]

    def _reshape(self, operation: Operation) -> Operation:
        (name,), infos = operation.inputs, self.program.infos
        view = _packed_at(infos[name], infos[operation.output].offset)
        if obstacle := self._obstacle(name, view):
            return replace(operation, reason=obstacle)
        reason = f"the same bytes as {operation.output!r}"
        infos[name], self.homes[name] = view, replace(self.homes[operation.output], reason=reason)
        return replace(operation, idle=True, reason=f"{name!r} was written in its place")

    def _obstacle(self, name: str, view: TensorInfo) -> str:
        """Why the tensor cannot live in `view`, if it cannot."""
        if home := self.homes.get(name):
            where = f"lies in {home.storage!r}" if home.reason else f"is the plan's {home.kind}"
            return f"copied, because {name!r} already {where}"
        return _needs_packing(self.program, self.users[name], name, view)


def overwritable(operation: Operation) -> tuple[str, ...]:
    """The inputs whose very bytes a kernel can write its output on."""
    if isinstance(operation.primitive, Lookup):
        return operation.inputs[:1]
    return operation.inputs if isinstance(operation.primitive, Elementwise) else ()


def _needs_packing(program: Program, users: list[Operation], name: str, view: TensorInfo) -> str:
    for user in users:
        if geometry(user.primitive, view, program.infos[user.output]) is None:
            return f"copied, because {user.operator} needs {name!r} in contiguous memory"
    return ""


def _make_views(program: Program, homes: dict[str, Home]) -> None:
    readers = program.readers()
    for index, operation in enumerate(program.operations):
        output, primitive = operation.output, operation.primitive
        if output not in homes and isinstance(primitive, Reshape | View):
            (source,), obstacle = operation.inputs, ""
            if isinstance(primitive, Reshape):
                view = _packed_at(program.infos[output], program.infos[source].offset)
            else:
                view = viewed(primitive, program.infos[source], program.infos[output])
                users = [program.operations[reader] for reader in readers[output]]
                obstacle = _needs_packing(program, users, output, view)
            reason = obstacle or f"a view of {source!r}"
            program.operations[index] = replace(operation, idle=not obstacle, reason=reason)
            if not obstacle:
                program.infos[output], homes[output] = view, replace(homes[source], reason=reason)
        for name in operation.outputs:
            homes.setdefault(name, Home(name, "arena"))


def compute_in_place(program: Program, homes: dict[str, Home]) -> None:
    """Lets an elementwise step write over an input that nothing reads again, unless it streams."""
    last_reads: dict[str, int] = {}  # of each storage
    residents: dict[str, list[str]] = {}
    for name, readers in program.readers().items():
        storage = homes[name].storage
        last_reads[storage] = max(last_reads.get(storage, -1), readers[-1])
    for name, home in homes.items():
        residents.setdefault(home.storage, []).append(name)
    streamed = program.stream_numbers()
    for index, operation in enumerate(program.operations):
        output = operation.output
        if index in streamed or homes[output] != Home(output, "arena"):
            continue
        for source in overwritable(operation):
            storage = homes[source].storage
            if last_reads[storage] == index and _can_overwrite(program, homes, operation, source):
                reason = f"computed in place over {source!r}"
                homes |= {name: replace(homes[name], storage=storage) for name in residents[output]}
                homes[output] = replace(homes[output], reason=reason)
                last_reads[storage] = last_reads.get(output, index)
                program.operations[index] = replace(operation, reason=reason)
                break


def _can_overwrite(
    program: Program, homes: dict[str, Home], operation: Operation, source: str
) -> bool:
    """Only in the arena, and only if every input in that storage fills it, element for element."""
    storage, result = homes[source].storage, program.infos[operation.output]
    size = result.nbytes
    sharing = [program.infos[name] for name in operation.inputs if homes[name].storage == storage]
    fills = all(
        is_dense(info) and (info.shape, info.nbytes) == (result.shape, size) for info in sharing
    )
    if program.memory_of(storage) != program.memory_of(operation.output):
        return False
    if operation.output in program.exported:  # the device would import the same bytes twice
        return False
    return homes[source].kind == "arena" and fills and program.infos[storage].nbytes == size


def _packed_at(info: TensorInfo, offset: int) -> TensorInfo:
    return with_strides(info, dense(info).strides, offset)
