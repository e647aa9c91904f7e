"""Odd, unsupported and damaged files."""

import io
import zipfile
from functools import partial
from importlib.resources import files

import numpy as np
import pytest
from helpers.litert_judge import assert_agrees, litert, load, run
from helpers.operator_cases import sparse_model

import armlab as al
from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.schema import EXTERNAL_BUFFER_FIELD
from armlab.formats.tflite.writer import Writer
from armlab.graph.graph import structure_of
from armlab.graph.metadata import Metadata, TensorMetadata

DIGITS = (files("armlab.formats.samples") / "digits_int8.tflite").read_bytes()
ROW = np.float32([[1, -2, 3, -4]])


def chain(*kinds, names=()):
    """One float operator after another."""
    writer, names = Writer(), [*names, *[None] * (len(kinds) + 1)]
    x = writer.input(ROW.shape, "float32", name=names[0])
    for kind, name in zip(kinds, names[1:], strict=False):
        writer.operator(kind, [x], [x := writer.tensor(ROW.shape, "float32", name=name)])
    writer.graph.outputs = [x]
    return writer


def product(writer, weights):
    x, y = writer.input(ROW.shape, "float32"), writer.output((), "float32")
    writer.operator("FULLY_CONNECTED", [x, weights, -1], [y], "FullyConnected")
    return load(writer.pack())


