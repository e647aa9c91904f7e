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
    for node in inference.order:
        _lower_node(program, node, inference)
    for value, target in wanted.items():
        _hand_out(program, value, target)
    _keep_state(program)
    _drop_unread(program)
    return program


def _lower_node(program: Program, node: Node, inference: Inference) -> None:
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
            program.state[before] = after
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
    needed = _needed(program)
    program.state = {before: after for before, after in program.state.items() if before in needed}
    program.inputs += program.state
    program.results |= {after: after for after in program.state.values()}


def _drop_unread(program: Program) -> None:
    needed = _needed(program)
    program.operations = [each for each in program.operations if each.output in needed]
    program.constants = {name: a for name, a in program.constants.items() if name in needed}
