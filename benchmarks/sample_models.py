"""MobileNetV2 with random weights, in float and in int8, for a machine that has no model files."""

import functools
from typing import Any

import numpy as np

import armlab as al
from armlab import ops
from armlab.formats.tflite.writer import Writer
from armlab.graph.graph import structure_of
from armlab.graph.inference import infer
from armlab.graph.structure import Node

SOFTMAX_RANGE = (1 / 256, -128)  # which LiteRT insists on


@functools.cache
def mobilenets() -> dict[str, al.Graph]:
    graph = al.sample_model("mobilenet_v2_random")
    return {"mobilenet_v2_random_i8": quantised(graph), "mobilenet_v2_random_f32": graph}


def quantised(model: al.Graph) -> al.Graph:
    """Its ranges are those of one run on noise."""
    structure, graph = structure_of(model), al.Graph()
    ((name, info),) = structure.inputs.items()
    plan = al.compile(model, watch="all")
    plan.run(np.random.default_rng(0).uniform(-1, 1, info.shape).astype("float32"))
    values = {name: graph.input(name, info.shape, "int8", quantization=al.Quantization(1 / 128))}
    for node in structure.nodes.values():
        operands = [values[each] for each in node.inputs if each in values]
        if held := [structure.constants[each].array for each in node.inputs if each not in values]:
            axis = 3 if node.operator == "depthwise_conv2d" else 0
            operands += _quantised_layer(*held, axis, operands[0].info.quantization.scale)
        seen = plan.watched[node.name]
        low, high = min(0, float(seen.min())), max(0, float(seen.max()))
        scale = (high - low) / 255
        own = SOFTMAX_RANGE if node.operator == "softmax" else (scale, round(-low / scale) - 128)
        parameters = {**node.parameters, "quantization": own}
        values[node.name] = getattr(ops, node.operator)(*operands, **parameters, name=node.name)
    for output, value in structure.outputs.items():
        graph.output(output, values[value])
    return graph


def _quantised_layer(weights: Any, bias: Any, axis: int, input_scale: float) -> list[al.Tensor]:
    scales = np.abs(np.moveaxis(weights, axis, 0)).reshape(len(bias), -1).max(axis=1) / 127
    of_weights, of_bias = (
        al.Quantization(scales, 0, axis),
        al.Quantization(scales * input_scale, 0, 0),
    )
    return [
        al.Tensor.from_numpy(of_weights.quantize(weights, "int8"), quantization=of_weights),
        al.Tensor.from_numpy(of_bias.quantize(bias, "int32"), quantization=of_bias),
    ]


def as_tflite(graph: al.Graph) -> bytes:
    """Of a graph that has MobileNetV2's operators."""
    structure, writer, numbers = structure_of(graph), Writer(), {}
    for name, info in infer(structure).infos.items():
        ranges = info.quantization
        if name in structure.constants:
            numbers[name] = writer.constant(structure.constants[name].array, ranges, name=name)
        else:
            is_end = name in structure.inputs or name in structure.outputs.values()
            end = writer.input if name in structure.inputs else writer.output
            numbers[name] = (end if is_end else writer.tensor)(info.shape, info.dtype, ranges, name)
    for node in structure.nodes.values():
        kind, table, options = _in_tflite(node)
        inputs = [numbers[each] for each in node.inputs]
        if kind == "MEAN":
            inputs.append(writer.constant(node.parameters["axis"]))
        writer.operator(kind, inputs, [numbers[node.name]], table, **options)
    return writer.pack()


def _in_tflite(node: Node) -> tuple[str, str, dict[str, Any]]:
    from ai_edge_litert.schema_py_generated import ActivationFunctionType

    activation = getattr(ActivationFunctionType, node.parameters.get("activation", "none").upper())
    slide = dict(zip(("stride_h", "stride_w"), node.parameters.get("stride", ()), strict=False))
    slide["fused_activation_function"] = activation
    return {
        "conv2d": ("CONV_2D", "Conv2D", slide),
        "depthwise_conv2d": (
            "DEPTHWISE_CONV_2D",
            "DepthwiseConv2D",
            slide | {"depth_multiplier": 1},
        ),
        "add": ("ADD", "Add", {}),
        "mean": ("MEAN", "Reducer", {}),
        "fully_connected": ("FULLY_CONNECTED", "FullyConnected", {}),
        "softmax": ("SOFTMAX", "Softmax", {"beta": 1.0}),
    }[node.operator]
