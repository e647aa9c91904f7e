"""Every option of every operator that armlab reads is honoured or refused, and never ignored.

The options come from LiteRT's own schema, which is newer than the binding that armlab reads with.
"""

import re

import numpy as np
import pytest
import tflite
from ai_edge_litert import schema_py_generated as newest
from helpers.litert_judge import EVERY, PLAIN, assert_agrees, load, opinions, run
from helpers.operator_cases import CASES, Case

import armlab as al
from armlab.errors import FormatError, GraphError
from armlab.formats.tflite import schema
from armlab.formats.tflite.context import OperatorContext
from armlab.formats.tflite.tables import Table
from armlab.formats.tflite.translations import TRANSLATIONS
from armlab.formats.tflite.writer import Writer

LSTM = "UNIDIRECTIONAL_SEQUENCE_LSTM"
# With another value, LiteRT needs other operands. test_operators.py tries each value with its own.
CHANGES_OPERANDS = {"GATHER": ["axis"], LSTM: ["time_major"]}
ROW = np.float32([[1, -2, 3, -4]])


def options_of(kind):
    table = schema.options_table(kind)
    defaults = vars(getattr(newest, f"{table}T")()) if table else {}
    return {re.sub("(?=[A-Z])", "_", name).lower(): value for name, value in defaults.items()}


OPTIONS = [(kind, name) for kind in TRANSLATIONS for name in options_of(kind)]


def other_values(default):
    if default is None:
        return [[1], [-1]]
    return {bool: [False, True], float: [0.25, 1.5], int: [1, 2, 4, 5]}[type(default)]


