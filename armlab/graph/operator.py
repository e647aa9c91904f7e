"""Operators and their registry. All that is known about one comes from its definition."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from armlab.errors import ArgumentTypeError, ArmlabError, GraphError
from armlab.graph.parameters import Parameter
from armlab.graph.primitives import Term

Definition = Callable[..., Term | tuple[Term, ...]]


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    family: str
    summary: str
    ports: tuple[str, ...]
    variadic: bool  # its one port takes a list
    output_names: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    function: Definition

    def check_parameters(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every parameter in its plain form, with the defaults filled in."""
        known = [parameter.name for parameter in self.parameters]
        if unknown := [name for name in given if name not in known]:
            has = f"it has {', '.join(known)}" if known else "it has none"
            raise ArgumentTypeError(f"{self.name} has no parameter {unknown[0]!r}; {has}")
        return {p.name: p.check(given.get(p.name, p.default)) for p in self.parameters}

    def lower(self, inputs: Sequence[Term], parameters: Mapping[str, Any]) -> tuple[Term, ...]:
        """Its outputs as primitives of the inputs. Raises if they do not fit."""
        if not inputs or (not self.variadic and len(inputs) != len(self.ports)):
            raise GraphError(f"it takes {', '.join(self.ports)}, but has {len(inputs)} inputs")
        arguments = [list(inputs)] if self.variadic else inputs
        result = self.function(*arguments, **self.check_parameters(parameters))
        return result if isinstance(result, tuple) else (result,)


OPERATORS: dict[str, Operator] = {}


def blame(subject: str, error: ArmlabError) -> ArmlabError:
    """The same error, with the operator or node at fault in front."""
    return type(error)(f"{subject}: {error}")
