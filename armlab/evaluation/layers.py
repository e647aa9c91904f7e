"""The values that a plan computes, and which of two plans' values are the same layer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.graph.graph import structure_of
from armlab.graph.structure import Structure
from armlab.memory import TensorInfo
from armlab.runtime.inputs import Input
from armlab.runtime.plan import Plan
from armlab.runtime.stepping.stepper import values_of
from armlab.transforms.channels_last import SUFFIX

Array = NDArray[Any]


@dataclass(frozen=True)
class Layer:
    """A value of a plan. Quantising may have moved its channels last, and given each a gain."""

    name: str
    operator: str
    info: TensorInfo
    gains: tuple[float, ...] = ()
    is_moved: bool = False

    @property
    def plain_name(self) -> str:
        return self.name.removesuffix(SUFFIX) if self.is_moved else self.name

    @property
    def plain_shape(self) -> tuple[int, ...]:
        shape = self.info.shape
        return (shape[0], shape[-1], *shape[1:-1]) if self.is_moved else shape

    @property
    def form(self) -> object:
        """Values of one form can be compared as they are stored."""
        return self.info.dtype, self.info.quantization, self.gains, self.is_moved

    def real(self, stored: Array) -> Array:
        """What it stands for, as the original model has it."""
        values = stored.astype(np.result_type(stored.dtype, np.float32), copy=False)
        if (scales := self.info.quantization) and scales.axis is None:
            values = (values - np.asarray(scales.zero_point, np.float32)) * np.asarray(
                scales.scale, np.float32
            )
        elif scales:
            values = scales.dequantize(stored)
        values = values / np.asarray(self.gains, np.float32) if self.gains else values
        return np.moveaxis(values, -1, 1) if self.is_moved else values

    def unrounded(self, real: Array) -> Array:
        """Undoes all of `real` but the dequantising."""
        values = np.moveaxis(real, 1, -1) if self.is_moved else real
        return values * np.asarray(self.gains, np.float32) if self.gains else values

    def stored(self, real: Array) -> Array:
        values, dtype = self.unrounded(real), self.info.dtype
        if self.info.quantization:
            return np.asarray(self.info.quantization.quantize(values, dtype), order="C")
        if dtype.kind in "iu":
            values = np.clip(
                np.rint(np.nan_to_num(values)), np.iinfo(dtype).min, np.iinfo(dtype).max
            )
        with np.errstate(all="ignore"):
            return np.asarray(values, dtype, order="C")

    def clips(self, real: Array) -> Array:
        """Which of these real values lie more than a step outside what it can hold."""
        if (scales := self.info.quantization) is None or scales.axis is not None:
            return np.zeros((), bool)
        limits = np.iinfo(self.info.dtype)
        low, high = scales.dequantize([limits.min - 1, limits.max + 1])
        values = self.unrounded(real)
        outside: Array = (values < low) | (values > high)
        return np.moveaxis(outside, -1, 1) if self.is_moved else outside


def structure_behind(plan: Plan) -> Structure:
    return structure_of(plan._arguments.graph)


def record(plan: Plan, inputs: Sequence[Input], after_step: Callable[[], None]) -> dict[str, Array]:
    """Each value of a run that leaves the plan's state as it is. The inputs come first."""
    stepper = plan.stepper(*inputs)
    values = {name: np.array(given) for name, given in zip(plan.inputs, inputs, strict=True)}
    for step in plan.steps:
        stepper.step()
        after_step()
        values |= {name: tensor.numpy() for name, tensor in values_of(stepper, step).items()}
    return values


def layers_of(plan: Plan, values: dict[str, Array]) -> list[Layer]:
    """Those that a step computed. `values` is from `record`."""
    metadata, layers = structure_behind(plan).metadata, []
    for step in plan.steps:
        for name in step.outputs:
            if name in values and name in step.values:
                info = plan._compiled.program.infos[name]
                info = TensorInfo(values[name].shape, info.dtype, quantization=info.quantization)
                gains = metadata.tensor(name).channel_gains
                gains = gains if (len(gains),) == info.shape[-1:] else ()
                is_moved = name.endswith(SUFFIX) and name.removesuffix(SUFFIX) not in values
                is_moved &= len(info.shape) > 2
                layers.append(Layer(name, step.operator, info, gains, is_moved))
    return layers


def pair_up(ours: list[Layer], theirs: list[Layer]) -> Iterator[tuple[int, int]]:
    """Converters number their names afresh, so names count only if most of them agree."""
    places = {(layer.plain_name, layer.plain_shape): index for index, layer in enumerate(theirs)}
    keys = [(layer.plain_name, layer.plain_shape) for layer in ours]
    named = {index: places[key] for index, key in enumerate(keys) if key in places}
    if 2 * len(named) <= min(len(ours), len(theirs)):
        named = {}
    yield from named.items()
    if not named:
        kinds = [[(each.operator, each.plain_shape) for each in side] for side in (ours, theirs)]
        for i, j, count in SequenceMatcher(None, kinds[0], kinds[1], False).get_matching_blocks():
            yield from zip(range(i, i + count), range(j, j + count), strict=True)
        return
    # Between two named layers, the others are the same only if none was fused away.
    gaps = _gaps(theirs, {j: j for j in named.values()})
    for after, found in _gaps(ours, named).items():
        if list(found.values()) == list(gaps.get(after, {}).values()):
            yield from zip(found, gaps[after], strict=True)


def _gaps(layers: list[Layer], marks: dict[int, int]) -> dict[int, dict[int, object]]:
    """For each mark, the kinds of the layers that follow it and have none, by their places."""
    gaps: dict[int, dict[int, object]] = {}
    after = -1
    for index, layer in enumerate(layers):
        if index in marks:
            after = marks[index]
        else:
            gaps.setdefault(after, {})[index] = layer.operator, layer.plain_shape
    return gaps
