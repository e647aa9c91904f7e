"""What graphs know of custom operators: their parameters, and the models' nodes that they run."""

import base64
import inspect
import types
import typing
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from armlab.errors import ArgumentError, ArgumentTypeError, FormatError
from armlab.graph.operator import OPERATORS, Operator
from armlab.graph.parameters import Choice, Flag, Integer, Kind, Number, Numbers, Parameter
from armlab.graph.structure import Node

_listeners: list[weakref.WeakMethod[Callable[[], None]]] = []


@dataclass(frozen=True)
class Text(Kind):
    def convert(self, value: Any) -> str | None:
        return value if isinstance(value, str) else None

    def allowed(self) -> str:
        return "text"

    def describe(self) -> dict[str, Any]:
        return {"kind": "text"}


@dataclass(frozen=True)
class Bytes(Text):
    """Kept as hexadecimal text, which a file and a form can hold."""

    def convert(self, value: Any) -> str | None:
        try:
            data = bytes.fromhex(value) if isinstance(value, str) else value
        except ValueError:
            return None
        return data.hex() if isinstance(data, bytes | bytearray) else None

    def allowed(self) -> str:
        return "bytes, or their hexadecimal digits"


_PLAIN_KINDS: dict[type, tuple[Kind, Any]] = {
    bool: (Flag(), False),
    str: (Text(), ""),
    bytes: (Bytes(), ""),
    tuple: (Numbers("a list of them"), (0.0,)),
    list: (Numbers("a list of them"), (0.0,)),
}


def parameter_of(declared: inspect.Parameter) -> Parameter:
    """From a plain annotation or else the default. `Annotated[float, (low, high)]` has a range."""
    default = None if declared.default is declared.empty else declared.default
    annotation = type(default) if declared.annotation is declared.empty else declared.annotation
    optional, limits = declared.default is None, None
    if typing.get_origin(annotation) in (types.UnionType, typing.Union):
        annotation = next(
            each for each in typing.get_args(annotation) if each is not types.NoneType
        )
    if typing.get_origin(annotation) is Annotated:
        annotation, limits, *_ = typing.get_args(annotation)
        limits = limits if isinstance(limits, tuple) and len(limits) == 2 else None
    kind, first = _kind(annotation, default, limits)
    if kind is None or declared.kind in (declared.VAR_KEYWORD, declared.VAR_POSITIONAL):
        raise ArgumentTypeError(
            f"annotate the parameter {declared.name!r} of __init__ as float, int, bool, str, "
            "bytes, tuple[float, ...] or a Literal"
        )
    if default is None:
        kind = replace(kind, suggested=first) if optional else replace(kind, initial=first)
    parameter = Parameter(declared.name, kind, default, optional)
    return parameter if default is None else replace(parameter, default=parameter.check(default))


def _kind(annotation: Any, default: Any, limits: tuple[Any, Any] | None) -> tuple[Kind | None, Any]:
    """Also a value that is allowed."""
    origin = typing.get_origin(annotation) or annotation
    if origin is Literal:
        return Choice(typing.get_args(annotation)), typing.get_args(annotation)[0]
    size = abs(default) if isinstance(default, int | float) and default else 1
    below = -4 * size if isinstance(default, int | float) and default < 0 else 0
    if origin is float:
        low, high = limits or (below, 4 * size)
        number = Number(slider=(low, high), step=(high - low) / 200)
        return replace(number, minimum=low, maximum=high) if limits else number, low
    if origin is int:
        low, high = limits or (-(2**31), 2**31 - 1)
        slider = limits or (int(below), int(max(4 * size, 16)))
        return Integer(low, high, slider=slider), slider[0]
    return _PLAIN_KINDS.get(origin, (None, None))


def register(operator: Operator) -> None:
    """Replaces a custom operator of the same name."""
    if operator.name in OPERATORS and OPERATORS[operator.name].custom is None:
        raise ArgumentError(f"armlab has an operator {operator.name!r}; choose another name")
    OPERATORS[operator.name] = operator
    _listeners[:] = [reference for reference in _listeners if reference()]
    for reference in list(_listeners):
        if listener := reference():
            listener()


def on_registration(method: Callable[[], None]) -> None:
    """Calls the method after each definition, for as long as its object lives."""
    _listeners.append(weakref.WeakMethod(method))


def custom_of(node: Node) -> Any:
    """The runtime's definition of the node's operator, if that is a custom one."""
    return OPERATORS[node.operator].custom if node.operator in OPERATORS else None


def resolved(node: Node) -> Node:
    """A model's node as a plain node of the custom operator of its name, if there is one."""
    if node.unsupported is None or custom_of(node) is None:
        return node
    operator = OPERATORS[node.operator]
    try:
        options = base64.b64decode(node.parameters.get("custom_options", ""))
    except (TypeError, ValueError):
        raise FormatError("its custom_options are not base64 text") from None
    as_bytes = [p.name for p in operator.parameters if isinstance(p.kind, Bytes)]
    as_values = [p.name for p in operator.parameters if p.name not in as_bytes]
    parameters: dict[str, Any] = dict.fromkeys(as_bytes, options.hex())
    if options and as_values:
        values = _flexbuffer_values(options, as_values)
        if values is None and not as_bytes:
            raise FormatError(
                f"its options are not a FlexBuffers map; for their {len(options)} bytes, give "
                f"__init__ of {operator.name} a parameter of the type bytes"
            )
        parameters |= values or {}
    parameters |= {k: v for k, v in node.parameters.items() if k in (*as_bytes, *as_values)}
    inputs = node.inputs + (None,) * (len(operator.ports) - len(node.inputs))
    if operator.variadic:  # without the scratch tensors, which nothing computes
        inputs = tuple(filter(None, inputs))
    return replace(node, inputs=inputs, parameters=parameters, unsupported=None)


def _flexbuffer_values(options: bytes, keys: list[str]) -> dict[str, Any] | None:
    from flatbuffers import flexbuffers

    try:
        entries = flexbuffers.GetRoot(options).AsMap
        if len(entries) > len(options):
            return None
        held = {entries.Keys[index].AsKey for index in range(len(entries))}
        return {key: entries[key].Value for key in keys if key in held}
    except Exception:  # the library reads without checking, so any error means other bytes
        return None
