"""Slices, whose bounds a model may compute from shapes."""

from armlab.errors import FormatError, GraphError
from armlab.formats.tflite.calls import Call, Element, Length, Tensor, calculate
from armlab.formats.tflite.context import OperatorContext, translates

_END = 2**31 - 1  # past any axis of a model, so that an open bound holds for every size
_MASK_BITS = 32


@translates("SLICE")
def _slice(op: OperatorContext) -> Call:
    """A size of -1 takes the rest."""
    if len(start := op.lengths(1, op.rank(0))) > _MASK_BITS:
        raise FormatError(f"it has {len(start)} entries, where each stands for an axis")
    stop = [
        calculate("maximum", calculate("add", first, size), _if_negative(size, _END))
        for first, size in zip(start, op.lengths(2, len(start)), strict=True)
    ]
    return Call("strided_slice", op[0], start=start, stop=stop)


@translates("STRIDED_SLICE")
def _strided_slice(op: OperatorContext) -> Call:
    """Bit i of each mask speaks of entry i, which stands for one axis, several or a new one."""
    steps, has_offset = op.integers(3), op.option("offset")
    if (count := len(steps)) > _MASK_BITS:
        raise FormatError(f"it has {count} entries, and its masks {_MASK_BITS} bits")
    from_start, to_end, ellipsis, new, shrunk = (
        [index for index in range(count) if mask >> index & 1]
        for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
        for mask in [op.option(f"{name}_mask")]
    )
    if len(ellipsis) > 1 or set(ellipsis) & set(new):
        raise FormatError("it may have one ellipsis, which cannot be a new axis too")
    if (op.option("ellipsis_mask") | op.option("new_axis_mask")) >> count:
        raise FormatError(f"its masks speak of more than its {count} entries")
    if any(steps[index] < 0 for index in shrunk if index not in (*ellipsis, *new)):
        raise FormatError("it indexes an axis with a negative stride")
    bounds: list[tuple[Length, Length, int]] = []
    dropped: list[int] = []
    added: list[int] = []
    entries = zip(op.lengths(1, count), op.lengths(2, count), steps, strict=True)
    for index, (start, stop, step) in enumerate(entries):
        if index in ellipsis:
            if (rank := op.rank(0)) is None:
                raise GraphError("with an ellipsis, on a tensor whose rank the file leaves out")
            bounds += [(0, _END, 1)] * (rank + len(new) + 1 - count)
        elif index in new:
            added.append(len(bounds) - len(dropped) + len(added))
        else:
            if index in from_start:
                start = 0 if step > 0 else -1
            if index in shrunk:
                dropped.append(len(bounds))
            if has_offset:  # then `stop` is a length, which in LiteRT overrules the end's mask
                stop = calculate("add", stop, _position(op[0], len(bounds), start, step))
            elif index in to_end:
                stop = _END if step > 0 else -_END
            bounds.append((start, stop, step))
    starts, stops, strides = zip(*bounds, strict=True) if bounds else ((), (), ())
    call = Call("strided_slice", op[0], start=starts, stop=stops, step=strides, drop=dropped)
    for axis in added:
        call = Call("expand_dims", call, axis=axis)
    return call


def _position(x: Tensor, axis: int, start: Length, step: int) -> Length:
    """Where a slice starts once its `start` is wrapped round and clamped."""
    if isinstance(start, int) and start >= 0 and step > 0:
        return start
    length = Element(Call("shape", x), axis, len(x.info.shape))
    wrapped = calculate("add", start, _if_negative(start, length))
    if step > 0:
        return calculate("maximum", wrapped, 0)
    return calculate("minimum", wrapped, calculate("add", length, -1))


def _if_negative(number: Length, value: Length) -> Length:
    """`value` if the number is below 0, and else 0."""
    sign = calculate("maximum", calculate("minimum", number, 0), -1)
    return calculate("multiply", sign, -1, value)
