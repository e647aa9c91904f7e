"""Gives two plans the same inputs, each in its own types."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.memory import Tensor, TensorInfo
from armlab.runtime.inputs import Input
from armlab.runtime.plan import Plan

_NOTABLE_CLIPPING = 0.01


def inputs_for_both(
    a: Plan, b: Plan, inputs: Sequence[Input]
) -> tuple[list[Input], list[Input], tuple[str, ...]]:
    """`inputs` are in the order of `a`. Gives them as each plan takes them, and any caveats."""
    twins = {name: b.inputs[name] for name in counterparts(a, b)}
    types = list(zip(inputs, a.inputs.values(), twins.values(), strict=True))
    for_b = dict(zip(twins, (converted(given, (x, y), y) for given, x, y in types), strict=True))
    return (
        [converted(given, (x, y), x) for given, x, y in types],
        [for_b[name] for name in b.inputs],
        tuple(filter(None, map(_clipping, inputs, a.inputs.items(), twins.items()))),
    )


def counterparts(a: Plan, b: Plan) -> list[str]:
    """The input of `b` for each of `a`. A converter may reorder them, but keeps the signature."""
    by_signature = {name: b._input_aliases.get(alias) for alias, name in a._input_aliases.items()}
    found = [by_signature.get(name) or "" for name in a.inputs]
    return found if set(found) == set(b.inputs) else list(b.inputs)


def _as_real(given: Input, takers: Sequence[TensorInfo]) -> tuple[NDArray[Any] | None, object]:
    """`given` is of the first taker that has its element type. Also gives that one's scaling."""
    if not isinstance(given, np.ndarray | Tensor):
        return None, None  # the plan says what is wrong with it
    meant = next((info.quantization for info in takers if info.dtype == given.dtype), None)
    if meant is not None:
        return meant.dequantize(np.asarray(given)), meant
    return np.asarray(given) if given.dtype.kind == "f" else None, None


def converted(given: Input, takers: Sequence[TensorInfo], wanted: TensorInfo) -> Input:
    real, meant = _as_real(given, takers)
    if real is None or (given.dtype, meant) == (wanted.dtype, wanted.quantization):
        return given
    if wanted.quantization is not None:
        return wanted.quantization.quantize(real, wanted.dtype)
    return real.astype(wanted.dtype) if wanted.dtype.kind == "f" else given


def _clipping(given: Input, *takers: tuple[str, TensorInfo]) -> str:
    """Says so if a quantised plan cannot hold the input, which would pass for its layers' error."""
    infos = [info for _, info in takers]
    real, _ = _as_real(given, infos)
    for ordinal, (name, info) in zip(("first", "second"), takers, strict=True):
        if real is None or info.quantization is None:
            continue
        held = info.quantization.dequantize(info.quantization.quantize(real, info.dtype))
        share = float(np.mean(np.abs(held - real) > np.max(info.quantization.scale)))
        if share > _NOTABLE_CLIPPING:
            return (
                f"{share:.0%} of the input lies outside the range of the {ordinal} plan's "
                f"{name!r} and was clipped, so the plans did not see the same values."
            )
    return ""
