"""Resizing and sampling with the conventions of PyTorch and ONNX."""

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.constants import Constant
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example, Operand
from armlab.graph.parameters import Integers, Number, Numbers
from armlab.ops.image.geometry import resample
from armlab.ops.lowering.formula import Formula, apply, constant, evaluate, nearest_whole, stored
from armlab.ops.lowering.network import as_channels_last
from armlab.ops.lowering.rules import require_numbers
from armlab.ops.lowering.views import find_axis, refuse_channel_quantisation, reshaped, sliced_along
from armlab.ops.tensor import reductions
from armlab.ops.tensor.gathering import gather, gather_nd
from armlab.ops.tensor.shapes import concatenate
from armlab.primitives import Term
from armlab.primitives.image.resize import Resampling

Mode = Literal["nearest", "linear", "cubic"]
Coordinates = Literal[
    "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"
]
Rounding = Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
Array = NDArray[Any]

_MOST_OUTPUTS = 1 << 22  # along one axis, for which it makes a table
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda position: np.ceil(position - 0.5),
    "round_prefer_ceil": lambda position: np.floor(position + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


class _Axis(NamedTuple):
    inputs: int
    outputs: int
    factor: float  # which may differ a little from outputs / inputs


@operator("Network", example=Example(parameters={"factors": (2, 1.5), "axes": (0, 1)}))
def interpolate(
    x: Term,
    sizes: Annotated[
        tuple[int, ...] | None, Integers(1, _MOST_OUTPUTS, suggested=(64,), replaces="factors")
    ] = None,
    mode: Mode = "nearest",
    *,
    factors: Annotated[
        tuple[float, ...] | None,
        Numbers("one for each axis", initial=(1,), suggested=(2,), replaces="sizes"),
    ] = None,
    axes: Annotated[tuple[int, ...] | None, Integers(-6, 5, suggested=(0,))] = None,
    coordinates: Coordinates = "half_pixel",
    rounding: Rounding = "round_prefer_floor",
    aspect: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    sharpness: Annotated[float, Number(-4, 4, (-1, 0), 0.05)] = -0.75,
    antialias: bool = False,
    exclude_outside: bool = False,
) -> Term:
    """Resizes any `axes`, by default the last ones, to `sizes` or by `factors`, as ONNX's Resize.

    `coordinates` says where an output lies in the input, and `rounding` which element is nearest.
    `sharpness` is the cubic's coefficient. `antialias` widens the filter when shrinking, and
    `exclude_outside` gives no weight to what lies past an edge. An `aspect` other than "stretch"
    gives all axes one factor. "linear" and "cubic" take float32. For photos, see `scale`.
    """
    if mode != "nearest":
        require_numbers(x, ("float32",))
    refuse_channel_quantisation(x)
    if (sizes is None) == (factors is None):
        raise ArgumentError("give either sizes or factors, and only one of them")
    count, rank = len(sizes or factors or ()), len(x.shape)
    chosen = [find_axis(axis, rank, x.shape) for axis in axes or range(-count, 0)]
    if len(chosen) != count or len(set(chosen)) != count:
        raise ArgumentError(f"axes must name {count} different axes, not be {axes}")
    changes = _changes([x.shape[axis] for axis in chosen], sizes, factors, aspect)
    kernel = partial(_cubic, a=sharpness) if mode == "cubic" else _triangle
    tables = {}
    for axis, change in zip(chosen, changes, strict=True):
        if change.factor != 1 or change.inputs != change.outputs:
            positions = _positions(change, coordinates)
            if mode == "nearest":
                tables[axis] = _picking(_ROUNDINGS[rounding](positions).clip(0, change.inputs - 1))
            else:
                stretch = max(1 / change.factor, 1) if antialias else 1
                inside = change.inputs if exclude_outside else None
                tables[axis] = _weighing(positions, kernel, 1 + (mode == "cubic"), stretch, inside)
    if mode != "cubic":
        return _resampled(x, tables)
    for axis, table in tables.items():
        x = _weighted_picks(x, axis, table)
    return x


def _changes(
    lengths: list[int],
    sizes: tuple[int, ...] | None,
    factors: tuple[float, ...] | None,
    aspect: str,
) -> list[_Axis]:
    if sizes is None:
        ratios = list(factors or ())
        outputs = (
            (np.array(lengths, "f4") * np.array(ratios, "f4")).clip(0, 2**31).astype(int).tolist()
        )
    else:
        ratios, outputs = [size / n for size, n in zip(sizes, lengths, strict=True)], list(sizes)
        if aspect != "stretch":
            ratios = [(min if aspect == "not_larger" else max)(ratios)] * len(ratios)
            outputs = [math.floor(ratios[0] * length + 0.5) for length in lengths]
    if not all(1 <= length <= _MOST_OUTPUTS for length in outputs):
        raise ShapeError(f"the lengths {lengths} would become {outputs}, not 1 to {_MOST_OUTPUTS}")
    return list(map(_Axis, lengths, outputs, ratios))


def _positions(axis: _Axis, coordinates: Coordinates) -> Array:
    """In float32, as ONNX Runtime computes them, so that the same element is the nearest."""
    index, factor = np.arange(axis.outputs, dtype=np.float32), np.float32(axis.factor)
    exact = axis.inputs * axis.factor
    if coordinates == "asymmetric":
        return index / factor
    if axis.outputs == 1 and coordinates in ("align_corners", "pytorch_half_pixel"):
        return index
    if coordinates == "align_corners":
        return index * (axis.inputs - 1) / np.float32(axis.outputs - 1)
    shift = axis.inputs / 2 * (1 - axis.outputs / exact) * (coordinates == "half_pixel_symmetric")
    return (index + 0.5) / factor - 0.5 + shift


def _picking(index: Array) -> Resampling:
    return Resampling(index.astype(np.int32), np.ones((len(index), 1), np.float32))


def _weighing(
    positions: Array,
    kernel: Callable[[Array], Array],
    radius: int,
    stretch: float,
    inside: int | None,
) -> Resampling:
    reach = math.ceil(radius * stretch)
    taps = np.floor(positions)[:, None] + np.arange(1 - reach, reach + 1)
    weights = kernel(np.abs(taps - positions[:, None]) / stretch)
    if inside is not None:
        weights *= (taps >= 0) & (taps < inside)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    return Resampling(taps[:, 0].astype(np.int32), weights.astype(np.float32))


def _triangle(distance: Array) -> Array:
    return np.asarray(np.maximum(1 - distance, 0))


def _cubic(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (distance - 1) * (distance - 2) ** 2
    return np.where(distance <= 1, near, np.where(distance < 2, far, 0))


def _weighted_picks(x: Term, axis: int, table: Resampling) -> Term:
    """The resize primitive takes no negative weights, so a cubic gathers its taps and sums them."""
    taps = (table.first[:, None] + np.arange(table.weights.shape[1])).clip(0, x.shape[axis] - 1)
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    rows = reshaped(x, (math.prod(before), x.shape[axis], math.prod(after)))
    picked = lower_as(gather, rows, Constant.of(taps.astype(np.int32)).term(), axis=1)
    parts = evaluate(
        Formula(picked) * Formula(Constant.of(table.weights[..., None]).term()), "float32"
    )
    return reshaped(lower_as(reductions.sum, parts, axis=2), (*before, len(taps), *after))


def _resampled(x: Term, tables: dict[int, Resampling]) -> Term:
    def image(batch: Term, rows: int, columns: int) -> Term:
        both = [
            tables.get(axis) or _picking(np.arange(length))
            for axis, length in zip((rows, columns), batch.shape[1:3], strict=True)
        ]
        return resample(batch, both, "replicate", 0)

    if tables and len(x.shape) == 4 and set(tables) <= {2, 3}:
        plain = reshaped(x, x.shape)
        return as_channels_last(plain, True, lambda batch: image(batch, 2, 3))
    waiting = set(tables)
    while waiting:
        axis = min(waiting)
        pair = axis + 1 in waiting  # one step resizes two axes
        waiting -= {axis, axis + 1}
        before, after = x.shape[:axis], x.shape[axis + 1 + pair :]
        sides = x.shape[axis], x.shape[axis + 1] if pair else 1
        batch = reshaped(x, (math.prod(before), *sides, math.prod(after)))
        batch = image(batch, axis, axis + 1 if pair else -1)
        x = reshaped(batch, (*before, *batch.shape[1 : 2 + pair], *after))
    return x


@operator(
    "Network",
    example=Example(
        lambda h, w, c: {"x": (1, c, h, w), "grid": Operand((1, 2, 3, 2), span=(-1, 1))},
        size=(4, 5),
    ),
)
def grid_sample(
    x: Term,
    grid: Term,
    mode: Mode = "linear",
    *,
    border: Literal["zeros", "replicate", "reflect"] = "zeros",
    align_corners: bool = False,
) -> Term:
    """Samples float32 (N, C, H, W) at the (x, y) in `grid`, (N, rows, columns, 2), as PyTorch does.

    Positions run from -1 to 1: between the image's outer edges or, with `align_corners`, between
    the centres of its corner pixels. A volume (N, C, D, H, W) takes (x, y, z).
    """
    require_numbers(x, ("float32",))
    require_numbers(grid, ("float32",))
    sides = x.shape[2:]
    fits = len(grid.shape) == len(x.shape) and (grid.shape[0], grid.shape[-1]) == (
        x.shape[0],
        len(sides),
    )
    if len(sides) not in ((2,) if mode == "cubic" else (2, 3)) or not fits:
        raise ShapeError(
            f"it needs x of (N, C, H, W) and a grid of (N, rows, columns, 2), not {x.shape} and "
            f"{grid.shape}"
        )
    points = reshaped(grid, (x.shape[0], math.prod(grid.shape[1:-1]), len(sides)))
    taps = []
    for column, length in zip(reversed(range(len(sides))), sides, strict=True):
        given = Formula(sliced_along(points, 2, range(column, column + 1)))
        span = constant((length - align_corners) / 2)
        position = (given + constant(1)) * span - constant(0 if align_corners else 0.5)
        taps.append(_taps(stored(position), length, mode, border, align_corners))

    def sample(image: Term) -> Term:
        total = None
        for corner in itertools.product(*taps):
            indices, (first, *weights) = zip(*corner, strict=True)
            joined = lower_as(concatenate, *indices, axis=2)
            picked = Formula(lower_as(gather_nd, image, joined, batch_dims=1))
            part = picked * stored(math.prod(weights, start=first))
            total = evaluate(Formula(total) + part if total else part, "float32")
        assert total is not None
        return reshaped(total, (*grid.shape[:-1], x.shape[1]))

    return as_channels_last(x, True, sample)


def _taps(
    position: Formula, length: int, mode: Mode, border: str, align_corners: bool
) -> list[tuple[Term, Formula]]:
    """Along one axis, the index and the weight of each element that a position reads."""
    one, first, last = constant(1), constant(0), constant(length - 1)

    def folded(place: Formula) -> Formula:
        if border == "reflect" and length > 1:
            edge, span = constant(0 if align_corners else -0.5), length - align_corners
            period, place = constant(2 * span), abs(place - edge)
            place -= apply("floor_divide", place, period) * period
            place = stored(constant(span) - abs(place - constant(span)) + edge)
        return apply("clamp", place, first, last)

    if border != "zeros" and mode != "cubic":
        position = stored(folded(position))
    base = stored(nearest_whole(position) if mode == "nearest" else apply("floor", position))
    taps = []
    for offset in {"nearest": (0,), "linear": (0, 1), "cubic": (-1, 0, 1, 2)}[mode]:
        place = stored(base + constant(offset))
        distance = abs(position - place)
        weight = apply("equal", place, place) if mode == "nearest" else one - distance
        if mode == "cubic" and offset in (0, 1):
            weight = (distance * constant(1.25) - constant(2.25)) * distance * distance + one
        elif mode == "cubic":
            rest = distance - constant(2)
            weight = constant(0.75) * weight * rest * rest
        if border == "zeros":
            weight = stored(weight) * apply("equal", place, folded(place))
        taps.append((evaluate(folded(place), "int32"), stored(weight)))
    return taps
