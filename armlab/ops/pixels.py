"""Operators that compute each element from the same element of their inputs."""

from typing import Annotated

import numpy as np

from armlab.errors import ArgumentError, ShapeError
from armlab.graph.definition import operator
from armlab.graph.image_axes import image_axes
from armlab.graph.parameters import Number, Numbers
from armlab.graph.primitives import Term
from armlab.ops._formula import Formula, constant, evaluate
from armlab.ops._rules import require_numbers


@operator("Pixels")
def threshold(x: Term, threshold: Annotated[float, Number(initial=128)]) -> Term:
    """A uint8 mask: 255 where `x` is greater than `threshold`, and 0 elsewhere."""
    require_numbers(x)
    return evaluate((Formula(x) > constant(threshold)) * constant(255), "uint8")


@operator("Pixels")
def normalize(
    x: Term,
    mean: Annotated[tuple[float, ...], Numbers(initial=127.5)],
    std: Annotated[tuple[float, ...], Numbers(initial=127.5)],
) -> Term:
    """(x - mean) / std in float32. Each is one number, or one for each channel."""
    require_numbers(x)
    if not np.array(std, np.float32).all():
        raise ArgumentError("std must not be 0")
    centred = Formula(x) - _by_channel(x, "mean", mean)
    return evaluate(centred / _by_channel(x, "std", std), "float32")


def _by_channel(x: Term, name: str, values: tuple[float, ...]) -> Formula:
    if len(values) == 1:
        return constant(values)
    axis = image_axes(x.info).channel
    channels = 1 if axis is None else x.shape[axis]
    if axis is None or channels != len(values):
        raise ShapeError(
            f"{name} has {len(values)} numbers, but the image {x.shape} needs 1"
            + (f" or {channels}" if channels > 1 else "")
        )
    return constant(values, (channels,) + (1,) * (len(x.shape) - 1 - axis))
