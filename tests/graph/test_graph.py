import subprocess
import sys

import numpy as np
import pytest
from helpers.backends import assert_same, graph_of, noise

import armlab as al
from armlab import ops
from armlab.graph.graph import structure_of
from armlab.graph.inference import WaitingError, infer

IMAGE = noise((12, 16, 3))


def chain():
    return graph_of(lambda x: ops.threshold(ops.gaussian_blur(ops.scale(x, factor=0.5)), 99), IMAGE)


def test_a_graph_gives_its_values_and_copies_of_its_constants():
    graph = al.Graph()
    ops.add(ops.cast(graph.input("x", (2,)), "float32"), [1, 2])
    assert list(graph.values) == ["x", "cast", "add"]
    graph.output("halfway", graph.values["cast"])
    with graph.constants["constant"].map() as view:
        view[:] = 0
    assert graph.constants["constant"].numpy().tolist() == [1, 2]
    assert al.compile(graph).run(np.uint8([3, 4]))["halfway"].tolist() == [3, 4]


def test_values_know_their_types_before_anything_runs():
    dx, dy = ops.sobel(al.Graph().input("image", (12, 16)), name="edges")
    assert (dx.name, dy.name, dx.shape, dx.dtype) == ("edges.dx", "edges.dy", (12, 16), np.int16)


def test_a_node_that_does_not_fit_leaves_the_graph_as_it_was():
    graph = chain()
    before = structure_of(graph).copy()
    with pytest.raises(al.ArmlabError, match="do not match"):
        ops.add(graph.inputs["in0"], noise((5, 5)))
    with pytest.raises(al.ArmlabError, match="already has something named 'scale'"):
        ops.add(graph.inputs["in0"], 1, name="scale")
    with pytest.raises(al.ArmlabError, match="another graph"):
        ops.add(graph.inputs["in0"], chain().inputs["in0"])
    assert structure_of(graph) == before


def test_compiling_for_another_size_leaves_the_graph_alone():
    graph, large = chain(), noise((40, 30, 3))
    result = al.compile(graph, shapes={"in0": large.shape}).run(large)["0"]
    expected = ops.threshold(ops.gaussian_blur(ops.scale(large, factor=0.5)), 99)
    assert_same(result, expected.numpy())
    assert graph.outputs["0"].shape == (6, 8, 3)


def test_a_constant_is_a_private_copy():
    offsets = np.ones(IMAGE.shape, np.uint8)
    graph = graph_of(lambda x: ops.add(x, offsets), IMAGE)
    offsets[...] = 200
    assert al.compile(graph).run(np.zeros_like(IMAGE))["0"].max() == 1


def test_a_cycle_is_drawn_in_the_message():
    graph = chain()
    structure_of(graph).connect("gaussian_blur", "scale", 0)
    with pytest.raises(al.ArmlabError, match="cycle, scale → gaussian_blur → scale"):
        al.compile(graph)


def test_a_dangling_port_faults_its_node_and_its_readers_wait():
    graph = chain()
    structure_of(graph).remove("scale")
    faults = infer(structure_of(graph)).faults
    assert isinstance(faults["threshold"], WaitingError)
    with pytest.raises(al.ArmlabError, match="node 'gaussian_blur': its input 'x' is not connec"):
        al.compile(graph)


def test_a_shape_that_no_longer_fits_names_the_node():
    graph = graph_of(lambda x: ops.convert_color(x, "rgb", "gray", name="luma"), IMAGE)
    with pytest.raises(ValueError, match=r"node 'luma': .*not \(9, 9\)"):
        al.compile(graph, shapes={"in0": (9, 9)})


def test_a_long_chain_needs_no_recursion():
    def build(x):
        for _ in range(1500):
            x = ops.add(x, 1)
        return x

    zeros = np.zeros((2, 2), np.float32)
    assert al.compile(graph_of(build, zeros)).run(zeros)["0"].tolist() == [[1500] * 2] * 2


def test_importing_armlab_loads_no_notebook_machinery():
    code = "import sys, armlab; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "armlab" in loaded
    assert not {"bokeh", "IPython", "ipywidgets", "anywidget", "jupyterlab"} & set(loaded)
    slow = {"PIL", "importlib.metadata", "tflite", "armlab.runtime.gpu.kernels", "armlab.deploy"}
    assert not slow & set(loaded)
