"""Compare names the layer that is at fault, and raises no alarm for a healthy model."""

from dataclasses import replace

import numpy as np
import pytest
from helpers.support import data_folder

import armlab as al
from armlab.graph.constants import Constant
from armlab.graph.graph import graph_of, structure_of
from armlab.transforms.builder import LAYERS, changed


def with_range_cut(graph, name, times=8):
    """The layers that read it get biases for its new scale, so only it is at fault."""
    structure = structure_of(graph).copy()
    node = structure.nodes[name]
    scale, zero_point = node.parameters["quantization"]
    structure.nodes[name] = changed(node, quantization=(scale / times, zero_point))
    moved = {node.outputs[0]}
    for reader in structure.nodes.values():
        if reader.inputs[0] in moved and reader.operator in LAYERS:
            bias = structure.constants[reader.inputs[2]]
            structure.constants[reader.inputs[2]] = replace(bias, array=bias.array * times)
        elif reader.inputs[0] in moved and not reader.parameters.get("quantization"):
            moved.update(reader.outputs)
    return graph_of(structure)


def with_weights_reversed(graph, name):
    structure = structure_of(graph).copy()
    weights = structure.constants[held := structure.nodes[name].inputs[1]]
    backwards = weights.array.ravel()[::-1].reshape(weights.array.shape).copy()
    structure.constants[held] = Constant.of(backwards, weights.info.quantization)
    return graph_of(structure)


def layers_of(graph):
    return [node for node in graph.nodes if node.operator in LAYERS]


@pytest.mark.parametrize("spoil", [with_range_cut, with_weights_reversed])
def test_a_fault_in_each_layer_in_turn_is_found(digits, small, drawn, spoil):
    exact = al.compile(digits, watch="all")
    for node in layers_of(small):
        found = al.compare(exact, al.compile(spoil(small, node.name), watch="all"), drawn[0][-2:])
        assert [layer.name for layer in found.layers if layer.diverges] == list(node.outputs)
        assert found.culprit is found.ranked[0]
        assert spoil is not with_range_cut or found.culprit.clipped > 0.02


def test_a_wrong_scale_is_laid_on_its_own_layer_and_not_on_its_reader(digits, small, drawn):
    structure = structure_of(small).copy()
    scale, zero_point = (node := structure.nodes["conv2"]).parameters["quantization"]
    structure.nodes["conv2"] = changed(node, quantization=(scale * 300, zero_point))
    found = al.compare(al.compile(digits), al.compile(graph_of(structure)), drawn[0][:2])
    assert [layer.name for layer in found.layers if layer.diverges] == ["conv2", "conv3"]
    assert found.culprit.name == "conv2"


def test_a_healthy_model_gets_no_alarm_in_either_order(digits, small, folder):
    plans = al.compile(digits), al.compile(small)
    found, swapped = al.compare(*plans, folder / "3"), al.compare(*plans[::-1], folder / "3")
    assert (found.samples, found.culprit, swapped.culprit) == (2, None, None)
    own = [layer.own_error for layer in found.layers]
    assert 0 < max(own) < 0.05 and own == [layer.own_error for layer in swapped.layers]


def test_one_layers_error_is_not_laid_on_the_next():
    def plan(offset):
        graph = al.Graph()
        x = al.ops.add(graph.input("x", (4,), "float32"), offset, name="sum")
        graph.output("y", al.ops.multiply(x, 3.0, name="product"))
        return al.compile(graph)

    total, product = al.compare(plan(1), plan(2), np.full(4, 3, "f4")).layers
    assert (total.own_error, total.effect, total.diverges) == (0.25, 0.25, True)
    assert (product.max_error, product.own_error, product.diverges) == (3, 0, False)


@pytest.mark.parametrize("name", ["vww", "resnet8"])
def test_mlperfs_sound_pairs_get_no_alarm(name):
    data = data_folder()
    plans = [al.compile(al.load(data / "models" / f"{name}_{t}.tflite")) for t in ("f32", "i8")]
    assert al.compare(*plans, data / "photos").first_divergence is None
    (shape,), white = (info.shape for info in plans[0].inputs.values()), 1 if name == "vww" else 255
    noise = np.random.default_rng(0).uniform(0, white, shape).astype("f4")
    assert al.compare(*plans, noise).first_divergence is None
