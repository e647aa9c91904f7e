"""Lets an operator see every image as a batch (N, H, W, C), and give back what it was given."""

from typing import Any

from armlab.errors import ShapeError
from armlab.graph.image_axes import image_axes
from armlab.graph.operator import OPERATORS
from armlab.ops.image.channels import with_channels
from armlab.ops.lowering.rules import span
from armlab.ops.lowering.views import is_whole, nothing_valid, reshaped, sliced, transposed
from armlab.primitives import Term


def use(name: str, x: Term | list[Term], **parameters: Any) -> tuple[Term, ...]:
    """The outputs of another operator."""
    return OPERATORS[name].lower(x if isinstance(x, list) else [x], parameters)


def as_batch(x: Term) -> Term:
    if image_axes(x.info).channel == 1:
        return transposed(x, (0, 2, 3, 1))
    if len(x.shape) == 4:
        return x
    valid = (span(0, 1), *x.info.valid_region, span(0, 1))[:4]
    return reshaped(x, (1, *x.shape, 1)[:4], valid)


def batch_shape(x: Term) -> tuple[int, ...]:
    return x.shape[:1] if len(x.shape) == 4 else ()


def channel_shape(x: Term) -> tuple[int, ...]:
    """The shape of a result that has one element for each channel of each image."""
    axis = image_axes(x.info).channel
    return (*batch_shape(x), *(() if axis is None else (x.shape[axis],)))


def like_image(batch: Term, x: Term) -> Term:
    """A batch with the axes of the image `x` again."""
    if x.info.layout == "NCHW":
        batch = transposed(batch, (0, 3, 1, 2))
    kept = slice(0, 4) if len(x.shape) == 4 else slice(1, len(x.shape) + 1)
    return reshaped(batch, batch.shape[kept], batch.info.valid_region[kept], x.info.layout)


def like_one_channel(batch: Term, x: Term) -> Term:
    """A batch of one channel, with the axes that one channel of `x` has."""
    return like_image(batch, Term(with_channels([x], 1)))


def as_planes(x: Term) -> Term:
    """Each channel of each image as an image of its own."""
    batch = as_batch(x)
    images, height, width, channels = batch.shape
    if channels == 1:
        return batch
    shape = (images * channels, height, width, 1)
    valid = [span(0, shape[0]), *batch.info.valid_region[1:3], span(0, 1)]
    valid = valid if is_whole(batch, (0, 3)) else nothing_valid(shape)
    return reshaped(transposed(batch, (0, 3, 1, 2)), shape, valid)


def from_planes(planes: Term, x: Term) -> Term:
    """Undoes `as_planes`, with the valid region of `x`."""
    batch = as_batch(x)
    if batch.shape[3] > 1:
        order = (0, 3, 1, 2)
        shape, valid = batch.shape, batch.info.valid_region
        planes = reshaped(planes, [shape[a] for a in order], [valid[a] for a in order])
        planes = transposed(planes, (0, 2, 3, 1))
    return like_image(planes, x)


def as_gray(x: Term) -> Term:
    batch = as_batch(x)
    if (channels := batch.shape[3]) == 1:
        return batch
    if channels not in (3, 4):
        raise ShapeError(
            f"it takes a gray, RGB or RGBA image, but {x.shape} has {channels} channels; "
            "pick one with extract_channel"
        )
    return use("convert_color", batch, source="rgba"[:channels], target="gray")[0]


def has_valid_pixels(batch: Term) -> bool:
    return is_whole(batch, (0, 3)) and all(s.start < s.stop for s in batch.info.valid_region)


def valid_part(batch: Term) -> Term:
    if is_whole(batch):
        return batch
    if not has_valid_pixels(batch):
        raise ShapeError(
            "no pixel is valid in every channel and image; "
            "give a larger image, or the filters before it a border that is not 'undefined'"
        )
    return sliced(batch, [range(s.start, s.stop) for s in batch.info.valid_region])
