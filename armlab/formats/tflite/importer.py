"""Turns a .tflite file into a graph of armlab's operators."""

from dataclasses import replace

from armlab.errors import ArgumentError, ArmlabError, FormatError
from armlab.formats.tflite.channel_gains import read_gains
from armlab.formats.tflite.inlining import inline
from armlab.formats.tflite.metadata_reader import read_metadata
from armlab.formats.tflite.reader import Model, Signature, read_signatures, subgraph_reader
from armlab.formats.tflite.translator import Translator
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.structure import Structure
from armlab.memory.paging import paged_copy


def loads(data: bytes, name: str, signature: str | None = None) -> Structure:
    """Without a `signature`, it opens the file's first subgraph."""
    listed = _signatures(data, name)
    if signature is None:
        chosen = listed[0] if listed and listed[0].subgraph == 0 else Signature()
    elif (found := next((each for each in listed if each.key == signature), None)) is None:
        has = f"it has {', '.join(repr(each.key) for each in listed) or 'none'}"
        raise ArgumentError(f"'{name}' has no signature {signature!r}; {has}")
    else:
        chosen = found
    try:
        subgraph = subgraph_reader(paged_copy(data))
        model = inline(subgraph(chosen.subgraph), subgraph)
        structure = Translator(model).structure
        inputs, outputs = list(structure.inputs), list(structure.outputs.values())
        metadata = read_metadata(model.metadata, data, chosen.subgraph, inputs, outputs)
    except ArmlabError as error:
        raise FormatError(f"cannot open '{name}': {error}") from None
    tensors = _with_signature(metadata, model, chosen, [*inputs, *outputs])
    for value, gains in read_gains(model.gains or b"", structure.producers()).items():
        tensors[value] = replace(tensors.get(value, TensorMetadata()), channel_gains=gains)
    structure.metadata = replace(
        metadata,
        signature=chosen.key,
        signatures=tuple(each.key for each in listed),
        tensors=tensors,
    )
    return structure


def signatures(data: bytes, name: str) -> tuple[str, ...]:
    """The names of the file's signatures. The one that opens by default comes first."""
    return tuple(each.key for each in _signatures(data, name))


def _signatures(data: bytes, name: str) -> list[Signature]:
    try:
        return sorted(read_signatures(data), key=lambda each: each.subgraph != 0)
    except ArmlabError as error:
        raise FormatError(f"cannot open '{name}': {error}") from None


def _with_signature(
    metadata: Metadata, model: Model, signature: Signature, values: list[str]
) -> dict[str, TensorMetadata]:
    """Adds the signature's names and the free axes. `values` are the inputs, then the outputs."""
    names: dict[int, dict[str, None]] = {}
    for alias, index in signature.tensors:
        names.setdefault(index, {})[alias] = None
    tensors = dict(metadata.tensors)
    for place, (index, value) in enumerate(zip(model.inputs + model.outputs, values, strict=True)):
        given, aliases = tensors.get(value, TensorMetadata()), tuple(names.get(index, ()))
        free = model.tensors[index].free_axes if place < len(model.inputs) else given.free_axes
        if aliases or free:
            name = given.name or next(iter(aliases), "")
            tensors[value] = replace(given, name=name, signature_names=aliases, free_axes=free)
    return tensors
