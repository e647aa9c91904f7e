"""Copy and paste, within a pipeline or between those of one kernel."""

import re
from collections.abc import Collection
from dataclasses import replace

from armlab.graph.structure import Structure
from armlab.ui.editing.draft import Draft

_held = [Structure()]


def cut_out(structure: Structure, names: Collection[str]) -> Structure:
    """These operators' nodes, with the constants that they read."""
    nodes = {name: node for name, node in structure.nodes.items() if name in names}
    read = {value for node in nodes.values() for value in node.inputs}
    constants = {name: each for name, each in structure.constants.items() if name in read}
    return Structure(constants=constants, nodes=nodes)


def copy(structure: Structure, names: Collection[str]) -> None:
    if (piece := cut_out(structure, names)).nodes:
        _held[0] = piece


def held() -> Structure:
    return _held[0]


def paste(draft: Draft, piece: Structure) -> list[str]:
    """Returns the new nodes' names. A wire from outside stays if its source is here too."""
    structure = draft.structure
    sources = {value: value for value in draft.values()}
    for name, constant in piece.constants.items():
        if structure.constants.get(name) is not constant:
            sources[name] = _free_name(structure, name, [""])
            structure.constants[sources[name]] = constant
    added = []
    for node in piece.nodes.values():
        endings = [_ending(node.name, value, number) for number, value in enumerate(node.outputs)]
        name = _free_name(structure, node.name, ["", *endings])
        outputs = tuple(name + ending for ending in endings)
        structure.insert(replace(node, name=name, outputs=outputs))
        sources.update(zip(node.outputs, outputs, strict=True))
        added.append(name)
    for name in added:
        node = structure.nodes[name]
        inputs = tuple(value and sources.get(value) for value in node.inputs)
        structure.nodes[name] = replace(node, inputs=inputs)
    return added


def _ending(node: str, value: str, number: int) -> str:
    return value.removeprefix(node) if value.startswith(node) else f".{number}"


def _free_name(structure: Structure, name: str, endings: list[str]) -> str:
    stem, number = re.sub(r"(?<=.)_\d+$", "", name), 1
    while any(structure.is_taken(name + ending) for ending in endings):
        number += 1
        name = f"{stem}_{number}"
    return name
