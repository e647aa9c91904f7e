"""Builds the int8 graph node by node, and runs the samples through it as it grows."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from armlab.formats.tflite.exports.integer_forms import GIVE_INDICES, SAME_SCALE
from armlab.graph.constants import Constant
from armlab.graph.graph import graph_of
from armlab.graph.structure import Node, Structure
from armlab.memory import Quantization, TensorInfo
from armlab.memory.info import dense
from armlab.progress import report_progress
from armlab.quantizer.equalization import with_gains
from armlab.quantizer.patches import Patches
from armlab.quantizer.precisions import data_inputs
from armlab.quantizer.ranges import stored_covering
from armlab.quantizer.rounding import LayerFit
from armlab.quantizer.spool import Spool
from armlab.runtime.compile import compile
from armlab.transforms.builder import LAYERS, Array, Builder, changed, giving


class _Runs:
    """A graph's values for each kept sample, computed when they are asked for."""

    def __init__(self, graph: Builder, given: Mapping[str, Spool]) -> None:
        self._graph, self.spools = graph, dict(given)

    def run(self, node: Node) -> None:
        graph = self._graph
        inputs = {value: dense(graph.infos[value]) for value in graph.variables(node)}
        constants = {v: graph.constants[v] for v in node.inputs if v and v not in inputs}
        alone = Structure(inputs, constants, {node.name: node}, {v: v for v in node.outputs})
        plan = compile(graph_of(alone), threads=1)
        results = {value: Spool(graph.infos[value]) for value in node.outputs}
        for index, arrays in enumerate(zip(*(self.spools[value] for value in inputs), strict=True)):
            plan.reset()
            for value, array in plan.run(*arrays).items():
                results[value].put(index, array)
        self.spools |= results


