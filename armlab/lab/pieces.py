"""Cuts a part out of a structure, and inserts one into another, with all that describes it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from armlab.graph.constants import Constant
from armlab.graph.structure import Structure


def cut_out(structure: Structure, names: Collection[str]) -> Structure:
    """These nodes, with their constants, outputs and metadata. Wires from outside stay as names."""
    nodes = {name: node for name, node in structure.nodes.items() if name in names}
    read = {value for node in nodes.values() for value in node.inputs}
    given = {value for node in nodes.values() for value in node.outputs}
    described = {name: each for name, each in structure.metadata.tensors.items() if name in given}
    return Structure(
        constants={name: each for name, each in structure.constants.items() if name in read},
        nodes=nodes,
        outputs={name: value for name, value in structure.outputs.items() if value in given},
        positions={name: at for name, at in structure.positions.items() if name in nodes},
        metadata=replace(structure.metadata, tensors=described),
    )


def nodes_after(structure: Structure, value: str) -> set[str]:
    """The nodes that depend on the value."""
    readers: dict[str | None, list[str]] = {}
    for node in structure.nodes.values():
        for source in node.inputs:
            readers.setdefault(source, []).append(node.name)
    found: set[str] = set()
    waiting = [value]
    while waiting:
        for name in set(readers.get(waiting.pop(), ())) - found:
            found.add(name)
            waiting += structure.nodes[name].outputs
    return found


def rewire(structure: Structure, old: str, new: str) -> None:
    """Has all that reads the value `old` read `new`, except the node that gives `new`."""
    for node in structure.nodes.values():
        if old in node.inputs and new not in node.outputs:
            inputs = tuple(new if value == old else value for value in node.inputs)
            structure.nodes[node.name] = replace(node, inputs=inputs)


def insert(structure: Structure, piece: Structure, wires: Mapping[str, str]) -> dict[str, str]:
    """Adds the piece's nodes, and returns the name that each of its nodes and values has now.

    Names stay where they are free. `wires` has the value to read for each one from outside.
    """
    names = dict(wires)
    for name, constant in piece.constants.items():
        is_here = name in structure.constants and _equal(structure.constants[name], constant)
        names[name] = name if is_here else _free_names(structure, [name])[0]
        structure.constants.setdefault(names[name], constant)
    for node in piece.nodes.values():
        name, *outputs = _free_names(structure, [node.name, *node.outputs])
        structure.insert(replace(node, name=name, outputs=tuple(outputs)))
        names |= zip((node.name, *node.outputs), (name, *outputs), strict=True)
    for node in piece.nodes.values():
        inputs = tuple(value and names.get(value) for value in node.inputs)
        structure.nodes[names[node.name]] = replace(
            structure.nodes[names[node.name]], inputs=inputs
        )
    described = {
        names[name]: each for name, each in piece.metadata.tensors.items() if name in names
    }
    tensors = {**structure.metadata.tensors, **described}
    structure.metadata = replace(structure.metadata, tensors=tensors)
    return names


def _equal(ours: Constant, theirs: Constant) -> bool:
    return ours.info == theirs.info and np.array_equal(ours.array, theirs.array)


def _free_names(structure: Structure, names: list[str]) -> list[str]:
    """The names with one number for all, as in "sobel_2", "sobel_2.dx" and "sobel_2.dy"."""
    first, free, number = names[0], names, 1
    stem = re.sub(r"(?<=.)_\d+$", "", first)
    while any(map(structure.is_taken, free)):
        number += 1
        free = [
            f"{stem}_{number}{name.removeprefix(first)}"
            if name == first or name.startswith(f"{first}.")
            else f"{name}_{number}"
            for name in names
        ]
    return free
