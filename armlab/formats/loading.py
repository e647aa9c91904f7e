"""The public functions that read and write files by their paths, in any registered format."""

from pathlib import Path

from armlab.errors import ArgumentError, FormatError
from armlab.formats import hub, registry
from armlab.formats.files import MAX_FILE_BYTES, FilePath, as_path, read_bytes, write_atomically
from armlab.formats.raw import NO_LAYOUT, RawLayout
from armlab.graph.graph import Graph, graph_of, structure_of
from armlab.memory import Tensor, TensorInfo
from armlab.memory.exhaustion import memory_to


def load(path: FilePath, *, signature: str | None = None) -> Graph:
    """Reads a pipeline file, or a TFLite or ONNX model. Loading runs no code from the file.

    A path like "hf://owner/repo/model.onnx" is downloaded from the Hugging Face Hub first.
    `signature` picks one of a model's several functions, which `metadata.signatures` lists.
    """
    file = _downloaded(str(path)) if hub.is_address(path) else as_path(path)
    structure = registry.read_graph(read_bytes(file), str(file), signature=signature)
    if signature not in (None, structure.metadata.signature):
        raise ArgumentError(f"'{path}' is a pipeline file, which has no signature {signature!r}")
    return graph_of(structure)


def _downloaded(address: str) -> Path:
    """An ONNX model's weights may be in files beside it, which come too."""
    file = hub.download(address)
    for name in registry.files_beside(read_bytes(file), str(file)):
        hub.download(f"{address.rpartition('/')[0]}/{name}")
    return file


def save(graph: Graph, path: FilePath) -> None:
    with memory_to(f"save '{path}'"):
        data = registry.encode_graph(structure_of(graph), str(as_path(path)))
    if len(data) > MAX_FILE_BYTES:  # it could not be opened again
        raise FormatError(f"cannot save '{path}': it is past the limit of {MAX_FILE_BYTES:,} bytes")
    write_atomically(path, data)


def imread(
    path: FilePath,
    *,
    size: tuple[int, int] | None = None,
    pixel_format: str | None = None,
    pitch: int | None = None,
    frame: int | None = None,
) -> Tensor:
    """Reads an image as a viewer shows it: upright, and (H, W), (H, W, 3) RGB or (H, W, 4) RGBA.

    Reads PBM, PGM, PPM, PNG, JPEG, BMP, TIFF, WebP and GIF of up to 150 million pixels. The result
    is uint8, except that a file of more than 8 bits a sample keeps its depth. A .npy file gives
    its array as it is.

    A raw camera frame needs its `size`, (height, width), and `pixel_format`, unless it is named
    like "a_640x480.nv12". `pitch` is the bytes from row to row, and `frame` picks one of several.
    The result has its rows packed, and its colours as they are.
    """
    path, layout = as_path(path), RawLayout(size, pixel_format, pitch, frame)
    data = read_bytes(path)
    if layout != NO_LAYOUT and registry.kind_of(str(path), data, layout) != "raw frame":
        raise ArgumentError(
            f"'{path}' is not a raw frame; leave out size, pixel_format, pitch and frame"
        )
    read = registry.read_data(data, str(path), layout)
    if read.layout.size and read.pixel_format:
        tensor = Tensor(TensorInfo.image(read.layout.size, read.pixel_format), name=path.name)
        tensor.allocate()
        tensor.copy_from(read.array)
        return tensor
    if read.clip:
        raise FormatError(
            f"cannot read '{path}': it is a {read.kind}, not an image; use al.read_{read.kind}"
        )
    axes = None if read.kind == "array" else "HW" if read.array.ndim == 2 else "HWC"
    return Tensor.from_numpy(read.array, layout=axes, name=path.name)
