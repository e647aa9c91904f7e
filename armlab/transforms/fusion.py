"""Folds scales, shifts and activations into the float layer before them.

Each node that remains rounds its result to 8 bits, so fewer nodes are more exact.
"""

import numpy as np

from armlab.graph.structure import Node, Structure
from armlab.transforms.builder import LAYERS, Array, Builder, changed, giving


def fuse_into_layers(frozen: Structure) -> Structure:
    graph = Builder(frozen)
    for node in frozen.nodes.values():
        variables = graph.variables(node)
        before = graph.nodes.get(variables[0]) if len(variables) == 1 else None
        fused = _fused(graph, before, node) if before else None
        if fused:
            del graph.nodes[variables[0]]
        graph.keep(giving(fused, *node.outputs) if fused else node)
    return graph.finish()


def has_weights(graph: Builder, node: Node) -> bool:
    """Whether it is a layer whose weights and bias are constants."""
    return node.operator in LAYERS and graph.variables(node) == [node.inputs[0]]


def weights_and_bias(graph: Builder, layer: Node) -> tuple[Array, Array]:
    """In real numbers."""
    weights, bias = graph.array(layer.inputs[1]), graph.array(layer.inputs[2])
    assert weights is not None
    zeros = np.zeros(weights.shape[LAYERS[layer.operator]])
    return weights.astype(np.float32), (zeros if bias is None else bias).astype(np.float32)


def _fused(graph: Builder, before: Node, node: Node) -> Node | None:
    x, y = before.outputs[0], node.outputs[0]
    is_open = before.parameters.get("activation") == "none" and graph.is_private(x)
    is_alike = graph.infos[x].shape == graph.infos[y].shape
    if not (is_open and is_alike and graph.is_float(x) and graph.is_float(y)):
        return None
    if node.operator in ("relu", "relu6"):
        return changed(before, activation=node.operator)
    if node.operator not in ("add", "subtract", "multiply"):
        return None
    is_second = node.inputs[1] == x
    numbers = _by_channel(graph, before, node.inputs[not is_second])
    if numbers is None or not has_weights(graph, before):
        return None
    ones, zeros = np.ones_like(numbers), np.zeros_like(numbers)
    gain, shift = {
        "add": (ones, numbers),
        "subtract": (-ones, numbers) if is_second else (ones, -numbers),
        "multiply": (numbers * node.parameters.get("scale", 1), zeros),
    }[node.operator]
    (weights, bias), axis = weights_and_bias(graph, before), LAYERS[before.operator]
    along = (-1, *[1] * (weights.ndim - 1 - axis))
    inputs = (
        before.inputs[0],
        graph.constant(f"{y}/weights", weights * gain.reshape(along)),
        graph.constant(f"{y}/bias", bias * gain + shift),
    )
    return changed(before, inputs, activation=node.parameters["activation"])


def _by_channel(graph: Builder, layer: Node, value: str | None) -> Array | None:
    """One number for each of the layer's channels, if the constant varies along no other axis."""
    array, shape = graph.array(value), graph.infos[layer.outputs[0]].shape
    if array is None:
        return None
    axis = 1 if layer.parameters.get("channels_first") else len(shape) - 1
    if array.size != ((1,) * (len(shape) - array.ndim) + array.shape)[axis]:
        return None
    return np.broadcast_to(array.ravel().astype(np.float64), shape[axis])
