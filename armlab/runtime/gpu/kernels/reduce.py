"""Pooling and reductions. A long window is cut into parts, which later launches merge."""

import math

import numpy as np

from armlab.primitives import Reduce
from armlab.runtime.gpu.kernels.copy import as_bits
from armlab.runtime.gpu.launch import (
    Bindable,
    DeviceKernel,
    KernelRequest,
    Launch,
    Scratch,
    body,
    groups_of,
)

_ENOUGH_INVOCATIONS = 16384  # to fill a large Mali
_SHORTEST_PART, _LONGEST_PART = 256, 4096
_DIVISION_ITERATIONS = 4 * 33


def reduce(request: KernelRequest) -> DeviceKernel | str:
    (image,), primitive = request.inputs, request.operation.primitive
    assert isinstance(primitive, Reduce)
    if image.itemsize == 8:
        return f"its kernels compute in 32 bits, and this step has {image.dtype}"
    passes = [_launches(request, primitive, bool(k)) for k in range(1 + primitive.pairs)]
    launches = tuple(launch for each in passes for launch in each)
    return DeviceKernel("reduce_split" if len(passes[0]) > 1 else "reduce", launches)


def _launches(request: KernelRequest, primitive: Reduce, second: bool) -> list[Launch]:
    """Those for each window's result, or for the `second` of its pair."""
    (image,), (planes, rows, columns, channels) = request.inputs, request.output.shape
    columns //= 1 + primitive.pairs
    result = as_bits(request.output) if request.output.itemsize == 8 else request.output
    lanes = 4 if channels % 4 == 0 and image.is_aligned() and result.is_aligned() else 1
    windows = rows * columns * channels // lanes
    constants = {
        "SUMS": primitive.reduction in ("sum", "mean"),
        "PLACES": primitive.reduction.startswith("arg"),
        "REAL": image.dtype == "float32",
        "LANES": lanes,
        "WORDS": 2 if request.output.itemsize == 8 else 1,
    }
    parameters = _parameters(request, primitive, second) | {
        "RESULT_WIDTH": columns,
        "PIXELS": rows * columns,
        "FIRST_COLUMN": columns * second,
        "RESULT_PLANE": result.strides[0],
        "RESULT_PITCH": result.strides[1],
    }
    length = math.prod(map(min, primitive.size, image.shape[1:3]))
    source: Bindable = image
    launches: list[Launch] = []
    while source is not result:
        even_share = length * windows * planes // _ENOUGH_INVOCATIONS
        part_length = min(max(even_share, _SHORTEST_PART), _LONGEST_PART)
        parts = groups_of(length, part_length)
        target = result if parts == 1 else Scratch("int32", 2 * planes * windows * parts * lanes)
        split = {"PARTS": parts, "PART_LENGTH": part_length, "EARLIER_PARTS": length}
        launch = Launch(
            body("reduce.cl"),
            (windows * parts, 1, planes),
            reads={"source": source},
            writes={"result": target},
            parameters=parameters | split,
            constants=constants | {"MERGES": bool(launches), "FINISHES": parts == 1},
            aligned=["source", "result"] if lanes == 4 else [],
            iterations=part_length + 1 + _DIVISION_ITERATIONS,
        )
        launches.append(launch)
        source, length = target, parts
    return launches


def _parameters(request: KernelRequest, primitive: Reduce, second: bool) -> dict[str, int | float]:
    (image,), channels = request.inputs, request.output.shape[3]
    lowest = primitive.reduction.endswith("min") and not second
    unsigned = image.dtype == "uint32"  # it loads as its bits
    rescaled = request.step.reduce.factor != 0
    limits = np.iinfo(request.output.dtype if rescaled else "int32")
    return {
        **dict(zip(("SIZE_Y", "SIZE_X"), primitive.size, strict=True)),
        **dict(zip(("STRIDE_Y", "STRIDE_X"), primitive.stride, strict=True)),
        **dict(zip(("BEFORE_Y", "BEFORE_X"), primitive.before, strict=True)),
        "HEIGHT": image.shape[1],
        "WIDTH": image.shape[2],
        "CHANNELS": channels,
        "SOURCE_PLANE": image.strides[0],
        "SOURCE_PITCH": image.strides[1],
        "FLIP": -lowest ^ (-(2**31) if unsigned else 0),
        "SIGN_MASK": 0 if unsigned else -1,
        "SQUARES": second,
        "IS_MEAN": primitive.reduction == "mean",
        "ROUNDS": image.itemsize <= 2,
        "FACTOR": float(request.step.reduce.factor),
        "INPUT_ZERO": primitive.zero_points[0] * rescaled,
        "OUTPUT_ZERO": primitive.zero_points[1],
        "LOW": limits.min,
        "HIGH": limits.max,
    }
