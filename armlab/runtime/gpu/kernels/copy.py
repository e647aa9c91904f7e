"""Copies of any type, as bits."""

import math
from dataclasses import replace

from armlab.runtime.gpu.launch import DeviceKernel, KernelRequest, Launch, Operand, body, groups_of


def copy(request: KernelRequest) -> DeviceKernel:
    source, target = merge_axes([as_bits(request.inputs[0]), as_bits(request.output)], fewest=2)
    parameters = {}
    for k, axis in enumerate(reversed(range(len(target.shape)))):
        parameters[f"LENGTH_{k}"] = target.shape[axis]
        parameters[f"FROM_{k}"], parameters[f"TO_{k}"] = source.strides[axis], target.strides[axis]
    *outer, height, width = target.shape
    ends = {"source": source, "target": target}
    launch = Launch(
        body("copy.cl"),
        (groups_of(width, 4), height, math.prod(outer)),
        reads={"source": source},
        writes={"target": target},
        parameters=parameters,
        constants={
            "READS_NEIGHBOURS": source.strides[-1] == 1,
            "WRITES_NEIGHBOURS": target.strides[-1] == 1,
            "OUTER_AXES": " ".join(
                f"ALONG(LENGTH_{k}, FROM_{k}, TO_{k})" for k in range(2, len(target.shape))
            ),
        },
        aligned=[name for name, end in ends.items() if end.is_aligned(len(end.shape) - 1)],
    )
    return DeviceKernel("copy", (launch,))


def as_bits(operand: Operand) -> Operand:
    """As unsigned integers. A 64-bit element becomes two, on a last axis of its own."""
    if operand.itemsize < 8:
        return replace(operand, dtype=f"uint{8 * operand.itemsize}", constant=None)
    strides = (*(2 * stride for stride in operand.strides), 1)
    return Operand(operand.tensor, "uint32", (*operand.shape, 2), strides, operand.offset)


def merge_axes(operands: list[Operand], fewest: int) -> list[Operand]:
    """Operands of one shape, with neighbouring axes joined wherever all of them allow it."""
    axes: list[tuple[int, list[int]]] = []
    for axis, length in enumerate(operands[0].shape):
        strides = [operand.strides[axis] for operand in operands]
        if length > 1 and axes and axes[-1][1] == [length * stride for stride in strides]:
            axes[-1] = axes[-1][0] * length, strides
        elif length > 1:
            axes.append((length, strides))
    axes = [(1, [1] * len(operands))] * (fewest - len(axes)) + axes
    shape = tuple(length for length, _ in axes)
    return [
        replace(operand, shape=shape, strides=tuple(s[k] for _, s in axes), constant=None)
        for k, operand in enumerate(operands)
    ]
