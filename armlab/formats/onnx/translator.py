"""Walks an ONNX graph, with its branches and functions, and has each node translated."""

import graphlib
import heapq
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto, defs, helper

from armlab.errors import ArmlabError, FormatError
from armlab.formats.onnx.builder import Builder, Call, UnsupportedError, Value
from armlab.formats.onnx.context import OperatorContext, constant_of
from armlab.formats.onnx.tensors import Declaration, Weights, text_of, working_type
from armlab.formats.onnx.translations import TRANSLATIONS
from armlab.formats.onnx.translations.quantized import in_integers, plain_inputs
from armlab.graph.structure import MAX_NODES

MAX_DEPTH = 32  # of branches and functions inside each other
_OWN_DOMAINS = ("", "ai.onnx")
_PLAIN_ATTRIBUTES = (AttributeProto.INT, AttributeProto.INTS)


@dataclass(frozen=True)
class Scope:
    values: MutableMapping[str, Value]
    opset: int
    prefix: str = ""  # of the names inside a function
    arguments: Mapping[str, AttributeProto] = field(default_factory=dict)  # a function's
    depth: int = 0


def own_opset(holder: ModelProto | FunctionProto, default: int = 0) -> int:
    return max(
        (o.version for o in holder.opset_import if o.domain in _OWN_DOMAINS), default=default
    )


def kind_of(domain: str | bytes, name: str | bytes) -> str:
    return text_of(name) if domain in _OWN_DOMAINS else f"{text_of(domain)}.{text_of(name)}"


