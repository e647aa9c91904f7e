"""The primitive behind users' code: a custom operator, or a delegate's partition."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class External:
    """One step on packed tensors, which gives all of a node's outputs and is placed already.

    `code` is the runtime's: its `select(operation, program)` gives the step's kernel.
    """

    code: Any = None  # None while only the types are wanted
    backend: str = ""
    refusals: tuple[tuple[str, str], ...] = ()
    computes: tuple[str, ...] = ()  # the graph's values that never leave it
