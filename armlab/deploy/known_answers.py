"""The inputs and the expected outputs of an export's self-test."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.memory import TensorInfo
from armlab.runtime.plan import Plan

RUNS = 2  # the second depends on any state that the first left
_PATTERN_LENGTH = 1021  # a prime, so that the rows of a picture differ
_MOST_SAMPLES = 2048
# Of the largest magnitude, by precision: instruction sets sum in different orders.
_FLOAT_TOLERANCES = {"float32": 1e-3, "float16": 5e-2}


class Answer(NamedTuple):
    """Every `stride`-th element of an output."""

    values: list[float]
    stride: int
    tolerance: float


def input_pattern(info: TensorInfo) -> bytes:
    """An input is this, repeated. A wide integer may be an index, so it is 0 or 1."""
    random, dtype = np.random.default_rng(0), info.dtype
    if dtype.kind in "fc":
        return random.random(_PATTERN_LENGTH).astype(dtype).tobytes()
    end = 256 if dtype.kind != "b" and dtype.itemsize <= 2 else 2
    return random.integers(0, end, _PATTERN_LENGTH).astype(dtype).tobytes()


def known_answers(plan: Plan, isa: str) -> list[Answer]:
    """Runs a new plan for this machine, on behalf of one for `isa`."""
    inputs = [_filled(info) for info in plan.inputs.values()]
    for _ in range(RUNS):
        outputs = plan.run(*inputs)
    has_floats = any(tensor.info.dtype.kind == "f" for tensor in plan.tensors.values())
    may_round_apart = has_floats and (isa != plan.target.isa or plan.precision == "float16")
    return [_answer(output, may_round_apart, plan.precision) for output in outputs.values()]


def _filled(info: TensorInfo) -> NDArray[Any]:
    buffer = np.resize(np.frombuffer(input_pattern(info), np.uint8), info.nbytes)
    return np.ndarray(info.shape, info.dtype, buffer, info.offset, info.strides)


def _answer(output: NDArray[Any], may_round_apart: bool, precision: str) -> Answer:
    flat = output.reshape(-1)
    flat = flat.view(np.float32) if flat.dtype.kind == "c" else flat
    stride = -(-flat.size // _MOST_SAMPLES) | 1
    tolerance = float(may_round_apart)
    if flat.dtype.kind == "f":
        largest = float(np.abs(flat[np.isfinite(flat)]).max(initial=0.01))
        tolerance = _FLOAT_TOLERANCES[precision] * largest
    return Answer(flat[::stride].astype(np.float64).tolist(), stride, tolerance)
