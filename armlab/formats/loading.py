"""`armlab.load`: a graph from a file of any format that holds one."""

from os import PathLike, fspath

from armlab.formats import pipeline
from armlab.formats.files import read_bytes
from armlab.graph.graph import Graph, graph_of
from armlab.graph.structure import Structure
from armlab.memory.exhaustion import memory_to


def load(path: str | PathLike[str]) -> Graph:
    """Reads a pipeline file or a TensorFlow Lite model. Loading runs no code from the file."""
    return graph_of(loads(read_bytes(path), fspath(path)))


def is_model(data: bytes, name: str) -> bool:
    """The content decides. The ending only chooses the error for a file that is neither."""
    is_json = data[:64].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    return data[4:8] == b"TFL3" or (name.lower().endswith(".tflite") and not is_json)


def loads(data: bytes, name: str) -> Structure:
    with memory_to(f"open '{name}'"):
        if not is_model(data, name):
            return pipeline.loads(data, name)
        from armlab.formats.tflite import importer  # its 190 modules would slow every start

        return importer.loads(data, name)