class Conversion(Builder):
    """`exact` is the float graph. With `float_ends`, the inputs and the outputs stay in float."""

    def __init__(
        self,
        exact: Builder,
        int8: Collection[str],
        scales: Mapping[str, Quantization],
        gains: Mapping[str, Array],
        samples: Mapping[str, Spool],
        float_ends: bool,
    ) -> None:
        super().__init__(exact.old)
        self._exact, self._int8, self._scales, self._gains = exact, int8, scales, gains
        self._float_ends = float_ends
        self._exact_runs, self._runs = _Runs(exact, samples), _Runs(self, samples)
        # For each value of the float graph, its names here by their scales. None is for floats.
        self._forms: dict[str, dict[Quantization | None, str]] = {}
        for value in self.inputs:
            self._add_input(value)
        nodes = list(self.old.nodes.values())
        layers = [
            k for k, node in enumerate(nodes) if node.name in int8 and node.operator in LAYERS
        ]
        last_reader = {value: node for node in nodes for value in self.variables(node)}
        for place, node in enumerate(nodes):
            report_progress("Fitting the layers", place / len(nodes))
            self._is_running = bool(layers) and place <= layers[-1]
            self._add_node(node)
            for value in self.variables(node):
                if last_reader[value] is node:
                    self._exact_runs.spools.pop(value, None)
                    for name in self._forms[value].values():
                        self._runs.spools.pop(name, None)

    def finish(self) -> Structure:
        structure = super().finish()
        tensors = dict(structure.metadata.tensors)
        for value, gains in self._gains.items():
            meaning = structure.metadata.tensor(value)
            tensors[value] = replace(meaning, channel_gains=tuple(gains.tolist()))
        name = structure.metadata.name and f"{structure.metadata.name}, quantised"
        return replace(structure, metadata=replace(structure.metadata, name=name, tensors=tensors))

    def _add_input(self, value: str) -> None:
        is_whole = value in self._scales and value not in self.old.outputs.values()
        if (
            self._float_ends
            or not is_whole
            or any(n.name not in self._int8 for n in self.readers[value])
        ):
            self._forms[value] = {None: value}
            return
        scales, info = self._scales[value], self.infos[value]
        info = TensorInfo(info.shape, "int8", layout=info.layout, quantization=scales)
        self.inputs[value] = self.infos[value] = info
        self._forms[value], spool = {scales: value}, Spool(info)
        for index, array in enumerate(self._runs.spools[value]):
            spool.put(index, scales.quantize(array, "int8"))
        self._runs.spools[value] = spool

    def _add_node(self, node: Node) -> None:
        if self._is_running and node.operator not in ("state", "update_state"):
            self._exact_runs.run(node)
        if node.name not in self._int8:
            inputs = tuple(v and self._in_form(v, None) for v in node.inputs)
            kept, y = replace(node, inputs=inputs), node.outputs[0]
            if node.operator in LAYERS and (y in self._gains or node.inputs[0] in self._gains):
                weights, bias = with_gains(self._exact, node, self._gains)
                constants = self.constant(f"{y}/weights", weights), self.constant(f"{y}/bias", bias)
                kept = changed(node, (inputs[0], *constants))
            self.keep(kept)
            self._run(self.nodes[node.outputs[0]])
            self._forms |= {value: {None: value} for value in node.outputs}
            return
        scales = None if node.operator in GIVE_INDICES else self._scales[node.outputs[0]]
        whole = self._layer(node) if node.operator in LAYERS else self._other(node, scales)
        if scales and "quantization" in node.parameters and node.operator not in SAME_SCALE:
            whole = changed(whole, quantization=(scales.scale, scales.zero_point))
        ends = [
            v
            for v in node.outputs
            if scales and self._float_ends and v in self.old.outputs.values()
        ]
        names = [
            self.free_name(f"{value}/int8") if value in ends else value for value in node.outputs
        ]
        self.put(whole := giving(whole, *names))
        self._run(whole)
        for value, name in zip(node.outputs, names, strict=True):
            self._forms[value] = {scales: name}
            if value in ends:
                self._forms[value][None] = self.add(value, "dequantize", name)
                self._run(self.nodes[value])

    def _run(self, node: Node) -> None:
        if self._is_running and node.operator not in ("state", "update_state"):
            self._runs.run(node)

    def _in_form(self, value: str, scales: Quantization | None) -> str:
        """The name of the value with these scales, or in float. It is converted if need be."""
        if (array := self.array(value)) is not None:
            if scales is None:
                return value
            return self.constant(
                f"{value}/int8", Constant.of(scales.quantize(array, "int8"), scales)
            )
        forms = self._forms[value]
        if scales not in forms:
            source = next(iter(forms.values()))
            if scales is None:
                name = self.add(self.free_name(f"{value}/float"), "dequantize", source)
            else:
                pair = scales.scale, scales.zero_point
                name = self.add(
                    self.free_name(f"{value}/int8"), "quantize", source, quantization=pair
                )
            forms[scales] = name
            self._run(self.nodes[name])
        return forms[scales]

    def _other(self, node: Node, result: Quantization | None) -> Node:
        def scales_of(value: str) -> Quantization | None:
            if node.operator in SAME_SCALE:
                return result
            if (array := self.array(value)) is None:
                return self._scales[value]
            if node.operator == "batch_matmul":  # TFLite's weights have no zero point
                return Quantization(float(np.float32(np.abs(array).max() / 127)) or 1.0)
            return stored_covering(min(array.min(), 0), max(array.max(), 0))

        data = data_inputs(self._exact, node)
        others = [v and self._in_form(v, None) for v in node.inputs[len(data) :]]
        return changed(node, [*(self._in_form(v, scales_of(v)) for v in data), *others])

    def _layer(self, node: Node) -> Node:
        x, y = str(node.inputs[0]), node.outputs[0]
        given = self._scales[x]
        assert isinstance(given.scale, float) and isinstance(given.zero_point, int)
        weights, bias = with_gains(self._exact, node, self._gains)
        axis, inputs = LAYERS[node.operator], self._exact_runs.spools[x]
        gains = np.asarray(self._gains.get(x, 1), np.float32)
        exact = (np.multiply(array, gains, out=array) for array in inputs)
        whole = self._in_form(x, given)
        fit = LayerFit(Patches(self._exact, node), weights)
        pairs = zip(exact, self._runs.spools[whole], strict=True)
        fit.observe(pairs, len(inputs), given.zero_point, given.scale)
        raw, scales, bias = fit.solve(bias, float(np.max(self._scales[y].scale)))
        of_bias = Quantization((scales * given.scale).tolist(), 0, 0)
        constants = (
            self.constant(f"{y}/weights", Constant.of(raw, Quantization(scales.tolist(), 0, axis))),
            self.constant(f"{y}/bias", Constant.of(of_bias.quantize(bias, "int32"), of_bias)),
        )
        return changed(node, (whole, *constants))
