"""Operators that arrange elements."""

from collections.abc import Sequence

import numpy as np

from armlab.errors import GraphError
from armlab.formats.tflite.exports.context import NodeContext, exports
from armlab.graph.image_axes import image_axes
from armlab.transforms.builder import RESHAPES

Sides = Sequence[tuple[int, int]]
_MIRRORS = ("reflect", "symmetric")
_MOST_SLICED_AXES = 4  # in TFLite Micro


@exports(*RESHAPES)
def _reshape(op: NodeContext) -> int:
    return op.reshape(op[0], op.result.shape)


@exports("transpose")
def _transpose(op: NodeContext) -> int:
    rank = len(op.result.shape)
    return op.transpose(op[0], [a % rank for a in op.parameters["axes"] or range(rank)[::-1]])


def sliced(op: NodeContext, x: int, picks: Sequence[range]) -> int:
    if all(pick == range(length) for pick, length in zip(picks, op.shape(x), strict=True)):
        return x
    if len(picks) > _MOST_SLICED_AXES and len(fewer := _merged(picks, op.shape(x))) < len(picks):
        part = sliced(op, op.reshape(x, [length for _, length in fewer]), [p for p, _ in fewer])
        return op.reshape(part, [len(pick) for pick in picks])
    stops = [pick[-1] + np.sign(pick.step) for pick in picks]
    bounds = [pick[0] for pick in picks], np.maximum(stops, 0), [pick.step for pick in picks]
    to_the_start = sum(1 << axis for axis, stop in enumerate(stops) if stop < 0)
    shape = [len(pick) for pick in picks]
    return op.step(
        "STRIDED_SLICE", x, *map(op.constant, bounds), shape=shape, end_mask=to_the_start
    )


def _merged(picks: Sequence[range], shape: Sequence[int]) -> list[tuple[range, int]]:
    """Each axis's pick and length, where an axis that is taken whole has joined the one before."""
    merged: list[tuple[range, int]] = []
    for pick, length in zip(picks, shape, strict=True):
        if merged and pick == range(length) and merged[-1][0].step == 1:
            before, outer = merged.pop()
            pick, length = range(before.start * length, before.stop * length), outer * length
        merged.append((pick, length))
    return merged


@exports("strided_slice")
def _slice(op: NodeContext) -> int:
    given, shape = op.parameters, op.shape(op[0])
    axes = [axis % len(shape) for axis in given["axes"] or range(len(shape))]
    bounds = [dict(zip(axes, given[name], strict=False)) for name in ("start", "stop", "step")]
    picks = [range(n)[slice(*(each.get(a) for each in bounds))] for a, n in enumerate(shape)]
    for axis in (axis % len(shape) for axis in given["drop"]):
        picks[axis] = range(index := bounds[0].get(axis, 0) % shape[axis], index + 1)
    return sliced(op, op[0], picks)


@exports("split")
def _split(op: NodeContext) -> list[int]:
    axis = op.parameters["axis"] % len(op.result.shape)
    inputs = op[0], op.constant([part.shape[axis] for part in op.results]), op.constant(axis)
    return op.emit_several("SPLIT_V", inputs, op.results, num_splits=len(op.results))


@exports("unstack")
def _unstack(op: NodeContext) -> list[int]:
    axis = op.parameters["axis"] % len(op.shape(op[0]))
    return op.emit_several("UNPACK", [op[0]], op.results, num=len(op.results), axis=axis)


@exports("concatenate", "stack")
def _join(op: NodeContext) -> int:
    parts = [op.requantize(op[port], op.result) for port in range(len(op))]
    axis = op.parameters["axis"] % len(op.result.shape)
    if op.node.operator == "stack":
        return op.emit("PACK", *parts, axis=axis, values_count=len(parts))
    return op.emit("CONCATENATION", *parts, axis=axis)


def padded(op: NodeContext, x: int, sides: Sides, value: float = 0) -> int:
    if not np.any(sides):
        return x
    info, shape = op.info(x), np.add(op.shape(x), np.sum(sides, axis=1)).tolist()
    if value == 0:
        return op.step("PAD", x, op.constant(sides), shape=shape)
    raw = info.quantization.quantize(value, info.dtype) if info.quantization else value
    filler = op.constant(raw, info.dtype, quantization=info.quantization)
    return op.step("PADV2", x, op.constant(sides), filler, shape=shape)


def _pairs(widths: Sequence[int], count: int) -> Sides:
    pairs = list(zip(widths[::2], widths[1::2], strict=True))
    return pairs * count if len(pairs) == 1 else pairs


@exports("pad")
def _pad(op: NodeContext) -> int:
    x, mode, rank = op[0], op.parameters["mode"], len(op.result.shape)
    sides = _pairs(op.parameters["widths"], rank)
    if len(sides) != rank:
        of_image = dict(zip(image_axes(op.info(x))[:2], sides, strict=True))
        sides = [of_image.get(axis, (0, 0)) for axis in range(rank)]
    if mode == "constant":
        return padded(op, x, sides, op.parameters["value"])
    if mode in _MIRRORS and all(max(pair) < n for pair, n in zip(sides, op.shape(x), strict=True)):
        return op.emit("MIRROR_PAD", x, op.constant(sides), mode=_MIRRORS.index(mode))
    for axis, pair in enumerate(sides):
        if any(pair):
            shape = list(op.shape(x))
            picks = np.pad(np.arange(shape[axis]), pair, mode.replace("replicate", "edge"))
            shape[axis] = len(picks)
            x = op.emit("GATHER", x, op.constant(picks), shape=shape, axis=axis)
    return x


def as_batch(shape: Sequence[int]) -> tuple[int, ...]:
    """An image's shape as NHWC."""
    return (1, *shape, 1) if len(shape) == 2 else (1, *shape)[-4:]


@exports("depth_to_space", "space_to_depth")
def _depth(op: NodeContext) -> int:
    x, shape = op.reshape(op[0], as_batch(op.shape(op[0]))), as_batch(op.result.shape)
    return op.emit(op.node.operator.upper(), x, shape=shape, block_size=op.parameters["block"])


@exports("space_to_batch", "batch_to_space")
def _batches(op: NodeContext) -> int:
    block, edges = op.parameters["block"], op.parameters.get("padding") or op.parameters["crop"]
    operands = op.constant(block), op.constant(_pairs(edges, len(block)))
    return op.emit(f"{op.node.operator.upper()}_ND", op[0], *operands)


@exports("tile")
def _tile(op: NodeContext) -> int:
    shape = (1,) * (len(op.result.shape) - len(op.shape(op[0]))) + op.shape(op[0])
    repeats = np.floor_divide(op.result.shape, shape)
    return op.emit("TILE", op.reshape(op[0], shape), op.constant(repeats))


@exports("broadcast_to")
def _broadcast(op: NodeContext) -> int:
    return op.emit("BROADCAST_TO", op[0], op.constant(op.result.shape), version=3)


@exports("gather")
def _gather(op: NodeContext) -> int:
    """TFLite takes no negative index."""
    axis, indices = op.parameters["axis"] % len(op.shape(op[0])), None
    if op.is_constant(1):
        indices = op.constant(op.array(1) % op.shape(op[0])[axis])
    batch_dims = op.parameters["batch_dims"]
    return op.emit("GATHER", op[0], indices or op[1], axis=axis, batch_dims=batch_dims)


@exports("gather_nd")
def _gather_nd(op: NodeContext) -> int:
    if op.parameters["batch_dims"]:
        raise GraphError("with batch_dims")
    return op.emit("GATHER_ND", op[0], op[1])
