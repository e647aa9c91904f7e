"""The YUV packings, and the matrices of BT.601 and BT.709."""

from typing import Literal, cast, get_args

import numpy as np
from numpy.typing import NDArray

from armlab.errors import DTypeError, ShapeError
from armlab.graph.image_axes import image_axes
from armlab.memory import TensorInfo
from armlab.ops.image.channels import channel_count, with_channels
from armlab.ops.lowering.rules import derive, span
from armlab.ops.lowering.views import is_whole, nothing_valid
from armlab.primitives import Term, Yuv
from armlab.primitives.image.yuv import Packing

Standard = Literal["bt601", "bt709"]
LUMA = {
    "bt601": {"r": 0.299, "g": 0.587, "b": 0.114, "a": 0.0},
    "bt709": {"r": 0.2126, "g": 0.7152, "b": 0.0722, "a": 0.0},
}
YUV_FORMATS: tuple[str, ...] = get_args(Packing)[1:]
_PLANAR = ("nv12", "nv21", "i420")


def convert_yuv(x: Term, source: str, target: str, standard: Standard, full_range: bool) -> Term:
    """One format is YUV. The other is YUV too, "gray", or names its channels, such as "bgra"."""
    if x.dtype != "uint8":
        raise DTypeError(f"YUV is uint8, not {x.dtype}; convert it with convert_depth first")
    info = _result_info(x, source, target)
    to_yuv = _rgb_to_yuv(standard, full_range)
    if source not in YUV_FORMATS:
        channels = [[1, 0, 0]] * 3 if source == "gray" else [_unit(source.index(c)) for c in "rgb"]
        matrix = (to_yuv @ _affine(np.array(channels), (0, 0, 0)))[:3]
    elif target in YUV_FORMATS:
        matrix = np.eye(4)[:3]
    else:
        to_rgb = np.linalg.inv(to_yuv)
        rows = dict(zip("rgba", to_rgb * [[1], [1], [1], [255]], strict=True))
        gray = sum(LUMA[standard][c] * rows[c] for c in "rgb")
        matrix = np.array([gray] if target == "gray" else [rows[c] for c in target])

    # The primitive weighs values less 128, and rounds down.
    weights = np.rint(matrix[:, :3] * 8192).astype(int)
    offsets = np.rint((matrix @ (128, 128, 128, 1) + 0.5) * 64).astype(int)
    lowest_luma = 0 if full_range or target in YUV_FORMATS else 16
    packings = (cast(Packing, f if f in YUV_FORMATS else "pixels") for f in (source, target))
    primitive = Yuv(
        next(packings),
        next(packings),
        tuple(map(tuple, weights.tolist())),
        tuple(offsets.tolist()),
        lowest_luma,
    )
    return Term(info, primitive, (x,))


def _unit(index: int) -> list[int]:
    return [int(index == i) for i in range(3)]


def _affine(weights: NDArray[np.float64], offsets: tuple[float, ...]) -> NDArray[np.float64]:
    return np.vstack([np.column_stack([weights, offsets]), (0, 0, 0, 1)])


def _rgb_to_yuv(standard: Standard, full_range: bool) -> NDArray[np.float64]:
    luma = np.array([LUMA[standard][c] for c in "rgb"])
    u, v = ((_unit(c) - luma) / (2 * (1 - luma[c])) for c in (2, 0))
    if full_range:
        return _affine(np.array([luma, u, v]), (0, 128, 128))
    return _affine(np.array([219 * luma, 224 * u, 224 * v]) / 255, (16, 128, 128))


def _result_info(x: Term, source: str, target: str) -> TensorInfo:
    axes = image_axes(x.info)
    height, width = x.shape[axes.height], x.shape[axes.width]
    if source in _PLANAR:
        if channel_count(x) != 1 or height % 3 or width % 2:
            raise ShapeError(
                f"{source!r} needs the shape (H * 3 // 2, W) with even H and W, not {x.shape}"
            )
        height = height // 3 * 2
    elif source in YUV_FORMATS and (channel_count(x) != 2 or width % 2):
        raise ShapeError(f"{source!r} needs the shape (H, W, 2) with an even W, not {x.shape}")
    if width % 2 or (target in _PLANAR and height % 2):
        sides = "height and width" if target in _PLANAR else "width"
        raise ShapeError(f"{target!r} needs an even {sides}, not {height} x {width}; crop it first")

    channels = 1 if target in (*_PLANAR, "gray") else 2 if target in YUV_FORMATS else len(target)
    info = with_channels([x], channels)
    shape, valid = list(info.shape), list(info.valid_region)
    shape[axes.height] = height * 3 // 2 if target in _PLANAR else height
    if is_whole(x, (axes.height, axes.width)) and valid[axes.height].stop:
        valid[axes.height] = span(0, shape[axes.height])
    elif source in _PLANAR:  # a box of its rows is no box of pixels
        valid = nothing_valid(shape)
    else:
        start, stop = valid[axes.width].start, valid[axes.width].stop
        valid[axes.width] = span(start + start % 2, stop - stop % 2)
    return derive(info, shape=shape, valid=valid)
