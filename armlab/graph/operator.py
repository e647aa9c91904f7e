"""Operators and their registry. All that is known about one comes from its definition."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from armlab.errors import ArgumentTypeError, ArmlabError, GraphError
from armlab.graph.example import Example
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Parameter
from armlab.memory.exhaustion import memory_to
from armlab.primitives import Term

Definition = Callable[..., Term | tuple[Term, ...]]
# The names of an operator's outputs, or a function that finds them from its parameters.
OutputNames = tuple[str, ...] | Callable[[Mapping[str, Any]], Sequence[str]]


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    family: str
    summary: str
    ports: tuple[str, ...]
    optional_ports: frozenset[str]
    variadic: bool  # its one port takes a list
    outputs: OutputNames
    parameters: tuple[Parameter, ...]
    function: Definition
    overlay: Overlay | None = None
    example: Example = field(default_factory=Example)
    custom: Any = None  # the runtime's record of a user's code

    def check_parameters(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every parameter in its plain form, with the defaults filled in."""
        known = [parameter.name for parameter in self.parameters]
        if unknown := [name for name in given if name not in known]:
            has = f"it has {', '.join(known)}" if known else "it has none"
            raise ArgumentTypeError(f"{self.name} has no parameter {unknown[0]!r}; {has}")
        return {p.name: p.check(given.get(p.name, p.default)) for p in self.parameters}

    def output_names(self, parameters: Mapping[str, Any]) -> tuple[str, ...]:
        if callable(self.outputs):
            return tuple(self.outputs(self.check_parameters(parameters)))
        return self.outputs

    def check_count(self, inputs: Sequence[object]) -> None:
        if not inputs or (not self.variadic and len(inputs) != len(self.ports)):
            raise GraphError(f"it takes {', '.join(self.ports)}, but has {len(inputs)} inputs")

    def lower(
        self, inputs: Sequence[Term | None], parameters: Mapping[str, Any]
    ) -> tuple[Term, ...]:
        """Its outputs as primitives of the inputs. Raises if they do not fit."""
        self.check_count(inputs)
        ports = dict(zip(self.ports, [list(inputs)] if self.variadic else inputs, strict=True))
        with memory_to("make its tables"):
            result = self.function(**ports, **self.check_parameters(parameters))
        return result if isinstance(result, tuple) else (result,)


OPERATORS: dict[str, Operator] = {}


def blame(subject: str, error: ArmlabError) -> ArmlabError:
    """The same error, with the operator or node at fault in front."""
    blamed = type(error)(f"{subject}: {error}")
    blamed.__cause__ = error.__cause__
    return blamed
