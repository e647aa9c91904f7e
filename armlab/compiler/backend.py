"""What the compiler asks of a back end. It imports none of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.program import Operation, Program
from armlab.graph.inference import Inference
from armlab.graph.structure import Node
from armlab.memory.devices import HOST
from armlab.memory.importing import importable

Refusals = tuple[tuple[str, str], ...]  # the back ends that said no, each with its reason


class Kernel(NamedTuple):
    name: str
    reason: str = ""
    code: object = None  # whatever else the back end needs to run it
    accumulates: bool = False  # as in RowUse


class Factory(NamedTuple):
    """Where a back end's tensors come from, and what other memory it can use with no copy."""

    memory: str  # "host", or the name of a device's back end
    import_flags: frozenset[str]  # it can read these in place
    export_flags: frozenset[str]  # it can write its results straight into these
    why_not: str = ""  # why it has no flags
    queues_transfers: bool = False  # a transfer goes on after its step
    has_handles: bool = False  # it allocates its tensors itself, so it has no arena


HOST_FACTORY = Factory(HOST, importable(None), frozenset({"host"}))


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def factory(self) -> Factory: ...

    def select(self, operation: Operation, program: Program) -> Kernel | str:
        """The kernel that would run the operation, or the reason why none can."""
        ...


Constants = Sequence[NDArray[Any] | None]  # the storage of each input that never changes


class Rows(NamedTuple):
    """An operand whose rows, through all planes, follow each other from its storage's start."""

    planes: int
    height: int
    pitch: int


class Read(NamedTuple):
    """Output row y reads the rows [first[y], end[y]) of an input."""

    rows: Rows | None
    first: NDArray[np.int32]
    end: NDArray[np.int32]


class RowUse(NamedTuple):
    planes: int
    height: int
    output: Rows | None
    reads: tuple[Read, ...]
    pairs_rows: bool  # its kernel is at its best on ranges that end at even rows
    # Its output is one row, and `height` counts the rows of its first input, which it sums as they
    # come. It needs one lane, and scratch of its own.
    accumulates: bool = False


@runtime_checkable
class RowBackend(Protocol):
    """A back end whose kernels compute ranges of rows, so that they can stream."""

    def needs(
        self, operation: Operation, program: Program, constants: Constants
    ) -> tuple[int, RowUse | str]:
        """A thread's bytes of scratch, and the rows or else the reason why it cannot stream."""
        ...


class Subgraph(NamedTuple):
    """Nodes that run as one step, producers first. No constant is among the inputs."""

    nodes: tuple[Node, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


class SubgraphKernel(Protocol):
    def prepare(self, threads: int) -> None: ...

    def select(self, operation: Operation, program: Program) -> Kernel: ...


@runtime_checkable
class NodeBackend(Protocol):
    """A delegate: a back end that takes whole nodes, before they are lowered to primitives."""

    def refusal(self, node: Node, inference: Inference) -> str | None:
        """Why it does not take the node, or None if it does."""
        ...

    def kernels_for(
        self, subgraphs: Iterable[Subgraph], inference: Inference
    ) -> Sequence[SubgraphKernel]: ...


B_co = TypeVar("B_co", bound=Backend, covariant=True)


@dataclass(frozen=True)
class Backends(Generic[B_co]):
    """`known` also has those that hints name, and one on the host, which can repack a tensor."""

    preferred: tuple[str, ...]
    known: tuple[B_co, ...]

    def __getitem__(self, name: str) -> B_co:
        return next(backend for backend in self.known if backend.name == name)

    def owner_of(self, memory: str) -> str:
        """The first back end whose tensors are in this memory."""
        return next(backend.name for backend in self.known if backend.factory.memory == memory)
