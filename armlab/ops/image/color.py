"""Conversions between colour formats, and an image's channels."""

from collections.abc import Sequence
from typing import Annotated

from armlab.errors import ArgumentError, DTypeError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.image_axes import has_channels_last, image_axes
from armlab.graph.parameters import Choice, Integer
from armlab.ops.image.bayer import BAYER_FORMATS, from_bayer, to_bayer
from armlab.ops.image.channels import channel_count, pick_channels, with_channels
from armlab.ops.image.hsv import from_hsv, to_hsv
from armlab.ops.image.yuv import LUMA, YUV_FORMATS, Standard, convert_yuv
from armlab.ops.lowering.rules import full_scale, require_numbers, through_float32
from armlab.primitives import Mix, Term

_FORMATS = ("rgb", "bgr", "rgba", "bgra", "gray", "hsv", *YUV_FORMATS, *BAYER_FORMATS)


@operator("Colour")
def convert_color(
    x: Term,
    source: Annotated[str, Choice(_FORMATS, initial="rgb")],
    target: Annotated[str, Choice(_FORMATS, initial="gray")],
    *,
    standard: Standard = "bt601",
    full_range: bool = False,
) -> Term:
    """Converts an image from any colour format to any other.

    "gray" is (H, W), or (N, H, W, 1) in a batch, and always has the full range: for "bt601" it is
    0.299 R + 0.587 G + 0.114 B. From YUV, OpenCV copies Y instead, as `full_range=True` does.
    Alpha is ignored, and new alpha is opaque: the type's highest value, or 1 for floats.

    "hsv" is as in OpenCV. In uint8, H is 0 to 179 and S is 0 to 255; in float32, H is in degrees
    and S is 0 to 1.

    YUV is uint8. "nv12", "nv21" and "i420" are (H * 3 // 2, W) with even H and W; "yuyv" and "uyvy"
    are (H, W, 2) with an even W. Y is 16 to 235 unless `full_range`, and a lower Y is read as 16.
    Pixels that share U and V get them unchanged, and give their mean. OpenCV has BT.601 only, and
    takes the top left pixel's for I420; Compute Library has BT.709 in full range only.

    A Bayer mosaic is (H, W) in uint8 or uint16, and is named by its top left 2 by 2 pixels, as in
    OpenCV's `COLOR_BayerRGGB2RGB`. The missing colours are bilinear, and pixels on the edge copy
    their neighbours. For packed rows see `unpack_raw`.
    """
    require_numbers(x)
    image_axes(x.info)
    if len(x.shape) > 2 and not has_channels_last(x.info):
        raise ShapeError(f"it needs the channels last, not {x.info.layout}; transpose it first")
    if source not in YUV_FORMATS:
        _require_channels(x, source)
    return _converted(x, source, target, standard, full_range)


@operator("Colour", example=Example(channels=3))
def extract_channel(x: Term, channel: Annotated[int, Integer(0, 65535, slider=(0, 3))] = 0) -> Term:
    """One channel of an image, as (H, W), or with one channel in a batch.

    Unlike in Compute Library, YUV is not unpacked: for Y, convert it to "gray" in full range.
    """
    if channel >= (count := channel_count(x)):
        raise ArgumentError(f"channel must be from 0 to {count - 1} for {x.shape}, not {channel}")
    return pick_channels([x], [channel])


@operator("Colour")
def combine_channels(images: Sequence[Term]) -> Term:
    """One image with the channels of all these, in order. They need one size and one type."""
    first = images[0]
    for image in images:
        if (image.dtype, image.info.quantization) != (first.dtype, first.info.quantization):
            raise DTypeError(
                f"the images need one type and quantisation, not {first.info} and {image.info}"
            )
        planes = [with_channels([each], 1) for each in (first, image)]
        if planes[0].shape != planes[1].shape or len({p.layout == "NCHW" for p in planes}) > 1:
            raise ShapeError(f"{first.shape} and {image.shape} may differ in their channels only")
    return pick_channels(images, range(sum(map(channel_count, images))))


def _require_channels(x: Term, source: str) -> None:
    needed, given = 1 if source in ("gray", *BAYER_FORMATS) else len(source), channel_count(x)
    if given != needed:
        likely = {1: "gray", 2: "yuyv", 3: "rgb", 4: "rgba"}.get(given)
        shape = "(H, W)" if needed == 1 else f"(H, W, {needed})"
        raise ShapeError(
            f"{source!r} needs an image of shape {shape}, not {x.shape}"
            + (f"; try {likely!r}" if likely else "")
        )


def _converted(x: Term, source: str, target: str, standard: Standard, full_range: bool) -> Term:
    if source == target and source not in YUV_FORMATS:
        return x
    if source in BAYER_FORMATS:
        order = "bgr" if target == "bgr" else "rgb"
        return _converted(from_bayer(x, source, order), order, target, standard, full_range)
    if target in BAYER_FORMATS:
        return to_bayer(_converted(x, source, "rgb", standard, full_range), target)
    if source == "hsv":
        order = "bgr" if target == "bgr" else "rgb"
        return _converted(from_hsv(x, order), order, target, standard, full_range)
    if target == "hsv":
        order = "rgb" if source in ("gray", *YUV_FORMATS) else source
        return to_hsv(_converted(x, source, order, standard, full_range), order)
    if source in YUV_FORMATS or target in YUV_FORMATS:
        return convert_yuv(x, source, target, standard, full_range)
    if target == "gray":
        mix = Mix((tuple(LUMA[standard][channel] for channel in source),))
        return through_float32(x, lambda image: Term(with_channels([image], 1), mix, (image,)))
    places = dict.fromkeys("rgb", 0) if source == "gray" else {c: i for i, c in enumerate(source)}
    return pick_channels([x], [places.get(channel) for channel in target], full_scale(x.dtype))
