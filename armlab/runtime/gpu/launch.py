"""What a device kernel is given, and what it answers with. docs/kernels.md has the guide."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi
from armlab.compiler.program import Operation
from armlab.memory import Device


@dataclass(frozen=True, eq=False)
class Operand:
    """A tensor as the core's `al_operand` shows it, but with strides in elements.

    `offset` is in bytes, from an address that is a multiple of 16. `constant` has the elements, in
    this shape, if they never change.
    """

    tensor: str
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    constant: NDArray[Any] | None = None

    @property
    def itemsize(self) -> int:
        return np.dtype(self.dtype).itemsize

    def is_aligned(self, axes: int = 2) -> bool:
        """Whether every step along the first `axes` axes lands on a multiple of four elements."""
        outer = zip(self.shape[:axes], self.strides, strict=False)
        first = self.offset % (4 * self.itemsize) == 0
        return first and all(length == 1 or stride % 4 == 0 for length, stride in outer)


@dataclass(frozen=True, eq=False)
class Table:
    """Numbers that go to the device once, such as packed weights."""

    array: NDArray[Any]

    @property
    def dtype(self) -> str:
        return self.array.dtype.name


@dataclass(frozen=True, eq=False)
class Scratch:
    """Elements that pass between the launches of one step. They start with any contents."""

    dtype: str
    count: int

    @property
    def nbytes(self) -> int:
        return self.count * np.dtype(self.dtype).itemsize


Bindable = Operand | Table | Scratch


@dataclass(frozen=True)
class Launch:
    """Calls the body's `compute` once for each point of `grid`.

    reads, writes: the buffers, by the names that the body uses. One that is written may be read.
    parameters: numbers that the body gets at run time, so that other values share the program.
    constants: numbers or text that are built into the program.
    aligned: the buffers whose `load4` and `store4` are always at a multiple of four elements.
    group: the shape of a work group, for a body with barriers. Such a body is also called for the
        points that round `grid` up to whole groups.
    shared: the arrays that a group shares, each with its type and length.
    iterations: the most that all loops of one invocation take together.
    is_program: the body is a whole program with its own entry, as for a custom operator.
    """

    body: str
    grid: tuple[int, ...]
    reads: Mapping[str, Bindable]
    writes: Mapping[str, Bindable]
    parameters: Mapping[str, int | float] = field(default_factory=dict)
    constants: Mapping[str, int | float | str] = field(default_factory=dict)
    aligned: Collection[str] = ()
    group: tuple[int, int, int] | None = None
    shared: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    iterations: int = 0
    is_program: bool = False

    @property
    def bindings(self) -> dict[str, Bindable]:
        return {**self.reads, **self.writes}

    @property
    def shared_bytes(self) -> int:
        return sum(n * (16 if kind.endswith("4") else 4) for kind, n in self.shared.values())

    @property
    def points(self) -> tuple[int, ...]:
        """The grid, on three axes."""
        return (*self.grid, 1, 1)[:3]


class DeviceKernel(NamedTuple):
    """A kernel's name, such as "filter_u8", and its launches in order."""

    name: str
    launches: tuple[Launch, ...]


@dataclass(frozen=True)
class KernelRequest:
    """A step that has passed the core's checks. `step` is its `al_step`."""

    step: CData
    operation: Operation
    inputs: tuple[Operand, ...]
    output: Operand
    device: Device

    def table(self, table: int, dtype: str, *shape: int) -> NDArray[Any]:
        """A copy of one of the step's tables, which do not outlive the builder's call."""
        start = ffi.cast("char *", self.step) + (self.step.tables + table)
        size = math.prod(shape) * np.dtype(dtype).itemsize
        return np.frombuffer(ffi.buffer(start, size), dtype).reshape(shape).copy()


# Answers with a kernel, or with the reason why it does not take the request.
KernelBuilder = Callable[[KernelRequest], DeviceKernel | str]


@cache
def body(*names: str) -> str:
    """These files of the kernels' folder, one after another."""
    folder = Path(__file__).with_name("kernels")
    return "\n".join((folder / name).read_text("utf-8") for name in names)


def groups_of(count: int, size: int) -> int:
    return -(-count // size)
