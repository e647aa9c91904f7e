"""The nodes that the Lab puts between a photo and a model, and the pixel range that they apply.

A model's entry is the value that its first layer reads. The entry's metadata says where the pixel
range came from, so that this survives edits, copies and saved files.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from armlab.formats.pixel_range import USUAL_RANGES, PixelRange, pixel_range
from armlab.formats.preprocessing import preprocess
from armlab.graph.graph import graph_of, structure_of
from armlab.graph.inference import infer
from armlab.graph.structure import Node, Structure
from armlab.lab.inputs.source import Array
from armlab.lab.pieces import cut_out, insert, nodes_after, rewire
from armlab.memory.info import dense

GUESS, USER = "guess", "your choice"
_GUESSED_RANGE = USUAL_RANGES["-1 to 1"]


@dataclass(frozen=True)
class Preprocessing:
    """What the Lab made. Until the user edits it, it is made again for each photo."""

    nodes: tuple[Node, ...]
    entry: str
    model_input: str  # the name that the entry had as the model's own input

    def is_unedited(self, structure: Structure) -> bool:
        own = {node.name for node in self.nodes}
        inner = {value for node in self.nodes for value in node.inputs} - {None}
        others = (node for node in structure.nodes.values() if node.name not in own)
        return (
            all(structure.nodes.get(node.name) == node for node in self.nodes)
            and all(inner.isdisjoint(node.inputs) for node in others)
            and inner.isdisjoint(structure.outputs.values())
            and len(structure.inputs) == 1
        )


class AppliedRange(NamedTuple):
    entry: str
    range: PixelRange
    source: str  # GUESS, USER, or what said so
    node: str | None  # the normalize that applies it; None while the model runs alone


def with_stated_range(model: Structure) -> Structure:
    """Marks the input of an image model as its entry."""
    (name,) = model.inputs
    if model.metadata.tensor(name).pixel_range_source:
        return model
    stated = pixel_range(graph_of(model))
    if stated is None:
        return _described(model, name, pixel_range_source=GUESS)
    source = f"the model's {stated.source}"
    if pixel_range(graph_of(_entry_alone(model))):
        return _described(model, name, pixel_range_source=source)
    return with_range(model, name, stated, source)  # a layer said it, and not the input itself


def with_range(structure: Structure, entry: str, chosen: PixelRange, source: str) -> Structure:
    return _described(structure, entry, mean=chosen.mean, std=chosen.std, pixel_range_source=source)


def entries(structure: Structure) -> list[str]:
    return [name for name, each in structure.metadata.tensors.items() if each.pixel_range_source]


def first_fed_entry(structure: Structure) -> str | None:
    """The first entry that a node gives, and that is therefore no input."""
    producers = structure.producers()
    return next((entry for entry in entries(structure) if entry in producers), None)


def applied_ranges(structure: Structure) -> list[AppliedRange]:
    """For each model whose pixels are normalised. An edit of that node is the user's choice."""
    found, producers = [], structure.producers()
    for entry in entries(structure):
        meaning = structure.metadata.tensor(entry)
        noted = PixelRange(meaning.mean, meaning.std) if meaning.std else _GUESSED_RANGE
        if node := _normalize_before(entry, producers):
            used = PixelRange(node.parameters["mean"], node.parameters["std"])
            source = meaning.pixel_range_source if used == noted else USER
            found.append(AppliedRange(entry, used, source, node.name))
        elif entry in structure.inputs and structure.inputs[entry].dtype.kind == "f":
            found.append(AppliedRange(entry, noted, meaning.pixel_range_source, None))
    return found


def preprocessing_for(model: Structure, photo: Array, pixel_format: str | None = None) -> Structure:
    """The nodes alone, from the input "photo" to an output that is named as the model's input."""
    alone = graph_of(_entry_alone(model))
    guess: dict[str, Any] = {"mean": _GUESSED_RANGE.mean, "std": _GUESSED_RANGE.std}
    told = {} if pixel_range(alone) else guess
    return structure_of(preprocess(alone, photo, pixel_format=pixel_format, **told))


def behind_photo(
    model: Structure, photo: Array, pixel_format: str | None
) -> tuple[Structure, Preprocessing]:
    """The model's own nodes keep their names and places, and may have faults."""
    (name,) = model.inputs
    piece = preprocessing_for(model, photo, pixel_format)
    joined = model.copy()
    del joined.inputs[name]
    place = joined.positions.pop(name, None)
    tensors = {value: each for value, each in model.metadata.tensors.items() if value != name}
    joined.metadata = replace(model.metadata, tensors=tensors)
    photo_name = joined.free_name("photo")
    joined.inputs[photo_name] = piece.inputs["photo"]
    names = insert(joined, piece, {"photo": photo_name})
    nodes = tuple(joined.nodes[names[each]] for each in piece.nodes)
    entry = names[piece.outputs[name]]
    layers = Structure(nodes=dict(model.nodes))
    rewire(layers, name, entry)
    joined.nodes = {node.name: node for node in nodes} | layers.nodes
    joined.outputs = {key: entry if v == name else v for key, v in model.outputs.items()}
    joined.positions |= {photo_name: place} if place else {}
    return joined, Preprocessing(nodes, entry, name)


def model_alone(structure: Structure, entry: str, name: str) -> Structure:
    """All that follows the entry, which becomes the only input, under that name."""
    found, after = infer(structure), nodes_after(structure, entry)
    ours = {node for value in structure.inputs for node in nodes_after(structure, value)} - after
    model = cut_out(structure, structure.nodes.keys() - ours)
    model.inputs[name] = dense((found.expected | found.infos)[entry])
    rewire(model, entry, name)
    tensors = {**model.metadata.tensors, name: structure.metadata.tensor(entry)}
    model.metadata = replace(model.metadata, tensors=tensors)
    return model


def _entry_alone(model: Structure) -> Structure:
    ((name, info),) = model.inputs.items()
    metadata = replace(model.metadata, tensors={name: model.metadata.tensor(name)})
    return Structure({name: info}, outputs={name: name}, metadata=metadata)


def _described(structure: Structure, value: str, **changes: Any) -> Structure:
    meaning = replace(structure.metadata.tensor(value), **changes)
    metadata = replace(structure.metadata, tensors={**structure.metadata.tensors, value: meaning})
    return replace(structure.copy(), metadata=metadata)


def _normalize_before(value: str | None, producers: dict[str, Node]) -> Node | None:
    seen = set()  # a pipeline under edit may have a cycle
    while value in producers and value not in seen:
        seen.add(value)
        if (node := producers[value]).operator == "normalize":
            return node
        value = node.inputs[0] if node.inputs else None
    return None
