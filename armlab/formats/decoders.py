"""Suggests the decoder that the shapes of a model's raw outputs call for."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import Any, NamedTuple

from armlab.errors import ArmlabError
from armlab.formats.preprocessing import is_network
from armlab.graph.operator import OPERATORS
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.ops.detection.anchors import YOLO_STRIDES, count_cells
from armlab.primitives import Term

_BODY_POINTS, _HAND_POINTS = 17, 21
_FEWEST_CANDIDATES = 100  # a shorter list is more likely a detector's final one


class Decoder(NamedTuple):
    title: str  # completes "Decode as"
    operator: str
    inputs: tuple[str | None, ...]
    parameters: Mapping[str, Any]
    usual_range: str = ""  # of pixels, for models of this family: a key of USUAL_RANGES


def suggest_decoder(structure: Structure, infos: Mapping[str, TensorInfo]) -> Decoder | None:
    """For values that nothing reads yet. Each guess is tried on their types."""
    read = {value for node in structure.nodes.values() for value in node.inputs}
    producers = structure.producers()
    ends = [v for v in dict.fromkeys([*structure.outputs.values(), *producers]) if v not in read]
    raw = {
        value: infos[value].shape
        for value in ends
        if value in infos and value in producers and _is_raw(producers[value])
    }
    if not raw or not is_network(structure):
        return None
    for decoder in _guesses(raw, structure, producers, infos):
        terms = [Term(infos[value]) if value else None for value in decoder.inputs]
        with suppress(ArmlabError):
            OPERATORS[decoder.operator].lower(terms, decoder.parameters)
            return decoder
    return None


def add_decoder(structure: Structure, decoder: Decoder) -> Node:
    """If a detector of one class says in its name what it finds, that becomes its label."""
    parameters = OPERATORS[decoder.operator].check_parameters(decoder.parameters)
    node = structure.add(decoder.operator, parameters=parameters)
    structure.nodes[node.name] = node = replace(node, inputs=decoder.inputs)
    about = structure.metadata
    label = next((w for w in ("face", "palm", "hand", "pose") if w in about.name.lower()), None)
    if label and decoder.operator == "decode_mediapipe":
        meaning = replace(about.tensor(classes := node.outputs[1]), labels=(label,))
        structure.metadata = replace(about, tensors={**about.tensors, classes: meaning})
    return node


def _is_raw(node: Node) -> bool:
    operator = OPERATORS.get(node.operator)
    return operator is None or (operator.overlay is None and operator.family != "Detection")


def _guesses(
    raw: Mapping[str, tuple[int, ...]],
    structure: Structure,
    producers: Mapping[str, Node],
    infos: Mapping[str, TensorInfo],
) -> Iterator[Decoder]:
    for value, shape in raw.items():
        if picture := _picture_of(value, structure, producers, infos):
            yield from _of_one(value, shape, raw, *picture)
    tables = [v for v, shape in raw.items() if len(shape) == 3 and shape[1] >= _FEWEST_CANDIDATES]
    for pair in permutations(tables[:4], 2):
        if picture := _picture_of(pair[0], structure, producers, infos):
            yield from _of_two(pair, raw[pair[0]], producers[pair[1]].operator, picture[0])


def _of_one(
    value: str,
    shape: tuple[int, ...],
    raw: Mapping[str, tuple[int, ...]],
    size: tuple[int, ...],
    channels_last: bool,
) -> Iterator[Decoder]:
    cells = count_cells(size, YOLO_STRIDES)
    # Ultralytics' exports to TFLite, which has the channels last, count in shares of the sides.
    yolo = {"size": size, "normalized": channels_last}
    if len(shape) == 3 and shape[1] == cells:
        yield Decoder(
            "YOLOX", "decode_yolo", (value,), {"size": size, "version": "yolox"}, "0 to 255"
        )
    if len(shape) == 3 and shape[1] == 3 * cells:
        yield Decoder("YOLOv5", "decode_yolo", (value,), yolo | {"version": "v5"}, "0 to 1")
    if len(shape) == 3 and shape[2] == cells:
        points = _BODY_POINTS * (shape[1] == 5 + 3 * _BODY_POINTS)
        yield Decoder("YOLOv8", "decode_yolo", (value,), yolo | {"keypoints": points}, "0 to 1")
    if shape == (1, 1, _BODY_POINTS, 3):
        yield Decoder("a pose", "decode_keypoints", (value, None), {}, "0 to 255")
    flags = [other for other, each in raw.items() if each == (1, 1)]
    if shape == (1, 3 * _HAND_POINTS) and flags:
        parameters = {"order": "xyz", "size": size}
        yield Decoder("a hand", "decode_keypoints", (value, flags[0]), parameters, "0 to 1")


def _of_two(
    pair: tuple[str, ...], shape: tuple[int, ...], scored_by: str, size: tuple[int, ...]
) -> Iterator[Decoder]:
    yield Decoder("MediaPipe's detector", "decode_mediapipe", pair, {"size": size})
    if shape[2] == 4:
        logits = scored_by not in ("logistic", "softmax")
        yield Decoder("SSD", "decode_ssd", pair, {"size": size, "logits": logits})
        if not logits:
            parameters = {"order": "xyxy", "background": scored_by == "softmax"}
            yield Decoder("boxes with scores", "suppress_detections", pair, parameters)


def _picture_of(
    value: str | None,
    structure: Structure,
    producers: Mapping[str, Node],
    infos: Mapping[str, TensorInfo],
) -> tuple[tuple[int, ...], bool] | None:
    """The size of the input of the model that gave the value, and whether its channels are last."""
    shape = None
    while value is not None and value in infos:
        if len(infos[value].shape) == 4:
            shape, meaning = infos[value].shape, structure.metadata.tensor(value)
            if meaning.content == "image" or meaning.pixel_range_source:
                break
        elif value in producers and producers[value].operator == "crop_box":
            break  # another model lies before it
        value = next(iter(producers[value].inputs), None) if value in producers else None
    if shape is None:
        return None
    return (shape[1:3], True) if shape[3] <= 4 else (shape[2:], False)
