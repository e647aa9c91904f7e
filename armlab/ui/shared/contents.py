"""A tensor's values, and the ways to lay them out as a picture."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from armlab.memory import TensorInfo
from armlab.ui.shared import pictures
from armlab.ui.shared.pictures import Array, Bitmap, Scale

_MAPS_IN_A_THUMBNAIL = 6
_THIN = 24


class Tiles(NamedTuple):
    """Feature maps side by side, row by row."""

    maps: int
    columns: int
    height: int
    width: int

    @classmethod
    def of(cls, plane: Array, aspect: float) -> "Tiles":
        """The grid in which the maps are largest on a stage of that width over height."""
        height, width, maps = plane.shape
        ideal = math.sqrt(maps * aspect * height / width)
        choices = {min(maps, max(1, round(ideal) + step)) for step in (-1, 0, 1)}
        columns = min(choices, key=lambda n: max(n * width / aspect, -(-maps // n) * height))
        return cls(maps, columns, height, width)

    def lay_out(self, plane: Array) -> Array:
        rows = -(-self.maps // self.columns)
        maps = np.pad(plane, ((0, 0), (0, 0), (0, rows * self.columns - self.maps)))
        grid = maps.reshape(self.height, self.width, rows, self.columns).transpose(2, 0, 3, 1)
        return grid.reshape(rows * self.height, self.columns * self.width, 1)

    def element(self, row: int, column: int) -> tuple[int, int, int]:
        (down, y), (across, x) = divmod(row, self.height), divmod(column, self.width)
        return y, x, down * self.columns + across


@dataclass(frozen=True, eq=False)
class Contents:
    """A tensor's values, which nobody changes, and its type."""

    array: Array
    info: TensorInfo
    is_constant: bool = False

    @property
    def real(self) -> Array:
        quantization = self.info.quantization
        return self.array if quantization is None else quantization.dequantize(self.array)

    @property
    def is_vector(self) -> bool:
        return self.array.size == max(self.array.shape, default=0) > 1

    @cached_property
    def plane(self) -> Array:
        return self.as_plane(self.array)

    def as_plane(self, values: Array) -> Array:
        """The raw or the real values as (rows, columns, channels)."""
        if self.is_vector and self.info.layout is None and values.size > 4:
            values = values.ravel()
        elif self.is_constant and values.ndim == 4 and len(values) > 1:
            values = values.reshape(len(values), -1)  # a row for each filter
        elif values.ndim == 3 and len(values) == 1 and self.info.layout is None:
            values = values[0]  # a batch of one table
        return pictures.as_plane(values, self.info.layout)

    @property
    def is_photo(self) -> bool:
        """Whether its raw values are what to draw, even if they have a scale."""
        return self.array.dtype == np.uint8 and self.plane.shape[2] == 3

    @cached_property
    def has_maps(self) -> bool:
        channels, is_plain = self.plane.shape[2], self.info.quantization is None
        is_rgba = self.array.ndim == 3 or (self.array.dtype.kind == "u" and is_plain)
        return channels not in (1, 3) and not (channels == 4 and is_rgba)

    @property
    def is_thin(self) -> bool:
        """Whether its picture would be a line, as that of a vector or a long table is."""
        sides = self.plane.shape[:2]
        return (self.is_vector and self.array.size > 4) or max(sides) > _THIN * min(sides)

    def thumbnail(self, side: int) -> Bitmap:
        plane = self.plane
        is_grid = self.has_maps and not self.is_thin
        if is_grid:
            plane = pictures.sampled(plane[..., :_MAPS_IN_A_THUMBNAIL], side // 2, side // 2)
        quantization = self.info.quantization
        if quantization and quantization.axis is None and not self.is_photo:
            plane = quantization.dequantize(plane)
        if self.is_thin or self.is_vector:
            return pictures.bars(plane.ravel(), side)
        if is_grid:
            plane = Tiles.of(plane, 2).lay_out(plane)
            return pictures.bitmap(
                plane, Scale.of_most(plane), *pictures.fitted(plane, side / max(plane.shape))
            )
        return pictures.thumbnail(plane, None, side)
