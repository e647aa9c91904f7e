"""Operators that arrange elements."""

import numpy as np
import tflite
from helpers.operator_cases.case import ANY, USUAL, case


@case("RESHAPE", ANY)
def reshape(m):
    x = m.operand(shape := m.shape())
    target = m.random.permutation([*shape, 1]).tolist()
    target[m.between(0, len(shape))] = -1 if m.flag() else target[0]
    target = target if -1 in target else shape[::-1]
    if m.flag():
        m.move([x, m.constant(target)])
    else:
        m.move([x], "Reshape", new_shape=target)


@case("SQUEEZE", ANY)
def squeeze(m):
    axes = [[], [0], [-2], [0, 2]][m.between(0, 3)]
    m.move([m.operand([1, m.between(1, 4), 1, 3])], "Squeeze", squeeze_dims=axes)


@case("EXPAND_DIMS", ANY)
def expand(m):
    m.move([m.operand(shape := m.shape()), m.constant(m.axis(len(shape) + 1))])


@case("TRANSPOSE", ANY)
def transpose(m):
    x = m.operand(shape := m.shape(1, 6))
    m.move([x, m.constant(m.random.permutation(len(shape)).tolist())])


@case("CONCATENATION", ANY)
def concatenation(m):
    shape, parts, shared = m.shape(), [], m.covering(-4, 6)
    axis, rescales = m.axis(len(shape)), m.dtype == "uint8" and m.flag()
    for _ in range(m.between(1, 5)):
        shape[axis] = m.between(1, 4)
        parts.append(m.operand(list(shape), quantization=None if rescales else shared))
    m.finish(parts, shared, "Concatenation", axis=axis)


@case("SPLIT SPLIT_V", ANY)
def split(m):
    shape, count = m.shape(), m.between(1, 4)
    axis = m.axis(len(shape))
    sizes = m.between(1, 3, count) if m.kind == "SPLIT_V" else [shape[axis]] * count
    shape[axis], sizes[-1] = sum(sizes), -1 if m.flag() else sizes[-1]
    x, axis = m.operand(shape), m.constant(axis)
    if m.kind == "SPLIT":
        m.move([axis, x], "Split", count=count, num_splits=count)
    else:
        m.move([x, m.constant(sizes), axis], "SplitV", count=count, num_splits=count)


@case("PACK", ANY)
def pack(m):
    shape, count, shared = m.shape(0, 3), m.between(1, 4), m.covering(-4, 6)
    parts = [m.operand(shape, quantization=shared) for _ in range(count)]
    m.move(parts, "Pack", values_count=count, axis=m.axis(len(shape) + 1))


@case("UNPACK", ANY)
def unpack(m):
    x = m.operand(shape := m.shape())
    axis = m.axis(len(shape))
    m.move([x], "Unpack", count=shape[axis], num=shape[axis], axis=axis)


@case("SLICE", ANY)
def plain_slice(m):
    x = m.operand(shape := m.shape(1, 5))
    begin = [m.between(0, length - 1) for length in shape]
    size = [m.between(1, n - b) if m.flag() else -1 for n, b in zip(shape, begin, strict=True)]
    m.move([x, m.constant(begin), m.constant(size)])


@case("STRIDED_SLICE", ANY)
def strided_slice(m):
    x = m.operand(shape := m.shape(2, 4))
    masks = dict.fromkeys(
        ["begin_mask", "end_mask", "shrink_axis_mask", "new_axis_mask", "ellipsis_mask"], 0
    )
    entries, left, offset = [], list(shape), not m.between(0, 4)
    while left:
        bit, choice = 1 << len(entries), 9 if offset else m.between(0, 9)
        if choice == 0 and not masks["new_axis_mask"] | masks["ellipsis_mask"]:
            masks["new_axis_mask"] |= bit
            entries.append((0, 1, 1))
        elif choice == 1 and not masks["new_axis_mask"] | masks["ellipsis_mask"]:
            masks["ellipsis_mask"] |= bit
            entries.append((0, 1, 1))
            left = left[2:]
        elif choice == 2:
            masks["shrink_axis_mask"] |= bit
            entries.append((index := m.axis(left.pop(0)), index + 1, 1))
        else:
            length = left.pop(0)
            first, last = sorted(m.between(0, length - 1, 2))
            if offset:
                entries.append((first, last + 1 - first, m.between(1, 2)))
                continue
            masks["begin_mask"] |= bit * (choice == 3)
            masks["end_mask"] |= bit * (choice == 4)
            forward = first - length * m.flag(), last + m.between(1, 3), m.between(1, 3)
            entries.append(forward if m.flag() else (last, first - 1 - length, -m.between(1, 2)))
    lists = [m.constant(column) for column in zip(*entries, strict=True)]
    m.move([x, *lists], "StridedSlice", offset=offset, **masks)


