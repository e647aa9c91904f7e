"""Makes a structure of the calls that the outputs need, and gives every value a name."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from armlab.errors import ArmlabError, FormatError
from armlab.formats.onnx.builder import Call, Value
from armlab.formats.onnx.tensors import Declaration, working_type
from armlab.graph.constants import Constant
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.structure import Node, Structure, UnsupportedOperator
from armlab.memory import TensorInfo


def assemble(
    calls: Sequence[Call],
    inputs: Mapping[Value, Declaration],
    outputs: Mapping[str, Value],
    declared: Mapping[Value, Declaration],
    metadata: Metadata,
) -> Structure:
    needed, kept = dict.fromkeys(outputs.values()), []
    for call in reversed(calls):
        if any(value in needed for value in call.outputs):
            kept.append(call)
            needed |= dict.fromkeys(filter(None, reversed(call.inputs)))
    kept.reverse()
    constants = [value for value in reversed(needed) if value.array is not None]
    computed = [value for call in kept for value in call.outputs]
    names = _names([*inputs, *computed, *constants])

    structure, tensors = Structure(), {}
    for value, said in inputs.items():
        structure.inputs[names[value]] = TensorInfo(said.smallest_shape, value.dtype)
        if said.free_axes:
            tensors[names[value]] = TensorMetadata(free_axes=said.free_axes)
    for value in constants:
        if value.term is None or value.array is None:
            raise FormatError(f"the constant {names[value]!r} has no elements, or too many axes")
        structure.constants[names[value]] = Constant(value.term.info, value.array)
    # Where shapes cannot be derived, the file's own word lets the graph be drawn.
    is_doubtful = bool(tensors) or any(call.unsupported is not None for call in kept)
    for call in kept:
        own = tuple(names[value] for value in call.outputs)
        wires = tuple(names[value] if value else None for value in call.inputs)
        node = Node(own[0], call.operator, wires, own, call.parameters, computed=call.computed)
        types = _declared_types(call, declared) if is_doubtful else ()
        if call.unsupported is None:
            structure.insert(replace(node, declared_types=types))
        else:
            structure.insert(
                replace(node, unsupported=UnsupportedOperator(types, call.unsupported))
            )
    for value in (*inputs, *computed):
        if value.fixed_shape:
            given = tensors.get(names[value], TensorMetadata())
            tensors[names[value]] = replace(given, fixed_shape=value.fixed_shape)
    structure.outputs = {_printable(name): names[value] for name, value in outputs.items()}
    structure.metadata = replace(metadata, tensors=tensors)
    return structure


def _names(values: Iterable[Value]) -> dict[Value, str]:
    """The file's names first, so that none of them goes to a value that a translation added."""
    names, taken, last_number = {}, set(), dict[str, int]()
    for value in sorted(values, key=lambda value: not value.name):
        stem = _printable(value.name or value.stem or "constant")
        number = last_number.get(stem, 1)
        while (name := stem if number == 1 else f"{stem}_{number}") in taken:
            number += 1
        names[value], last_number[stem] = name, number
        taken.add(name)
    return names


def _printable(name: str) -> str:
    return "".join(c if c.isprintable() else "�" for c in name) or "unnamed"


def _declared_types(call: Call, declared: Mapping[Value, Declaration]) -> tuple[TensorInfo, ...]:
    """Empty unless the file states them all."""
    types = []
    for value in call.outputs:
        said = declared.get(value)
        if said and said.shape is not None and (dtype := working_type(said.dtype)):
            with suppress(ArmlabError):  # it is past a tensor's limits
                types.append(TensorInfo(said.smallest_shape, dtype))
    return tuple(types) if len(types) == len(call.outputs) else ()
