"""Copies one graph's nodes into another, so that the two are planned and profiled as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armlab.errors import DTypeError
from armlab.graph.inference import UnsupportedOperatorError, WaitingError, infer
from armlab.graph.metadata import Metadata
from armlab.graph.operator import blame
from armlab.graph.structure import Node, Structure
from armlab.memory import TensorInfo
from armlab.memory.info import describe

Typed = tuple[str, TensorInfo]  # a value's name and type


def join(host: Structure, guest: Structure, sources: Sequence[Typed]) -> list[Typed]:
    """Feeds the guest's inputs from the host's `sources`, and returns its outputs in the host.

    The guest's names stay where they are free. After an error the host may be half changed.
    """
    names, given = {}, {}
    for (name, declared), source in zip(guest.inputs.items(), sources, strict=True):
        names[name], given[name] = _fitted(host, name, declared, *source)
    found = infer(guest, given)
    for name, fault in found.faults.items():
        if not isinstance(fault, UnsupportedOperatorError | WaitingError):
            raise blame(f"node {name!r}", fault)
    infos = found.infos | found.expected
    if any(value not in infos for value in guest.outputs.values()):
        found.raise_faults()

    own = dict.fromkeys([*guest.constants, *guest.nodes, *guest.producers()])
    for name in own:
        names[name], number = name, 1
        while host.is_taken(names[name]) or (number > 1 and names[name] in own):
            number += 1
            names[name] = f"{name}_{number}"
    host.constants |= {names[name]: constant for name, constant in guest.constants.items()}
    for node in guest.nodes.values():
        inputs = tuple(value and names[value] for value in node.inputs)
        outputs = tuple(names[value] for value in node.outputs)
        renamed = replace(node, name=names[node.name], inputs=inputs, outputs=outputs)
        if node.source and node.computed:
            operands = (names[o] if isinstance(o, str) else o for o in node.source.operands)
            renamed = replace(renamed, source=replace(node.source, operands=tuple(operands)))
        host.insert(renamed)
    host.metadata = _merged(host.metadata, guest.metadata, names)
    return [(names[value], infos[value]) for value in guest.outputs.values()]


def _fitted(
    host: Structure, name: str, declared: TensorInfo, value: str, info: TensorInfo
) -> Typed:
    """Adds what moves no bytes: a batch axis, and the scale that the input's integers stand for."""
    if info.dtype != declared.dtype or info.quantization not in (None, declared.quantization):
        advice = "quantize" if declared.quantization else "dequantize" if info.quantization else ""
        raise DTypeError(
            f"input {name!r} takes {describe(declared)} with {declared.quantization or 'no scale'}"
            f", but {value!r} is {describe(info)} with {info.quantization or 'no scale'}; "
            + conversion_advice(info.dtype, declared, f"ops.{advice or 'cast or ops.normalize'}")
        )

    def through(operator: str, **parameters: Any) -> str:
        node = host.free_name(operator)
        host.insert(Node(node, operator, (value,), (node,), parameters))
        return node

    shape = info.shape  # a reshape would tie the host to this size
    if len(shape) == 2 and declared.shape[3:] == (1,):
        shape, value = (*shape, 1), through("expand_dims", axis=-1)
    if len(shape) + 1 == len(declared.shape):
        shape, value = (1, *shape), through("expand_dims", axis=0)
    if (wanted := declared.quantization) and info.quantization is None:
        value = through("reinterpret", quantization=(wanted.scale, wanted.zero_point))
    layout = info.layout if shape == info.shape else None
    return value, TensorInfo(shape, info.dtype, layout=layout, quantization=wanted)


def conversion_advice(given: np.dtype[Any], wanted: TensorInfo, otherwise: str) -> str:
    """How to convert a value. Casting or quantising a photo's pixels would wrap or saturate."""
    if given == np.uint8 and given != wanted.dtype and wanted.quantization:
        return "if it is an image, armlab.preprocess(model, image) gives a graph that takes it"
    if given.kind == "f" and wanted.quantization:
        otherwise = "ops.quantize"
    is_pixels = given == np.uint8 and wanted.dtype.kind == "f"
    also = ", or fit an image to a model with armlab.preprocess" if is_pixels else ""
    return f"convert it with {otherwise}{also}"


def _merged(host: Metadata, guest: Metadata, names: Mapping[str, str]) -> Metadata:
    tensors = {names[name]: meaning for name, meaning in guest.tensors.items() if name in names}
    return replace(host if host.name else guest, tensors={**host.tensors, **tensors})
