"""`armlab.custom_op`: turns a class into an operator like any other."""

import functools
import inspect
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import Any

from numpy.typing import DTypeLike

from armlab.compiler.delegation import external_terms
from armlab.errors import ArgumentError, ArgumentTypeError, ArmlabError, BackendError
from armlab.graph.custom import parameter_of, register
from armlab.graph.definition import OperatorCall
from armlab.graph.operator import Operator, blame
from armlab.graph.parameters import Parameter
from armlab.graph.structure import Node, check_name, value_names
from armlab.memory import TensorInfo
from armlab.memory.devices import choose_device
from armlab.primitives import External, Term
from armlab.runtime.extend.c_code import CCode
from armlab.runtime.extend.callbacks import Callbacks
from armlab.runtime.extend.checking import check_operator
from armlab.runtime.extend.hooks import RunState
from armlab.runtime.extend.instance import CustomCode, Instance
from armlab.runtime.extend.opencl_code import check_opencl
from armlab.runtime.extend.sources import find_source

_Argument = inspect.Parameter
_TAKEN = ("name", "out", "threads", "debug", "rtol", "atol")  # by the call, configure and check


class CustomOp(OperatorCall):
    """A custom operator, which is called as those of `armlab.ops` are."""

    def check(
        self,
        reference: Callable[..., Any],
        /,
        *arguments: Any,
        rtol: float = 1e-5,
        atol: float = 1e-6,
        **keywords: Any,
    ) -> dict[str, float]:
        """Runs it in each of its languages, and compares with `reference` on the same arguments.

        Returns the largest error in each. Raises if one is wrong, or writes outside its outputs.
        """
        operands, parameters = self._bind(arguments, keywords)
        expected = reference(*arguments, **keywords)
        return check_operator(self._operator, operands, parameters, expected, rtol, atol)


def custom_op(
    name: str,
    *,
    outputs: Sequence[str] = ("result",),
    dtypes: Sequence[DTypeLike] | None = None,
    user_data: Any = None,
) -> Callable[[type], CustomOp]:
    """Defines an operator, or replaces the custom operator of this name.

    The class's `__init__` takes the parameters. `prepare(context, *inputs)` takes and returns
    TensorInfos. The work is done by `invoke(context, inputs, outputs)` on NumPy views, or by the
    text of the attribute `c` or `opencl`. `free()` and `reset()` are optional.

    dtypes: the types that its inputs may have. By default any, but only float32 if it has C.
    """
    if isinstance(name, type):
        raise ArgumentTypeError(f"give it a name, as in @custom_op({name.__name__.lower()!r})")
    check_name(name)
    names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
    for output in names:
        check_name(output)
    if not names or len(set(names)) < len(names):
        raise ArgumentError(f"outputs must be different names, at least one, not {outputs!r}")

    listed: Sequence[Any] = (
        dtypes if isinstance(dtypes, list | tuple) else [dtypes] * (dtypes is not None)
    )
    types = tuple(TensorInfo((), dtype).dtype.name for dtype in listed)

    def define(made_by: type) -> CustomOp:
        try:
            operator = _define(name, made_by, names, types, user_data, sys._getframe(1))
        except ArmlabError as error:
            raise blame(name, error) from None
        register(operator)
        return CustomOp(operator)

    return define


def _define(
    name: str,
    made_by: Any,
    outputs: tuple[str, ...],
    dtypes: tuple[str, ...],
    user_data: Any,
    frame: FrameType,
) -> Operator:
    if not isinstance(made_by, type) or not hasattr(made_by, "prepare"):
        raise ArgumentTypeError("it must be a class with prepare(self, context, x)")
    ports = list(inspect.signature(made_by.prepare).parameters.values())[2:]
    variadic = any(port.kind is port.VAR_POSITIONAL for port in ports)
    if not ports or (variadic and len(ports) > 1) or ports[-1].kind > _Argument.VAR_POSITIONAL:
        raise ArgumentTypeError("prepare takes self, context, then each input or else *inputs")
    declared = list(inspect.signature(made_by, eval_str=True).parameters.values())
    parameters = tuple(map(parameter_of, declared))
    names = [each.name for each in (*ports, *declared)]
    if clash := [each for each in names if each in _TAKEN or names.count(each) > 1]:
        raise ArgumentError(f"the name {clash[0]!r} is taken; rename that input or parameter")

    def function(**arguments: Any) -> tuple[Term, ...]:
        inputs = [arguments.pop(port.name) for port in ports]
        given = inputs[0] if variadic else inputs
        if any(term and term.constant is not None for term in given):  # prepare may read them
            infos = _ask_types(operator, given, arguments)
        else:
            types = tuple(term and term.info for term in given)
            infos = _remembered_types(operator, types, tuple(arguments.items()))
        return external_terms(External(), given, infos)

    optional = frozenset(port.name for port in ports if port.default is None)
    function.__name__, function.__doc__ = name, made_by.__doc__
    vars(function)["__signature__"] = inspect.Signature(
        [_Argument(p.name, _Argument.POSITIONAL_OR_KEYWORD, default=p.default) for p in ports]
        + [p.replace(kind=_Argument.KEYWORD_ONLY) if optional else p for p in declared]
    )
    operator = Operator(
        name=name,
        family="Custom",
        summary=inspect.cleandoc(made_by.__doc__ or "A custom operator.").partition("\n")[0],
        ports=tuple(port.name for port in ports),
        optional_ports=optional,
        variadic=variadic,
        outputs=outputs,
        parameters=parameters,
        function=function,
        custom=_compiled(made_by, dtypes, user_data, parameters, frame),
    )
    return operator


def _compiled(
    made_by: type,
    dtypes: tuple[str, ...],
    user_data: Any,
    parameters: Sequence[Parameter],
    frame: FrameType,
) -> CustomCode:
    """A compiler's errors belong in the cell that defines the operator."""
    texts = [getattr(made_by, language, None) for language in ("c", "opencl")]
    c, opencl = (find_source(text, frame) if isinstance(text, str) else None for text in texts)
    if not (c or opencl or hasattr(made_by, "invoke")):
        raise ArgumentTypeError("it needs invoke(self, context, inputs, outputs), `c` or `opencl`")
    if opencl:
        try:
            device = choose_device("opencl")
        except BackendError:
            pass  # a plan that needs it says what is missing
        else:
            check_opencl(opencl, device)
    flags = getattr(made_by, "c_flags", ())
    flags = shlex.split(flags) if isinstance(flags, str) else flags
    if c and not dtypes:  # the Lab and the Explorer would hand it bytes, and it would overrun them
        dtypes = ("float32",)
    return CustomCode(
        made_by, dtypes, user_data, CCode(c, flags, parameters) if c else None, opencl
    )


def _ask_types(
    operator: Operator, given: Sequence[Term | None], parameters: Mapping[str, Any]
) -> list[TensorInfo]:
    """From an object that lives for this question alone."""
    inputs = tuple(f"input {index + 1}" if term else None for index, term in enumerate(given))
    outputs = value_names(operator.name, operator, parameters)
    node, callbacks = Node(operator.name, operator.name, inputs, outputs, parameters), Callbacks()
    with callbacks.freeing_on_error():
        infos = Instance(operator, node, callbacks, RunState()).prepare(given)
    callbacks.free_all()
    return infos


@functools.lru_cache(maxsize=256)
def _remembered_types(
    operator: Operator,
    infos: tuple[TensorInfo | None, ...],
    parameters: tuple[tuple[str, Any], ...],
) -> list[TensorInfo]:
    return _ask_types(operator, [Term(info) if info else None for info in infos], dict(parameters))
