import gc

import numpy as np
import pytest
from helpers.counters import no_leak  # noqa: F401

import armlab as al
from armlab import ops
from armlab._native import lib

RANDOM = np.random.default_rng(0)
IMAGE = RANDOM.random((1, 12, 12, 32), np.float32)
WEIGHTS = RANDOM.random((32, 3, 3, 32), np.float32)


def packed_by(action):
    before = lib.al_weight_bytes_packed()
    result = action()
    return lib.al_weight_bytes_packed() - before, result


def layer(weights=WEIGHTS, bias=0.0, **parameters):
    graph = al.Graph()
    x = graph.input("x", IMAGE.shape, "float32")
    bias = np.full(len(weights), bias, np.float32)
    graph.output("y", ops.conv2d(x, weights, bias, **parameters))
    return graph


@pytest.mark.parametrize("name", ["digits", "digits_int8", "mobilenet_v2_random"])
def test_a_second_plan_shares_the_weights_and_outlives_the_first(name):
    graph = al.sample_model(name)
    gc.collect()
    at_first, first = packed_by(lambda: al.compile(graph))
    again, second = packed_by(lambda: al.compile(graph, threads=1))
    assert again == 0 < at_first
    inputs = [RANDOM.integers(0, 2, i.shape).astype(i.dtype) for i in first.inputs.values()]
    expected = first.run(*inputs)
    del first
    np.testing.assert_equal(second.run(*inputs), expected)


def test_they_go_with_the_last_plan():
    graph = layer()
    at_first = packed_by(lambda: al.compile(graph))[0]
    assert packed_by(lambda: al.compile(graph))[0] == at_first > WEIGHTS.nbytes


@pytest.mark.parametrize("weights", [WEIGHTS, WEIGHTS[:, :1, :1]], ids=["large", "small"])
def test_layers_that_differ_in_anything_share_nothing(weights):
    graphs = [
        layer(weights),
        layer(weights * 2),
        layer(weights, bias=1),
        layer(weights, activation="relu6"),
        layer(weights, stride=2),
    ]
    plans = [al.compile(graph) for graph in graphs]
    for graph, plan in zip(graphs, plans, strict=True):
        expected = al.compile(graph, backends=["reference"]).run(IMAGE)["y"]
        np.testing.assert_allclose(plan.run(IMAGE)["y"], expected, rtol=1e-4)
