"""Which nodes become int8, and which stay in float."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

import numpy as np

from armlab.errors import ArgumentError, ArgumentTypeError, GraphError
from armlab.formats.tflite.exports.integer_forms import (
    ANY_SCALE,
    FIXED_SCALE,
    GIVE_INDICES,
    SAME_SCALE,
)
from armlab.graph.structure import Node, Structure
from armlab.quantizer.statistics import Channels
from armlab.transforms.builder import LAYERS, Builder
from armlab.transforms.channels_last import SUFFIX
from armlab.transforms.fusion import has_weights

_ARITHMETIC = ("add", "subtract", "multiply")
_WIDEST_JOIN = 4  # times; in a wider one, a part of an output would lose two bits or more


def is_float_layer(graph: Builder, node: Node) -> bool:
    return has_weights(graph, node) and graph.is_float(node.outputs[0])


def data_inputs(graph: Builder, node: Node) -> list[str]:
    """The values and constants that are quantised with the node; not weights or indices."""
    inputs = node.inputs[:1] if node.operator in (*LAYERS, "gather", "gather_nd") else node.inputs
    return list(filter(None, inputs))


def choose_int8(
    graph: Builder, channels: Mapping[str, Channels], keep: Collection[str]
) -> set[str]:
    """The names of the nodes. Each layer is one, and so is whatever can go with its neighbours."""
    nodes = list(graph.old.nodes.values())
    before_a_layer: set[str | None] = set()
    for node in reversed(nodes):
        if is_float_layer(graph, node) or not before_a_layer.isdisjoint(node.outputs):
            before_a_layer.update(node.inputs)
    able = [
        node
        for node in nodes
        if node.name not in keep
        and _can_be_int8(graph, node, channels)
        and (node.outputs[0] in before_a_layer or not _decodes(graph, node, channels))
    ]
    chosen: set[str] = set()
    whole = {value for value in graph.inputs if value in before_a_layer}
    for node in able:
        variables = [value for value in data_inputs(graph, node) if value not in graph.constants]
        if node.operator in LAYERS or whole.issuperset(variables):
            chosen.add(node.name)
            whole.update(node.outputs)
    for node in reversed(able):  # what is rounded straight afterwards loses little by it
        readers = [reader.name for value in node.outputs for reader in graph.readers[value]]
        is_output = not set(node.outputs).isdisjoint(graph.old.outputs.values())
        if node.operator in (*SAME_SCALE, "add") and chosen.issuperset(readers) and not is_output:
            chosen.add(node.name)
    for node in reversed(able):  # and nothing is rounded only to reach a float node
        readers = [reader.name for value in node.outputs for reader in graph.readers[value]]
        leads = all(v in graph.inputs or v in graph.constants for v in data_inputs(graph, node))
        if node.operator not in LAYERS and leads and chosen.isdisjoint(readers):
            chosen.discard(node.name)
    return chosen


def _can_be_int8(graph: Builder, node: Node, channels: Mapping[str, Channels]) -> bool:
    inputs, given = data_inputs(graph, node), node.parameters
    if node.operator not in (*SAME_SCALE, *ANY_SCALE, *FIXED_SCALE, *GIVE_INDICES):
        return False
    if not all(map(graph.is_float, inputs)) or (inputs[0] in graph.constants and len(inputs) == 1):
        return False
    constants = [array for value in inputs if (array := graph.array(value)) is not None]
    broken = [v for v in (*inputs, *node.outputs) if v in channels and not channels[v].is_finite]
    if node.operator in LAYERS:
        if broken and is_float_layer(graph, node):
            raise GraphError(f"on the samples, the float model's {broken[0]!r} is NaN or infinite")
        return is_float_layer(graph, node)
    if broken or not all(np.isfinite(array).all() for array in constants):
        return False
    if node.operator == "scale":
        return bool(given["interpolation"] != "area" and given["border"] == "replicate")
    return bool(given.get("value", 0) == 0 and given.get("scale", 1) == 1)


def _decodes(graph: Builder, node: Node, channels: Mapping[str, Channels]) -> bool:
    """Whether it mixes sizes that no one scale holds, as the last nodes of a detector do."""
    arrays = [graph.array(value) for value in node.inputs]
    if node.operator in _ARITHMETIC:
        return any(array is not None and array.size > 1 for array in arrays)
    if node.operator in ("concatenate", "stack"):
        spans = [channels[v].high.max() - channels[v].low.min() for v in graph.variables(node)]
        return bool(max(spans) > _WIDEST_JOIN * min(spans))
    return False


def check_names(original: Structure, names: Iterable[str]) -> list[str]:
    """As a list. It raises before any long work for a name that means nothing."""
    if not isinstance(names, Iterable):
        raise ArgumentTypeError(f"keep_float is a list of names, not {names!r}")
    listed, known = [names] if isinstance(names, str) else list(names), _by_name(original)
    for name in listed:
        _matches(name, known)
    return listed


def _by_name(model: Structure) -> dict[str, Node]:
    known = {name: node for node in model.nodes.values() for name in (node.name, *node.outputs)}
    named = (model.outputs | model.value_aliases()).items()
    return {alias: known[value] for alias, value in named if value in known} | known


def nodes_named(original: Structure, simple: Structure, names: Iterable[str]) -> set[str]:
    """The nodes of the simplified graph that compute what these names mean in the original."""
    known = _by_name(original)
    readers = {value: node for node in original.nodes.values() for value in node.inputs}
    producers = simple.producers()
    kept: set[str] = set()
    for name in names:
        for node in _matches(name, known):
            # A value that is gone was folded into the layer that now gives a later one.
            while not (found := _forms(node, producers)) and node.outputs[0] in readers:
                node = readers[node.outputs[0]]
            while found:
                kept.add((part := found.pop()).name)
                inner = (v for v in part.inputs if v and v.removesuffix(SUFFIX) not in known)
                found += [producers[value] for value in inner if value in producers]
    return kept


def _forms(node: Node, producers: Mapping[str, Node]) -> list[Node]:
    names = [value + ending for value in node.outputs for ending in ("", SUFFIX)]
    return [producers[name] for name in names if name in producers]


def _matches(name: str, known: Mapping[str, Node]) -> list[Node]:
    """A whole name, or else a pattern, or else a part of names between slashes and dots."""
    if not isinstance(name, str):
        raise ArgumentTypeError(f"keep_float is a list of names, but it has {name!r}")
    if name in known:
        return [known[name]]
    part = re.compile(rf"(^|[/.;]){re.escape(name.strip('/'))}($|[/.;])")
    if name and (found := [n for k, n in known.items() if fnmatchcase(k, name) or part.search(k)]):
        return found
    close = difflib.get_close_matches(name, known, 3) or list(known)[:3]
    some = ", ".join(map(repr, close))
    raise ArgumentError(f"the model has no layer {name!r} to keep in float; it has {some} and more")
