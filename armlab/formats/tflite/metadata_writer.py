"""Writes a model's metadata, and the files of labels and of calibration that go with it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from armlab.formats.tflite import metadata_schema as schema
from armlab.formats.tflite.metadata_schema import Boxes, File, Model, Subgraph, Tensor, Union
from armlab.formats.tflite.tables import Table, pack
from armlab.graph.metadata import Metadata, TensorMetadata

End = tuple[str, Sequence[int]]  # a tensor's name and shape


def pack_metadata(
    metadata: Metadata, ends: Sequence[Sequence[Sequence[End]]]
) -> tuple[bytes, dict[str, str]]:
    """`ends` has each subgraph's inputs and outputs. It also gives the files to append."""
    files: dict[str, str] = {}

    def tensors(side: Sequence[End]) -> list[Table]:
        return [_tensor(metadata.tensor(name), shape, files) for name, shape in side]

    graphs = [
        {Subgraph.INPUTS: tensors(ins), Subgraph.OUTPUTS: tensors(outs)} for ins, outs in ends
    ]
    model = {
        Model.NAME: metadata.name,
        Model.DESCRIPTION: metadata.description,
        Model.VERSION: metadata.version,
        Model.SUBGRAPHS: list(map(_table, graphs)),
        Model.AUTHOR: metadata.author,
        Model.LICENSE: metadata.license,
    }
    return pack(_table(model), schema.IDENTIFIER), files


def _table(fields: Mapping[Any, Any]) -> Table:
    return Table("", fields)


def _union(kind: int, fields: Mapping[Any, Any]) -> Table:
    return _table({Union.KIND: np.uint8(kind), Union.VALUE: _table(fields)})


def _tensor(tensor: TensorMetadata, shape: Sequence[int], files: dict[str, str]) -> Table:
    def file(stem: str, kind: int, lines: Sequence[str]) -> Table:
        name = f"{stem}_{len(files)}.txt" if f"{stem}.txt" in files else f"{stem}.txt"
        files[name] = "".join(f"{line}\n" for line in lines)
        return _table({File.NAME: name, File.KIND: np.uint8(kind)})

    steps, appended = [], []
    if tensor.mean or tensor.std:
        moments = (np.array(each, np.float32) for each in (tensor.mean, tensor.std))
        steps.append(_union(schema.NORMALIZATION, dict(enumerate(moments))))
    if tensor.labels:
        kind = schema.VALUE_LABELS if tensor.labels_name_values else schema.AXIS_LABELS
        appended.append(file("labels", kind, tensor.labels))
    if tensor.score_calibration:
        transform = np.uint8(schema.TRANSFORMS.index(tensor.score_transform))
        steps.append(
            _union(schema.CALIBRATION, {0: transform, 1: np.float32(tensor.default_score)})
        )
        rows = [",".join(map(str, row)) for row in tensor.score_calibration]
        appended.append(file("calibration", schema.CALIBRATION_FILE, rows))
    if tensor.score_threshold:
        steps.append(_union(schema.THRESHOLD, {0: np.float32(tensor.score_threshold)}))
    content = _union(schema.CONTENTS.index(tensor.content), _properties(tensor, shape))
    fields = {Tensor.NAME: tensor.name, Tensor.DESCRIPTION: tensor.description}
    parts = {Tensor.PROCESSING: steps, Tensor.FILES: appended}
    return _table({**fields, **parts, **({Tensor.CONTENT: content} if tensor.content else {})})


def _properties(tensor: TensorMetadata, shape: Sequence[int]) -> dict[Any, Any]:
    if tensor.content == "image":
        return {0: np.uint8(schema.RGB if 3 in (*shape[1:2], *shape[-1:]) else schema.GRAY)}
    if tensor.content == "boxes":
        return {
            Boxes.ORDER: np.array(tensor.box_order, np.uint32),
            Boxes.TYPE: np.uint8(schema.BOX_TYPES.index(tensor.box_type, 1)),
            Boxes.COORDINATES: np.uint8(schema.COORDINATES.index(tensor.box_coordinates)),
        }
    return {0: np.uint32(tensor.sample_rate)} if tensor.content == "audio" else {}
