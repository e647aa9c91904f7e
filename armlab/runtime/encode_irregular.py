"""Writes an irregular primitive, whose fields are named as in the core, into an `al_step`."""

from dataclasses import asdict

from armlab._native import CData, lib
from armlab.graph.irregular import Irregular, Lstm


def encode_irregular(step: CData, primitive: Irregular) -> None:
    name, fields = type(primitive).__name__, asdict(primitive)
    if isinstance(primitive, Lstm):
        fields["activation"] = getattr(lib, f"AL_LSTM_{primitive.activation.upper()}")
    step.primitive = getattr(lib, f"AL_PRIMITIVE_{name.upper()}")
    if fields:
        setattr(step, name.lower(), fields)
