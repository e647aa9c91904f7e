"""ONNX files that are damaged, hostile, in several parts, or beyond what armlab runs."""

import sys

import numpy as np
import onnx
import pytest
from helpers.onnx_models import IMAGE, Model

import armlab as al
from armlab.errors import FormatError
from armlab.formats import hub
from armlab.formats.registry import read_graph

LAYER = Model("float[1,40] x", "y = MatMul(x, W(40,30))")
ONES = np.ones((1, 40), "float32")


def refusal(proto):
    with pytest.raises(FormatError, match=r"^cannot open 'a\.onnx': ") as caught:
        read_graph(proto.SerializeToString(), "a.onnx")
    return str(caught.value)


def test_every_shorter_file_is_refused():
    data = LAYER.pack()
    for length in [*range(60), *range(60, len(data) - 30, 97)]:
        with pytest.raises(FormatError, match=r"cannot open 'a\.onnx': it .*(damaged|cut short)"):
            read_graph(data[:length], "a.onnx")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("a = Relu(y); y = Relu(a)", "cycle: "),
        ("y = Relu(nothing)", "nothing in the file gives its input 'nothing'"),
        ("y = Relu(x); y = Tanh(x)", "'y' gets its value twice"),
        ("a = Relu(x)", "nothing in it computes the output 'y'"),
        ("y = Add(x)", "its input 2 is missing"),
        ("y = Concat<axis=1.5>(x, x)", "'axis' has the wrong type"),
        ("y = MaxPool<kernel_shape=[2,2], strides=[0,1]>(x)", "must be positive"),
    ],
)
def test_a_graph_that_makes_no_sense_is_refused(body, message):
    assert message in refusal(Model(IMAGE, body).proto())


def test_nodes_may_come_in_any_order():
    graph = Model("float[2] x", "y = Neg(a); a = Relu(x)").load()
    assert al.compile(graph).run(np.float32([-1, 2]))["y"].tolist() == [0, -2]


def test_what_is_past_a_limit_is_refused():
    proto = LAYER.proto()
    proto.graph.initializer[0].dims[:] = [2**31, 2**31]
    assert "past the limit" in refusal(proto)
    proto.graph.initializer[0].dims[:] = [400, 30]
    assert "the tensor 'w0'" in refusal(proto)
    proto = Model("float[99999,99999,99] x", "y = Relu(x)").proto()
    assert "past the limit of 16 GiB" in refusal(proto)
    proto.opset_import[0].version = 99
    assert "upgrade the onnx package" in refusal(proto)


def with_functions(bodies):
    proto = Model("float[2] x", "y = local.f0<k=3.0>(x)").proto()
    for number, body in enumerate(bodies):
        text = f'<domain: "local", opset_import: ["": 17]> f{number} <k> (p) => (q) {{{body}}}'
        proto.functions.append(onnx.parser.parse_function(text))
    return proto


def test_functions_are_written_out_unless_they_never_end():
    data = with_functions(["q = LeakyRelu<alpha: float = @k>(p)"]).SerializeToString()
    assert [(n.name, n.parameters["slope"]) for n in read_graph(data, "a.onnx").nodes.values()] == [
        ("y", 3)
    ]
    assert "nest past the limit of 32" in refusal(with_functions(["q = local.f0(p)"]))
    doubling = [f"t = local.f{n}(p) q = local.f{n}(t)" for n in range(1, 30)]
    assert "the limit is 50,000" in refusal(with_functions([*doubling, "q = Relu(p)"]))


@pytest.fixture
def parted(tmp_path):
    """A model whose weights are in a file beside it."""
    (folder := tmp_path / "model").mkdir()
    onnx.save(LAYER.proto(), folder / "a.onnx", save_as_external_data=True, location="a.data")
    return folder / "a.onnx"


def test_weights_beside_the_model_are_read(parted):
    expected = al.compile(LAYER.load()).run(ONES)["y"]
    np.testing.assert_array_equal(al.compile(al.load(parted)).run(ONES)["y"], expected)
    with pytest.raises(FormatError, match="open the model by its path"):
        read_graph(parted.read_bytes(), "dropped.onnx")
    parted.with_suffix(".data").write_bytes(b"short")
    with pytest.raises(FormatError, match=r"past the end of 'a\.data'"):
        al.load(parted)
    parted.with_suffix(".data").unlink()
    with pytest.raises(FormatError, match="no such file is beside the model"):
        al.load(parted)


@pytest.mark.parametrize("location", ["../a.data", "{outside}", "link"])
def test_weights_outside_its_folder_are_not(parted, location):
    outside = parted.with_suffix(".data").rename(parted.parents[1] / "a.data")
    (parted.parent / "link").symlink_to(outside)
    proto = onnx.load(parted, load_external_data=False)
    proto.graph.initializer[0].external_data[0].value = location.format(outside=outside)
    parted.write_bytes(proto.SerializeToString())
    with pytest.raises(FormatError, match="outside the model's folder"):
        al.load(parted)


def test_an_address_on_the_hub_brings_the_weights_too(parted, monkeypatch):
    asked = []

    def download(repository, file, revision):
        asked.append((repository, file, revision))
        return parted.parent / file.removeprefix("onnx/")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert list(al.load("hf://me/net@v2/onnx/a.onnx").outputs) == ["y"]
    assert asked == [("me/net", "onnx/a.onnx", "v2"), ("me/net", "onnx/a.data", "v2")]
    with pytest.raises(al.ArmlabError, match="is like hf://owner/repo/file"):
        hub.download("hf://me/net")


def test_a_missing_extra_is_named_with_its_command(parted, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(al.ArmlabError, match=r"pip install 'armlab\[onnx\]'"):
        al.load(parted)
    with pytest.raises(al.ArmlabError, match=r"pip install 'armlab\[hub\]'"):
        al.sample_model("mobilenet_v2")


@pytest.mark.parametrize(
    ("inputs", "body", "cause"),
    [
        (IMAGE, "a = NonZero(x); y = Relu(a)", "NonZero, in 1 node"),
        ("float[1,2,3,3,3] x", "y = Conv(x, W(2,2,1,1,1))", r"Conv \(over 3 axes\)"),
        (IMAGE, "y = Relu<surprise=1>(x)", "with the attribute 'surprise'"),
        (f"{IMAGE}, int64[2] s", "y = Reshape(x, s)", "shape must be a constant, or follow from"),
        ("double[2] x", "y = Relu(x)", r"Input \(of float64\)"),
    ],
)
def test_what_is_unsupported_opens_is_drawn_and_is_named(inputs, body, cause, tmp_path):
    Model(inputs, body).load().save(tmp_path / "a.json")
    graph = al.load(tmp_path / "a.json")
    assert graph.nodes[-1].name == "y"
    assert graph._repr_html_()
    graph.show().close()
    with pytest.raises(al.ArmlabError, match=cause):
        al.compile(graph)
