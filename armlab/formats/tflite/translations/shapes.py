"""Operators that arrange elements."""

from functools import partial

import numpy as np

from armlab.errors import FormatError
from armlab.formats.tflite.site import TRANSLATIONS, Call, Site, translates
from armlab.graph.parameters import FLOAT32_MAX

_END = 2**31  # past any axis, so that an open bound holds for every batch size
_MASK_BITS = 32


@translates("RESHAPE")
def _reshape(site: Site) -> Call:
    """The shape is the second input if that is a list of lengths, and else an option."""
    second = site.info(1)
    if second is not None and len(second.shape) == 1 and second.dtype.kind == "i":
        return Call("reshape", site[0], shape=site.integers(1))
    shape = site.option("new_shape") or ()
    return Call("reshape", site[0], shape=() if shape == (0,) else shape)  # old files' scalar


@translates("SQUEEZE")
def _squeeze(site: Site) -> Call:
    return Call("squeeze", site[0], axis=site.option("squeeze_dims") or None)


@translates("EXPAND_DIMS")
def _expand_dims(site: Site) -> Call:
    return Call("expand_dims", site[0], axis=site.integers(1, 1)[0])


@translates("TRANSPOSE")
def _transpose(site: Site) -> Call:
    return Call("transpose", site[0], axes=site.integers(1))


def _join(operator: str, site: Site) -> Call:
    site.refuse_activation()
    parts = [site[index] for index in range(len(site))]
    return Call(operator, *parts, axis=site.option("axis"), quantization=site.quantization)


@translates("SPLIT")
def _split(site: Site) -> Call:
    return Call("split", site[1], count=len(site.results), axis=site.integers(0, 1)[0])


@translates("SPLIT_V")
def _split_by_sizes(site: Site) -> Call:
    return Call("split", site[0], sizes=site.integers(1), axis=site.integers(2, 1)[0])


@translates("UNPACK")
def _unpack(site: Site) -> Call:
    return Call("unstack", site[0], count=len(site.results), axis=site.option("axis"))


@translates("SLICE")
def _slice(site: Site) -> Call:
    start = site.integers(1)
    sizes = site.integers(2, len(start))
    stop = [_END if size == -1 else first + size for first, size in zip(start, sizes, strict=True)]
    return Call("strided_slice", site[0], start=start, stop=stop)


@translates("STRIDED_SLICE")
def _strided_slice(site: Site) -> Call:
    """Bit i of each mask speaks of entry i, which stands for one axis, several or a new one."""
    begins, rank = site.integers(1), len(site[0].info.shape)
    if len(begins) > _MASK_BITS:
        raise FormatError(f"it has {len(begins)} entries, and its masks {_MASK_BITS} bits")
    entries = zip(begins, site.integers(2, len(begins)), site.integers(3, len(begins)), strict=True)

    def marked(mask: str) -> list[int]:
        return [index for index in range(len(begins)) if site.option(f"{mask}_mask") >> index & 1]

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
            stop += start if site.option("offset") else 0
            if index in marked("begin"):
                start = 0 if step > 0 else -1
            if index in marked("end"):
                stop = _END if step > 0 else -_END
            if index in marked("shrink_axis"):
                dropped.append(len(bounds))
            bounds.append((start, stop, step))
    starts, stops, steps = zip(*bounds, strict=True) if bounds else ((), (), ())
    call = Call("strided_slice", site[0], start=starts, stop=stops, step=steps, drop=dropped)
    for axis in added:
        call = Call("expand_dims", call, axis=axis)
    return call


@translates("GATHER")
def _gather(site: Site) -> Call:
    axis, batch_dims = site.option("axis"), site.option("batch_dims")
    return Call("gather", site[0], site[1], axis=axis, batch_dims=batch_dims)


@translates("GATHER_ND")
def _gather_nd(site: Site) -> Call:
    return Call("gather_nd", site[0], site[1])


def _widths(site: Site) -> tuple[int, ...]:
    return site.integers(1, 2 * len(site[0].info.shape))


@translates("PAD")
@translates("PADV2")
def _pad(site: Site) -> Call:
    value = 0.0
    if (filler := site.optional(2)) is not None:
        raw, quantization = site.array(2), filler.info.quantization
        if raw.size != 1 or raw.dtype.kind == "c":
            raise FormatError(f"it pads with a {raw.dtype} tensor of shape {raw.shape}")
        value = float((raw if quantization is None else quantization.dequantize(raw)).item())
    # Converters pad with minus infinity before a maximum, and a parameter must be finite.
    value = float(np.clip(value, -FLOAT32_MAX, FLOAT32_MAX))
    return Call("pad", site[0], widths=_widths(site), value=value)


@translates("MIRROR_PAD")
def _mirror_pad(site: Site) -> Call:
    mode = "symmetric" if site.option("mode") else "reflect"
    return Call("pad", site[0], widths=_widths(site), mode=mode)


@translates("SHAPE")
def _shape(site: Site) -> Call:
    return Call("shape", site[0], dtype=site.result.dtype.name)


def _depth(operator: str, site: Site) -> Call:
    return Call(operator, site[0], block=site.option("block_size"))


def _batches(operator: str, edges: str, site: Site) -> Call:
    block = site.integers(1)
    return Call(operator, site[0], block=block, **{edges: site.integers(2, 2 * len(block))})


TRANSLATIONS.update(
    CONCATENATION=partial(_join, "concatenate"),
    PACK=partial(_join, "stack"),
    DEPTH_TO_SPACE=partial(_depth, "depth_to_space"),
    SPACE_TO_DEPTH=partial(_depth, "space_to_depth"),
    SPACE_TO_BATCH_ND=partial(_batches, "space_to_batch", "padding"),
    BATCH_TO_SPACE_ND=partial(_batches, "batch_to_space", "crop"),
)
