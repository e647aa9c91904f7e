"""Writes a model's other subgraphs out in its main one, and turns its variables into state.

It adds records that no file has: "copy", "choose", "state" and "update_state".
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from armlab.errors import FormatError
from armlab.formats.tflite.reader import Model, OperatorRecord
from armlab.graph.structure import MAX_NODES, MAX_VALUES

MAX_DEPTH = 32
_INLINED = ("CALL_ONCE", "IF", "STABLEHLO_COMPOSITE", "VAR_HANDLE")
_OF_VARIABLES = ("READ_VARIABLE", "ASSIGN_VARIABLE")
Variable = tuple[str, str]  # its container and its name


class _UnfollowedError(Exception):
    """A variable is used in a way that state cannot express."""


def inline(model: Model, subgraph: Callable[[int], Model]) -> Model:
    """Where that cannot be done, the model stays as it is, and its operators are unsupported."""
    if not any(each.kind in _INLINED and each.custom_options is None for each in model.operators):
        return model
    inliner = _Inliner(model, subgraph)
    try:
        inliner.add(model, range(len(model.tensors)), 0)
    except _UnfollowedError:
        return model
    inliner.update_states()
    return replace(model, tensors=inliner.tensors, operators=inliner.operators)


class _Inliner:
    def __init__(self, model: Model, subgraph: Callable[[int], Model]) -> None:
        self.tensors, self._subgraph = list(model.tensors), subgraph
        self.operators: list[OperatorRecord] = []
        self._handles: dict[int, Variable] = {}
        # The tensor that each variable starts from, is first read as, and holds now.
        self._initial: dict[Variable, int] = {}
        self._states: dict[Variable, int] = {}
        self._current: dict[Variable, int] = {}
        self._seen, self._branches, self._is_initializing = 0, 0, False

    def add(self, model: Model, places: Sequence[int], depth: int) -> None:
        """`places` has the index here of each of its tensors."""
        self._seen += len(model.operators)
        if depth > MAX_DEPTH:
            raise FormatError(f"its subgraphs call each other past the limit of {MAX_DEPTH} deep")
        if self._seen > MAX_NODES or len(self.tensors) > MAX_VALUES:
            raise FormatError(f"written out, it passes the limit of {MAX_NODES:,} operators")
        for record in model.operators:
            inputs, outputs, inner = (
                tuple(places[index] if index >= 0 else index for index in indices)
                for indices in (record.inputs, record.outputs, record.intermediates)
            )
            self._add(replace(record, inputs=inputs, outputs=outputs, intermediates=inner), depth)

    def update_states(self) -> None:
        for variable, state in self._states.items():
            if (last := self._current[variable]) != state:
                self._record("update_state", (state, last), self._like(state, "update"))

    def _add(self, record: OperatorRecord, depth: int) -> None:
        kind, options = record.kind if record.custom_options is None else "", record.options
        if kind == "VAR_HANDLE" and record.outputs:
            variable = options.get("container") or "", options.get("shared_name") or ""
            self._handles[record.outputs[0]] = variable
        elif kind in _OF_VARIABLES:
            self._use_variable(record)
        elif kind == "CALL_ONCE":
            if depth:
                raise _UnfollowedError
            self._is_initializing = True
            self._call(options.get("init_subgraph_index", 0), (), (), depth)
            self._is_initializing = False
        elif kind == "STABLEHLO_COMPOSITE":
            index = options.get("decomposition_subgraph_index", 0)
            self._call(index, record.inputs, record.outputs, depth)
        elif kind == "IF":
            self._branch(record, depth)
        elif any(index in self._handles for index in record.inputs):
            raise _UnfollowedError
        else:
            self.operators.append(record)

    def _call(self, index: int, inputs: Sequence[int], outputs: Sequence[int], depth: int) -> None:
        callee = self._subgraph(index)
        if (len(callee.inputs), len(callee.outputs)) != (len(inputs), len(outputs)) or -1 in inputs:
            raise FormatError(f"subgraph {index} does not have the inputs and outputs of its call")
        written = {index for record in callee.operators for index in record.outputs}
        shared = {
            own: given for own, given in zip(callee.outputs, outputs, strict=True) if own in written
        }
        shared |= dict(zip(callee.inputs, inputs, strict=True))
        places = [shared.get(own, len(self.tensors) + own) for own in range(len(callee.tensors))]
        self.tensors += callee.tensors
        self.add(callee, places, depth + 1)
        for own, given in zip(callee.outputs, outputs, strict=True):
            if places[own] != given:
                self._record("copy", (places[own],), given)

    def _branch(self, record: OperatorRecord, depth: int) -> None:
        """Both branches are computed."""
        sides = []
        self._branches += 1
        for side in ("then", "else"):
            sides.append(results := [self._like(index, side) for index in record.outputs])
            index = record.options.get(f"{side}_subgraph_index", 0)
            self._call(index, record.inputs[1:], results, depth)
        self._branches -= 1
        for then, otherwise, result in zip(*sides, record.outputs, strict=True):
            self._record("choose", (then, otherwise, *record.inputs[:1]), result)

    def _use_variable(self, record: OperatorRecord) -> None:
        tensors = (*record.inputs, *record.outputs)
        if len(tensors) != 2 or tensors[0] not in self._handles or tensors[1] < 0:
            raise _UnfollowedError
        variable, tensor = self._handles[tensors[0]], tensors[1]
        held = self._initial if self._is_initializing else self._current
        if record.kind == "ASSIGN_VARIABLE":
            if self._branches:
                raise _UnfollowedError
            held[variable] = tensor
        elif variable in held:
            self._record("copy", (held[variable],), tensor)
        elif variable in self._initial:
            self._record("state", (self._initial[variable],), tensor)
            self._states[variable] = held[variable] = tensor
        else:
            raise _UnfollowedError

    def _like(self, index: int, part: str) -> int:
        self.tensors.append(replace(self.tensors[index], name=f"{self.tensors[index].name}/{part}"))
        return len(self.tensors) - 1

    def _record(self, kind: str, inputs: tuple[int, ...], output: int) -> None:
        self.operators.append(
            OperatorRecord(kind, None, 1, inputs, (output,), {}, "", is_filed=False)
        )
