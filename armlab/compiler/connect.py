"""Decides how each tensor gets from one back end to another, and adds the transfers.

An edge is direct where both use one memory. It is an export where the tensor lies in host memory
that the device uses in place. Otherwise it is a copy, just before the first step that needs it.
"""

from dataclasses import dataclass, replace
from typing import Literal

from armlab.compiler.backend import Backend, Backends
from armlab.compiler.place import may_alias
from armlab.compiler.program import Operation, Program
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST
from armlab.memory.info import dense, is_dense
from armlab.primitives import Copy, Transfer

Strategy = Literal["direct", "export", "copy"]


@dataclass(frozen=True)
class Edge:
    """A tensor on its way from one back end to another.

    `source` is a back end or "input", and `target` a back end or "output". `writer` and `readers`
    are nodes, with no writer for an input and no readers for an output.
    """

    tensor: str
    source: str
    target: str
    strategy: Strategy
    reason: str
    nbytes: int
    writer: str | None
    readers: tuple[str, ...]


def connect(program: Program, backends: Backends[Backend]) -> tuple[Edge, ...]:
    """`program.memories` comes with the inputs and results that are not on the host."""
    if len(backends.known) == 1:
        return ()
    return _Connector(program, backends).run()


class _Connector:
    def __init__(self, program: Program, backends: Backends[Backend]) -> None:
        self.program, self.backends = program, backends
        self.factories = {backend.name: backend.factory for backend in backends.known}
        self.given, self.readers = program.operations, program.readers()
        self.writers = {name: each for each in self.given for name in each.outputs}
        self.wanted = {name: program.memories.pop(name, HOST) for name in program.results.values()}
        self.operations: list[Operation] = []
        self.copies: dict[tuple[str, str], str] = {}
        self.kept_back: dict[str, str] = {}  # why a device did not write it into host memory
        self.edges: dict[tuple[str, str], Edge] = {}

    def run(self) -> tuple[Edge, ...]:
        program = self.program
        for operation in self.given:
            inputs = tuple(self._read(name, operation) for name in operation.inputs)
            for name in operation.outputs:
                self._settle(name, operation)
            self.operations.append(replace(operation, inputs=inputs))
        handed_out = {name: self._hand_out(name, memory) for name, memory in self.wanted.items()}
        program.results = {value: handed_out[name] for value, name in program.results.items()}
        program.state = {before: handed_out[after] for before, after in program.state.items()}
        program.operations = self.operations
        with_handles = {
            factory.memory for factory in self.factories.values() if factory.has_handles
        }
        program.handles = {
            name for name, memory in program.memories.items() if memory in with_handles
        }
        return tuple(self.edges.values())

    def _settle(self, name: str, writer: Operation) -> None:
        """Chooses the memory of the operation's output."""
        factory = self.factories[writer.backend]
        if factory.memory == HOST:
            return
        readers = [self.factories[self.given[k].backend].memory for k in self.readers.get(name, [])]
        if "host" not in factory.export_flags:
            obstacle = f"{writer.backend} cannot write host memory, since {factory.why_not}"
        elif factory.memory in (*readers, self.wanted.get(name)):
            obstacle = f"{writer.backend} needs it too, so it stays in that arena"
        else:
            obstacle = self._obstacle(writer, name)
        if obstacle:
            self.program.memories[name], self.kept_back[name] = factory.memory, obstacle
        else:
            self.program.exported.add(name)

    def _obstacle(self, operation: Operation, name: str) -> str:
        """Why an operation on a device that shares memory cannot use a host tensor in place."""
        info = self.program.infos[name]
        if may_alias(operation):
            return f"{operation.operator} shares its bytes with a tensor on {operation.backend}"
        if any(stride % info.dtype.itemsize for stride in info.strides):
            return "its strides are not whole elements"
        return ""

    def _read(self, name: str, reader: Operation) -> str:
        """The tensor that the operation reads in place of `name`."""
        if name in self.program.constants:
            return name
        factory, memory = self.factories[reader.backend], self.program.memory_of(name)
        source, reasons = name, []
        if memory not in (factory.memory, HOST):
            source = self._copy(name, HOST, reader)
            reasons.append(self.kept_back.get(name, f"it was given on {memory}"))
        if factory.memory not in (memory, HOST):
            unable = f"{reader.backend} cannot read host memory, since {factory.why_not}"
            obstacle = self._obstacle(reader, source) if "host" in factory.import_flags else unable
            if obstacle:
                source = self._copy(source, factory.memory, reader)
                reasons.append(obstacle)
        self._record(name, reader.backend, factory.memory, reasons, (reader.node,))
        return source

    def _hand_out(self, name: str, memory: str) -> str:
        program, writer = self.program, self.writers[name]
        if program.memory_of(name) == memory:
            self._record(name, "output", memory, [], ())
            return name
        reason = self.kept_back.get(name, f"it is wanted on {memory}")
        self._record(name, "output", memory, [reason], ())
        target, program.infos[name] = program.infos[name], dense(program.infos[name])
        source = name if program.memory_of(name) == HOST else self._copy(name, HOST, writer)
        arrived = source if memory == HOST else self._copy(source, memory, writer)
        return arrived if is_dense(target) else self._repack(arrived, target, writer)

    def _copy(self, name: str, memory: str, beside: Operation) -> str:
        """Between the host and a device, once for all that need it."""
        if (name, memory) not in self.copies:
            info, origin = self.program.infos[name], self.program.memory_of(name)
            source = name if is_dense(info) else self._repack(name, dense(info), beside)
            target = self.copies[name, memory] = self._declare(name, dense(info), memory)
            device = self.backends.owner_of(origin if memory == HOST else memory)
            reason = f"copies {name!r} from {origin} to {memory}"
            self.operations.append(
                Operation(
                    beside.node,
                    "transfer",
                    Transfer(),
                    (source,),
                    target,
                    reason=reason,
                    backend=device,
                )
            )
        return self.copies[name, memory]

    def _repack(self, name: str, info: TensorInfo, beside: Operation) -> str:
        memory = self.program.memory_of(name)
        target, backend = self._declare(name, info, memory), self.backends.owner_of(memory)
        reason = "a transfer moves packed bytes only"
        self.operations.append(
            Operation(beside.node, "copy", Copy(), (name,), target, reason=reason, backend=backend)
        )
        return target

    def _declare(self, stem: str, info: TensorInfo, memory: str) -> str:
        name = self.program.temporary(f"{stem}@{memory}", info)
        self.program.memories[name] = memory
        return name

    def _record(
        self, name: str, target: str, memory: str, reasons: list[str], readers: tuple[str, ...]
    ) -> None:
        """`memory` is the target's own, and `reasons` say why the tensor was copied, if it was."""
        writer = self.writers.get(name)
        source = writer.backend if writer else "input"
        origin = self.factories[source].memory if writer else self.program.memory_of(name)
        strategy: Strategy = "copy"
        reason = "; ".join(reasons)
        if not reasons and origin == memory:
            if source == target or not writer or not readers:
                return
            strategy, reason = "direct", f"both use {memory} memory"
        elif not reasons:
            users = " and ".join(side for side in (origin, memory) if side != HOST)
            strategy, reason = "export", f"it lies in host memory, which {users} can use in place"
        size, node = dense(self.program.infos[name]).nbytes, writer.node if writer else None
        edge = Edge(name, source, target, strategy, reason, size, node, readers)
        known = self.edges.get((name, target), edge)
        readers = tuple(dict.fromkeys(known.readers + readers))
        self.edges[name, target] = replace(edge if reasons else known, readers=readers)
