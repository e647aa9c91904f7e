"""Seeded operands and parameters to try an operator on, from its definition."""

import functools
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArmlabError
from armlab.graph.example import Operand
from armlab.graph.operator import Operator
from armlab.graph.parameters import ScaleAndZeroPoint
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.primitives import Term
from armlab.runtime.stepping.workspace import POISON

_QUANTIZATIONS = {
    "int8": Quantization(0.02, 3),
    "uint8": Quantization(0.02, 125),
    "int16": Quantization(1e-4, 0),
}
_RESULT_SCALE = 5  # times the operands'
_PLAIN_TYPES = "uint8 float32 int8 uint16 int16 float16 int32 uint32 int64 uint64 bool"
TYPES = (*_PLAIN_TYPES.split(), *(f"quantised {name}" for name in _QUANTIZATIONS))


class Form(NamedTuple):
    """The main operand's type, one of TYPES, and size. With no channels, it has no such axis."""

    type: str
    height: int
    width: int
    channels: int | None


class Values(NamedTuple):
    array: NDArray[Any]
    quantization: Quantization | None = None
    layout: str | None = None

    @property
    def info(self) -> TensorInfo:
        return TensorInfo(
            self.array.shape, self.array.dtype, layout=self.layout, quantization=self.quantization
        )

    def tensor(self, name: str, backend: str = "cpu", padding: tuple[int, ...] = ()) -> Tensor:
        """A copy. Its padding holds bytes that would stand out in any result that read them."""
        info = self.info
        if padding:  # without a layout, it would go round the columns and the channels
            layout = self.layout or {3: "HWC", 4: "NHWC"}.get(self.array.ndim)
            info = self._replace(layout=layout).info.extend_padding(*padding)
        tensor = Tensor(info, backend, name=name)
        tensor.import_memory(bytearray([POISON]) * tensor.info.nbytes)
        tensor.copy_from(self.array)
        return tensor


@dataclass(frozen=True)
class Sample:
    operator: Operator
    operands: Mapping[str, Values | None]  # by port, or by any names for a list
    parameters: Mapping[str, Any]

    def lower(self) -> tuple[Term, ...]:
        terms = [values and Term(values.info) for values in self.operands.values()]
        return self.operator.lower(terms, self.parameters)

    def fits(self) -> bool:
        with suppress(ArmlabError):
            return bool(self.lower())
        return False

    def tensors(self, backend: str = "cpu", padding: tuple[int, ...] = ()) -> list[Tensor | None]:
        """`padding` goes round the first."""
        return [
            values and values.tensor(name, backend, () if port else padding)
            for port, (name, values) in enumerate(self.operands.items())
        ]

    def with_result_scale(self) -> "Sample":
        """Sets the result's quantisation, if that is what it lacks."""
        first = next(iter(self.operands.values()))
        if first and (given := first.quantization) and given.axis is None and not self.fits():
            pair = round(float(np.array(given.scale)) * _RESULT_SCALE, 9), given.zero_point
            for name in _result_quantizations(self.operator):
                if self.parameters[name] is None:
                    return replace(self, parameters={**self.parameters, name: pair})
        return self


def make_sample(operator: Operator, form: Form, seed: int = 0) -> Sample:
    """The operator may well refuse it."""
    example, generator = operator.example, np.random.default_rng(seed)
    hints = example.operands(form.height, form.width, form.channels or 1)
    names = operator.ports
    if operator.variadic:
        names = tuple(hints) or tuple(f"{operator.ports[0]}{number}" for number in (0, 1))
    operands: dict[str, Values | None] = dict.fromkeys(names)
    for name in names:
        if name in hints or name not in operator.optional_ports:
            hint = hints.get(name)
            operand = hint if isinstance(hint, Operand) else Operand(hint)
            operands[name] = _draw(operand, form, generator)
    parameters = {parameter.name: parameter.initial() for parameter in operator.parameters}
    parameters = operator.check_parameters({**parameters, **example.parameters})
    return Sample(operator, operands, parameters).with_result_scale()


@functools.cache
def usual_forms(operator: Operator) -> Mapping[str, Form]:
    """A small form in each type that it takes, the most usual first."""
    example, forms = operator.example, {}
    # An operator of networks, which can quantise its result, is plainest on real numbers.
    usual = "float32" if _result_quantizations(operator) else "uint8"
    for name in sorted(TYPES, key=lambda name: name != usual):
        tried = (Form(name, *example.size, channels) for channels in (example.channels, 3))
        if form := next((form for form in tried if make_sample(operator, form).fits()), None):
            forms[name] = form
    # A custom operator may refuse them all, and then says why.
    return forms or {usual: Form(usual, *example.size, example.channels)}


def _result_quantizations(operator: Operator) -> list[str]:
    return [
        p.name for p in operator.parameters if p.optional and isinstance(p.kind, ScaleAndZeroPoint)
    ]


def _draw(operand: Operand, form: Form, generator: np.random.Generator) -> Values:
    image = (form.height, form.width, *([form.channels] if form.channels else []))
    shape = image if operand.shape is None else operand.shape
    quantized, _, dtype = (operand.dtype or form.type).rpartition(" ")
    if operand.is_bias and quantized:
        return Values(generator.integers(-2000, 2000, shape, np.int32))
    if dtype == "complex64":
        real, imaginary = generator.uniform(-2.5, 2.5, (2, *shape)).round(1)
        return Values(np.asarray(real + 1j * imaginary, dtype))
    if quantized or np.dtype(dtype).kind == "f":
        reals = np.asarray(generator.uniform(*(operand.span or (-2.5, 2.5)), shape).round(1))
        reals = np.sort(reals) if operand.is_sorted else reals
        quantization = _QUANTIZATIONS.get(dtype, Quantization(1)) if quantized else None
        array = quantization.quantize(reals, dtype) if quantization else reals.astype(dtype)
        return Values(array, quantization)
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    lowest, highest = operand.span or (-40_000, 70_000)
    bounds = max(low, math.floor(lowest)), min(high, math.ceil(highest))
    return Values(generator.integers(*bounds, shape, endpoint=True).astype(dtype))
