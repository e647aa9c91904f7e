"""An int8 LSTM stays within two steps of LiteRT's, whatever its parts and its inner scales."""

from itertools import product

import numpy as np
import pytest
from helpers.litert_judge import assert_agrees, litert, load, run

import armlab as al
from armlab.errors import GraphError
from armlab.formats.tflite.writer import Writer

CELLS, FEATURES, TIMES, GAIN = 8, 4, 6, 2**-15
HIDDEN = 1 / 128, -1


def int8_lstm(seed, normalized=True, projected=False, peepholes=False, coupled=False, **changes):
    random, writer = np.random.default_rng(seed), Writer()
    scales = {"sums": 2**-11, "gated": HIDDEN, "cell": 2**-11, "bias": GAIN / 1024}
    scales |= {"state": (1 / 64, 0) if projected else HIDDEN} | changes.pop("scales", {})
    # LiteRT applies only as many peepholes as there are hidden values.
    hidden = 6 if projected and not peepholes else CELLS

    def constant(shape, dtype, low, high, scale):
        return writer.constant(random.integers(low, high, shape).astype(dtype), (scale, 0))

    def gates(*arguments, count=4, present=True):
        return [constant(*arguments) if present and g >= coupled else -1 for g in range(count)]

    bias = 2**24 if normalized else 4000
    inputs = [
        writer.input((1, TIMES, FEATURES), "int8", (1 / 32, 3)),
        *gates((CELLS, FEATURES), "int8", -127, 128, scales.get("weights", 1 / 256)),
        *gates((CELLS, hidden), "int8", -127, 128, 1 / 256),
        *gates(CELLS, "int16", -32767, 32768, 2**-16, count=3, present=peepholes),
        *gates(CELLS, "int32", -bias, bias, scales["bias"]),
        constant((hidden, CELLS), "int8", -127, 128, 1 / 256) if projected else -1,
        constant(hidden, "int32", -4000, 4000, 1) if projected else -1,
        writer.tensor((1, hidden), "int8", scales["state"], is_variable=True),
        writer.tensor((1, CELLS), "int16", (scales["cell"], 0), is_variable=True),
        *gates(CELLS, "int16", 10000, 32768, GAIN, present=normalized),
    ]
    y = writer.output((), "int8", scales.get("result", scales["state"]))
    options = {"table": "UnidirectionalSequenceLSTM", "fused_activation_function": 4} | changes
    layer = writer.operator("UNIDIRECTIONAL_SEQUENCE_LSTM", inputs, [y], **options)
    layer.intermediates = [writer.tensor((0,), "int16", (scales["sums"], 0)) for _ in range(4)]
    layer.intermediates.append(writer.tensor((0,), "int8", scales["gated"]))
    return writer.pack(), random.integers(-128, 128, (2, 1, TIMES, FEATURES), np.int8)


def assert_within_two_steps(**how):
    for seed in range(4):
        data, inputs = int8_lstm(seed, **how)
        plan, theirs = al.compile(load(data)), litert(data)
        for x in inputs:
            assert_agrees(*plan.run(x).values(), theirs(x), f"seed {seed}", steps=2)


@pytest.mark.parametrize("parts", list(product([False, True], repeat=4)), ids=str)
def test_with_each_of_its_parts(parts):
    names = "normalized", "projected", "peepholes", "coupled"
    assert_within_two_steps(**dict(zip(names, parts, strict=True)))


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize(
    "scales",
    [
        {"sums": 2**-15},  # they saturate
        {"sums": 2**-6},
        {"weights": 1 / 32},
        {"bias": 1 / 8192},
        {"cell": 2**-15},
        {"gated": (1 / 200, 10)},
        {"result": (0.5, 7)},
    ],
    ids=str,
)
def test_with_other_scales(scales, normalized):
    assert_within_two_steps(normalized=normalized, scales=scales)


def test_with_its_clips():
    assert_within_two_steps(projected=True, cell_clip=0.6, proj_clip=0.3)


def test_an_activation_that_litert_would_ignore_is_refused():
    with pytest.raises(GraphError, match="in int8 with the activation relu"):
        al.compile(load(int8_lstm(0, fused_activation_function=1)[0]))


def test_litert_as_a_back_end_gets_the_intermediates():
    data, (x, _) = int8_lstm(0)
    np.testing.assert_array_equal(run(load(data), x, backends=["litert"]), litert(data)(x))