@pytest.mark.parametrize("name", ["digits.tflite", "DIGITS.TFLite", "chiffres é.bin", "model.json"])
def test_a_model_is_known_by_its_content(name, tmp_path):
    (tmp_path / name).write_bytes(DIGITS)
    assert al.load(tmp_path / name).labels == {"probabilities": tuple("0123456789")}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b"PK\x03\x04" + bytes(40), "ZIP archive"),
        (bytes(range(40)), "not a TensorFlow Lite model"),
        (DIGITS[:9000], "cut short"),
        (DIGITS[:-20], "labels.txt.*cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named_with_the_cause(data, cause, tmp_path):
    (tmp_path / "Wrong.TFLITE").write_bytes(data)
    with pytest.raises(FormatError, match=f"Wrong.TFLITE.*{cause}"):
        al.load(tmp_path / "Wrong.TFLITE")


@pytest.mark.parametrize("unset", ["builtin_code", "deprecated_builtin_code"])
def test_either_field_may_hold_the_opcode(unset):
    writer = chain("RELU")
    setattr(writer.model.operator_codes[0], unset, 0)
    assert run(load(writer.pack()), ROW)[0].tolist() == [[1, 0, 3, 0]]


def test_empty_repeated_and_unprintable_names_become_names_of_their_own():
    names = ["x", "", "y", "y_2", "a\nb", "x", "y"]
    plan = al.compile(load(chain(*["NEG"] * 6, names=names).pack()), watch="all")
    assert plan.run(x=ROW)["y"].tolist() == ROW.tolist()
    assert list(plan.watched) == ["x", "tensor", "y_3", "y_2", "a?b", "x_2", "y"]


def test_an_output_may_be_an_input_a_constant_or_listed_twice():
    writer = chain("NEG", names=["x", "y"])
    writer.graph.outputs += [0, writer.constant([7], name="seven"), 1]
    results = al.compile(load(writer.pack())).run(ROW)
    np.testing.assert_equal(results, {"y": -ROW, "x": ROW, "seven": [7], "y_2": -ROW})


def test_a_move_keeps_raw_integers_under_the_scale_that_the_file_gives():
    writer = Writer()
    x, moved = writer.input((2,), "int8", (1, 0)), writer.tensor((2,), "int8", (0.5, 1))
    writer.operator("RESHAPE", [x, writer.constant([2])], [moved])
    writer.operator("DEQUANTIZE", [moved], [writer.output((2,), "float32")])
    assert run(load(writer.pack()), np.int8([3, 5]))[0].tolist() == [1, 2]


@pytest.mark.parametrize("kind", ["float16", "dynamic range", "int4", "computed"])
def test_weights_are_folded_into_one_float_constant(kind):
    writer, raw = Writer(), np.int8([[1, -2, 3, -8], [7, 0, -1, 4]])
    by_channel = ([0.5, 0.25], 0, 0)
    if kind == "dynamic range":
        weights = writer.constant(raw, by_channel)
    elif kind == "int4":
        nibbles = raw.ravel()[::2] & 15 | raw.ravel()[1::2] << 4
        weights = writer.constant(nibbles, by_channel, shape=raw.shape, dtype="int4")
    else:
        real, weights = raw * [[0.5], [0.25]], writer.tensor(raw.shape, "float32")
        if kind == "float16":
            writer.operator("DEQUANTIZE", [writer.constant(real.astype("f2"))], [weights])
        else:
            given = [writer.constant(real.T.astype("f4")), writer.constant([1, 0])]
            writer.operator("TRANSPOSE", given, [weights])
    graph = product(writer, weights)
    (constant,) = structure_of(graph).constants.values()
    assert (constant.info.dtype, len(structure_of(graph).nodes)) == ("float32", 1)
    assert run(graph, ROW)[0].tolist() == [[23, -3]]


def test_sparse_weights_are_expanded():
    (dense,) = run(load(sparse_model()))
    assert dense.tolist() == [[0, 0, 1, 2], [0, 0, 3, 4], [5, 6, 9, 10], [7, 8, 11, 12]]
    assert dense.tolist() == litert(sparse_model())()[0].tolist()


@pytest.mark.parametrize(
    "wrong", [{"indices": (1, 0, 2)}, {"segments": (0, 4, 3)}, {"segments": ()}]
)
def test_sparse_indices_are_checked(wrong):
    with pytest.raises(FormatError, match="sparse indices"):
        load(sparse_model(**wrong))


def test_a_large_models_weights_lie_after_the_flatbuffer():
    writer = Writer()
    writer.operator("NEG", [writer.constant(ROW)], [writer.output((), "float32")])
    buffer = writer.model.buffers[1]
    buffer.data, buffer.offset, buffer.size = None, 1024, ROW.nbytes
    assert (
        run(load(writer.pack().ljust(1024, b"\0") + ROW.tobytes()))[0].tolist() == (-ROW).tolist()
    )


@pytest.mark.parametrize("text", ["a\nb c\né\n=d", "\ufeffa\r\nb c\r\né\r\n=d\r\n\r\n"])
@pytest.mark.parametrize("described", [False, True])
def test_labels_read_the_same_however_they_were_saved(text, described, tmp_path):
    writer = chain("NEG", names=["x", "y"])
    if described:
        tensors = {"x": TensorMetadata(mean=(1.5,), std=(2,)), "y": TensorMetadata(labels=("?",))}
        writer.describe(Metadata(name="Négateur", tensors=tensors))
    load(writer.pack({"labels.txt" if described else "LABELS.TXT": text})).save(
        tmp_path / "saved.json"
    )
    graph = al.load(tmp_path / "saved.json")
    assert graph.labels == {"y": ("a", "b c", "é", "=d")}
    assert graph.metadata.name == "Négateur" * described
    assert graph.metadata.tensor("x").mean == (1.5,) * described


def test_a_model_whose_labels_were_stripped_opens():
    assert load(DIGITS[: DIGITS.index(b"PK\x03\x04")]).labels == {}


def unsupported_model():
    writer = chain("NEG", "SIGN", "RELU", "SIGN", "CEIL")
    x, middle = writer.graph.outputs.pop(), writer.tensor((2, 2), "int8", (0.5, 3), "middle")
    writer.operator("add", [x, -1], [middle], custom=b"\x00\xffvendor")
    writer.operator("DEQUANTIZE", [middle], [real := writer.tensor((), "float32")])
    shape = writer.input((1,), "int32")
    writer.operator("RESHAPE", [real, shape], [flat := writer.tensor((4,), "float32")])
    last = writer.output((4,), "float32", name="last")
    writer.operator(
        "LOCAL_RESPONSE_NORMALIZATION", [flat], [last], "LocalResponseNormalization", radius=3
    )
    writer.operator("HASHTABLE", [], [writer.tensor((), "resource")])
    writer.operator("HASHTABLE_IMPORT", [], [])
    return load(writer.pack())


def test_compiling_names_every_unsupported_operator_at_once():
    with pytest.raises(GraphError) as raised:
        al.compile(unsupported_model())
    assert [line.strip() for line in str(raised.value).splitlines()[1:]] == [
        "SIGN, in 2 nodes",
        "CEIL, in 1 node",
        "add, in 1 node",
        "RESHAPE (its input 1 must be a constant, or follow from shapes alone), in 1 node",
        "LOCAL_RESPONSE_NORMALIZATION, in 1 node",
        "HASHTABLE, in 1 node",
        "HASHTABLE_IMPORT, in 1 node",
    ]


def test_unsupported_operators_keep_their_options_and_types_when_saved(tmp_path):
    unsupported_model().save(tmp_path / "saved.json")
    graph = al.load(tmp_path / "saved.json")
    nodes = structure_of(graph).nodes
    assert nodes == structure_of(unsupported_model()).nodes
    assert nodes["last"].parameters["radius"] == 3
    assert nodes["middle"].parameters["custom_options"] == "AP92ZW5kb3I="
    assert nodes["middle"].unsupported.types[0].quantization == al.Quantization(0.5, 3)
    assert graph.outputs["last"].shape == (4,)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda w: setattr(w.model, "version", 4), "schema version is 4"),
        (lambda w: setattr(w.model, "subgraphs", []), "no graph"),
        (lambda w: setattr(w.graph.operators[0], "inputs", [9]), "names tensor 9"),
        (lambda w: setattr(w.graph.operators[0], "inputs", []), "lacks its input 0"),
        (lambda w: setattr(w.graph.operators[0], "outputs", [0]), "gets its value twice"),
        (lambda w: setattr(w.graph.operators[0], "opcode_index", 5), "operator code 5"),
        (lambda w: setattr(w.graph.tensors[0], "buffer", 7), "buffer 7"),
        (lambda w: w.output((1,), "int8", name="lost"), "computes the output 'lost'"),
        (lambda w: w.constant(ROW, shape=(9,)), "takes 36 bytes, but its buffer has 16"),
        (lambda w: w.constant(ROW, shape=(2**15, 2**15)), "weights unpack to over"),
    ],
)
def test_a_file_that_contradicts_itself_is_refused(spoil, cause):
    spoil(writer := chain("NEG"))
    with pytest.raises(FormatError, match=cause):
        load(writer.pack())


