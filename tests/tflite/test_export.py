"""`graph.save("x.tflite")`, judged by LiteRT."""

import os
from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from helpers.litert_judge import EVERY, PLAIN, assert_agrees, litert, load, opinions, run
from helpers.onnx_models import Model
from helpers.operator_cases import CASES, Case
from helpers.support import data_folder

import armlab as al
from armlab import ops
from armlab.errors import GraphError
from armlab.formats.registry import encode_graph
from armlab.graph.graph import graph_of, structure_of

SEEDS = int(os.environ.get("ARMLAB_TEST_SEEDS", "1"))
# Only as their file had them can these be written.
AS_READ = ("LSTM", "NON_MAX_SUPPRESSION", "RFFT2D", "COMPLEX_ABS")


def saved(graph):
    return encode_graph(structure_of(graph), "model.tflite")


def without_sources(graph):
    """As after a save to a pipeline file."""
    structure = structure_of(graph).copy()
    structure.nodes = {name: replace(n, source=None) for name, n in structure.nodes.items()}
    return graph_of(structure)


def noise(graph):
    random = np.random.default_rng(0)
    return [
        random.uniform(*(-2, 2) if x.dtype.kind == "f" else (0, 128), x.shape).astype(x.dtype)
        for x in graph.inputs.values()
    ]


def assert_saves(graph, inputs=None, what="", **tolerance):
    inputs = inputs or noise(graph)
    theirs = opinions(data := saved(graph), inputs, EVERY)
    for each in (graph, load(data)):
        for ours, expected in zip(run(each, *inputs), theirs, strict=True):
            assert_agrees(ours, expected, what, **tolerance)


@pytest.mark.parametrize("kind", [k for k in CASES if not any(name in k for name in AS_READ)])
def test_each_operator_is_written_from_its_node_alone(kind):
    for seed in range(SEEDS):
        for dtype in CASES[kind][1] if SEEDS > 1 else CASES[kind][1][:2][-1:]:
            model = Case(kind, dtype, seed)
            CASES[kind][0](model)
            graph = without_sources(load(model.pack()))
            assert_saves(graph, model.arrays, f"{dtype}, seed {seed}", **model.tolerance)


IMAGE = "float[1,4,9,8] x"
ONNX = {
    "residual": Model(
        IMAGE,
        """a = Conv<pads=[1,1,1,1], strides=[2,2]>(x, W(6,4,3,3));
        b = BatchNormalization(a, W(6), W(6), W(6), P(6)); c = Relu(b);
        d = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(c);
        e = Conv<pads=[1,1,1,1], group=6>(d, W(6,1,3,3), W(6)); f = Add(d, e);
        g = Clip(f, F(0), F(6)); h = GlobalAveragePool(g); i = Flatten(h);
        y = Gemm<transB=1>(i, W(3,6), W(3))""",
    ),
    "branches": Model(
        IMAGE,
        """a = Conv<group=2>(x, W(4,2,1,1)); b = HardSigmoid<alpha=0.16666667>(a); c = Mul(a, b);
        d, e = Split<axis=1>(c); f = PRelu(d, W(2,1,1)); g = Concat<axis=1>(e, f);
        h = Resize<mode="linear">(g, , L(1,1,2,2)); i = Slice(h, I(1), I(9), I(2), I(2));
        j = Pad(i, I(0,0,1,0,0,0,0,2)); k = Softmax<axis=1>(j); y = ReduceMean<axes=[3]>(k)""",
    ),
    "enlarging": Model(
        IMAGE,
        """a = ConvTranspose<strides=[2,2], pads=[1,1,1,1], output_padding=[1,1]>(x, W(4,2,3,3));
        b = InstanceNormalization(a, W(2), W(2)); c = Elu<alpha=0.5>(b);
        y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(c)""",
    ),
    "sequence": Model(
        "float[2,4,9] x",
        """a = Conv<pads=[2,0]>(x, W(6,4,3), W(6)); b = Softplus(a);
        c = Transpose<perm=[0,2,1]>(b); d = LayerNormalization(c, W(6), W(6));
        e = MatMul(d, W(6,5)); f = Add(e, W(5)); g = Div(f, F(3)); y = Clip(g, F(-1), F(0.5))""",
    ),
}


@pytest.mark.parametrize("name", ONNX)
def test_an_onnx_model_keeps_its_results(name):
    assert_saves(ONNX[name].load())


def test_an_nchw_network_is_transposed_once_and_its_norms_and_activations_are_folded():
    operators = [node.operator for node in load(saved(ONNX["residual"].load())).nodes]
    assert operators.count("transpose") == 1
    assert not {"relu", "relu6", "multiply"} & set(operators)
    assert "hard_swish" in [node.operator for node in load(saved(ONNX["branches"].load())).nodes]


def test_a_drawn_pipeline_keeps_its_names_and_results():
    graph = al.Graph()
    x = graph.input("frame", (12, 10, 3))
    real = ops.normalize(ops.pad(x, (1, 0, 0, 2), "replicate"), (1, 2, 3), (50, 60, 70))
    edges = ops.conv2d(real, np.ones((2, 3, 3, 3), "f4"), stride=2, padding=1) * 0.5
    graph.output("edges", edges)
    graph.output("again", edges)
    graph.output("flipped", ops.cast(edges[::-1, 1] * 9, "uint8"))
    graph.output("itself", x)
    assert_saves(graph)
    (signature,) = Interpreter(model_content=saved(graph)).get_signature_list().values()
    assert signature == {"inputs": ["frame"], "outputs": ["again", "edges", "flipped", "itself"]}


def test_labels_and_normalisation_survive(tmp_path):
    digits = al.sample_model("digits")
    without_sources(digits).save(tmp_path / "a.tflite")
    again = al.load(tmp_path / "a.tflite")
    assert again.labels == digits.labels != {}
    (name,) = digits.inputs
    assert again.metadata.tensor(name).std == digits.metadata.tensor(name).std != ()


def test_what_tflite_lacks_is_refused_by_name_and_no_file_is_lost(tmp_path):
    graph = al.Graph()
    x = graph.input("x", (8, 8))
    graph.output("y", ops.add(ops.threshold(x, 3, name="mask"), x, name="sum"))
    (path := tmp_path / "a.tflite").write_bytes(b"before")
    with pytest.raises(GraphError, match=r"threshold, in node 'mask'\n.*add on plain uint8, in"):
        graph.save(path)
    assert path.read_bytes() == b"before"


def published():
    folder = os.environ.get("ARMLAB_TEST_DATA")
    return sorted(os.listdir(f"{folder}/models")) if folder else ["none"]  # noqa: PTH208


@pytest.mark.parametrize("name", published())
def test_a_published_model_survives_a_load_and_a_save(name):
    path = data_folder() / "models" / name
    graph = al.load(path)
    data, inputs = saved(graph), noise(graph)
    kernels = EVERY[-1] if "selfie" in name else PLAIN[1]  # only XNNPACK has its custom operator
    try:
        before = litert(path.read_bytes(), kernels)(*inputs)
    except ValueError:  # LiteRT refuses an old converter's biases, which saving puts right
        before = run(graph, *inputs)
    for ours, expected in zip(litert(data, kernels)(*inputs), before, strict=True):
        assert_agrees(ours, [expected], name, steps=0, share=1e-6)
    assert load(data).labels == graph.labels
