"""Operators that undo what a sensor, its link and its lens do to a picture."""

from typing import Annotated, Literal

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.example import Example
from armlab.graph.parameters import MAX_SIDE, DType, Integer, Matrix, Number, Numbers
from armlab.ops.image.geometry import resample
from armlab.ops.image.warps import Interpolation, warped
from armlab.ops.lowering.batches import as_batch, like_image, use
from armlab.ops.lowering.formula import (
    Formula,
    apply,
    constant,
    evaluate,
    evaluate_integers,
    stored,
)
from armlab.ops.lowering.rules import (
    ARITHMETIC_TYPES,
    BorderName,
    BorderValue,
    full_scale,
    make_border,
    picture_size,
    require_numbers,
    span,
)
from armlab.ops.lowering.views import is_whole, reshaped
from armlab.primitives import Term, Warp
from armlab.primitives.image.resize import Resampling
from armlab.primitives.image.stencil import Rows
from armlab.primitives.image.warp import Lens

_VGA_CAMERA = ((600, 0, 319.5), (0, 600, 239.5), (0, 0, 1))


@operator("Colour", example=Example(size=(4, 15)))
def unpack_raw(
    x: Term,
    bits: Literal[10, 12, 16] = 10,
    width: Annotated[int | None, Integer(1, MAX_SIDE, suggested=8)] = None,
) -> Term:
    """The uint16 pixels of a sensor's packed rows of bytes: MIPI's RAW10, or RAW12.

    RAW10 has the high bytes of four pixels, and then a byte with their low bits, the first pixel's
    lowest. RAW12 does so for two pixels, and 16 `bits` are little-endian pairs. `x` is (H, bytes in
    a row). If rows end in padding, give their `width` in pixels. The values are not scaled, so
    RAW10's white is 1023.
    """
    require_numbers(x, ("uint8",))
    if len(x.shape) != 2:
        raise ShapeError(f"it needs rows of bytes, (H, bytes in a row), not {x.shape}")
    low_bits, (height, length) = bits - 8, x.shape
    group = 8 // low_bits
    groups, rest = divmod(length, group + 1)
    if width is None and rest:
        raise ShapeError(
            f"RAW{bits} packs {group} pixels into {group + 1} bytes, which {length} bytes are no "
            "multiple of; if the rows are padded, give their width in pixels"
        )
    if width is not None and width > groups * group:
        raise ShapeError(f"rows of {length} bytes hold {groups * group} pixels, not {width}")
    starts, places = np.divmod(np.arange(width or groups * group), group)

    def picked(columns: np.ndarray) -> Formula:
        firsts = np.arange(height), starts * (group + 1) + columns
        tables = [Resampling(f.astype(np.int32), np.ones((len(f), 1), np.float32)) for f in firsts]
        return Formula(resample(x, tables, "replicate", 0))

    shifts = constant(tuple(places * low_bits), (1, len(places)))
    low = apply("shift_right", picked(np.array(0 if bits == 16 else group)), shifts)
    high = apply("shift_left", picked(places + (bits == 16)), constant(low_bits))
    return evaluate_integers(high + apply("and", low, constant(2**low_bits - 1)), "uint16")


@operator("Colour", example=Example(channels=3))
def white_balance(
    x: Term,
    gains: Annotated[tuple[float, ...] | None, Numbers(suggested=(2, 1, 1.5))] = None,
    *,
    black: Annotated[float, Number(0, 65535, (0, 256))] = 0,
    bits: Annotated[int | None, Integer(1, 16, suggested=10)] = None,
    dtype: Annotated[str | None, DType(ARITHMETIC_TYPES, suggested="uint8")] = None,
) -> Term:
    """Takes away the sensor's `black` level, and multiplies each channel by its gain.

    Without `gains`, each image gets those that give its channels one mean, as if the world were
    gray. White is 2 ** `bits` - 1, or else that of the type. It becomes the white of `dtype`, so
    `bits=10, dtype="uint8"` also brings a sensor's values to 8 bits. Integers saturate.
    """
    require_numbers(x)
    batch = as_batch(x)
    images, _, _, channels = batch.shape
    white = full_scale(x.dtype) if bits is None else 2**bits - 1
    if black >= white:
        raise ArgumentError(f"black must be less than white, which is {white:g}, not {black:g}")
    stretch = full_scale(dtype or x.dtype) / (white - black)
    if gains is None:
        means = reshaped(use("mean_deviation", batch)[0], (images, 1, 1, channels))
        levels = evaluate(Formula(means) - constant(black), "float32")
        gray = Formula(use("mean", levels, axis=3, keepdims=True)[0])
        level = Formula(levels)
        ratios = stored(apply("select", level > constant(0), gray / level, constant(1)))
        factors = stored(ratios * constant(stretch))
    elif len(gains) in (1, channels):
        factors = constant(tuple(gain * stretch for gain in gains), (len(gains),))
    else:
        raise ShapeError(
            f"gains has {len(gains)} numbers, but the image {x.shape} needs {channels}"
        )
    lit = Formula(batch) - constant(black) if black else Formula(batch)
    return like_image(evaluate(lit * factors, dtype or x.dtype), x)


@operator(
    "Geometry", example=Example(parameters={"camera_matrix": ((8, 0, 3.5), (0, 8, 2.5), (0, 0, 1))})
)
def undistort(
    x: Term,
    camera_matrix: Annotated[Rows, Matrix(shape=(3, 3), initial=_VGA_CAMERA)],
    coefficients: Annotated[
        tuple[float, ...], Numbers(initial=(-0.3, 0.1, 0, 0), meaning="a list of them")
    ],
    interpolation: Interpolation = "bilinear",
    *,
    new_camera_matrix: Annotated[Rows | None, Matrix(shape=(3, 3), suggested=_VGA_CAMERA)] = None,
    border: BorderName = "constant",
    border_value: BorderValue = 0,
) -> Term:
    """Straightens what a lens has bent, by OpenCV's model and with its `calibrateCamera`'s results.

    `coefficients` are k1, k2, p1, p2, and then any of k3, k4, k5, k6, s1, s2, s3 and s4. The result
    is seen through `new_camera_matrix`, or else the same one. Both are in pixels, and so belong to
    one size of picture. Positions are rounded to 1/32 of a pixel, as in OpenCV. They are computed
    in each run, so no maps are stored.
    """
    if len(coefficients) < 4 or any(coefficients[12:]):
        raise ArgumentError(
            "coefficients must be k1, k2, p1 and p2, and up to eight more; a tilted sensor needs "
            f"remap. These are {coefficients}"
        )
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = (*coefficients, *[0] * 8)[:12]
    new = new_camera_matrix or camera_matrix
    for (fx, _, _), (zero, fy, _), last in (camera_matrix, new):
        if min(abs(fx), abs(fy)) < 1e-3 or (zero, *last) != (0, 0, 0, 1):
            raise ArgumentError(
                "a camera matrix is ((fx, 0, cx), (0, fy, cy), (0, 0, 1)), with fx and fy not 0"
            )
    (fx, _, cx), (_, fy, cy), _ = camera_matrix
    lens = Lens(((k1, k2, k3), (k4, k5, k6)), (p1, p2), ((s1, s2), (s3, s4)), (fx, fy), (cx, cy))
    rays = (*map(tuple, np.linalg.inv(new)[:2].tolist()), (0, 0, 1))
    warp = Warp(interpolation == "bilinear", rays, make_border(x, border, border_value), lens)
    size, is_known = picture_size(x), border != "undefined" and is_whole(x)
    return warped(x, warp, size, [span(0, side * is_known) for side in size])
