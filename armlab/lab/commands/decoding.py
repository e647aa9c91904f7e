"""The command that gives a model's raw outputs the decoder that their shapes suggest."""

from dataclasses import replace

from armlab.errors import GraphError
from armlab.formats.decoders import Decoder, add_decoder, suggest_decoder
from armlab.formats.pixel_range import USUAL_RANGES
from armlab.graph.operator import OPERATORS
from armlab.lab.commands.data import set_pixel_range, with_structure
from armlab.lab.commands.models import give_labels
from armlab.lab.document import Document, name_output
from armlab.lab.pieces import nodes_after
from armlab.lab.preprocessing import GUESS


def offered_decoder(document: Document) -> Decoder | None:
    return suggest_decoder(document.structure, document.inference.infos)


def decode(document: Document) -> Document:
    """The decoder's results take the place of the raw ones. Its family settles a guessed range."""
    if (decoder := offered_decoder(document)) is None:
        raise GraphError("no output has a shape that suggests a decoder; add one from the palette")
    structure = document.structure.copy()
    node = add_decoder(structure, decoder)
    structure.outputs = {name: v for name, v in structure.outputs.items() if v not in node.inputs}
    names = OPERATORS[node.operator].output_names(node.parameters)
    for value, name in zip(node.outputs, names, strict=True):
        name_output(structure, value, name)
    origin = document.origin
    if origin.model_nodes and not document.is_drawn:  # the next model that is dropped replaces it
        origin = replace(origin, model_nodes=origin.model_nodes | {node.name})
    document = with_structure(replace(document, origin=origin), structure)
    for entry, _, source, _ in document.pixel_ranges if decoder.usual_range else ():
        if source == GUESS and node.name in nodes_after(document.structure, entry):
            usual = USUAL_RANGES[decoder.usual_range]
            document = set_pixel_range(document, entry, usual, f"what is usual for {decoder.title}")
    return give_labels(document, document.waiting_labels) if document.waiting_labels else document
