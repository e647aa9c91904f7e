"""Example operands whose results are worth looking at.

The test matrix wants numbers over a type's whole range, but those would open many operators
saturated. So the Explorer runs a few tamer variants, and takes the first that gives a clear result.
"""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArmlabError
from armlab.explain.sample_run import SampleRun
from armlab.explain.samples import Form, Sample, make_sample, usual_forms
from armlab.graph.example import Operand
from armlab.graph.operator import Operator
from armlab.graph.parameters import ScaleAndZeroPoint

Maker = Callable[[Operator, Form, int], Sample]

TOLERATED = 0.1  # the share of a result that may be saturated
_GAINS = (1 / 3, 1 / 6, 1 / 18, 1 / 60, 100)
_SEEDS = 4
_WILD = 1e6  # a float past this has all but overflowed, from operands so small


@functools.cache
def offered_forms(operator: Operator) -> Mapping[str, Form]:
    """A small form in each type that it takes. The Explorer opens on the first."""
    forms = dict(usual_forms(operator))
    usual = next(iter(forms.values()))
    preferred = [usual.type, "float32", "quantised int8", "uint8"]
    hints = operator.example.operands(usual.height, usual.width, 1).values()
    has_real_span = any(
        isinstance(each, Operand) and each.span and not each.dtype for each in hints
    )
    if has_real_span or any(isinstance(p.kind, ScaleAndZeroPoint) for p in operator.parameters):
        preferred.insert(0, "float32")
    form = usual._replace(type="complex64")
    if operator.family == "Spectra" and make_sample(operator, form).fits():
        forms[form.type] = form
        preferred.insert(0, form.type)
    tried = [name for name in dict.fromkeys(preferred) if name in forms]
    best = _clearest(clear_sample(operator, forms[name]) for name in tried)[0]
    return {tried[best]: forms[tried[best]]} | forms


def clear_sample(operator: Operator, form: Form, make: Maker = make_sample) -> Sample:
    return _clearest(_variants(operator, form, make))[1]


def unclear_share(sample: Sample) -> float:
    """How much of the first result tells nothing, from 0 to 1."""
    try:
        results = [each.numpy() for each in SampleRun(sample).results.values()]
    except ArmlabError:
        return 0  # other numbers would be refused too
    result, first = results[0], next(iter(sample.operands.values()))
    values, counts = np.unique(result, return_counts=True)
    is_copy = first is not None and len(results) == 1 and np.array_equal(result, first.array)
    is_wild = values.dtype.kind == "f" and not (np.abs(values.astype(float)) < _WILD).all()
    if is_copy or is_wild or len(values) == 1 < result.size:
        return 1
    if result.dtype.kind not in "iu" or result.size == 1:
        return 0
    if len(values) == 2:  # a mask is all at the limits, and is clear if it has enough of both
        return float(counts.min() < result.size / 20)
    limits = np.iinfo(result.dtype)
    return float(((result == limits.max) | (result == limits.min) & (limits.min < 0)).mean())


def _clearest(samples: Iterator[Sample]) -> tuple[int, Sample]:
    """The first that is clear enough, or else the clearest, and its number."""
    seen = []
    for number, sample in enumerate(samples):
        if (share := unclear_share(sample)) <= TOLERATED:
            return number, sample
        seen.append((share, number, sample))
    return min(seen)[1:]


def _variants(operator: Operator, form: Form, make: Maker) -> Iterator[Sample]:
    yield (first := make(operator, form, 0))
    yield from (_amplified(first, form, gain) for gain in _GAINS)
    # A picture gets the parameters of a new node, with which some operators do nothing.
    if (other := replace(first, parameters=make_sample(operator, form).parameters)).fits():
        yield other
    yield from (make(operator, form, seed) for seed in range(1, _SEEDS))


def _amplified(sample: Sample, form: Form, gain: float) -> Sample:
    """Operands with a type of their own, such as indices, stay as they are."""
    operands = dict(sample.operands)
    for name, values in operands.items():
        if values and form.type.endswith(values.array.dtype.name) and values.array.dtype != bool:
            zero = values.quantization.zero_point if values.quantization else 0
            operands[name] = values._replace(array=_times(values.array, gain, zero))
    return replace(sample, operands=operands)


def _times(array: NDArray[Any], gain: float, zero: Any) -> NDArray[Any]:
    scaled = (array.astype(np.result_type(array, np.float64)) - zero) * gain + zero
    if array.dtype.kind in "iu":
        limits = np.iinfo(array.dtype)
        return np.asarray(np.ceil(scaled).clip(limits.min, limits.max), array.dtype)
    return np.asarray(scaled.round(2), array.dtype)
