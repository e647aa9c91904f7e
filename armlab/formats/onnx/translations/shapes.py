"""Operators that make, arrange and pick elements."""

import numpy as np
from onnx import AttributeProto

from armlab.errors import FormatError
from armlab.formats.onnx.builder import UnsupportedError, Value
from armlab.formats.onnx.context import OperatorContext, translates

_FAR = 2**31 - 1  # past the end of any axis
_NOTHING = np.zeros(0, np.int64)
_PLAIN_CONSTANTS = {
    "value_float": (AttributeProto.FLOAT, np.float32),
    "value_floats": (AttributeProto.FLOATS, np.float32),
    "value_int": (AttributeProto.INT, np.int64),
    "value_ints": (AttributeProto.INTS, np.int64),
}


@translates("Constant")
def constant(op: OperatorContext) -> Value:
    for name, (kind, dtype) in _PLAIN_CONSTANTS.items():
        if name in op.attributes:
            return Value.of(np.array(op.attribute(name, kind), dtype))
    if (value := op.tensor("value")) is None:
        raise UnsupportedError("of text, or sparse")
    return value


@translates("ConstantOfShape")
def constant_of_shape(op: OperatorContext) -> Value:
    given = op.tensor("value")
    element = op.known(given, "value").reshape(()) if given else np.float32(0)
    lengths = op.input().array
    if lengths is not None and not lengths.all():
        return Value.of(np.empty(lengths.clip(0, 1), element.dtype))
    return op.emit("broadcast_to", element, shape=op.input())


@translates("Range")
def arange(op: OperatorContext) -> Value:
    op.ignore("stash_type")
    start, stop, step = (op.input(index) for index in range(3))
    if start.dtype == "int16":
        raise UnsupportedError("on int16")
    back = op.emit("floor_divide", op.emit("subtract", start, stop), step)
    count = op.emit("negative", back)
    if count.array is not None and count.array.item() <= 0:
        return Value.of(np.zeros(0, start.dtype))
    return op.emit("arange", start, step, count=count)


@translates("Shape")
def shape(op: OperatorContext) -> Value:
    x, start, stop = op.input(), op.integer("start", 0), op.integer("end", _FAR)
    if x.array is not None:
        return Value.of(np.array(x.array.shape[start:stop], np.int64))
    if x.rank is not None and not range(x.rank)[start:stop]:
        return Value.of(_NOTHING)
    lengths = op.emit("shape", x, dtype="int64")
    is_whole = (start, stop) == (0, _FAR)
    return lengths if is_whole else op.emit("strided_slice", lengths, start=start, stop=stop)


@translates("Size")
def size(op: OperatorContext) -> Value:
    lengths = op.emit("shape", op.emit("reshape", op.input(), shape=-1), dtype="int64")
    return op.emit("reshape", lengths, shape=())


@translates("Reshape")
def reshape(op: OperatorContext) -> Value:
    x, target, keeps = op.input(0), op.input(1), not op.flag("allowzero")
    if x.is_empty:
        return x
    has_zero = target.tried is None or not target.tried.all()
    return op.emit("reshape", x, shape=target, zero_keeps=keeps and has_zero)


@translates("Flatten")
def flatten(op: OperatorContext) -> Value:
    return op.emit("flatten", op.input(), axis=op.integer("axis", 1))


@translates("Squeeze")
def squeeze(op: OperatorContext) -> Value:
    return op.emit("squeeze", op.input(), axis=op.listed(1, "axes"))


@translates("Unsqueeze")
def unsqueeze(op: OperatorContext) -> Value:
    x, given = op.input(), op.listed(1, "axes")
    if given is None:
        return x
    if given.tried is not None and given.tried.size == 1:
        return op.emit("expand_dims", x, axis=given)
    axes = op.known(given, "list of axes").ravel().tolist()
    if min(axes) < 0:
        axes = [axis + (op.rank(x) + len(axes)) * (axis < 0) for axis in axes]
    for axis in sorted(axes):
        x = op.emit("expand_dims", x, axis=axis)
    return x


@translates("Transpose")
def transpose(op: OperatorContext) -> Value:
    return op.emit("transpose", op.input(), axes=op.integers("perm") or None)


@translates("Concat")
def concat(op: OperatorContext) -> Value:
    axis, parts = op.integer("axis"), [part for part in op.all_inputs() if not part.is_empty]
    return op.emit("concatenate", *parts, axis=axis) if parts else op.input()


