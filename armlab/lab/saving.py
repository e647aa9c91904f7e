"""Saving a pipeline. No file is replaced unasked, unless this very document came from it."""

from dataclasses import replace
from pathlib import Path

from armlab.formats import registry
from armlab.formats.files import FilePath, as_path, write_atomically
from armlab.lab.commands.opening import weight_file
from armlab.lab.document import Document
from armlab.lab.inputs.files import digest_of, has_digest
from armlab.lab.session import Session


def encode_pipeline(document: Document, path: FilePath) -> bytes:
    return registry.encode_graph(document.complete, str(path))


def save_pipeline(session: Session, path: FilePath, overwrite: bool) -> bool:
    """Returns False if another file is in the way, and was left alone."""
    document, path = session.document, as_path(path)
    data = encode_pipeline(document, path)
    is_export = registry.kind_of(str(path)) == "model"  # which holds less than the document
    if path.exists() and not (overwrite or (not is_export and _came_from(document, path))):
        return False
    write_atomically(path, data)
    if is_export:
        return True
    origin = replace(document.origin, path=path, digest=digest_of(data))
    weights = weight_file(f"al.load({str(path)!r})", document.structure, str(path), origin.digest)

    def with_file(each: Document) -> Document:
        if each.origin.identity is not origin.identity:
            return each
        others = (file for file in each.weight_files if file.path != weights.path)
        return replace(each, origin=origin, weight_files=(*others, weights))

    session.rewrite(with_file)
    return True


def _came_from(document: Document, path: Path) -> bool:
    origin = document.origin
    return path.resolve() == origin.path.resolve() and has_digest(path, origin.digest)
