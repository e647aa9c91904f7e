"""`precision="float16"`, as the reference back end computes it on any machine."""

import pickle

import numpy as np
import pytest
from helpers.float16_network import IMAGE, network

import armlab as al
from armlab import ops
from armlab.errors import ArgumentError, BackendError

HERE = {"precision": "float16", "backends": ["reference"]}


def dense_layer(weights, bias=None):
    graph = al.Graph()
    x = graph.input("x", (5, weights.shape[1]), "float32")
    graph.output("y", ops.fully_connected(x, weights, bias))
    return graph


def test_the_sum_is_rounded_once_after_each_product():
    random = np.random.default_rng(0)
    x, weights, bias = (random.standard_normal(s, np.float32) for s in ((5, 300), (40, 300), 40))
    x[0] *= 1e-6  # under the smallest normal float16
    sums = np.tile(np.float16(bias), (5, 1))
    for a, b in zip(np.float16(x.T), np.float16(weights.T), strict=True):
        sums = np.float16(sums + np.outer(np.float64(a), b))
    result = al.compile(dense_layer(weights, bias), **HERE).run(x)["y"]
    assert result.dtype == np.float32
    np.testing.assert_array_equal(result, sums)


def test_every_float16_is_cast_as_numpy_does():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    floats = ops.cast(halves, "float32").numpy()
    np.testing.assert_array_equal(floats, np.float32(halves))
    finite = np.sort(floats[np.isfinite(floats)])
    ties = (finite[1:] + finite[:-1]) / 2
    near = np.concatenate([floats, ties, *(np.nextafter(ties, end) for end in (-1e9, 1e9))])
    near = np.float32([*near, 65519.996, 65520, -1e30])
    with np.errstate(over="ignore"):
        np.testing.assert_array_equal(ops.cast(near, "float16"), np.float16(near))


def test_watching_changes_no_result_and_compare_shows_the_error():
    exact, plan = al.compile(network()), al.compile(network(), **HERE)
    watching = al.compile(network(), watch="all", **HERE)
    np.testing.assert_equal(watching.run(IMAGE), plan.run(IMAGE))
    assert {value.dtype.name for value in watching.watched.values()} == {"float32"}
    comparison = al.compare(exact, plan, IMAGE)
    assert not comparison.unmatched and comparison.first_divergence is None
    assert all(1e-5 < x.own_error < 5e-3 for x in comparison.layers if "conv" in x.operator)
    assert 1e-4 < max(layer.relative_error for layer in comparison.layers) < 2e-2
    assert (exact.precision, pickle.loads(pickle.dumps(plan)).precision) == ("float32", "float16")


def test_a_core_that_has_it_fuses_as_in_float32_and_packs_fewer_bytes():
    wide, narrow = (
        al.compile(network(), target="cortex-a76", precision=each)
        for each in ("float32", "float16")
    )
    layers = [[s.kernel for s in plan.steps if s.multiply_adds] for plan in (wide, narrow)]
    assert layers[1] == [name.replace("f32_neondot", "f16_neonfp16") for name in layers[0]]
    others = [[s.node for s in p.steps if "converts to" not in s.reason] for p in (wide, narrow)]
    assert others[1] == others[0]
    assert narrow.image.packed_bytes < wide.image.packed_bytes


def test_a_layer_that_stays_in_float32_says_why():
    graph = al.Graph()
    x = ops.fully_connected(graph.input("x", (2, 4), "float32"), np.ones((4, 4), np.float32))
    x = ops.fully_connected(x, np.full((4, 4), 1e5, np.float32))
    graph.output("y", ops.fully_connected(x, graph.input("w", (4, 4), "float32")))
    plan = al.compile(graph, **HERE)
    assert [step.reason for step in plan.steps if step.multiply_adds] == [
        "",
        "in float32, since float16 cannot hold its weights",
        "in float32, since its weights are not constant",
    ]
    ones = np.ones((4, 4), np.float32)
    assert (plan.run(ones[:2], ones)["y"] == 64e5).all()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"target": "raspberry-pi-4"}, BackendError, "raspberry-pi-4 has no float16 arithmetic"),
        ({"backends": ["opencl", "reference"]}, BackendError, "opencl does not compute in float16"),
        ({"precision": "half"}, ArgumentError, "precision must be 'float32' or 'float16'"),
    ],
)
def test_it_is_refused_where_it_cannot_be_had(options, error, message):
    with pytest.raises(error, match=message):
        al.compile(network(), **{"precision": "float16"} | options)


def test_it_is_refused_where_it_would_change_nothing():
    with pytest.raises(ArgumentError, match="would change nothing"):
        al.compile(al.sample_model("digits_int8"), **HERE)