def indices(m, array):
    array = np.asarray(array, "int32" if m.flag() else "int64")
    if m.flag():
        return m.constant(array)
    m.arrays.append(array)
    return m.input(array.shape, array.dtype)


@case("GATHER", ANY)
def gather(m):
    x = m.operand(shape := m.shape())
    axis = m.axis(len(shape))
    batches = m.between(0, axis % len(shape)) if m.flag() else 0
    chosen = m.random.integers(0, shape[axis], [*shape[:batches], *m.shape(min(batches, 1), 2)])
    m.move([x, indices(m, chosen)], "Gather", axis=axis, batch_dims=batches)


@case("GATHER_ND", ANY)
def gather_nd(m):
    x = m.operand(shape := m.shape())
    depth = m.between(1, len(shape))
    m.move([x, indices(m, m.random.integers(0, shape[:depth], [*m.shape(0, 2), depth]))])


@case("PAD PADV2", ANY)
def pad(m):
    inputs = [m.operand(shape := m.shape(1, 5)), m.constant(m.between(0, 2, (len(shape), 2)))]
    if m.kind == "PADV2":
        inputs.append(m.operand([], quantization=m.like, constant=True))
    m.move(inputs)


@case("MIRROR_PAD", ANY)
def mirror_pad(m):
    x, symmetric = m.operand(shape := m.shape()), m.between(0, 1)
    amounts = [m.between(0, length - 1 + symmetric, 2) for length in shape]
    m.move([x, m.constant(amounts)], "MirrorPad", mode=symmetric)


@case("SHAPE", USUAL)
def shape_of(m):
    dtype = "int32" if m.flag() else "int64"
    code = getattr(tflite.TensorType, dtype.upper())
    m.finish([m.operand(m.shape())], None, "Shape", dtype=dtype, out_type=code)


@case("DEPTH_TO_SPACE", ANY)
def depth_to_space(m):
    block = m.between(1, 3)
    m.move([m.image(block * block * m.between(1, 3))[0]], "DepthToSpace", block_size=block)


@case("SPACE_TO_DEPTH", ANY)
def space_to_depth(m):
    block = m.between(1, 3)
    shape = [2, block * m.between(1, 4), block * m.between(1, 4), m.between(1, 5)]
    m.move([m.operand(shape)], "SpaceToDepth", block_size=block)


@case("SPACE_TO_BATCH_ND", ANY)
def space_to_batch(m):
    block = m.between(1, 3, m.between(1, 2))
    sides, before = m.between(2, 8, len(block)), m.between(0, 2, len(block))
    amounts = [(b, -(n + b) % step) for n, b, step in zip(sides, before, block, strict=True)]
    m.move([m.operand([m.between(1, 2), *sides, 3]), m.constant(block), m.constant(amounts)])


@case("BATCH_TO_SPACE_ND", ANY)
def batch_to_space(m):
    block = m.between(1, 3, m.between(1, 2))
    x = m.operand([int(np.prod(block)) * m.between(1, 2), *m.between(3, 6, len(block)), 3])
    m.move([x, m.constant(block), m.constant(m.between(0, 1, (len(block), 2)))])


@case("TILE", ("float32", "int32"))
def tile(m):
    m.move([m.operand(shape := m.shape()), m.constant(m.between(1, 3, len(shape)))])


@case("BROADCAST_TO", ("int8",))
def broadcast(m):
    shape = m.shape()
    m.move([m.operand([n if m.flag() else 1 for n in shape]), m.constant([2, *shape])], version=3)
