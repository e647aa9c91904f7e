"""Evens out the ranges of a value's channels, which all share one scale.

The layer that writes a weak channel multiplies it by a gain, and the layers that read it divide
by the same. The writer's weights have a scale for each channel, so that costs nothing there. A
reader's weights for that channel shrink, and get coarser. The gain balances the two errors.
"""

from collections.abc import Collection, Mapping

import numpy as np

from armlab.graph.metadata import GAIN_STEPS
from armlab.graph.structure import Node
from armlab.quantizer.groups import connected
from armlab.quantizer.precisions import is_float_layer
from armlab.quantizer.statistics import Channels
from armlab.transforms.builder import LAYERS, RESHAPES, Array, Builder
from armlab.transforms.fusion import weights_and_bias

_HEADROOM = 1.4  # another input may take a channel further than the samples did
_LARGEST_GAIN = 16
_AFTER_ROUNDING = 0.3  # about the share of the weights' error that careful rounding leaves
# These give gain * f(x) for gain * x.
_PROPORTIONAL = (
    *RESHAPES,
    *("add", "subtract", "relu", "relu6", "leaky_relu", "max_pool", "average_pool", "mean", "pad"),
    *("scale", "space_to_batch", "batch_to_space"),
)


def channel_gains(
    graph: Builder, int8: Collection[str], channels: Mapping[str, Channels]
) -> dict[str, Array]:
    """For each value that has any."""
    producers = graph.old.producers()
    passing = {node.name: node for node in graph.old.nodes.values() if _passes(graph, node)}
    links = [[*map(str, node.inputs), *node.outputs] for node in passing.values()]
    gains: dict[str, Array] = {}
    for group in connected(channels, links):
        writers = [producers.get(value) for value in group]
        readers = [node for value in group for node in graph.readers[value]]
        layers = [node for node in readers if node.name not in passing]
        count = len(channels[group[0]].low)
        if (
            all(n and (n.name in passing or is_float_layer(graph, n)) for n in writers)
            and all(_reads_channels(graph, node, count) for node in layers)
            and any(node and node.name in int8 for node in (*writers, *readers))
            and set(group).isdisjoint(graph.old.outputs.values())
            and all(channels[value].is_finite for value in group)
        ):
            found = _gains(graph, group, [n for n in layers if n.name in int8], channels)
            gains |= dict.fromkeys(group, found) if found.max() > 1 else {}
    return gains


def with_gains(graph: Builder, layer: Node, gains: Mapping[str, Array]) -> tuple[Array, Array]:
    """Its weights and bias, for an input and a result that have these gains."""
    (weights, bias), axis = weights_and_bias(graph, layer), LAYERS[layer.operator]
    if (factors := gains.get(layer.outputs[0])) is not None:
        weights = weights * factors.reshape(-1, *[1] * (weights.ndim - 1 - axis))
        bias = bias * factors
    if (factors := gains.get(str(layer.inputs[0]))) is not None:
        weights = weights / _by_input(graph, layer, factors)
    return weights.astype(np.float32, copy=False), bias.astype(np.float32, copy=False)


def _passes(graph: Builder, node: Node) -> bool:
    if node.operator not in _PROPORTIONAL or len(graph.variables(node)) < len(node.inputs):
        return False
    if not all(graph.is_float(str(value)) for value in (*node.inputs, *node.outputs)):
        return False
    shapes = [graph.infos[str(value)].shape for value in (*node.inputs, *node.outputs)]
    if node.operator == "mean":
        axes = node.parameters["axis"]
        return axes is not None and {-1, len(shapes[0]) - 1}.isdisjoint(axes)
    if node.parameters.get("value") or node.parameters.get("border_value"):
        return False
    is_image = node.operator not in ("max_pool", "average_pool", "scale") or (
        len(shapes[0]) > 2 and graph.infos[node.outputs[0]].layout != "NCHW"
    )
    return is_image and all(shape and shape[-1] == shapes[0][-1] for shape in shapes)


def _reads_channels(graph: Builder, node: Node, count: int) -> bool:
    if not is_float_layer(graph, node):
        return False
    return node.operator != "fully_connected" or graph.infos[str(node.inputs[1])].shape[1] == count


def _by_input(graph: Builder, layer: Node, numbers: Array) -> Array:
    """One number for each input channel, laid out so that it broadcasts over the weights."""
    shape = graph.infos[str(layer.inputs[1])].shape
    if layer.operator == "depthwise_conv2d":
        return np.repeat(numbers, shape[-1] // len(numbers))
    groups = numbers.reshape(-1, shape[-1])
    return np.repeat(groups, shape[0] // len(groups), axis=0).reshape(
        shape[0], *[1] * (len(shape) - 2), -1
    )


def _gains(
    graph: Builder, group: list[str], readers: list[Node], channels: Mapping[str, Channels]
) -> Array:
    """No channel may outgrow its value's range, so a ReLU6 clamps no more than it did."""
    room = np.full(len(channels[group[0]].low), _LARGEST_GAIN, np.float64)
    for each in map(channels.__getitem__, group):
        for ends in (each.high, -each.low):
            reach = np.maximum(ends * _HEADROOM, ends.max() / _LARGEST_GAIN)
            room = np.minimum(room, ends.max() / reach) if ends.max() > 0 else room
    dense = [layer for layer in readers if layer.operator != "depthwise_conv2d"]
    gains = np.ones_like(room)
    for _ in range(3):  # the readers' steps follow the gains
        of_values, of_weights = np.full_like(room, 1e-30), np.full_like(room, 1e-30)
        for layer in dense:
            seen = channels[str(layer.inputs[0])]
            weights = weights_and_bias(graph, layer)[0]
            steps = (
                np.abs(weights / _by_input(graph, layer, gains)).reshape(len(weights), -1).max(1)
            )
            groups = len(room) // weights.shape[-1]
            squares = np.square(weights).reshape(groups, -1, weights.shape[-1])
            of_values += squares.sum(1).ravel() * ((seen.high.max() - seen.low.min()) / 255) ** 2
            noise = np.square(steps / 127).reshape(groups, -1).mean(1) * squares.shape[1]
            of_weights += np.repeat(noise, weights.shape[-1]) * seen.mean_square * _AFTER_ROUNDING
        best = (of_values / of_weights) ** 0.25 if dense else room
        gains = np.clip(np.minimum(best, room), 1, None)
    return np.asarray(2 ** (np.floor(np.log2(gains) * GAIN_STEPS) / GAIN_STEPS))
