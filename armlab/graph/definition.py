"""Turns a typed function into an operator: its registry entry, and the callable that users get."""

import functools
import inspect
import reprlib
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from armlab.errors import ArgumentTypeError, ArmlabError
from armlab.graph.example import Example
from armlab.graph.graph import Value, add_node
from armlab.graph.operator import OPERATORS, Definition, Operator, OutputNames, blame
from armlab.graph.overlay import Overlay
from armlab.graph.parameters import Parameter
from armlab.memory import Tensor
from armlab.primitives import Term

if TYPE_CHECKING:
    from armlab.runtime.function import Function


def operator(
    family: str,
    outputs: OutputNames = ("result",),
    overlay: Overlay | None = None,
    example: Example | None = None,
) -> Callable[[Definition], "OperatorCall"]:
    """Registers a definition. Its `Term` arguments are the ports, and the rest its parameters."""

    def register(function: Definition) -> OperatorCall:
        declared = inspect.signature(function).parameters.values()
        ports = [p for p in declared if p.annotation in (Term, Term | None, Sequence[Term])]
        defined = Operator(
            name=function.__name__,
            family=family,
            summary=(inspect.getdoc(function) or "").partition("\n")[0],
            ports=tuple(port.name for port in ports),
            optional_ports=frozenset(p.name for p in ports if p.annotation == Term | None),
            variadic=ports[0].annotation == Sequence[Term],
            outputs=outputs,
            parameters=tuple(Parameter.of(p) for p in declared if p not in ports),
            function=function,
            overlay=overlay,
            example=example or Example(),
        )
        OPERATORS[defined.name] = defined
        return OperatorCall(defined)

    return register


def lower_as(call: "OperatorCall", *inputs: Term | None, **parameters: Any) -> Term:
    """Lets one definition use another operator, which has one output."""
    (result,) = call._operator.lower(inputs, parameters)
    return result


class OperatorCall:
    """An operator as `armlab.ops` offers it."""

    def __init__(self, defined: Operator) -> None:
        self._operator = defined
        functools.update_wrapper(self, defined.function)
        # Users see names and defaults; the annotations speak of terms and kinds.
        declared = inspect.signature(defined.function).parameters.values()
        self.__signature__ = inspect.Signature([p.replace(annotation=p.empty) for p in declared])

    def __repr__(self) -> str:
        return f"ops.{self._operator.name}{self.__signature__}"

    def __call__(self, *arguments: Any, name: str | None = None, **keywords: Any) -> Any:
        """Runs at once on arrays or tensors. On graph values, adds a node called `name`."""
        if other := self._for_tensors(arguments, keywords):
            return other(*arguments, name=name, **keywords)
        try:
            operands, parameters = self._bind(arguments, keywords)
            results: Sequence[Value | Tensor]
            if any(isinstance(operand, Value) for operand in operands):
                results = add_node(self._operator, operands, parameters, name)
            else:
                from armlab.runtime.function import call_eagerly

                results = call_eagerly(self._operator, operands, parameters, name)
        except ArmlabError as error:
            raise blame(self._operator.name, error) from error.__cause__
        several = len(results) > 1 or callable(self._operator.outputs)
        return tuple(results) if several else results[0]

    def configure(
        self,
        *arguments: Any,
        out: Tensor | Sequence[Tensor] | None = None,
        threads: int | None = None,
        debug: bool = False,
        **keywords: Any,
    ) -> "Function":
        """Binds the operator to tensors, which need no memory until the result's `run()`.

        Without `out`, the outputs are declared for you, as the result's `outputs`.
        """
        from armlab.runtime.function import Function

        if other := self._for_tensors(arguments, keywords):
            return other.configure(*arguments, out=out, threads=threads, debug=debug, **keywords)
        try:
            operands, parameters = self._bind(arguments, keywords)
            return Function(self._operator, operands, parameters, out, threads, debug)
        except ArmlabError as error:
            raise blame(self._operator.name, error) from error.__cause__

    def _for_tensors(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> "OperatorCall | None":
        """The operator with a port in place of a parameter that was given a tensor."""
        for parameter in self._operator.parameters:
            if other := parameter.kind.as_tensor:
                given = dict(zip(self.__signature__.parameters, arguments, strict=False)) | keywords
                if isinstance(given.get(parameter.name), Value | Tensor | np.ndarray):
                    return OperatorCall(OPERATORS[other])
        return None

    def _bind(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        try:
            given = self.__signature__.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise ArgumentTypeError(f"{error}; call it as {self!r}") from None
        operands = [given.pop(port, None) for port in self._operator.ports]
        if self._operator.variadic:
            if not isinstance(operands[0], list | tuple) or not operands[0]:
                raise ArgumentTypeError(
                    f"it needs a list of tensors, not {reprlib.repr(operands[0])}"
                )
            operands = list(operands[0])
        for port, operand in zip(cycle(self._operator.ports), operands, strict=False):
            if operand is None and port not in self._operator.optional_ports:
                raise ArgumentTypeError(f"{port} needs an array, a tensor or a value, not None")
        return operands, self._operator.check_parameters(given)