@translates("Split")
def split(op: OperatorContext) -> list[Value]:
    x, axis, sizes = op.input(), op.integer("axis", 0), op.listed(1, "split")
    count = op.integer("num_outputs", len(op.wanted))
    if sizes is None and "num_outputs" in op.attributes and x.term and x.term.shape[axis] % count:
        length = op.fixed_shape(x, [axis])[axis]
        part = -(-length // count)
        sizes = Value.of(np.array([part] * (len(op.wanted) - 1) + [length - part * (count - 1)]))
    if sizes is None or sizes.tried is None or sizes.tried.all():
        return op.emit_several("split", x, count=count, axis=axis, sizes=sizes)
    is_full = sizes.tried.astype(bool)
    sizes = op.emit("gather", sizes, np.flatnonzero(is_full))
    parts = iter(op.emit_several("split", x, count=is_full.sum(), axis=axis, sizes=sizes))
    return [next(parts) if each else Value.of(np.zeros(0, x.dtype)) for each in is_full]


@translates("Slice")
def strided_slice(op: OperatorContext) -> Value:
    x, start, stop = op.input(), op.listed(1, "starts"), op.listed(2, "ends")
    axes, step = op.listed(3, "axes"), op.optional(4)
    if start is None or stop is None or x.is_empty:
        return x
    start, stop = (
        v if v.array is None else Value.of(v.array.clip(-_FAR, _FAR)) for v in (start, stop)
    )
    bounds = [v.array if v else np.ones(1, int) for v in (start, stop, step)]
    if x.tried is not None and x.rank == 1 and all(each is not None for each in bounds):
        first, last, by = (np.asarray(each).item() for each in bounds)
        if not range(len(x.tried))[first:last:by]:  # such as the batch axes of a matrix's shape
            op.fixed_shape(x)
            return Value.of(np.zeros(0, x.dtype))
    return op.emit("strided_slice", x, start=start, stop=stop, step=step or (), axes=axes)


@translates("Expand")
def expand(op: OperatorContext) -> Value:
    return op.emit("broadcast_to", op.input(0), shape=op.input(1))


@translates("Tile")
def tile(op: OperatorContext) -> Value:
    return op.emit("tile", op.input(0), repeats=op.input(1))


@translates("Gather")
def gather(op: OperatorContext) -> Value:
    x, indices, axis = op.input(0), op.input(1), op.integer("axis", 0)
    if indices.array is not None and indices.rank == 0:  # a view, with no byte moved
        return op.emit("strided_slice", x, start=indices, axes=axis, drop=axis)
    if indices.is_empty and x.rank == 1:
        return Value.of(np.zeros(0, x.dtype))
    table = x.dequantizes
    if table and table.array is not None and table.quantization and table.quantization.axis is None:
        return op.emit("dequantize", op.emit("gather", table, indices, axis=axis))
    return op.emit("gather", x, indices, axis=axis)


@translates("GatherElements")
def gather_elements(op: OperatorContext) -> Value:
    return op.emit("gather_elements", op.input(0), op.input(1), axis=op.integer("axis", 0))


@translates("GatherND")
def gather_nd(op: OperatorContext) -> Value:
    return op.emit("gather_nd", op.input(0), op.input(1), batch_dims=op.integer("batch_dims", 0))


@translates("Trilu")
def triangle(op: OperatorContext) -> Value:
    x, zero, one = op.input(), np.int64(0), np.int64(1)
    lengths = op.emit("shape", x, dtype="int64")
    rows, columns = (op.emit("strided_slice", lengths, start=a, drop=0) for a in (-2, -1))
    diagonal = op.emit("arange", op.optional(1) or zero, one, count=rows)
    kept = op.emit(
        "greater_equal" if op.flag("upper", True) else "less_equal",
        op.emit("arange", zero, one, count=columns),
        op.emit("expand_dims", diagonal, axis=1),
    )
    return op.emit("where", kept, x, np.zeros((), x.dtype))


@translates("Pad")
def pad(op: OperatorContext) -> Value:
    modes = {"constant": "constant", "reflect": "reflect", "edge": "replicate", "wrap": "wrap"}
    x, widths, mode = op.input(), op.listed(1, "pads"), op.choice("mode", "constant", modes)
    value, axes = op.optional(2) or op.number("value", 0), op.optional(3)
    if widths is None:
        raise FormatError("it has no pads")
    if widths.array is None:
        if mode == "wrap" or (widths.tried is not None and widths.tried.min() < 0):
            raise UnsupportedError("that wraps or cuts by amounts which are not constants")
        pairs = op.emit("transpose", op.emit("reshape", widths, shape=(2, -1)))
        if axes:
            places = np.full(op.rank(x), op.known(axes, "list of axes").size)
            places[axes.array] = np.arange(places[0])
            with_zeros = op.emit("concatenate", pairs, np.zeros((1, 2), np.int64))
            pairs = op.emit("gather", with_zeros, places)
        return op.emit("pad", x, widths=pairs, mode=mode, value=value)
    sides = widths.array.reshape(2, -1).T
    if axes:
        listed, sides = sides, np.zeros((op.rank(x), 2), np.int64)
        sides[op.known(axes, "list of axes")] = listed
    if sides.min() < 0:
        start, stop = (-sides[:, 0]).clip(0), np.where(sides[:, 1] < 0, sides[:, 1], _FAR)
        x, sides = op.emit("strided_slice", x, start=start, stop=stop), sides.clip(0)
    if mode != "wrap":
        return op.emit("pad", x, widths=sides.ravel(), mode=mode, value=value) if sides.any() else x
    for axis, (before, after) in enumerate(sides.tolist()):
        if before or after:
            length = op.fixed_shape(x, [axis])[axis]
            indices = op.emit(
                "arange", np.int64(-before), np.int64(1), count=before + length + after
            )
            x = op.emit("gather", x, op.emit("remainder", indices, np.int64(length)), axis=axis)
    return x


@translates("DepthToSpace", "SpaceToDepth")
def blocks(op: OperatorContext) -> Value:
    """armlab's own order is "DCR". In the other, a channel's block is together."""
    block, spreads = op.integer("blocksize"), op.kind == "DepthToSpace"
    by_channel = op.choice("mode", "DCR", {"DCR": "", "CRD": "CRD"})

    def regrouped(image: Value, groups: tuple[int, int]) -> Value:
        parts = op.emit("reshape", image, shape=(0, 0, 0, *groups), zero_keeps=True)
        parts = op.emit("transpose", parts, axes=(0, 1, 2, 4, 3))
        return op.emit("reshape", parts, shape=(0, 0, 0, -1), zero_keeps=True)

    x = op.emit("transpose", op.input(), axes=(0, 2, 3, 1))
    x = regrouped(x, (-1, block**2)) if by_channel and spreads else x
    x = op.emit("depth_to_space" if spreads else "space_to_depth", x, block=block)
    x = regrouped(x, (block**2, -1)) if by_channel and not spreads else x
    return op.emit("transpose", x, axes=(0, 3, 1, 2))
