"""Operators that arrange elements."""

from functools import partial

from armlab.errors import FormatError
from armlab.formats.tflite.calls import Call, Length, Tensor
from armlab.formats.tflite.context import TRANSLATIONS, OperatorContext, translates
from armlab.graph.parameters import FLOAT32_MAX


@translates("RESHAPE")
def _reshape(op: OperatorContext) -> Call:
    """The shape is the second input if that is a list of lengths, and else an option."""
    shape = op.option("new_shape") or ()
    if op.is_list(1):
        return Call("reshape", op[0], shape=op.lengths(1))
    return Call("reshape", op[0], shape=() if shape == (0,) else shape)  # old files' scalar


@translates("SQUEEZE")
def _squeeze(op: OperatorContext) -> Call:
    return Call("squeeze", op[0], axis=op.option("squeeze_dims") or None)


@translates("EXPAND_DIMS")
def _expand_dims(op: OperatorContext) -> Call:
    return Call("expand_dims", op[0], axis=op.lengths(1, 1)[0])


@translates("TRANSPOSE")
def _transpose(op: OperatorContext) -> Call:
    return Call("transpose", op[0], axes=op.lengths(1))


@translates("TILE")
def _tile(op: OperatorContext) -> Call:
    return Call("tile", op[0], repeats=op.lengths(1))


@translates("BROADCAST_TO")
def _broadcast(op: OperatorContext) -> Call:
    return Call("broadcast_to", op[0], shape=op.lengths(1))


def _join(operator: str, op: OperatorContext) -> Call:
    op.activation(supported=["none"])  # no runtime applies the one that the schema gives it
    op.confirm("values_count", len(op))
    op.require_one_kind(*range(len(op) or 1))
    parts = [op[index] for index in range(len(op))]
    return Call(operator, *parts, axis=op.option("axis"), quantization=op.quantization)


@translates("SPLIT")
def _split(op: OperatorContext) -> Call:
    op.confirm("num_splits", count := len(op.results))
    return Call("split", op[1], count=count, axis=op.lengths(0, 1)[0])


@translates("SPLIT_V")
def _split_by_sizes(op: OperatorContext) -> Call:
    op.confirm("num_splits", count := len(op.results))
    return Call("split", op[0], count=count, sizes=op.lengths(1, count), axis=op.lengths(2, 1)[0])


@translates("UNPACK")
def _unpack(op: OperatorContext) -> Call:
    op.confirm("num", count := len(op.results))
    return Call("unstack", op[0], count=count, axis=op.option("axis"))


def _indices(op: OperatorContext) -> Tensor:
    if op[1].info.dtype.kind not in "iu":
        raise FormatError(f"its indices must be integers, not {op[1].info.dtype}")
    return op[1]


@translates("GATHER")
def _gather(op: OperatorContext) -> Call:
    axis, batch_dims = op.option("axis"), op.option("batch_dims")
    return Call("gather", op[0], _indices(op), axis=axis, batch_dims=batch_dims)


@translates("GATHER_ND")
def _gather_nd(op: OperatorContext) -> Call:
    return Call("gather_nd", op[0], _indices(op))


def _widths(op: OperatorContext) -> tuple[Length, ...]:
    rank = op.rank(0)
    return op.lengths(1, None if rank is None else 2 * rank)


@translates("PAD")
@translates("PADV2")
def _pad(op: OperatorContext) -> Call:
    value = 0.0
    if (filler := op.optional(2)) is not None:
        raw, quantization = op.array(2), filler.info.quantization
        if raw.size != 1 or raw.dtype.kind == "c":
            raise FormatError(f"it pads with a {raw.dtype} tensor of shape {raw.shape}")
        value = (
            raw if quantization is None else quantization.dequantize(raw)
        ).item() + 0  # no bool
    # Converters pad with minus infinity before a maximum, and a parameter must be finite.
    value = min(max(value, -FLOAT32_MAX), FLOAT32_MAX)
    return Call("pad", op[0], widths=_widths(op), value=value)


@translates("MIRROR_PAD")
def _mirror_pad(op: OperatorContext) -> Call:
    mode = op.choice("mode", ["reflect", "symmetric"])
    return Call("pad", op[0], widths=_widths(op), mode=mode)


@translates("SHAPE")
def _shape(op: OperatorContext) -> Call:
    op.confirm("out_type", op.result.dtype)
    return Call("shape", op[0], dtype=op.result.dtype.name)


def _depth(operator: str, op: OperatorContext) -> Call:
    return Call(operator, op[0], block=op.option("block_size"))


def _batches(operator: str, edges: str, op: OperatorContext) -> Call:
    block = op.lengths(1)
    return Call(operator, op[0], block=block, **{edges: op.lengths(2, 2 * len(block))})


TRANSLATIONS.update(
    CONCATENATION=partial(_join, "concatenate"),
    PACK=partial(_join, "stack"),
    DEPTH_TO_SPACE=partial(_depth, "depth_to_space"),
    SPACE_TO_DEPTH=partial(_depth, "space_to_depth"),
    SPACE_TO_BATCH_ND=partial(_batches, "space_to_batch", "padding"),
    BATCH_TO_SPACE_ND=partial(_batches, "batch_to_space", "crop"),
)
