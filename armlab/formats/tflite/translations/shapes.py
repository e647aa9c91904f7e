"""Operators that arrange elements."""

from functools import partial

import numpy as np

from armlab.errors import FormatError
from armlab.formats.tflite.context import TRANSLATIONS, Call, OperatorContext, translates
from armlab.graph.parameters import FLOAT32_MAX

_END = 2**31  # past any axis, so that an open bound holds for every batch size
_MASK_BITS = 32


@translates("RESHAPE")
def _reshape(op: OperatorContext) -> Call:
    """The shape is the second input if that is a list of lengths, and else an option."""
    second = op.info(1)
    if second is not None and len(second.shape) == 1 and second.dtype.kind == "i":
        return Call("reshape", op[0], shape=op.integers(1))
    shape = op.option("new_shape") or ()
    return Call("reshape", op[0], shape=() if shape == (0,) else shape)  # old files' scalar


@translates("SQUEEZE")
def _squeeze(op: OperatorContext) -> Call:
    return Call("squeeze", op[0], axis=op.option("squeeze_dims") or None)


@translates("EXPAND_DIMS")
def _expand_dims(op: OperatorContext) -> Call:
    return Call("expand_dims", op[0], axis=op.integers(1, 1)[0])


@translates("TRANSPOSE")
def _transpose(op: OperatorContext) -> Call:
    return Call("transpose", op[0], axes=op.integers(1))


def _join(operator: str, op: OperatorContext) -> Call:
    op.refuse_activation()
    parts = [op[index] for index in range(len(op))]
    return Call(operator, *parts, axis=op.option("axis"), quantization=op.quantization)


@translates("SPLIT")
def _split(op: OperatorContext) -> Call:
    return Call("split", op[1], count=len(op.results), axis=op.integers(0, 1)[0])


@translates("SPLIT_V")
def _split_by_sizes(op: OperatorContext) -> Call:
    return Call("split", op[0], sizes=op.integers(1), axis=op.integers(2, 1)[0])


@translates("UNPACK")
def _unpack(op: OperatorContext) -> Call:
    return Call("unstack", op[0], count=len(op.results), axis=op.option("axis"))


@translates("SLICE")
def _slice(op: OperatorContext) -> Call:
    start = op.integers(1)
    sizes = op.integers(2, len(start))
    stop = [_END if size == -1 else first + size for first, size in zip(start, sizes, strict=True)]
    return Call("strided_slice", op[0], start=start, stop=stop)


@translates("STRIDED_SLICE")
def _strided_slice(op: OperatorContext) -> Call:
    """Bit i of each mask speaks of entry i, which stands for one axis, several or a new one."""
    begins, rank = op.integers(1), len(op[0].info.shape)
    if len(begins) > _MASK_BITS:
        raise FormatError(f"it has {len(begins)} entries, and its masks {_MASK_BITS} bits")
    entries = zip(begins, op.integers(2, len(begins)), op.integers(3, len(begins)), strict=True)

    def marked(mask: str) -> list[int]:
        return [index for index in range(len(begins)) if op.option(f"{mask}_mask") >> index & 1]

    ellipsis = marked("ellipsis")[:1]
    new = [index for index in marked("new_axis") if index not in ellipsis]
    bounds: list[tuple[int, int, int]] = []
    dropped: list[int] = []
    added: list[int] = []
    for index, (start, stop, step) in enumerate(entries):
        if index in ellipsis:
            bounds += [(0, _END, 1)] * (rank + len(new) + 1 - len(begins))
        elif index in new:
            added.append(len(bounds) - len(dropped) + len(added))
        else:
            stop += start if op.option("offset") else 0
            if index in marked("begin"):
                start = 0 if step > 0 else -1
            if index in marked("end"):
                stop = _END if step > 0 else -_END
            if index in marked("shrink_axis"):
                dropped.append(len(bounds))
            bounds.append((start, stop, step))
    starts, stops, steps = zip(*bounds, strict=True) if bounds else ((), (), ())
    call = Call("strided_slice", op[0], start=starts, stop=stops, step=steps, drop=dropped)
    for axis in added:
        call = Call("expand_dims", call, axis=axis)
    return call


@translates("GATHER")
def _gather(op: OperatorContext) -> Call:
    axis, batch_dims = op.option("axis"), op.option("batch_dims")
    return Call("gather", op[0], op[1], axis=axis, batch_dims=batch_dims)


@translates("GATHER_ND")
def _gather_nd(op: OperatorContext) -> Call:
    return Call("gather_nd", op[0], op[1])


def _widths(op: OperatorContext) -> tuple[int, ...]:
    return op.integers(1, 2 * len(op[0].info.shape))


@translates("PAD")
@translates("PADV2")
def _pad(op: OperatorContext) -> Call:
    value = 0.0
    if (filler := op.optional(2)) is not None:
        raw, quantization = op.array(2), filler.info.quantization
        if raw.size != 1 or raw.dtype.kind == "c":
            raise FormatError(f"it pads with a {raw.dtype} tensor of shape {raw.shape}")
        value = float((raw if quantization is None else quantization.dequantize(raw)).item())
    # Converters pad with minus infinity before a maximum, and a parameter must be finite.
    value = float(np.clip(value, -FLOAT32_MAX, FLOAT32_MAX))
    return Call("pad", op[0], widths=_widths(op), value=value)


@translates("MIRROR_PAD")
def _mirror_pad(op: OperatorContext) -> Call:
    mode = "symmetric" if op.option("mode") else "reflect"
    return Call("pad", op[0], widths=_widths(op), mode=mode)


@translates("SHAPE")
def _shape(op: OperatorContext) -> Call:
    return Call("shape", op[0], dtype=op.result.dtype.name)


def _depth(operator: str, op: OperatorContext) -> Call:
    return Call(operator, op[0], block=op.option("block_size"))


def _batches(operator: str, edges: str, op: OperatorContext) -> Call:
    block = op.integers(1)
    return Call(operator, op[0], block=block, **{edges: op.integers(2, 2 * len(block))})


TRANSLATIONS.update(
    CONCATENATION=partial(_join, "concatenate"),
    PACK=partial(_join, "stack"),
    DEPTH_TO_SPACE=partial(_depth, "depth_to_space"),
    SPACE_TO_DEPTH=partial(_depth, "space_to_depth"),
    SPACE_TO_BATCH_ND=partial(_batches, "space_to_batch", "padding"),
    BATCH_TO_SPACE_ND=partial(_batches, "batch_to_space", "crop"),
)
