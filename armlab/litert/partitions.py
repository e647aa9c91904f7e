"""Which of a model's operators armlab takes, and a graph for any run of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from armlab.formats.tflite.calls import ConstantTensor
from armlab.formats.tflite.reader import Model, OperatorRecord
from armlab.formats.tflite.translator import Translator
from armlab.graph.custom import custom_of
from armlab.graph.graph import Graph, graph_of
from armlab.graph.inference import unsupported_error

Shape = tuple[int, ...]


@dataclass(frozen=True)
class ModelPartition:
    """Some operators as a model of their own. Tensors keep their indices."""

    model: Model
    measured: frozenset[int]  # the inputs of which only the shape is needed

    def build(self, shape_of: Callable[[int], Shape]) -> tuple[Graph, dict[int, Shape]]:
        """Its graph for the inputs' present shapes, and the shape of each tensor that it gives."""
        model = self.model
        built = Translator(model, {index: shape_of(index) for index in model.inputs})
        values = {i: built.value_of(i) for record in model.operators for i in record.outputs}
        return graph_of(built.structure), {i: v.info.shape for i, v in values.items() if v}


class Partitioner:
    """`kept` says why each operator that stays with LiteRT does, by its number."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._built = Translator(model)
        reasons = enumerate(map(self._refusal, model.operators))
        self.kept = {number: reason for number, reason in reasons if reason}
        self._writers = {
            index: number
            for number, record in enumerate(model.operators)
            if number not in self.kept
            for index in record.outputs
        }

    def partition(
        self, numbers: Sequence[int], outputs: Sequence[int], taken: set[int]
    ) -> ModelPartition:
        """`taken` has the operators of all partitions.

        Weights that are unpacked from constants, and parameters that follow from shapes, must be
        known when compiling. So a partition derives them itself, wherever LiteRT put their nodes.
        """
        operators, members = self.model.operators, set(numbers)
        pending = [index for number in numbers for index in operators[number].inputs]
        while pending:
            index = pending.pop()
            if self._is_known(index) and (writer := self._writers.get(index)) is not None:
                pending += () if writer in members else operators[writer].inputs
                members.add(writer)
        records = [operators[number] for number in sorted(members)]
        written = {index for record in records for index in record.outputs}
        read = dict.fromkeys(index for record in records for index in record.inputs)
        inputs = [
            index
            for index in read
            if index not in written and self._built.value_of(index) and not self._is_known(index)
        ]
        others = (record for number, record in enumerate(operators) if number not in taken)
        needed = {*self.model.outputs, *(index for record in others for index in record.inputs)}
        results = [index for index in outputs if index in needed or not self._is_known(index)]
        given = {index for number in numbers for index in operators[number].inputs}
        model = replace(self.model, operators=records, inputs=(*inputs,), outputs=(*results,))
        return ModelPartition(model, frozenset(inputs) - given)

    def _is_known(self, index: int) -> bool:
        value = self._built.value_of(index)
        return isinstance(value, ConstantTensor) or (value is not None and value.is_static)

    def _refusal(self, record: OperatorRecord) -> str:
        if not record.outputs or (value := self._built.value_of(record.outputs[0])) is None:
            return f"armlab lacks the operator {record.kind}"
        node = self._built.structure.nodes.get(value.name)
        return (
            str(unsupported_error(node))
            if node and node.unsupported and not custom_of(node)
            else ""
        )
