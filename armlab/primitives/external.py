"""The primitive behind users' code: a custom operator, or a delegate's partition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from armlab.memory import TensorInfo
from armlab.primitives.geometry import Geometry, packed_as
from armlab.primitives.primitive import Primitive


@dataclass(frozen=True, eq=False)
class External(Primitive, in_core=False):
    """One step on packed tensors, which gives all of a node's outputs and is placed already.

    `code` is the runtime's: its `select(operation, program)` gives the step's kernel.
    """

    code: Any = None  # None while only the types are wanted
    backend: str = ""
    refusals: tuple[tuple[str, str], ...] = ()
    computes: tuple[str, ...] = ()  # the graph's values that never leave it

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return packed_as(info, info)

    def why_not_by_rows(self, operator: str, constant: Sequence[bool]) -> str:
        return f"{operator} works on whole tensors"