class Translator:
    def __init__(self, model: ModelProto, weights: Weights, builder: Builder) -> None:
        self._weights, self._builder = weights, builder
        self._functions = {(kind_of(f.domain, f.name), f.overload): f for f in model.functions}
        self.declared: dict[Value, Declaration] = {}
        self._sizes: dict[tuple[str, str], int] = {}
        if (size := self._size(model.graph.node, 0)) > MAX_NODES:
            raise FormatError(f"it has {size:,} nodes, and the limit is {MAX_NODES:,}")

    def graph(self, graph: GraphProto, scope: Scope) -> list[Value]:
        """Returns its outputs."""
        if graph.sparse_initializer:
            raise FormatError("it has sparse weights, which armlab does not read")
        for tensor in graph.initializer:
            scope.values[tensor.name] = value = constant_of(tensor, self._weights)
            value.name = text_of(tensor.name)
        declared = {each.name: each for each in (*graph.value_info, *graph.output)}
        return self._body(graph.node, [each.name for each in graph.output], scope, declared)

    def _size(self, nodes: Sequence[NodeProto], depth: int) -> int:
        """With each call of a function counted in full, which a small file can make vast."""
        if depth > MAX_DEPTH:
            raise FormatError(f"its functions or branches nest past the limit of {MAX_DEPTH}")
        total = len(nodes)
        for node in nodes if total <= MAX_NODES else ():
            total += sum(self._size(graph.node, depth + 1) for graph in _subgraphs(node))
            if (key := (kind_of(node.domain, node.op_type), node.overload)) in self._functions:
                if key not in self._sizes:
                    self._sizes[key] = self._size(self._functions[key].node, depth + 1)
                total += self._sizes[key]
        return total

    def _body(
        self,
        nodes: Sequence[NodeProto],
        outputs: Sequence[str],
        scope: Scope,
        declared: Mapping[str, Any],
    ) -> list[Value]:
        if scope.depth > MAX_DEPTH:
            raise FormatError(f"its functions or branches nest past the limit of {MAX_DEPTH}")
        readers: dict[str, list[NodeProto | None]] = defaultdict(list, {n: [None] for n in outputs})
        for node in nodes:
            for name in _reads(node):
                readers[name].append(node)
        for node in _in_order(nodes):
            kind, first = kind_of(node.domain, node.op_type), next(filter(None, node.output), "")
            self._builder.stem = scope.prefix + text_of(first)
            try:
                results = self._node(node, kind, scope, readers[first])
            except ArmlabError as error:
                raise FormatError(
                    f"node {text_of(node.name or first)!r} ({kind}): {error}"
                ) from None
            for name, value in zip(node.output, results, strict=False):
                if name and value:
                    scope.values[name] = value
                    self._name(value, scope.prefix + text_of(name), declared.get(name))
        if missing := [name for name in outputs if name not in scope.values]:
            raise FormatError(f"nothing in it computes the output {text_of(missing[0])!r}")
        return [scope.values[name] for name in outputs]

    def _name(self, value: Value, name: str, declared: Any) -> None:
        # A layer that runs in integers keeps its name, whether or not its real values are needed.
        layer = value.dequantizes if value.dequantizes and not value.dequantizes.name else value
        layer.name = layer.name or name
        if declared is not None:
            self.declared[value] = said = Declaration.of(declared)
            if value.term is None and value.array is None:
                value.dtype = working_type(said.dtype) or said.dtype or value.dtype
                value.rank = value.rank if said.shape is None else len(said.shape)

    def _node(
        self, node: NodeProto, kind: str, scope: Scope, readers: Sequence[NodeProto | None]
    ) -> Sequence[Value | None]:
        if missing := [name for name in node.input if name and name not in scope.values]:
            raise FormatError(f"nothing in the file gives its input {text_of(missing[0])!r}")
        inputs = [scope.values[name] if name else None for name in node.input]
        wanted, attributes = [bool(name) for name in node.output], _attributes(node, scope)
        op = OperatorContext(
            kind, scope.opset, inputs, wanted, attributes, self._builder, self._weights
        )
        try:
            results = self._translate(op, node, scope, readers)
            if unread := [name for name in attributes if name not in op.read]:
                raise UnsupportedError(f"with the attribute {unread[0]!r}")
            for index in range(len(wanted)):
                if wanted[index] and (index >= len(results) or results[index] is None):
                    raise UnsupportedError(f"with its output {index + 1}")
        except UnsupportedError as error:
            return self._unsupported(op, node, scope, str(error))
        except ArmlabError:
            raise
        except (ArithmeticError, LookupError, ValueError) as error:  # such as an axis past the last
            raise FormatError(f"its inputs and attributes do not fit together: {error}") from None
        return results

    def _translate(
        self,
        op: OperatorContext,
        node: NodeProto,
        scope: Scope,
        readers: Sequence[NodeProto | None],
    ) -> Sequence[Value | None]:
        if others := [v.dtype for v in op.inputs if v and not working_type(v.dtype)]:
            raise UnsupportedError(f"on {others[0]}")
        if function := self._functions.get((op.kind, node.overload)):
            return self._inline(op, function, scope)
        if op.kind == "If":
            return self._branch(op, scope)
        if (translate := TRANSLATIONS.get(op.kind)) is None:
            return self._inline(op, _definition(op), scope)
        if len(readers) == 1 and (reader := readers[0]) and reader.op_type == "QuantizeLinear":
            scale, zero_point = (scope.values.get(name) for name in [*reader.input, "", ""][1:3])
            is_plain = reader.input[0] == node.output[0] and not any(op.wanted[1:])
            if is_plain and scale and zero_point and (real := in_integers(op, scale, zero_point)):
                return [real]
        results = translate(replace(op, inputs=plain_inputs(op)))
        return [results] if isinstance(results, Value) else results

    def _inline(self, op: OperatorContext, function: FunctionProto, scope: Scope) -> list[Value]:
        op.ignore(*op.attributes)
        given = {
            name: value for name, value in zip(function.input, op.inputs, strict=False) if value
        }
        absent = set(function.input) - set(given)
        nodes = [NodeProto.FromString(node.SerializeToString()) for node in function.node]
        for node in nodes:
            node.input[:] = ["" if name in absent else name for name in node.input]
        arguments = {each.name: each for each in function.attribute_proto} | dict(op.attributes)
        prefix, first = f"{self._builder.stem}/", len(self._builder.calls)
        inside = Scope(given, own_opset(function, scope.opset), prefix, arguments, scope.depth + 1)
        return self._unnamed(self._body(nodes, function.output, inside, {}), first)

    def _branch(self, op: OperatorContext, scope: Scope) -> list[Value]:
        """Both branches are computed, unless constants or shapes decide between them."""
        condition, first = op.input(), len(self._builder.calls)
        graphs = [op.attribute(f"{side}_branch", AttributeProto.GRAPH) for side in ("then", "else")]
        if None in graphs:
            raise FormatError("it lacks a branch")
        taken = (0, 1) if condition.tried is None else (int(not condition.tried.item()),)
        sides: list[Sequence[Value | None]] = [[None] * len(op.wanted)] * 2
        for side in taken:
            inside = replace(scope, values=ChainMap({}, scope.values), depth=scope.depth + 1)
            sides[side] = results = self.graph(graphs[side], inside)
        if condition.array is not None:
            return self._unnamed(results, first)
        return [op.emit("choose", *pair, condition) for pair in zip(*sides, strict=True)]

    def _unnamed(self, results: list[Value], first_call: int) -> list[Value]:
        """What was computed inside takes the name that the node gives it."""
        inside = set(self._builder.calls[first_call:])
        for value in results:
            value.name = "" if value.call in inside else value.name
        return results

    def _unsupported(
        self, op: OperatorContext, node: NodeProto, scope: Scope, reason: str
    ) -> list[Value | None]:
        """Keeps its wires and its plain attributes, so that it can be drawn."""
        outer = [scope.values.get(name) for name in _reads(node) if name not in node.input]
        inputs = [v if v and (v.term or v.array is None) else None for v in (*op.inputs, *outer)]
        parameters = {}
        for name, attribute in op.attributes.items():
            if attribute.type in _PLAIN_ATTRIBUTES:
                found = helper.get_attribute_value(attribute)
                parameters[name] = tuple(found) if isinstance(found, list) else found
            elif attribute.type == AttributeProto.STRING:
                parameters[name] = text_of(attribute.s)
            elif attribute.type == AttributeProto.FLOAT and abs(attribute.f) < float("inf"):
                parameters[name] = attribute.f
        outputs = [Value("float32") if is_wanted else None for is_wanted in op.wanted]
        self._builder.add(Call(op.kind, inputs, parameters, (), reason), [v for v in outputs if v])
        return outputs