def with_option(kind, dtype, name, value):
    CASES[kind][0](model := Case(kind, dtype, seed=1))
    operator, table = model.graph.operators[0], schema.options_table(kind)
    operator.builtin_options_type = getattr(tflite.BuiltinOptions, table)
    options = vars(operator).setdefault("builtin_options", Table(table))
    if name == "offset":  # LiteRT is safe only if the lengths stay inside the tensor
        vars(options).update(end_mask=0, ellipsis_mask=0, new_axis_mask=0, shrink_axis_mask=0)
        for index, number in zip(operator.inputs[1:], (0, 1, 1), strict=True):
            buffer = model.model.buffers[model.graph.tensors[index].buffer]
            buffer.data = np.full(buffer.data.size // 4, number, "i4").view("uint8")
    if name == "quant_spec":
        options._numbered[schema.QUANT_SPEC_FIELD] = np.ones(1, np.uint8)
    else:
        setattr(options, name, value)
    return model


def test_each_case_uses_the_table_that_armlab_expects():
    for kind in TRANSLATIONS.keys() - {"DENSIFY"}:
        CASES[kind][0](model := Case(kind, CASES[kind][1][0], seed=1))
        table = vars(model.graph.operators[0]).get("builtin_options")
        assert table is None or table._kind == schema.options_table(kind), kind
    assert len(OPTIONS) > 80


@pytest.mark.parametrize(("kind", "name"), OPTIONS)
def test_a_changed_option_is_refused_or_gives_literts_result(kind, name, monkeypatch):
    asked, read = set(), OperatorContext.option
    monkeypatch.setattr(OperatorContext, "option", lambda *a: asked.add(a[1]) or read(*a))
    for value in other_values(options_of(kind)[name]):
        model = with_option(kind, CASES[kind][1][0], name, value)
        try:
            ours = run(load(model.pack()), *model.arrays, threads=1)
        except al.ArmlabError:
            continue
        if name in CHANGES_OPERANDS.get(kind, ()):
            continue
        theirs = opinions(model.pack(), model.arrays, EVERY if model.asks_xnnpack else PLAIN)
        for result, expected in zip(ours, theirs, strict=True):
            assert_agrees(result, expected, f"{name}={value}", **model.tolerance)
    assert name in asked


def softmax(table="Softmax", **options):
    writer = Writer()
    x, y = writer.input(ROW.shape, "float32"), writer.output(ROW.shape, "float32")
    return writer, writer.operator("SOFTMAX", [x], [y], table, **options)


def test_an_option_that_is_newer_than_armlab_is_refused():
    writer, operator = softmax(beta=1.0)
    operator.builtin_options._numbered[3] = np.int32(2)
    with pytest.raises(GraphError, match=r"SOFTMAX \(with the option field_3\)"):
        al.compile(load(writer.pack()))


def test_another_operators_options_are_refused():
    with pytest.raises(FormatError, match="another operator's options, LeakyReluOptions"):
        load(softmax("LeakyRelu", alpha=0.5)[0].pack())


@pytest.mark.parametrize("seed", range(24))
def test_a_slice_adds_its_offset_after_its_mask_and_its_wrap(seed):
    random, writer = np.random.default_rng(seed), Writer()
    x = np.arange(48, dtype="f4").reshape(8, 6)
    steps = random.choice([-2, -1, 1, 2], 2)
    starts = random.integers(2, 4, 2) - np.array(x.shape) * random.integers(0, 2, 2)
    lists = [writer.constant(np.int32(each)) for each in (starts, 2 * np.sign(steps), steps)]
    masks = {"begin_mask": int(random.integers(4))}  # with an end mask LiteRT overruns its output
    given, y = [writer.input(x.shape, "float32"), *lists], writer.output((), "float32")
    writer.operator("STRIDED_SLICE", given, [y], "StridedSlice", offset=True, **masks)
    (expected,) = opinions(writer.pack(), [x])
    assert_agrees(*run(load(writer.pack()), x), expected, "the slice", share=0)


def hybrid(kind, dtype):
    """The operator's float case, with its weights in 8 bits."""
    CASES[kind][0](model := Case(kind, "float32", seed=2))
    places = [*range(1, 12), 16] if kind == LSTM else [1]
    for index in {model.graph.operators[0].inputs[place] for place in places} - {-1}:
        tensor = model.graph.tensors[index]
        buffer = model.model.buffers[tensor.buffer]
        real = buffer.data.view("f4")
        scale = float(np.abs(real).max()) / 127
        buffer.data = np.rint(real / scale).astype("int8").view("uint8")
        tensor.type = getattr(tflite.TensorType, dtype.upper())
        tensor.quantization = Table("QuantizationParameters", scale=[scale], zero_point=[0])
    return model


@pytest.mark.parametrize(
    "kind",
    ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV", "FULLY_CONNECTED", LSTM],
)
def test_dynamic_range_weights_typed_uint8_are_signed(kind):
    CASES[kind][0](real := Case(kind, "float32", seed=2))
    signed, unsigned = (run(load(hybrid(kind, t).pack()), *real.arrays) for t in ("int8", "uint8"))
    np.testing.assert_array_equal(unsigned, signed)
    assert_agrees(unsigned[0], run(load(real.pack()), *real.arrays), kind, share=0.05)


def test_litert_too_reads_those_weights_as_signed():
    model = hybrid("FULLY_CONNECTED", "uint8")
    (expected,) = opinions(model.pack(), model.arrays)
    assert_agrees(*run(load(model.pack()), *model.arrays), expected, "uint8", share=0.05)


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("kind", ["FULLY_CONNECTED", "CONV_2D"])
def test_a_bias_may_be_a_row(kind, dtype):
    for seed in range(4):
        CASES[kind][0](model := Case(kind, dtype, seed))
        expected = run(load(model.pack()), *model.arrays)
        bias = next(each for each in model.graph.tensors[1:3] if len(each.shape) == 1)
        bias.shape = [1, *bias.shape]
        if bias.quantization:
            bias.quantization.quantized_dimension = 1
        np.testing.assert_array_equal(run(load(model.pack()), *model.arrays), expected)
