"""A signature's names stand for the tensors' names, and a file may have several."""

import pickle

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from helpers.lab_messages import picture, send
from helpers.litert_judge import load

import armlab as al
from armlab.errors import ArgumentError, FormatError
from armlab.formats.tflite.importer import signatures
from armlab.formats.tflite.writer import Writer
from armlab.graph.metadata import Metadata, TensorMetadata

X = np.float32([[3, -4]])
INPUT, OUTPUT = "serving_default_image:0", "StatefulPartitionedCall:1"


def signed(kind="NEG", key="serving_default", writer=None):
    writer = writer or Writer()
    x = writer.input((-1, 2), "float32", name=INPUT)
    writer.operator(kind, [x], [y := writer.output((-1, 2), "float32", name=OUTPUT)])
    writer.sign(key, {"image": x}, {"scores": y})
    return writer


@pytest.fixture(params=["model", "saved"])
def graph(request, tmp_path):
    writer = signed()
    writer.describe(Metadata(tensors={OUTPUT: TensorMetadata(labels=("cat", "dog"))}))
    load(writer.pack()).save(tmp_path / "saved.json")
    return load(writer.pack()) if request.param == "model" else al.load(tmp_path / "saved.json")


def test_a_graph_lists_the_tensors_names_and_answers_to_both(graph):
    assert (list(graph.inputs), list(graph.outputs)) == ([INPUT], [OUTPUT])
    assert (graph.inputs["image"].name, graph.outputs["scores"].name) == (INPUT, OUTPUT)
    assert graph.values["scores"].name == OUTPUT
    assert graph.labels["scores"] == graph.labels.get("scores") == ("cat", "dog")
    assert graph.metadata.tensor("scores") == graph.metadata.tensor(OUTPUT)
    assert graph.metadata.tensor(OUTPUT).name == "scores"
    assert ("scores" in graph.outputs, "image" in graph.outputs) == (True, False)
    graph.hint("scores", "reference")
    assert [step.backend for step in al.compile(graph).steps] == ["reference"]


def test_a_plan_takes_them_wherever_it_takes_a_name(graph):
    x = np.tile(X, (3, 1))
    plan = al.compile(graph, shapes={"image": x.shape}, watch=["image", "scores"])
    for each in (
        plan,
        pickle.loads(pickle.dumps(plan)),
        al.compile(graph, shapes={INPUT: x.shape}),
    ):
        for results in (each.run(image=x), each.run(x), each.run_with(lambda *_: None, image=x)):
            assert (list(results), results["scores"].tolist()) == ([OUTPUT], (-x).tolist())
    assert (plan.watched["image"].tolist(), plan.watched["scores"].tolist()) == (
        x.tolist(),
        (-x).tolist(),
    )
    assert plan.inputs["image"].shape == plan.outputs["scores"].shape == x.shape
    assert len(plan.profile(image=x, runs=2).run_seconds) == 2
    assert plan.stepper(image=x).tensor(INPUT).numpy().tolist() == x.tolist()
    assert al.compare(plan, plan, image=x).first_divergence is None
    plan.resize({"image": X.shape})
    assert plan.run(image=X)["scores"].tolist() == [[-3, 4]]
    with pytest.raises(al.ArmlabError, match="one tensor"):
        plan.run(**{"image": X, INPUT: X})


def test_a_pipeline_feeds_the_model_by_them(graph):
    pipeline = al.Graph()
    pipeline.output("y", graph(image=al.ops.abs(pipeline.input("image", X.shape, "float32"))))
    assert al.compile(pipeline).run(image=X)["y"].tolist() == [[-3, -4]]
    assert pipeline.metadata.tensor("image") == TensorMetadata()


def test_one_tensor_may_have_several_names_and_a_tensors_own_name_wins():
    writer = Writer()
    x, y = writer.input((1, 2), "float32", name="a"), writer.output((1, 2), "float32", name="b")
    writer.operator("NEG", [x], [y])
    writer.operator("ABS", [x], [z := writer.output((1, 2), "float32", name="c")])
    writer.sign("serving_default", {"same": x}, {"same": y, "twin": y, "b": z})
    results = al.compile(load(writer.pack())).run(same=X)
    assert [results[name].tolist() for name in ("same", "twin", "b")] == [[[-3, 4]]] * 3


def test_a_comparison_pairs_inputs_by_them():
    def plan(order):
        writer = Writer()
        ends = {name: writer.input(X.shape, "float32", name=f"{name}:{order}") for name in order}
        y = writer.output(X.shape, "float32", name="y")
        writer.operator("SUB", [ends["a"], ends["b"]], [y])
        writer.sign("serving_default", ends, {"difference": y})
        return al.compile(load(writer.pack()))

    assert al.compare(plan("ab"), plan("ba"), X, 2 * X).layers[0].max_error == 0


@pytest.fixture
def two_signatures(tmp_path):
    writer = signed(key="negate")
    writer.start_subgraph()
    signed("ABS", "absolute", writer).model.signature_defs.reverse()
    (tmp_path / "two.tflite").write_bytes(writer.pack())
    return tmp_path / "two.tflite"


def test_the_user_chooses_among_several(two_signatures):
    first = al.load(two_signatures).metadata
    assert (first.signature, first.signatures) == ("negate", ("negate", "absolute"))
    assert signatures(two_signatures.read_bytes(), "two") == first.signatures
    for key in first.signatures:
        expected = Interpreter(str(two_signatures)).get_signature_runner(key)(image=X)["scores"]
        graph = al.load(two_signatures, signature=key)
        assert graph.metadata.signature == key
        np.testing.assert_array_equal(al.compile(graph).run(image=X)["scores"], expected)


def test_a_signature_that_is_not_there_is_refused(two_signatures, tmp_path):
    with pytest.raises(ArgumentError, match="no signature 'abs'; it has 'negate', 'absolute'"):
        al.load(two_signatures, signature="abs")
    al.load(two_signatures).save(tmp_path / "saved.json")
    with pytest.raises(ArgumentError, match="has no signature 'absolute'"):
        al.load(tmp_path / "saved.json", signature="absolute")
    (writer := signed()).model.signature_defs[0].subgraph_index = 3
    with pytest.raises(FormatError, match="names subgraph 3, but there are 1"):
        load(writer.pack())


def test_the_views_show_the_signatures_names(two_signatures, new_lab):
    lab = new_lab(two_signatures)
    send(lab, "tab", tab="Compare")
    assert [step["node"] for step in lab.plan and lab.profile_view._steps] == ["scores"]
    lab._panels.wait()
    assert [layer["alias"] for layer in lab._panels.compare._shown["layers"]] == ["scores"]
    assert picture(lab)["alias"] == "scores"
    send(lab, "signature", signature="absolute")
    assert lab._pipeline["signature"] == "absolute"
    np.testing.assert_array_equal(lab.outputs["scores"], abs(*lab.inputs.values()))
