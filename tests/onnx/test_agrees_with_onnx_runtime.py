"""Whole small models, at several sizes. ../shared/checks/onnx_suite.py has ONNX's own cases."""

import numpy as np
import pytest
from helpers.onnx_models import IMAGE, MODELS, Model, assert_agrees

import armlab as al


@pytest.mark.parametrize("name", MODELS)
def test_it_agrees_as_opened_and_as_saved(name, tmp_path):
    graph = MODELS[name].load()
    assert_agrees(MODELS[name], graph)
    graph.save(tmp_path / "saved.json")
    reopened = al.load(tmp_path / "saved.json")
    assert reopened.nodes == graph.nodes
    assert_agrees(MODELS[name], reopened, backends=["reference"])


@pytest.mark.parametrize("name", MODELS)
def test_a_device_runs_it_or_leaves_steps_to_the_cpu(name, backend):
    assert_agrees(MODELS[name], backends=[backend, "cpu"])


@pytest.mark.parametrize("name", ["QDQ", "QLinear"])
def test_a_quantised_model_runs_in_integers(name):
    plan = assert_agrees(MODELS[name])
    assert any("convolution_q8" in step.kernel for step in plan.steps)
    assert not any(step.operator == "dequantize" for step in plan.steps)


def test_dynamic_quantisation_keeps_its_weights_in_integers():
    plan = assert_agrees(MODELS["dynamic quantisation"])
    assert any("convolution_q8" in step.kernel for step in plan.steps)


def test_layers_keep_their_names_and_their_layout():
    graph = Model(IMAGE, "layer = Conv(x, W(5,4,3,3)); y = Relu(layer)").load()
    assert [(node.name, node.operator) for node in graph.nodes] == [
        ("layer", "conv2d"),
        ("y", "relu"),
    ]
    plan = al.compile(graph, watch=["layer"])
    y = plan.run(np.ones((1, 4, 7, 6), "float32"))["y"]
    assert y.shape == (1, 5, 5, 4)
    np.testing.assert_array_equal(plan.watched["layer"].clip(0), y)


def test_a_model_of_any_size_asks_for_one():
    graph = Model("float[N,4,H,W] x", "y = Conv(x, W(5,4,3,3))").load()
    assert graph.metadata.tensor("x").free_axes == (0, 2, 3)
    with pytest.raises(al.ArmlabError, match=r"pass shapes=\{'x': \(1, 4, \?, \?\)\}"):
        al.compile(graph)


def test_a_size_that_takes_the_other_branch_is_refused():
    with pytest.raises(al.ArmlabError, match=r"axis 1 of \(3, 2\) is longer than 1"):
        al.compile(MODELS["a branch on a shape"].load(), shapes={"x": (3, 2)})


def test_padding_that_was_worked_out_for_one_size_refuses_another():
    model = Model(IMAGE, 'y = Conv<auto_pad="SAME_LOWER", strides=[2,2]>(x, W(5,4,3,3))')
    assert_agrees(model)
    with pytest.raises(al.ArmlabError, match=r"must therefore be \(any, any, 7, 6\)"):
        al.compile(model.load(), shapes={"x": (1, 4, 8, 8)})
