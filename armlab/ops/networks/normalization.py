"""Batch, layer and group normalisation, in float32."""

import math
from collections.abc import Sequence
from typing import Annotated

from armlab.errors import ShapeError
from armlab.graph.definition import lower_as, operator
from armlab.graph.example import Example, Operand
from armlab.graph.parameters import Integer, Number
from armlab.ops.lowering.formula import Formula, constant, evaluate, stored
from armlab.ops.lowering.rules import as_float32, require_numbers
from armlab.ops.lowering.views import find_axis, reshaped
from armlab.ops.tensor import reductions
from armlab.primitives import Term

Axis = Annotated[int, Integer(-6, 5)]
Epsilon = Annotated[float, Number(0, 1e6, (0, 0.01), 1e-5)]


def _by_channel(height: int, width: int, channels: int) -> dict[str, Operand | tuple[int, ...]]:
    return {"x": (height, width, channels), "scale": (channels,), "bias": (channels,)}


@operator(
    "Network",
    example=Example(
        lambda h, w, c: (
            _by_channel(h, w, c) | {"mean": (c,), "variance": Operand((c,), span=(0.5, 2))}
        ),
        channels=3,
    ),
)
def batch_norm(
    x: Term,
    scale: Term,
    bias: Term,
    mean: Term,
    variance: Term,
    axis: Axis = -1,
    *,
    epsilon: Epsilon = 1e-5,
) -> Term:
    """(x - mean) / sqrt(variance + epsilon) * scale + bias, with one of each along `axis`.

    After a convolution, the compiler folds it into the weights.
    """
    _check_real(x, scale, bias, mean, variance)
    axis = find_axis(axis, len(x.shape), x.shape)
    gain, shift, centre, spread = (_along(x, axis, each) for each in (scale, bias, mean, variance))
    gain = stored(gain / (spread + constant(epsilon)).sqrt())
    return evaluate(Formula(x) * gain + stored(shift - centre * gain), "float32")


@operator("Network", example=Example(_by_channel, channels=4, size=(2, 3)))
def layer_norm(
    x: Term,
    scale: Term | None = None,
    bias: Term | None = None,
    axis: Axis = -1,
    *,
    epsilon: Epsilon = 1e-5,
) -> Term:
    """Gives x a mean of 0 and a variance of 1 over the axes from `axis` on, then scales and shifts.

    `epsilon` is added to the variance. `scale` and `bias` broadcast as in NumPy.
    """
    _check_real(scale, bias)
    x = as_float32(x)
    axes = range(find_axis(axis, len(x.shape), x.shape), len(x.shape))
    gain, shift = (Formula(each) if each else None for each in (scale, bias))
    return _scaled(_standardized(x, axes, epsilon), gain, shift)


@operator("Network", example=Example(_by_channel, {"groups": 1}, channels=4, size=(3, 2)))
def group_norm(
    x: Term,
    scale: Term | None = None,
    bias: Term | None = None,
    groups: Annotated[int | None, Integer(1, 65536, suggested=1)] = None,
    *,
    channels_first: bool = False,
    epsilon: Epsilon = 1e-5,
) -> Term:
    """As `layer_norm`, over each group of channels in each item of a batch (N, ..., C).

    With no `groups`, each channel is one, which is instance normalisation. `scale` and `bias` have
    a number for each channel. With `channels_first`, x is (N, C, ...).
    """
    _check_real(scale, bias)
    x = as_float32(x)
    if len(x.shape) < 2:
        raise ShapeError(f"it needs a batch and channels, not {x.shape}")
    axis = 1 if channels_first else len(x.shape) - 1
    batch, channels = x.shape[0], x.shape[axis]
    if channels % (groups := groups or channels):
        raise ShapeError(f"{channels} channels do not divide into {groups} groups")
    places, members = math.prod(x.shape) // (batch * channels), channels // groups
    shape = (batch, groups, members, places) if channels_first else (batch, places, groups, members)
    plain = _standardized(reshaped(x, shape), (2 if channels_first else 1, 3), epsilon)
    value = Formula(reshaped(evaluate(plain, "float32"), x.shape, layout=x.info.layout))
    gain, shift = (_along(x, axis, each) if each else None for each in (scale, bias))
    return _scaled(value, gain, shift)


def _check_real(*terms: Term | None) -> None:
    for term in filter(None, terms):
        require_numbers(term, ("float32",))


def _along(x: Term, axis: int, numbers: Term) -> Formula:
    if numbers.shape != (x.shape[axis],):
        raise ShapeError(f"axis {axis} of {x.shape} needs a number each, not {numbers.shape}")
    return Formula(reshaped(numbers, (x.shape[axis], *[1] * (len(x.shape) - axis - 1))))


def _standardized(x: Term, axes: Sequence[int], epsilon: float) -> Formula:
    """The variance is taken of the centred values, since a large mean would swamp it."""

    def mean_of(term: Term) -> Formula:
        return Formula(lower_as(reductions.mean, term, axis=tuple(axes), keepdims=True))

    centred = stored(Formula(x) - mean_of(x))
    variance = mean_of(evaluate(centred * centred, "float32"))
    return centred * stored(constant(1) / (variance + constant(epsilon)).sqrt())


def _scaled(value: Formula, gain: Formula | None, shift: Formula | None) -> Term:
    value = value * gain if gain else value
    return evaluate(value + shift if shift else value, "float32")
