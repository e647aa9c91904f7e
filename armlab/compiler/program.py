"""What the passes hand to each other: primitives in order, over named tensors."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from armlab.compiler.streaming.rings import Ring, RouteEstimate, Stream
from armlab.memory import TensorInfo
from armlab.memory.devices import HOST
from armlab.primitives import Primitive


@dataclass(frozen=True)
class Operation:
    node: str
    operator: str
    primitive: Primitive
    inputs: tuple[str, ...]
    output: str
    idle: bool = False  # its output's bytes are already in place
    reason: str = ""  # why the compiler added or changed it
    backend: str = ""  # once it is placed
    placement: str = ""  # why there, if not by the order of preference
    refusals: tuple[tuple[str, str], ...] = ()  # the back ends asked before, with their reasons
    more_outputs: tuple[str, ...] = ()  # only users' code has any
    scratch: str = ""  # a tensor of the arena, with a row of its kernel's scratch for each thread
    fused: tuple[str, ...] = ()  # the tensors that it computes on the way, and never stores

    @property
    def outputs(self) -> tuple[str, ...]:
        return (self.output, *self.more_outputs)


@dataclass
class Program:
    infos: dict[str, TensorInfo]
    inputs: list[str]
    constants: dict[str, NDArray[Any]] = field(default_factory=dict)
    results: dict[str, str] = field(default_factory=dict)  # the tensor handed out for each value
    operations: list[Operation] = field(default_factory=list)
    # The last inputs, each with the result that it takes for the next run. Those come last too.
    state: dict[str, str] = field(default_factory=dict)
    memories: dict[str, str] = field(default_factory=dict)  # of the tensors on devices
    exported: set[str] = field(default_factory=set)  # host tensors that a device writes in place
    handles: set[str] = field(default_factory=set)  # tensors in a delegate's own memory
    streams: list[Stream] = field(default_factory=list)
    rings: dict[str, tuple[Ring, TensorInfo]] = field(default_factory=dict)  # with the slots' type
    streaming: dict[str, str] = field(default_factory=dict)  # why its writer streams, or does not
    rewritten: dict[str, str] = field(default_factory=dict)  # why a rule removed each tensor
    constant_views: set[str] = field(default_factory=set)  # tensors that lie in a constant
    fed_by_rows: str = ""  # the input that an export never holds, if there is one
    routes: tuple[RouteEstimate, ...] = ()  # on offer to a microcontroller, the fastest first
    route: int = 0  # which of them it took
    _numbers: dict[str, int] = field(default_factory=dict)  # of each stem's last temporary

    def memory_of(self, tensor: str) -> str:
        return self.memories.get(tensor, HOST)

    def temporary(self, stem: str, info: TensorInfo) -> str:
        """Declares a tensor that is no value of the graph."""
        number = self._numbers.get(stem, 1)
        while (name := f"{stem}#{number}") in self.infos:
            number += 1
        self.infos[name], self._numbers[stem] = info, number
        return name

    def stream_numbers(self) -> dict[int, int]:
        """For the index of each operation in a stream, that stream's."""
        return {index: k for k, stream in enumerate(self.streams) for index in stream.steps}

    def readers(self) -> dict[str, list[int]]:
        """The indices of the operations that read each tensor, in order."""
        readers: dict[str, list[int]] = {}
        for index, operation in enumerate(self.operations):
            for name in operation.inputs:
                readers.setdefault(name, []).append(index)
        return readers
