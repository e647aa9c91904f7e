"""Which tensor is selected after a command."""

from armlab.lab.document import Document


def result_of(document: Document) -> str | None:
    """The first output, or else the first unsupported node, since that is why there is none."""
    nodes = document.structure.nodes.values()
    unsupported = [node.outputs[0] for node in nodes if node.unsupported]
    outputs = document.computation.structure.outputs.values()
    return next(iter([*unsupported, *outputs, *document.values()]), None)


def selection_after(before: Document, after: Document, selected: str | None) -> str | None:
    """What the command added or labelled. Otherwise the selection stays, if its tensor does."""
    old, new = before.structure, after.structure
    if before.origin.identity is not after.origin.identity:
        return result_of(after)
    made = after.preprocessing.nodes if after.preprocessing else ()
    added = [node for name, node in new.nodes.items() if name not in old.nodes and node not in made]
    given = {value for node in added for value in node.outputs}
    outputs = [value for value in new.outputs.values() if value in given]
    labelled = [
        value
        for value, meaning in new.metadata.tensors.items()
        if meaning.labels and meaning.labels is not old.metadata.tensor(value).labels
    ]
    wanted = [*outputs[:1], *(node.outputs[0] for node in added[-1:]), *labelled, selected]
    present = set(after.values())
    return next((value for value in wanted if value in present), None) or result_of(after)
