"""A tensor's elements as text, laid out as they are in memory."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError
from armlab.memory.handle import Access
from armlab.memory.info import margins, padded_axes

REGIONS = ("valid", "unpadded", "full")
MAX_PRECISION = 60
MOST_PRINTED = 1000


def check_options(region: str, precision: int | None, *delimiters: str) -> None:
    if region not in REGIONS:
        raise ArgumentError(f"region must be one of {', '.join(REGIONS)}, not {region!r}")
    if precision is not None and not (
        isinstance(precision, int | np.integer) and 0 <= precision <= MAX_PRECISION
    ):
        raise ArgumentError(f"precision is 0 to {MAX_PRECISION} decimals, not {precision!r}")
    if not all(isinstance(delimiter, str) for delimiter in delimiters):
        raise ArgumentError(f"delimiters must be strings, not {delimiters!r}")


def planes_of(access: Access, region: str) -> NDArray[Any]:
    """The region as (planes, rows, elements of a row). A pixel's channels lie along the row."""
    info = access.info
    if region == "full":
        sides = margins(info)
        shape = [length + sum(side) for length, side in zip(info.shape, sides, strict=True)]
        lead = sum(side[0] * stride for side, stride in zip(sides, info.strides, strict=True))
        elements = access.array(shape, -lead)
    elif region == "valid":
        elements = np.asarray(access.array()[info.valid_region])
    else:
        elements = access.array()
    row_axis, _ = padded_axes(info)
    if row_axis is None:
        return elements.reshape(1, 1, elements.size)
    before, (rows, *after) = elements.shape[:row_axis], elements.shape[row_axis:]
    return elements.reshape(math.prod(before), rows, math.prod(after))


def format_planes(
    planes: NDArray[Any], precision: int | None, align: bool, delimiter: str, row_delimiter: str
) -> str:
    if planes.size == 0:
        return ""
    if planes.dtype.kind == "f" and precision is not None:
        cells = np.strings.mod(f"%.{precision}f", planes)
    else:
        cells = planes.astype(str)
    if align:
        cells = np.strings.rjust(cells, np.strings.str_len(cells).max())
    texts = (row_delimiter.join(map(delimiter.join, plane)) for plane in cells.tolist())
    return (2 * row_delimiter).join(texts)


def corners(elements: NDArray[Any]) -> str:
    """A few elements from both ends of each axis; the more axes, the fewer."""
    each_end = next(count for count in (3, 2, 1) if (2 * count) ** elements.ndim <= MOST_PRINTED)
    return np.array2string(elements, threshold=MOST_PRINTED, edgeitems=each_end)