def joined_with_relu(writer):
    x, y = writer.input(ROW.shape, "float32"), writer.output((), "float32")
    writer.operator("CONCATENATION", [x, x], [y], "Concatenation", fused_activation_function=1)


def quantised_to_four_bits(writer):
    x = writer.input(ROW.shape, "float32")
    writer.operator("QUANTIZE", [x], [writer.output(ROW.shape, "int4", (0.1, 0))])


def with_weights_in_another_file(writer):
    dense_layer(writer)
    writer.graph.tensors[-1]._numbered[EXTERNAL_BUFFER_FIELD] = np.uint32(1)


def dense_layer(writer, options=(), **fields):
    x, y = writer.input(ROW.shape, "float32"), writer.output((), "float32")
    weights = writer.constant(ROW, **fields)
    writer.operator("FULLY_CONNECTED", [x, weights], [y], "FullyConnected", **dict(options))


@pytest.mark.parametrize(
    ("write", "reason"),
    [
        (joined_with_relu, "fused activation relu"),
        (quantised_to_four_bits, "holds int4"),
        (partial(dense_layer, dtype="uint4"), "holds uint4"),
        (with_weights_in_another_file, "lie in another file"),
        (partial(dense_layer, options={"quant_spec": [1]}), "quantisation spec"),
    ],
)
def test_no_field_that_changes_a_result_is_ignored(write, reason):
    write(writer := Writer())
    with pytest.raises(GraphError, match=reason):
        al.compile(load(writer.pack()))


@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (zipfile.ZIP_DEFLATED, "labels are past the limit"),
        (zipfile.ZIP_BZIP2, "stored or deflated"),
    ],
)
def test_labels_past_the_limit_are_refused(method, cause):
    file = io.BytesIO(chain("NEG").pack())
    with zipfile.ZipFile(file, "a", method) as archive:
        archive.writestr("labels.txt", bytes(2**24 + 1))
    with pytest.raises(FormatError, match=cause):
        load(file.getvalue())


def test_agreement_is_really_checked():
    with pytest.raises(AssertionError, match="off by 2"):
        assert_agrees(np.int8([1]), [np.int8([3])], "a layer")
