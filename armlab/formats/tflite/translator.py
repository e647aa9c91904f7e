"""Builds a graph from a model's operators, one by one, with the types that armlab derives."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArmlabError, FormatError, GraphError
from armlab.formats.tflite.context import (
    Call,
    ComputedTensor,
    ConstantTensor,
    Operand,
    OperatorContext,
)
from armlab.formats.tflite.reader import Model, OperatorRecord
from armlab.formats.tflite.translations import find_translation
from armlab.graph.constants import Constant
from armlab.graph.folding import Budget
from armlab.graph.graph import graph_of
from armlab.graph.operator import OPERATORS
from armlab.graph.source_operator import SourceOperator, StoredTensor
from armlab.graph.structure import Node, Structure, UnsupportedOperator
from armlab.memory import TensorInfo
from armlab.memory.info import dense
from armlab.primitives import Term
from armlab.runtime.compile import compile

_SHAPE_BYTES = 4096  # the most that is computed from shapes while loading


class Translator:
    """`shapes` replaces the shapes of input tensors, by index."""

    def __init__(self, model: Model, shapes: Mapping[int, tuple[int, ...]] | None = None) -> None:
        self.structure, self.used_shapes = Structure(), False
        self._model = model
        self._last_number: dict[str, int] = {}
        self._taken = {tensor.name for tensor in model.tensors}
        self._names = self._name_tensors()
        self._placed: dict[ConstantTensor, str] = {}
        self._values: dict[int, ComputedTensor | ConstantTensor] = {
            index: ConstantTensor(
                self._names[index], Constant.of(tensor.data, tensor.info.quantization)
            )
            for index, tensor in enumerate(model.tensors)
            if tensor.data is not None and tensor.data.size and index not in model.inputs
        }
        self._budget = Budget(sum(value.info.nbytes for value in self._values.values()))
        for index in model.inputs:
            info = model.tensors[index].info
            shape = (shapes or {}).get(index, info.shape)
            info = TensorInfo(shape, info.dtype, quantization=info.quantization)
            self._define(index, ComputedTensor(self._names[index], info))
            self.structure.inputs[self._names[index]] = info
        for number, record in enumerate(model.operators):
            try:
                self._add_operator(record)
            except ArmlabError as error:
                raise FormatError(f"operator {number} ({record.kind}): {error}") from None
        for index in model.outputs:
            if index not in self._values:
                raise FormatError(f"nothing in it computes the output {self._names[index]!r}")
            name = self._names[index]
            name = self._unique(name) if name in self.structure.outputs else name
            self.structure.outputs[name] = self._name_of(self._values[index], self.structure)

    def value_of(self, index: int) -> ComputedTensor | ConstantTensor | None:
        return self._values.get(index)

    def _name_tensors(self) -> list[str]:
        """Of tensors with one name, an input or an output keeps it."""
        model, names, used = self._model, {}, set()
        for index in dict.fromkeys([*model.inputs, *model.outputs, *range(len(model.tensors))]):
            name = model.tensors[index].name
            names[index] = name if name and name not in used else self._unique(name or "tensor")
            used.add(name)
        return [names[index] for index in range(len(model.tensors))]

    def _unique(self, stem: str) -> str:
        number = self._last_number.get(stem, 1)
        while (name := stem if number == 1 else f"{stem}_{number}") in self._taken:
            number += 1
        self._last_number[stem] = number
        self._taken.add(name)
        return name

    def _define(self, index: int, value: ComputedTensor | ConstantTensor) -> None:
        if index in self._values:
            raise FormatError(f"the tensor {self._names[index]!r} gets its value twice")
        self._values[index] = value

    def _add_operator(self, record: OperatorRecord) -> None:
        outputs = [self._model.tensors[index] for index in record.outputs]
        context = OperatorContext(
            record, [*map(self._input, record.inputs)], [each.info for each in outputs]
        )
        translate = find_translation(record)
        if translate is None:
            self._add_unsupported(record, "")
            return
        if not outputs:
            raise FormatError("it has no output")
        try:
            if reason := next((each.unsupported for each in outputs if each.unsupported), None):
                raise GraphError(reason)
            answer = translate(context)
            if isinstance(answer, Call):
                answer.source = self._source(record, answer.operands)
                answer, infos = self._as_declared(answer, context)
        except FormatError:
            raise
        except ArmlabError as error:
            self._add_unsupported(record, str(error))
            return
        self.used_shapes |= context.used_shapes
        if isinstance(answer, ConstantTensor):
            self._define(
                record.outputs[0], ConstantTensor(self._names[record.outputs[0]], answer.constant)
            )
        else:
            self._add_call(answer, record.outputs, infos)

    def _input(self, index: int) -> ComputedTensor | ConstantTensor | NDArray[Any] | str | None:
        if index < 0:
            return None
        tensor = self._model.tensors[index]
        if tensor.unsupported:
            return tensor.unsupported
        if index in self._values:
            return self._values[index]
        if tensor.is_variable:
            return ComputedTensor(self._names[index], tensor.info, is_variable=True)
        return f"nothing before it computes {tensor.name!r}" if tensor.data is None else tensor.data

    def _source(
        self, record: OperatorRecord, ports: Sequence[Operand | None]
    ) -> SourceOperator | None:
        """None if the operator takes several nodes, or has a tensor that armlab cannot hold."""
        tensors, given = self._model.tensors, [*map(self._input, record.inputs)]
        if any(isinstance(port, Call) for port in ports) or not record.outputs:
            return None
        operands: list[int | StoredTensor | None] = []
        for index, value in zip(record.inputs, given, strict=True):
            if isinstance(value, str) or any(tensors[each].unsupported for each in record.outputs):
                return None
            if value is None:
                operands.append(None)
            elif isinstance(value, np.ndarray):
                operands.append(StoredTensor(tensors[index].info, value))
            elif value in ports:
                operands.append(ports.index(value))
            else:
                operands.append(StoredTensor(value.info, value.known))
        derived = {
            number: port.known
            for number, port in enumerate(ports)
            if isinstance(port, ConstantTensor) and number not in operands
        }
        filed = record.kind, record.version, record.table, record.options, record.custom_options
        return SourceOperator(*filed, tuple(operands), derived)

    def _as_declared(self, call: Call, context: OperatorContext) -> tuple[Call, list[TensorInfo]]:
        """Shapes may differ from the file's, which are often left empty. Types may not."""
        infos = [term.info for term in _lower(call)]
        if len(infos) != len(context.results):
            raise FormatError(f"it gives {len(infos)} outputs, not {len(context.results)}")
        # An operator that only moves elements copies raw integers, whatever the two scales.
        same_integers = [info.dtype for info in infos] == [context.result.dtype]
        if same_integers and infos[0].quantization != context.result.quantization:
            call = Call("reinterpret", call, quantization=context.quantization)
            infos = [term.info for term in _lower(call)]
        for info, declared in zip(infos, context.results, strict=True):
            if (info.dtype, info.quantization) != (declared.dtype, declared.quantization):
                raise GraphError(f"giving {declared}")
        return call, infos

    def _add_call(self, call: Call, outputs: Sequence[int], infos: Sequence[TensorInfo]) -> None:
        names, leaves = tuple(self._names[index] for index in outputs), _leaves(call)
        nbytes = sum(dense(info).nbytes for info in infos)
        is_known = call.operator != "lstm" and all(leaf.known is not None for leaf in leaves)
        is_held = all(isinstance(leaf, ConstantTensor) for leaf in leaves)
        is_known = is_known and (is_held or nbytes <= _SHAPE_BYTES)
        is_known = is_known and self._budget.pays_for(*_primitives(call))
        if is_known and is_held:
            arrays = self._evaluate(call, len(names))
            for index, name, info, array in zip(outputs, names, infos, arrays, strict=True):
                self._define(index, ConstantTensor(name, Constant.of(array, info.quantization)))
            return
        known: Sequence[NDArray[Any] | None] = [None] * len(names)
        if call.operator == "shape":
            known = [np.array(leaves[0].info.shape, infos[0].dtype)]
        elif is_known:
            known = self._evaluate(call, len(names))
        for index, name, info, value in zip(outputs, names, infos, known, strict=True):
            self._define(index, ComputedTensor(name, info, value))
        self._emit(call, names, self.structure)

    def _evaluate(self, call: Call, count: int) -> list[NDArray[Any]]:
        structure, names = Structure(), tuple(self._unique("folded") for _ in range(count))
        self._emit(call, names, structure)
        structure.outputs = {name: name for name in names}
        return list(compile(graph_of(structure), backends=["reference"], threads=1).run().values())

    def _emit(self, call: Call, names: tuple[str, ...], structure: Structure) -> None:
        inputs: list[str | None] = []
        for operand in call.operands:
            if isinstance(operand, Call):
                inputs.append(part := self._unique(f"{names[0]}/{operand.operator}"))
                self._emit(operand, (part,), structure)
            else:
                inputs.append(None if operand is None else self._name_of(operand, structure))
        parameters = OPERATORS[call.operator].check_parameters(call.parameters)
        node = Node(names[0], call.operator, tuple(inputs), names, parameters)
        structure.insert(_with_source(node, call.source))

    def _name_of(self, value: ComputedTensor | ConstantTensor, structure: Structure) -> str:
        if structure is not self.structure:
            assert value.known is not None
            name = structure.free_name("operand")
            structure.constants[name] = Constant.of(value.known, value.info.quantization)
            return name
        if isinstance(value, ComputedTensor):
            return value.name
        if value not in self._placed:
            is_free = value.name and not structure.is_taken(value.name)
            name = value.name if is_free else self._unique(value.name or "constant")
            self._placed[value], structure.constants[name] = name, value.constant
        return self._placed[value]

    def _add_unsupported(self, record: OperatorRecord, reason: str) -> None:
        """Keeps all that the file says of it. An input that nothing gives is a scratch tensor."""
        given = [self._values.get(index) for index in record.inputs]
        inputs = tuple(None if v is None else self._name_of(v, self.structure) for v in given)
        names = tuple(self._names[index] for index in record.outputs)
        types = tuple(self._model.tensors[index].info for index in record.outputs)
        for index, name, info in zip(record.outputs, names, types, strict=True):
            self._define(index, ComputedTensor(name, info))
        if not names:  # it works on a resource, and a node needs an output
            names, types = (self._unique(record.kind),), (TensorInfo((), "bool"),)
        parameters = {**record.options, "operator_version": record.version}
        if record.custom_options is not None:
            parameters["custom_options"] = base64.b64encode(record.custom_options).decode()
        declared = UnsupportedOperator(types, reason)
        node = Node(names[0], record.kind, inputs, names, parameters, declared)
        self.structure.insert(_with_source(node, self._source(record, given)))


def _with_source(node: Node, source: SourceOperator | None) -> Node:
    return replace(node, source=source and replace(source, parameters=node.parameters))


def _lower(call: Call) -> tuple[Term, ...]:
    def term(operand: Operand) -> Term:
        if isinstance(operand, Call):
            return Term(_lower(operand)[0].info)
        if isinstance(operand, ComputedTensor) and operand.is_variable:
            raise GraphError(f"reading the variable {operand.name!r}")
        return (
            operand.constant.term() if isinstance(operand, ConstantTensor) else Term(operand.info)
        )

    operands = [None if operand is None else term(operand) for operand in call.operands]
    return OPERATORS[call.operator].lower(operands, call.parameters)


def _primitives(call: Call) -> set[Term]:
    found = {term for each in call.operands if isinstance(each, Call) for term in _primitives(each)}
    waiting = list(_lower(call))
    while waiting:
        if (term := waiting.pop()) not in found:
            found.add(term)
            waiting += term.inputs
    return found


def _leaves(call: Call) -> list[ComputedTensor | ConstantTensor]:
    nested = (_leaves(each) if isinstance(each, Call) else [each] for each in call.operands if each)
    return [leaf for leaves in nested for leaf in leaves]
