"""LiteRT as a back end. The judge is LiteRT on the file itself."""

import pickle
import sys

import numpy as np
import pytest
import tflite
from helpers.litert_judge import PLAIN, litert, load, run
from helpers.operator_cases import CASES, Case
from helpers.support import data_folder

import armlab as al
from armlab.errors import BackendError, CallbackError, GraphError
from armlab.formats.tflite.writer import Writer
from armlab.graph.graph import structure_of

X = np.float32([[1, -2, 3], [-4, 5, -6]])
BUILT_IN = {"backends": ["litert"], "options": {"litert": {"xnnpack": False}}, "threads": 1}


def test_litert_gets_only_what_armlab_lacks_at_any_size(split_model):
    data = split_model(exclusive=True).pack()
    plan = al.compile(load(data), backends=["cpu", "litert"])
    for x in (X, np.tile(X, (3, 5))):
        plan.resize({"x": x.shape})
        np.testing.assert_array_equal(plan.run(x)["y"], np.cumsum(abs(x), 1) * x)
        assert [step.node for step in plan.steps if step.backend == "litert"] == ["b"]


def test_it_is_never_chosen_unless_asked_for(split_model):
    with pytest.raises(GraphError, match="CUMSUM, in 1 node"):
        al.compile(load(split_model().pack()))


def test_without_the_package_it_says_what_to_install(split_model, monkeypatch):
    graph = load(split_model().pack())
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    with pytest.raises(BackendError, match=r"pip install 'armlab\[litert\]'"):
        al.compile(graph, backends=["cpu", "litert"])


def test_an_operator_that_both_lack_is_named(split_model):
    with pytest.raises(GraphError, match=r"Mystery \(litert refused: .*unresolved custom op"):
        al.compile(load(split_model(middle="Mystery").pack()), backends=["cpu", "litert"])


def test_a_shape_that_depends_on_the_data_is_an_error():
    m = Writer()
    results = [m.output((3,), "float32", name="unique"), m.output((3,), "int32")]
    x = m.input((3,), "float32")
    m.operator("UNIQUE", [x], results, "Unique", idx_out_type=tflite.TensorType.INT32)
    with pytest.raises(CallbackError, match=r"'unique' came out as \(1,\)"):
        run(load(m.pack()), np.ones(3, "float32"), backends=["litert"])


@pytest.mark.parametrize("kind", CASES)
def test_each_operator_reaches_litert_as_its_file_has_it(kind):
    write, dtypes = CASES[kind]
    for dtype in dtypes:
        write(case := Case(kind, dtype, 0))
        graph = load(data := case.pack())
        if case.asks_xnnpack or any("/" in name for name in structure_of(graph).nodes):
            continue
        wanted = litert(data, PLAIN[1])(*case.arrays)
        for ours, theirs in zip(run(graph, *case.arrays, **BUILT_IN), wanted, strict=True):
            np.testing.assert_array_equal(ours, theirs, dtype, strict=True)


@pytest.mark.parametrize(
    "name", ["kws_dr", "mnist_lstm_f32", "face_detect_short_f16", "ssd_mobilenet_v1_u8", "vww_i8"]
)
def test_a_published_model_gives_literts_own_results(name):
    data = (data_folder() / "models" / f"{name}.tflite").read_bytes()
    plan, judge = al.compile(load(data), **BUILT_IN), litert(data)
    random = np.random.default_rng(0)
    inputs = [random.uniform(0, 99, i.shape).astype(i.dtype) for i in plan.inputs.values()]
    first = judge(*inputs)
    for wanted in (first, judge(*inputs), None, first):
        if wanted is None:
            plan.reset()
            continue
        for ours, theirs in zip(plan.run(*inputs).values(), wanted, strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)


def test_litert_is_compared_layer_by_layer_and_profiled():
    graph = al.sample_model("digits")
    ours, theirs = (al.compile(graph, backends=[name], watch="all") for name in ("cpu", "litert"))
    [info] = ours.inputs.values()
    x = np.random.default_rng(0).integers(0, 100, info.shape).astype(info.dtype)
    comparison = al.compare(ours, theirs, x)
    assert len(comparison.layers) > 3
    assert (comparison.unmatched, [len(each.nodes) for each in theirs.partitions]) == ((), [5])
    assert max(layer.relative_error for layer in comparison.layers) < 0.05
    assert theirs.profile(x, runs=2).step_seconds.all()


def test_a_node_that_is_not_the_files_is_refused():
    m = Writer()
    x, y = m.input((2, 3), "float32"), m.output((2, 3), "float32", name="y")
    m.operator("LEAKY_RELU", [x], [y], "LeakyRelu", alpha=0.5)
    structure_of(edited := load(m.pack())).set_parameter("y", "slope", 2.0)
    with pytest.raises(BackendError, match=r"'y': litert refused: it is no longer the operator"):
        al.compile(edited, backends=["litert"])
    np.testing.assert_array_equal(
        run(edited, X, backends=["litert", "cpu"])[0], np.minimum(X, 2 * X)
    )
    drawn = al.Graph()
    drawn.output("y", al.ops.abs(drawn.input("x", (2, 3), "float32")))
    with pytest.raises(BackendError, match=r"only a node that is one operator of a \.tflite"):
        al.compile(drawn, backends=["litert"])


def test_it_still_takes_a_models_nodes_after_pickling():
    plan = al.compile(al.sample_model("digits_int8"), backends=["litert", "cpu"])
    assert [step.backend for step in pickle.loads(pickle.dumps(plan)).steps] == ["litert"]
