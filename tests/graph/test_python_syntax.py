"""Arithmetic and slicing on values, the list of nodes, state, and outputs into given arrays."""

import numpy as np
import pytest

import armlab as al
from armlab import ops

X = np.arange(1, 25, dtype="float32").reshape(2, 3, 4)


def graph_of(function, array=X):
    graph = al.Graph()
    graph.output("y", function(graph.input("x", array.shape, array.dtype)))
    return graph


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (1 - x * 2 + X) / 4,
        lambda x: X[0] - abs(-x) ** 2 // 3 % 5,
        lambda x: 2 / x @ X[0].T,
        lambda x: x[1, ::-1, 1:-1],
        lambda x: x[..., -1],
        lambda x: x[None, :, 2:0:-1, None, np.int64(3)],
        lambda x: x[:, None],
    ],
)
def test_it_means_what_it_does_in_numpy_at_any_size(function):
    np.testing.assert_allclose(
        al.compile(graph_of(function)).run(X)["y"], function(X), 1e-6, strict=True
    )


def test_a_slice_follows_a_new_size():
    plan = al.compile(graph_of(lambda x: x[1:, ::-1]), shapes={"x": (4, 6, 1)})
    np.testing.assert_array_equal(plan.run(X.reshape(4, 6, 1))["y"], X.reshape(4, 6, 1)[1:, ::-1])


def test_dividing_pixels_gives_floats():
    pixels = X.astype("uint8")
    result = al.compile(graph_of(lambda x: x / 255, pixels)).run(pixels)["y"]
    np.testing.assert_array_equal(result, X / 255, strict=True)


@pytest.mark.parametrize("key", [2, (0, 0, 0, 0), [0, 1], 0.5, True, slice(1, 1), slice(0, 2, 0)])
def test_a_bad_index_is_refused_and_adds_no_node(key):
    graph = al.Graph()
    with pytest.raises(al.ArmlabError):
        graph.input("x", X.shape)[key]
    assert graph.nodes == []


def test_the_nodes_are_listed_in_order():
    graph = graph_of(lambda x: ops.leaky_relu(x + x, 0.5, name="bent"))
    assert [node[:4] for node in graph.nodes] == [
        ("add", "add", ("x", "x"), ("add",)),
        ("bent", "leaky_relu", ("add",), ("bent",)),
    ]
    graph.nodes[1].parameters["slope"] = 9
    assert graph.nodes[1].parameters["slope"] == 0.5


@pytest.mark.parametrize("debug", [False, True])
def test_a_run_writes_into_the_arrays_that_it_is_given(debug):
    plan = al.compile(graph_of(lambda x: x[::-1] * 2), debug=debug)
    given = X.copy()
    for out in (np.empty_like(X), np.empty((4, 3, 2), "float32").T, given):
        assert plan.run(given, out=out)["y"] is out
        np.testing.assert_array_equal(out, X[::-1] * 2)
    assert plan.run(x=X, out={"y": given})["y"] is given
    for wrong in (X[0], X.astype("f8"), [given, given], {"z": given}, np.broadcast_to(X, X.shape)):
        with pytest.raises(al.ArmlabError, match="out"):
            plan.run(X, out=wrong)


def test_an_input_may_still_be_called_out():
    graph = al.Graph()
    graph.output("y", -graph.input("out", X.shape, "float32"))
    np.testing.assert_array_equal(al.compile(graph).run(out=X)["y"], -X)


def test_state_lasts_from_run_to_run_until_a_reset(tmp_path):
    graph = al.Graph()
    x = graph.input("x", (2,), "float32")
    total, delayed = graph.state("total", (2,), "float32"), graph.state("delayed", (2,), "float32")
    graph.update(total, total + x)
    graph.update(delayed, total)
    graph.output("y", delayed)
    graph.save(tmp_path / "a.json")
    for each in (graph, al.load(tmp_path / "a.json")):
        plan = al.compile(each)
        for _ in range(2):
            results = [plan.run(np.float32([1, 2]))["y"] for _ in range(4)]
            assert [y.tolist() for y in results] == [[0, 0], [0, 0], [1, 2], [2, 4]]
            results[-1][:] = 99
            assert plan.run(np.float32([1, 2]))["y"].tolist() == [3, 6]
            plan.reset()
    for state, value in [(x, total), (total, x), (graph.state("wide", (3,), "float32"), x)]:
        with pytest.raises(al.ArmlabError, match="state"):
            graph.update(state, value)


def test_state_may_start_from_other_values():
    graph = al.Graph()
    last = ops.state(x := graph.input("x", (1,), "float32"))
    graph.update(last, x)
    graph.output("change", x - last)
    plan = al.compile(graph)
    assert [plan.run(np.float32([n]))["change"].item() for n in (5, 7, 4)] == [0, 2, -3]
