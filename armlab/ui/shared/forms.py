"""An operator's parameters, as the browser's forms draw them."""

from typing import Literal, NotRequired, TypedDict, cast

from armlab.graph.operator import Operator

Setting = str | float | bool | list[float] | list[list[float]] | None


class Parameter(TypedDict):
    name: str
    kind: Literal[
        "choice", "integer", "number", "size", "numbers", "shape", "matrix", "padding", "text"
    ]
    default: Setting
    optional: bool
    choices: NotRequired[list[str | float | bool]]
    minimum: NotRequired[float]
    maximum: NotRequired[float]
    step: NotRequired[float]
    slider: NotRequired[tuple[float, float]]
    isLevel: NotRequired[bool]  # its slider spans the values of the node's first input
    suggested: NotRequired[Setting]


def describe_parameters(operator: Operator) -> list[Parameter]:
    return [cast(Parameter, parameter.describe()) for parameter in operator.parameters]
