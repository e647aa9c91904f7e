"""Lowers nodes to primitives, leaving out whatever no wanted value depends on."""

from collections.abc import Mapping
from dataclasses import replace

from armlab.compiler.geometry import from_first_byte
from armlab.compiler.program import Operation, Program
from armlab.graph.inference import Inference
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.memory.info import dense, with_strides
from armlab.primitives import Copy, External, Reshape, Term


def lower(
    structure: Structure, inference: Inference, wanted: Mapping[str, TensorInfo | None]
) -> Program:
    """`wanted` has the values to hand out, each with the strides it must have, if any."""
    constants = {name: constant.array for name, constant in structure.constants.items()}
    program = Program(dict(inference.infos), list(structure.inputs), constants)
    for name in program.inputs:
        program.infos[name] = from_first_byte(program.infos[name])
    variables: dict[str, str] = {}  # the input behind each value that a `state` node gives
    for node in inference.order:
        _lower_node(program, node, inference, variables)
    for value, target in wanted.items():
        _hand_out(program, value, target)
    _keep_state(program)
    _drop_unread(program)
    return program


def _lower_node(
    program: Program, node: Node, inference: Inference, variables: dict[str, str]
) -> None:
    given, results = inference.lowered[node.name]
    if isinstance(code := results[0].primitive, External):
        first, *more = node.outputs
        program.infos.update(zip(node.outputs, (dense(t.info) for t in results), strict=True))
        call = Operation(node.name, node.operator, code, tuple(filter(None, node.inputs)), first)
        program.operations.append(replace(call, more_outputs=tuple(more)))
        return
    names = {term: str(value) for term, value in zip(given, node.inputs, strict=True) if term}

    def emit(term: Term, name: str | None = None) -> str:
        if term in names:
            return names[term]
        constant = inference.folded.get(term, term.constant)
        inputs = tuple(emit(source) for source in term.inputs if constant is None)
        names[term] = name = name or program.temporary(node.name, term.info)
        if constant is not None:
            program.constants[name] = constant
        elif term.primitive is not None:
            operation = Operation(node.name, node.operator, term.primitive, inputs, name)
            program.operations.append(operation)
        if term.remembers is not None:
            before, after = map(emit, term.remembers)
            if term.remembers[0] not in given:
                program.state[before] = after
                variables.update({name: before} if node.operator == "state" else {})
            elif before in variables:
                program.state[variables[before]] = after
        return name

    for value, term in zip(node.outputs, results, strict=True):
        program.infos[value] = dense(term.info)
        # A node that changes nothing, such as a cast to the same type, still gives a value.
        emit(replace(term, primitive=Reshape(), inputs=(term,)) if term in names else term, value)


def _hand_out(program: Program, value: str, target: TensorInfo | None) -> None:
    name = value
    if value in program.inputs or value in program.constants:
        name = program.temporary(value, dense(program.infos[value]))
        reason = "a result has bytes of its own"
        program.operations.append(Operation(value, "copy", Copy(), (value,), name, reason=reason))
    if target is not None:
        target = from_first_byte(target)
        program.infos[name] = with_strides(program.infos[name], target.strides, target.offset)
    program.results[value] = name


def _needed(program: Program) -> set[str]:
    needed = set(program.results.values())
    for operation in reversed(program.operations):
        if not needed.isdisjoint(operation.outputs):
            needed.update(operation.inputs, operation.outputs)
    return needed


def _keep_state(program: Program) -> None:
    """Only the state that a result depends on, at once or by way of other state."""
    waiting, program.state = program.state, {}
    while waiting and (read := _needed(program).intersection(waiting)):
        for before in [name for name in waiting if name in read]:
            _hand_out(program, after := waiting.pop(before), None)
            program.state[before] = program.results[after]
    program.inputs += program.state


def _drop_unread(program: Program) -> None:
    needed = _needed(program)
    program.operations = [each for each in program.operations if each.output in needed]
    program.constants = {name: a for name, a in program.constants.items() if name in needed}
