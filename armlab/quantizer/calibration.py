"""A float model with what its samples showed, from which int8 models can be made."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from armlab.errors import ArgumentError, GraphError
from armlab.evaluation.inputs import converted
from armlab.evaluation.samples import Sample, Samples, shapes_for
from armlab.formats.preprocessing import image_input
from armlab.graph.structure import Structure
from armlab.quantizer.conversion import Conversion
from armlab.quantizer.equalization import channel_gains
from armlab.quantizer.precisions import choose_int8, is_float_layer, nodes_named
from armlab.quantizer.ranges import choose_ranges
from armlab.quantizer.statistics import Statistics
from armlab.transforms import simplify
from armlab.transforms.builder import Array, Builder, freeze
from armlab.transforms.fusion import fuse_into_layers

_SMALL_PART = 0.1


class Calibration:
    """`chosen` yields `count` of the `samples`. The first decides the length of any free axis."""

    def __init__(
        self, model: Structure, samples: Samples, chosen: Iterator[Sample], count: int | None
    ) -> None:
        if not model.outputs:
            raise GraphError("the graph has no outputs; name one with graph.output(name, value)")
        first = next(chosen)
        self.model = replace(model, inputs=shapes_for(model, first.arrays))
        frozen = freeze(_of_one_size(samples.described(model)), self.model.inputs)
        self._graph = graph = Builder(_scaling_as_layers(simplify(frozen)))
        if not any(is_float_layer(graph, node) for node in graph.old.nodes.values()):
            is_whole = any(info.quantization for info in graph.infos.values())
            why = "it is quantised already" if is_whole else "it has no float layer with weights"
            raise ArgumentError(f"there is nothing to quantise in this graph: {why}")
        infos = list(self.model.inputs.values())
        arrays = (
            [
                np.asarray(converted(array, [info], info))
                for array, info in zip(each.arrays, infos, strict=True)
            ]
            for each in chain([first], chosen)
        )
        self._statistics = Statistics(graph, arrays, count)

    def quantize(self, keep_float: Iterable[str] = (), float_io: bool = False) -> Structure:
        graph, statistics = self._graph, self._statistics
        kept = nodes_named(self.model, graph.old, keep_float)
        int8 = choose_int8(graph, statistics.channels, kept)
        gains = channel_gains(graph, int8, statistics.channels)
        scales = choose_ranges(graph, int8, statistics, gains, self._pixel_ranges())
        return Conversion(graph, int8, scales, gains, statistics.kept, float_io).finish()

    def _pixel_ranges(self) -> dict[str, tuple[float, float]]:
        """An image's input holds all from black to white, unless the samples lie in a small part of
        that. Then they, and not the metadata, show how the model is fed."""
        found = {}
        for name in self._graph.inputs:
            meaning, seen = (
                self._graph.old.metadata.tensor(name),
                self._statistics.channels.get(name),
            )
            if meaning.mean and meaning.std and seen:
                ends: Array = (np.array([[0], [255]]) - meaning.mean) / meaning.std
                if seen.high.max() - seen.low.min() > _SMALL_PART * np.ptp(ends):
                    found[name] = float(ends.min()), float(ends.max())
        return found if image_input(self.model) else {}


def _of_one_size(model: Structure) -> Structure:
    """Without free axes, since the ranges hold for the size of the samples."""
    tensors = {
        name: replace(each, free_axes=(), fixed_shape=())
        for name, each in model.metadata.tensors.items()
    }
    return replace(model, metadata=replace(model.metadata, tensors=tensors))


def _scaling_as_layers(simple: Structure) -> Structure:
    """A factor for each channel becomes a depthwise layer, whose weights each have a scale."""
    graph = Builder(simple)
    for node in simple.nodes.values():
        y, variables = node.outputs[0], graph.variables(node)
        shape, arrays = graph.infos[y].shape, [graph.array(value) for value in node.inputs]
        factors = next((array for array in arrays if array is not None), None)
        is_scaling = node.operator == "multiply" and len(shape) == 4 and graph.is_float(y)
        if (
            is_scaling
            and factors is not None
            and 1 < factors.size == factors.shape[-1] == shape[-1]
            and graph.infos[variables[0]].shape == shape
            and graph.is_float(variables[0])
            and graph.infos[y].layout != "NCHW"
            and graph.readers[y]
        ):
            weights = factors.reshape(1, 1, 1, -1) * node.parameters["scale"]
            inputs = variables[0], graph.constant(f"{y}/weights", weights), None
            graph.add(y, "depthwise_conv2d", *inputs, activation=node.parameters["activation"])
        else:
            graph.keep(node)
    return fuse_into_layers(graph.finish())
