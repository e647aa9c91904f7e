"""Which axes of a tensor are an image's height, width and channels."""

from typing import NamedTuple

from armlab.errors import ShapeError
from armlab.memory import TensorInfo

# Checked first, since some operators make a table with an entry for each row or column.
MAX_IMAGE_SIDE = 1 << 24


class ImageAxes(NamedTuple):
    height: int
    width: int
    channel: int | None


def image_axes(info: TensorInfo) -> ImageAxes:
    match len(info.shape):
        case 2:
            axes = ImageAxes(0, 1, None)
        case 3:
            axes = ImageAxes(0, 1, 2)
        case 4:
            axes = ImageAxes(2, 3, 1) if info.layout == "NCHW" else ImageAxes(1, 2, 3)
        case _:
            raise ShapeError(
                f"it needs an image of shape (H, W), (H, W, C) or (N, H, W, C), not {info.shape}"
            )
    if max(info.shape[axes.height], info.shape[axes.width]) > MAX_IMAGE_SIDE:
        raise ShapeError(f"the image {info.shape} is past the limit of {MAX_IMAGE_SIDE:,} a side")
    return axes


def has_channels_last(info: TensorInfo) -> bool:
    """Whether a kernel sees the last axis as the channels of a pixel."""
    return len(info.shape) >= 3 and info.layout != "NCHW"


class KernelAxes(NamedTuple):
    """How a kernel sees a tensor: some leading axes count its planes, and it may lack the rest."""

    planes: int
    rows: int | None
    columns: int | None
    channels: int | None


def kernel_axes(info: TensorInfo) -> KernelAxes:
    rank = len(info.shape)
    if has_channels_last(info):
        return KernelAxes(rank - 3, rank - 3, rank - 2, rank - 1)
    rows, columns = (axis if axis >= 0 else None for axis in (rank - 2, rank - 1))
    return KernelAxes(rows or 0, rows, columns, None)
