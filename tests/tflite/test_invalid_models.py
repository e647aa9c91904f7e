"""A model that is wrong is told apart from one that needs an operator which armlab lacks."""

import numpy as np
import pytest
from helpers.litert_judge import load

import armlab as al
from armlab.errors import GraphError
from armlab.formats.tflite.writer import Writer

IMAGE = (1, 4, 4, 3)
FILTERS = np.ones((2, 3, 3, 3), "f4")
WINDOW = {"table": "Conv2D", "stride_h": 1, "stride_w": 1}


def model(kind, *constants, shape=IMAGE, dtype="float32", result=((), "float32"), **options):
    writer = Writer()
    given = [writer.input(shape, dtype), *map(writer.constant, constants)]
    writer.operator(kind, given, [writer.output(*result, name="y")], **options)
    return writer


def reading_nothing():
    writer = model("NEG")
    writer.graph.operators[0].inputs = [writer.tensor(IMAGE, "float32", name="lost")]
    return writer


INVALID = {
    "at least 3 rows high": model("CONV_2D", FILTERS, shape=(1, 2, 2, 3), padding=1, **WINDOW),
    "image of 4 channels": model("CONV_2D", FILTERS, shape=(1, 4, 4, 4), **WINDOW),
    "the bias must be": model("CONV_2D", FILTERS, np.ones(5, "f4"), **WINDOW),
    "stride must be": model("CONV_2D", FILTERS, table="Conv2D"),
    "padding is 7": model("CONV_2D", FILTERS, padding=7, **WINDOW),
    "function is 9": model("CONV_2D", FILTERS, fused_activation_function=9, **WINDOW),
    "mixes the types float32 and int8": model("CONV_2D", FILTERS, dtype="int8", **WINDOW),
    "mixes the types float32 and int32": model("ADD", [1]),
    "broadcast": model("ADD", np.ones(5, "f4")),
    "do not fill": model("RESHAPE", [5, 5]),
    "one may be -1": model("RESHAPE", [-1, -1]),
    "no axis 4": model("MEAN", [4]),
    "each of the 4 axes once": model("TRANSPOSE", [0, 0, 1, 2]),
    "not negative": model("PAD", [[0, -1]] * 4),
    "must not be 0": model("STRIDED_SLICE", [0], [1], [0]),
    "index 9 is outside": model("GATHER", [9]),
    "indices must be integers": model("GATHER", np.ones(1, "f4")),
    "may differ on axis 0 only": model("CONCATENATION", FILTERS),
    "values_count is 3": model("PACK", table="Pack", values_count=3),
    "its output is int32": model("SOFTMAX", result=((), "int32")),
    "nothing before it computes its input 'lost'": reading_nothing(),
}


@pytest.mark.parametrize("cause", INVALID)
def test_an_invalid_model_is_refused_with_its_cause(cause):
    with pytest.raises(al.ArmlabError, match=cause) as raised:
        al.compile(load(INVALID[cause].pack()))
    assert "lacks" not in str(raised.value)


UNSUPPORTED = {
    "fused activation tanh": model("CONV_2D", FILTERS, fused_activation_function=4, **WINDOW),
    "stride must be": model("CONV_2D", FILTERS, **WINDOW | {"stride_h": 2000}),
    "finite number": model("PADV2", [[0, 1]] * 4, np.array(np.nan, "f4")),
    "no elements": model("SLICE", [0] * 4, [1, 0, 4, 3], result=((1, 0, 4, 3), "float32")),
    "uint32": model("ADD", np.ones(1, "uint32"), dtype="uint32", result=((), "uint32")),
}


@pytest.mark.parametrize("reason", UNSUPPORTED)
def test_a_valid_model_past_armlabs_limits_names_the_operator(reason):
    with pytest.raises(GraphError, match=rf"operators that armlab lacks:\n.*{reason}"):
        al.compile(load(UNSUPPORTED[reason].pack()))


def test_a_node_after_an_unsupported_one_is_not_blamed_for_its_missing_shape():
    writer = model("SIGN")
    given = [writer.graph.outputs.pop(), writer.constant(FILTERS)]
    writer.operator("CONV_2D", given, [writer.output((), "float32")], **WINDOW)
    with pytest.raises(GraphError, match=r"lacks:\n  SIGN, in 1 node$"):
        al.compile(load(writer.pack()))
