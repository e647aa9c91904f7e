"""Takes an image's channels apart, and puts them together."""

from collections.abc import Sequence

import numpy as np

from armlab.graph.image_axes import has_channels_last, image_axes
from armlab.memory import TensorInfo
from armlab.ops.lowering.rules import common_span, derive, span
from armlab.ops.lowering.views import refuse_channel_quantisation, reshaped, sliced_along
from armlab.primitives import Concatenate, Copy, Mix, Term

_MIXED_CHANNELS = 4  # the most that a mix reads or writes


def channel_count(x: Term) -> int:
    axis = image_axes(x.info).channel
    return 1 if axis is None else x.shape[axis]


def with_channels(images: Sequence[Term], count: int, *, keep_axis: bool = False) -> TensorInfo:
    """An image like these, of `count` channels. One channel is (H, W), or (N, H, W, 1)."""
    infos = [_with_channel_axis(image).info for image in images]
    axis = image_axes(infos[0]).channel or 0
    shape, layout = list(infos[0].shape), infos[0].layout
    valid = [common_span(spans) for spans in zip(*(i.valid_region for i in infos), strict=True)]
    whole = all(info.valid_region[axis] == span(0, info.shape[axis]) for info in infos)
    shape[axis], valid[axis] = count, span(0, count)
    if not whole:
        valid = [span(0, 0)] * len(shape)
    if count == 1 and len(shape) == 3 and not keep_axis:
        shape, valid, layout = shape[:2], valid[:2], layout and "HW"
    return derive(infos[0], shape=shape, layout=layout, valid=valid)


def pick_channels(
    images: Sequence[Term], picks: Sequence[int | None], fill: float = 0, *, keep_axis: bool = False
) -> Term:
    """`picks` count through the channels of all the images, and None gives a channel of `fill`."""
    for image in images:
        refuse_channel_quantisation(image)
    info = with_channels(images, len(picks), keep_axis=keep_axis)
    channels = [(image, c) for image in images for c in range(channel_count(image))]
    interleaved = len(images[0].shape) == 2 or has_channels_last(images[0].info)
    if info.dtype == "uint8" and interleaved and max(len(channels), len(picks)) <= _MIXED_CHANNELS:
        weights = tuple(tuple(float(c == pick) for c in range(len(channels))) for pick in picks)
        offsets = tuple(fill if pick is None else 0 for pick in picks)
        return Term(info, Mix(weights, offsets), tuple(images))

    one = with_channels(images, 1, keep_axis=True)
    axis = image_axes(one).channel or 0
    parts = []
    for pick in picks:
        if pick is None:
            value = Term(TensorInfo((), info.dtype), constant=np.array(fill, info.dtype))
            parts.append(Term(one, Copy(), (value,)))
        else:
            image, c = channels[pick]
            parts.append(sliced_along(_with_channel_axis(image), axis, range(c, c + 1)))
    if len(parts) == 1:
        return reshaped(parts[0], info.shape, info.valid_region, info.layout)
    return Term(info, Concatenate(axis), tuple(parts))


def _with_channel_axis(x: Term) -> Term:
    if len(x.shape) != 2:
        return x
    return reshaped(x, (*x.shape, 1), (*x.info.valid_region, span(0, 1)), x.info.layout and "HWC")
