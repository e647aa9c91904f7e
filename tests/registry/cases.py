"""The cases that every operator is tried on, from its definition alone."""

from dataclasses import replace

import numpy as np

from armlab.explain.samples import TYPES, Form, make_sample, usual_forms
from armlab.graph.operator import OPERATORS

NAMES = sorted(OPERATORS)
COMMON_TYPES = ("uint8", "float32", "quantised int8")
# Height, width and channels. The wide ones fill a vector on any processor, and leave a tail.
SIZES = [
    (1, 1, None),
    (1, 1, 3),
    (5, 7, 1),
    (2, 1, 2),
    (7, 67, None),
    (9, 35, 3),
    (6, 34, 4),
    (3, 5, 5),
]


def usual_sample(name):
    operator = OPERATORS[name]
    return make_sample(operator, next(iter(usual_forms(operator).values())))


def samples(name):
    """Each type at the example's size, and the common ones at each of SIZES.

    The others mostly convert and then run the same kernels, so they share the sizes out.
    """
    operator = OPERATORS[name]
    usual, seen = usual_forms(operator), set()
    for number, kind in enumerate(TYPES):
        yield make_sample(operator, usual.get(kind, Form(kind, *operator.example.size, None)))
        sizes = SIZES if kind in COMMON_TYPES else SIZES[number % 4 :: 4]
        for seed, size in enumerate(sizes if kind in usual else ()):
            sample = make_sample(operator, Form(kind, *size), seed)
            if label(sample) not in seen:  # an example may have operands of one size only
                seen.add(label(sample))
                yield sample


def variations(sample, generator):
    """The sample with one parameter changed, for each choice and a few numbers."""
    for parameter in sample.operator.parameters:
        described, now = parameter.describe(), sample.parameters[parameter.name]
        values = [*described.get("choices", ()), described.get("suggested")]
        if described["kind"] in ("number", "integer"):
            low, high = described.get("slider") or (described["minimum"], described["maximum"])
            steps = (min(high, max(low, 0) + 8) - low) / described["step"]
            values += (low + described["step"] * generator.integers(steps + 1, size=2)).tolist()
        elif described["kind"] in ("numbers", "size"):
            values += [(2, 3), (0.03, 7)]
        for value in values:
            if (value := value if value is None else parameter.kind.convert(value)) not in (
                None,
                now,
            ):
                cleared = {parameter.kind.replaces: None} if parameter.kind.replaces else {}
                changed = {**sample.parameters, **cleared, parameter.name: value}
                yield replace(sample, parameters=changed)


def label(sample):
    operands = {name: values and values.info for name, values in sample.operands.items()}
    return f"{sample.operator.name} of {operands} with {sample.parameters}"


def assert_close(ours, expected, sample, levels=1):
    """Floats to within the last bits of the largest, and integers to within `levels`."""
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype), label(sample)
    if ours.dtype.kind in "fc":
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        levels = float(largest) * max(2e-5, float(np.finfo(ours.dtype).eps))
    wide = np.promote_types(ours.dtype, float)
    np.testing.assert_allclose(
        ours.astype(wide), expected.astype(wide), rtol=0, atol=levels, err_msg=label(sample)
    )