def _definition(op: OperatorContext) -> FunctionProto:
    """ONNX defines some operators as a few others."""
    with suppress(defs.SchemaError):
        schema = defs.get_schema(op.kind, op.opset, "")
        if len((function := schema.function_body).node):
            defaults = (each.default_value for each in schema.attributes.values())
            function.attribute_proto.extend(each for each in defaults if each.name)
            return function
    raise UnsupportedError("")


def _attributes(node: NodeProto, scope: Scope) -> dict[str, AttributeProto]:
    found = {
        text_of(each.name): scope.arguments.get(each.ref_attr_name) if each.ref_attr_name else each
        for each in node.attribute
    }
    return {name: each for name, each in found.items() if each is not None}


def _subgraphs(node: NodeProto) -> Iterator[GraphProto]:
    return (each.g for each in node.attribute if each.type == AttributeProto.GRAPH)


def _reads(node: NodeProto) -> list[str]:
    """Its inputs, and what its branches take from the graph around them."""
    names = [name for name in node.input if name]
    for graph in _subgraphs(node):
        own = {name for inner in graph.node for name in inner.output}
        own.update(each.name for each in (*graph.input, *graph.initializer))
        read = [name for inner in graph.node for name in _reads(inner)]
        names += dict.fromkeys(n for n in [*read, *(o.name for o in graph.output)] if n not in own)
    return names


def _in_order(nodes: Sequence[NodeProto]) -> Iterator[NodeProto]:
    """The constants, and then the file's order, except that each follows those that it reads."""
    writers: dict[str, int] = {}
    for index, node in enumerate(nodes):
        for name in filter(None, node.output):
            if name in writers:
                raise FormatError(f"the tensor {text_of(name)!r} gets its value twice")
            writers[name] = index
    sources = {
        i: [writers[n] for n in _reads(node) if n in writers] for i, node in enumerate(nodes)
    }
    sorter = graphlib.TopologicalSorter(sources)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        cycle = [text_of(next(filter(None, nodes[index].output))) for index in error.args[1][:8]]
        raise FormatError(f"its nodes form a cycle: {' → '.join(cycle)}") from None
    ready: list[tuple[bool, int]] = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, (nodes[index].op_type != "Constant", index))
        _, index = heapq.heappop(ready)
        yield nodes[index]
        sorter.done(index)
