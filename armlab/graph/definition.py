"""Turns a typed function into an operator: its registry entry, and the callable that users get."""

import functools
import inspect
import reprlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from armlab.errors import ArgumentTypeError, ArmlabError
from armlab.graph.graph import Value, add_node
from armlab.graph.operator import OPERATORS, Definition, Operator, blame
from armlab.graph.parameters import Parameter
from armlab.graph.primitives import Term
from armlab.memory import Tensor

if TYPE_CHECKING:
    from armlab.runtime.function import Function


def operator(
    family: str, outputs: tuple[str, ...] = ("result",)
) -> Callable[[Definition], "OperatorCall"]:
    """Registers a definition. Its `Term` arguments are the ports, and the rest its parameters."""

    def register(function: Definition) -> OperatorCall:
        declared = inspect.signature(function).parameters.values()
        ports = [p for p in declared if p.annotation in (Term, Sequence[Term])]
        defined = Operator(
            name=function.__name__,
            family=family,
            summary=(inspect.getdoc(function) or "").partition("\n")[0],
            ports=tuple(port.name for port in ports),
            variadic=ports[0].annotation is not Term,
            output_names=outputs,
            parameters=tuple(Parameter.of(p) for p in declared if p not in ports),
            function=function,
        )
        OPERATORS[defined.name] = defined
        return OperatorCall(defined)

    return register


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
        try:
            operands, parameters = self._bind(arguments, keywords)
            results: Sequence[Value | Tensor]
            if any(isinstance(operand, Value) for operand in operands):
                results = add_node(self._operator, operands, parameters, name)
            else:
                from armlab.runtime.function import call_eagerly

                results = call_eagerly(self._operator, operands, parameters, name)
        except ArmlabError as error:
            raise blame(self._operator.name, error) from None
        return results[0] if len(results) == 1 else tuple(results)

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

        try:
            operands, parameters = self._bind(arguments, keywords)
            return Function(self._operator, operands, parameters, out, threads, debug)
        except ArmlabError as error:
            raise blame(self._operator.name, error) from None

    def _bind(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        try:
            given = self.__signature__.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise ArgumentTypeError(f"{error}; call it as {self!r}") from None
        operands = [given.pop(port) for port in self._operator.ports]
        if self._operator.variadic:
            if not isinstance(operands[0], list | tuple) or not operands[0]:
                raise ArgumentTypeError(
                    f"it needs a list of tensors, not {reprlib.repr(operands[0])}"
                )
            operands = list(operands[0])
        return operands, self._operator.check_parameters(given)
