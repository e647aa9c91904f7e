"""Replaces float operators with equal ones that fuse into a layer, or that have an int8 form."""

import math
from collections.abc import Callable

import numpy as np

from armlab.graph.structure import Node, Structure
from armlab.transforms.builder import Builder

_ACTIVATIONS = {(0, None): "relu", (0, 6): "relu6"}


def replace_operators(frozen: Structure) -> Structure:
    graph = Builder(frozen)
    for node in frozen.nodes.values():
        values = [*graph.variables(node), *node.outputs]
        rule = _RULES.get(node.operator)
        if not (rule and all(map(graph.is_float, values)) and rule(graph, node)):
            graph.keep(node)
    return graph.finish()


def _scale_and_shift(graph: Builder, node: Node) -> str | None:
    """A batch norm is a product and a sum."""
    scale, bias, mean, variance = (graph.array(value) for value in node.inputs[1:])
    if scale is None or bias is None or mean is None or variance is None:
        return None
    name, rank = node.outputs[0], len(graph.infos[node.outputs[0]].shape)
    along = (-1, *[1] * (rank - 1 - node.parameters["axis"] % rank))
    gain = scale / np.sqrt(variance.astype(np.float64) + node.parameters["epsilon"])
    factors = graph.constant(f"{name}/gain", gain.reshape(along))
    offsets = graph.constant(f"{name}/shift", (bias - mean * gain).reshape(along))
    scaled = graph.add(graph.free_name(f"{name}/scaled"), "multiply", node.inputs[0], factors)
    return graph.add(name, "add", scaled, offsets)


def _clamp(graph: Builder, node: Node) -> str | None:
    name, x, low, high = node.outputs[0], node.inputs[0], *map(node.parameters.get, ("low", "high"))
    if activation := _ACTIVATIONS.get((low, high)):  # type: ignore[arg-type]
        return graph.add(name, activation, x)
    if low is not None:
        raised = name if high is None else graph.free_name(f"{name}/raised")
        x = graph.add(raised, "maximum", x, graph.constant(f"{name}/low", low))
    if high is not None:
        x = graph.add(name, "minimum", x, graph.constant(f"{name}/high", high))
    return x if x == name else graph.add(name, "reshape", x, shape=graph.infos[name].shape)


def _ramp(graph: Builder, node: Node) -> str | None:
    """A hard sigmoid is a sixth of a ReLU6."""
    name, x = node.outputs[0], node.inputs[0]
    slope, offset = (6 * node.parameters[key] for key in ("slope", "offset"))
    if not math.isclose(slope, 1, rel_tol=1e-5):
        factor = graph.constant(f"{name}/slope", slope)
        x = graph.add(graph.free_name(f"{name}/scaled"), "multiply", x, factor)
    x = graph.add(
        graph.free_name(f"{name}/shifted"), "add", x, graph.constant(f"{name}/offset", offset)
    )
    x = graph.add(graph.free_name(f"{name}/clamped"), "relu6", x)
    return graph.add(name, "multiply", x, graph.constant(f"{name}/sixth", 1 / 6))


def _quotient(graph: Builder, node: Node) -> str | None:
    divisor = graph.array(node.inputs[1])
    if divisor is None or divisor.dtype.kind != "f" or not (abs(divisor) > 1e-30).all():
        return None
    name, activation = node.outputs[0], node.parameters["activation"]
    factor = graph.constant(f"{name}/reciprocal", 1 / divisor)
    graph.add(name, "multiply", node.inputs[0], factor, activation=activation)
    return _hard_swish(graph, graph.nodes[name]) or name


def _hard_swish(graph: Builder, node: Node) -> str | None:
    """The product of x, relu6(x + 3) and 1 / 6, in any order, is one table in int8."""
    factors, product = _factors(graph, node, depth=1)
    if len(factors) != 2 or not math.isclose(product, 1 / 6, rel_tol=1e-5):
        return None
    for x, gate in (factors, factors[::-1]):
        shifted = graph.nodes.get(gate)
        clamps = shifted and shifted.parameters.get("activation") == "relu6"
        if shifted and shifted.operator == "relu6":
            shifted = graph.nodes.get(str(shifted.inputs[0]))
            clamps = shifted and shifted.parameters.get("activation") == "none"
        if clamps and shifted and shifted.operator == "add" and x in shifted.inputs:
            offset = _number(graph, shifted.inputs[shifted.inputs[0] == x])
            if offset and math.isclose(offset, 3, rel_tol=1e-5):
                return graph.add(node.outputs[0], "hard_swish", x)
    return None


def _factors(graph: Builder, node: Node, depth: int) -> tuple[list[str], float]:
    """The values that a product multiplies, and the product of its single numbers."""
    if node.operator != "multiply" or node.parameters["activation"] != "none":
        return [node.outputs[0]], 1
    factors: list[str] = []
    product = node.parameters["scale"]
    for value in map(str, node.inputs):
        if (number := _number(graph, value)) is not None:
            product *= number
        elif depth and value in graph.nodes:
            inner, number = _factors(graph, graph.nodes[value], depth - 1)
            factors, product = factors + inner, product * number
        else:
            factors.append(value)
    return factors, product


def _number(graph: Builder, value: str | None) -> float | None:
    array = graph.array(value)
    return float(array.item()) if array is not None and array.size == 1 >= array.ndim else None


def _dense(graph: Builder, node: Node) -> str | None:
    """A product with one constant matrix is a layer, which can take a bias and a scale a row."""
    matrix = graph.array(node.inputs[1])
    if matrix is None or matrix.ndim != 2 or node.parameters["adjoint_a"]:
        return None
    rows = matrix if node.parameters["adjoint_b"] else matrix.T
    weights = graph.constant(f"{node.name}/weights", rows)
    return graph.add(
        node.outputs[0], "fully_connected", node.inputs[0], weights, None, keep_dims=True
    )


def _global_mean(graph: Builder, node: Node) -> str | None:
    """An int8 pool must keep its input's scale, whereas a mean gets a finer one of its own."""
    shape, given = graph.infos[str(node.inputs[0])].shape, node.parameters
    axes = (2, 3) if given["channels_first"] else (1, 2)
    is_plain = given["activation"] == "none" and given["padding"] in ("valid", ((0, 0), (0, 0)))
    if len(shape) != 4 or not is_plain or given["size"] != tuple(shape[axis] for axis in axes):
        return None
    return graph.add(node.outputs[0], "mean", node.inputs[0], axis=axes, keepdims=True)


# Each returns None if it leaves the node as it is.
_RULES: dict[str, Callable[[Builder, Node], str | None]] = {
    "average_pool": _global_mean,
    "batch_matmul": _dense,
    "batch_norm": _scale_and_shift,
    "clip": _clamp,
    "divide": _quotient,
    "hard_sigmoid": _ramp,
    "multiply": _hard_swish,
}
