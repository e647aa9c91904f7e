"""Operators that work element by element, and changes of type."""

from functools import partial

import numpy as np

from armlab.errors import GraphError
from armlab.formats.tflite.site import TRANSLATIONS, Call, Held, Site, translates
from armlab.graph.constants import Constant

_WITH_ACTIVATION = {"ADD": "add", "SUB": "subtract", "MUL": "multiply", "DIV": "divide"}
_OF_TWO = {
    "FLOOR_DIV": "floor_divide",
    "MAXIMUM": "maximum",
    "MINIMUM": "minimum",
    "PRELU": "prelu",
    "SQUARED_DIFFERENCE": "squared_difference",
}
_OF_ONE = {
    "ABS": "abs",
    "EXP": "exp",
    "HARD_SWISH": "hard_swish",
    "L2_NORMALIZATION": "l2_normalize",
    "LOG": "log",
    "LOGISTIC": "logistic",
    "NEG": "negative",
    "RELU": "relu",
    "RELU6": "relu6",
    "RSQRT": "rsqrt",
    "SQRT": "sqrt",
    "TANH": "tanh",
}


def _plain(operator: str, count: int, site: Site) -> Call:
    site.refuse_activation()
    return Call(operator, *(site[index] for index in range(count)), quantization=site.quantization)


def _activated(operator: str, site: Site) -> Call:
    activation, quantization = site.activation, site.quantization
    return Call(operator, site[0], site[1], activation=activation, quantization=quantization)


TRANSLATIONS.update({kind: partial(_activated, name) for kind, name in _WITH_ACTIVATION.items()})
TRANSLATIONS.update({kind: partial(_plain, name, 2) for kind, name in _OF_TWO.items()})
TRANSLATIONS.update({kind: partial(_plain, name, 1) for kind, name in _OF_ONE.items()})


def _number(value: float) -> Held:
    return Held("", Constant.of(np.array(value, np.float32)))


@translates("RELU_N1_TO_1")
def _clamp(site: Site) -> Call:
    return Call(
        "add", site[0], _number(0), activation="relu_n1_to_1", quantization=site.quantization
    )


@translates("SQUARE")
def _square(site: Site) -> Call:
    return Call("multiply", site[0], site[0], quantization=site.quantization)


@translates("FLOOR")
def _floor(site: Site) -> Call:
    return Call("floor_divide", site[0], _number(1), quantization=site.quantization)


@translates("LEAKY_RELU")
def _leaky_relu(site: Site) -> Call:
    return Call("leaky_relu", site[0], slope=site.option("alpha"), quantization=site.quantization)


@translates("GELU")
def _gelu(site: Site) -> Call:
    approximate = site.option("approximate", False)
    return Call("gelu", site[0], approximate=approximate, quantization=site.quantization)


@translates("QUANTIZE")
def _quantize(site: Site) -> Call:
    return Call("quantize", site[0], quantization=site.quantization, dtype=site.result.dtype.name)


@translates("DEQUANTIZE")
def _dequantize(site: Site) -> Call | Held:
    x = site[0]
    return x.real if isinstance(x, Held) else Call("dequantize", x)


@translates("DENSIFY")
def _densify(site: Site) -> Held:
    if not isinstance(x := site[0], Held):
        raise GraphError("of anything but a constant")
    return x  # it was expanded as it was read


@translates("CAST")
def _cast(site: Site) -> Call:
    return Call("cast", site[0], dtype=site.result.dtype.name, truncate=True)
