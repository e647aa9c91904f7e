"""Makes a model a part of a drawn pipeline."""

from dataclasses import replace

from armlab import ops
from armlab.errors import GraphError
from armlab.formats.preprocessing import is_image_model
from armlab.graph.graph import Graph, Value, graph_of, structure_of
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.ui.editing.draft import Draft
from armlab.ui.editing.fitting import behind_photo


def attach(draft: Draft, model: Structure, after: str | None) -> str:
    """Feeds the model from the value `after`, through nodes for whatever does not fit yet.

    Returns its first output.
    """
    if len(model.inputs) != 1 or not model.outputs:
        raise GraphError(
            f"only a model of one input can follow a node, and this has {len(model.inputs)}; "
            "open it on its own"
        )
    graph, guest = graph_of(draft.structure), graph_of(model)
    x = graph.values.get(after or "")
    if x is None:
        raise GraphError("select the node that is to feed the model; it must have no fault")
    (wanted,) = model.inputs.values()
    is_picture = is_image_model(guest) and len(x.shape) in (2, 3)
    if is_picture and x.dtype.name == "uint8" and x.info.quantization is None:
        guest = _behind_pixels(guest, x.shape)
    else:
        x = _in_type(_sized(x, wanted) if is_picture else x, wanted)
    results = guest(x)
    values = results if isinstance(results, tuple) else (results,)
    for name, value in zip(model.outputs, values, strict=True):
        draft.name_output(value.name, name)
    draft.fronted = None
    return str(values[0].name)


def _behind_pixels(model: Graph, shape: tuple[int, ...]) -> Graph:
    """As for a dropped photo, but with no resize if the pipeline has seen to that."""
    graph = behind_photo(model, shape)
    structure = structure_of(graph)
    if graph.values["resize"].shape == shape:
        for node in structure.nodes.values():
            inputs = tuple("photo" if value == "resize" else value for value in node.inputs)
            structure.nodes[node.name] = replace(node, inputs=inputs)
        structure.remove("resize")
    return graph


def _sized(x: Value, wanted: TensorInfo) -> Value:
    """The user has chosen the values' range, so only the size and the channels are fitted."""
    channels_first = wanted.shape[3] not in (1, 3)
    *size, channels = (*wanted.shape[2:], 3) if channels_first else wanted.shape[1:]
    if x.shape[:2] != tuple(size):
        x = ops.scale(x, size, "area" if x.shape[0] >= 2 * size[0] else "bilinear")
    if channels == 1 and x.shape[2:] == (3,):
        x = ops.convert_color(x, "rgb", "gray")
    elif channels == 3 and len(x.shape) == 2:
        x = ops.convert_color(x, "gray", "rgb")
    return ops.transpose(x, (2, 0, 1)) if channels_first else x


def _in_type(x: Value, wanted: TensorInfo) -> Value:
    if x.dtype.kind == "f" and wanted.quantization:
        x = ops.quantize(x, wanted.quantization, wanted.dtype.name)
    elif x.dtype != wanted.dtype and wanted.dtype.kind == "f":
        x = ops.dequantize(x) if x.info.quantization else ops.cast(x, wanted.dtype.name)
    return x
