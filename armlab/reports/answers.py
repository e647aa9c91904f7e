"""What a model's results say: a classifier's best classes, and which values have labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ShapeError
from armlab.graph.inference import infer
from armlab.graph.metadata import Metadata, TensorMetadata
from armlab.graph.operator import OPERATORS
from armlab.graph.overlay import Overlay
from armlab.graph.postprocessing import calibrated_scores
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo

_KEEPS_VALUES = ("quantize", "dequantize", "reshape", "squeeze", "reinterpret", "cast")


class RankedClass(NamedTuple):
    number: int
    label: str
    score: float


def label_of(labels: Sequence[str], number: int) -> str:
    return (labels[number] if 0 <= number < len(labels) else "") or f"class {number}"


def best_classes(
    scores: NDArray[Any], meaning: TensorMetadata, count: int = 5
) -> list[RankedClass]:
    """The highest of the real `scores`, calibrated as the model's author asks."""
    scores = calibrated_scores(np.ravel(scores).astype(np.float32), meaning)
    order = np.argsort(-scores, kind="stable")[:count].tolist()  # NaN comes last
    return [RankedClass(i, label_of(meaning.labels, i), float(scores[i])) for i in order]


def is_vector(shape: tuple[int, ...]) -> bool:
    return math.prod(shape) == max(shape, default=0) > 1


def holds_scores(structure: Structure, value: str, shape: tuple[int, ...]) -> bool:
    """Whether the value is one score a class: it has a label for each, or a softmax gave it."""
    meaning = structure.metadata.tensor(value)
    is_labelled = len(meaning.labels) == math.prod(shape) and not meaning.labels_name_values
    ends_in_softmax = last_operator(structure, value) in ("softmax", "log_softmax")
    return is_vector(shape) and (is_labelled or ends_in_softmax)


def holds_class_numbers(info: TensorInfo) -> bool:
    """Whether it is a segmentation whose elements are classes."""
    is_index = info.dtype.name in ("int32", "int64") and info.quantization is None
    return is_index and len(info.shape) >= 3 and info.shape[3:] in ((), (1,))


def last_operator(structure: Structure, value: str | None) -> str | None:
    """The operator that computed the value, whatever reshaped or converted it since."""
    producers = structure.producers()
    while value is not None and (node := producers.pop(value, None)):
        if node.operator not in _KEEPS_VALUES:
            return node.operator
        value = node.inputs[0]
    return None


def overlays(structure: Structure) -> Iterator[tuple[Node, Overlay, dict[str, str]]]:
    """Each node that can be drawn over an image, with the value behind each field it fills."""
    for node in structure.nodes.values():
        if (operator := OPERATORS.get(node.operator)) and operator.overlay:
            names = (*operator.ports, *operator.output_names(node.parameters))
            values = dict(zip(names, (*node.inputs, *node.outputs), strict=False))
            fields = {field: values.get(name) for field, name in vars(operator.overlay).items()}
            yield node, operator.overlay, {f: v for f, v in fields.items() if v and f != "kind"}


def class_counts(structure: Structure) -> dict[str, int | None]:
    """How many labels each value could take: any number, if its elements are classes."""
    drawn = [fields for _, _, fields in overlays(structure) if "classes" in fields]
    found, spoken_for = infer(structure), {value for each in drawn for value in each.values()}
    infos = found.infos | found.expected
    counts = {
        value: None if holds_class_numbers(info) else _class_axis(info.shape)
        for value in structure.outputs.values()
        if (info := infos.get(value)) and info.shape and value not in spoken_for
        # Beside a detector, only a classifier has classes of its own.
        if not drawn or holds_scores(structure, value, info.shape)
    }
    return counts | dict.fromkeys(each["classes"] for each in drawn)


def _class_axis(shape: tuple[int, ...]) -> int:
    return max(shape) if is_vector(shape) else shape[-1]


def with_labels(structure: Structure, labels: tuple[str, ...], file: str) -> tuple[Metadata, str]:
    """The metadata with `labels` on the output that has as many classes, and that value."""
    counts = class_counts(structure)
    named = tuple(filter(None, labels))
    if len(named) in counts.values() and len(labels) not in counts.values():
        labels = named  # the empty lines were no classes
    fitting = [value for value, count in counts.items() if count in (len(labels), None)]
    if not fitting:
        has = " or ".join(f"{count:,}" for count in dict.fromkeys(counts.values()))
        advice = ""
        if len(labels) - 1 in counts.values():
            advice = f"; if {labels[0]!r} is a heading or the background, remove it"
        elif len(labels) + 1 in counts.values():
            advice = "; does only the model count the background?"
        raise ShapeError(
            f"'{file}' has {len(labels):,} labels, but the model has {has or 'no'} classes{advice}"
        )
    value, metadata = fitting[0], structure.metadata
    meaning = replace(metadata.tensor(value), labels=labels)
    return replace(metadata, tensors={**metadata.tensors, value: meaning}), value
