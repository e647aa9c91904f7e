"""The copy, and the changes of layout that the compiler turns into views or copies."""

from collections.abc import Sequence
from dataclasses import dataclass

from armlab._native import CData
from armlab.memory import TensorInfo
from armlab.memory.info import with_strides
from armlab.primitives.geometry import (
    Geometry,
    packed_as,
    with_four_axes,
)
from armlab.primitives.primitive import Cost, Primitive, Tables, elements


@dataclass(frozen=True)
class Copy(Primitive):
    """Moves elements between any two layouts, broadcasting the input as NumPy does."""

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return _any_strides(info, output)


class _AsCopy(Primitive, in_core=False):
    """A change of layout. Where it does not come free, the core runs it as a copy."""

    name, number = Copy.name, Copy.number

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return _any_strides(info, output)

    def parameters(self, tables: Tables) -> None:
        return None


@dataclass(frozen=True)
class Reshape(_AsCopy, in_core=False):
    """The same elements in another shape. The compiler makes it a view or a copy."""

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return packed_as(info, output)

    def encode(
        self, step: CData, inputs: Sequence[TensorInfo], output: TensorInfo, tables: Tables
    ) -> None:
        # It may also read the same bytes as another type, such as a complex number's parts.
        step.inputs[0].dtype = step.outputs[0].dtype


@dataclass(frozen=True)
class View(_AsCopy, in_core=False):
    """Output axis i walks input axis axes[i] by steps[i], from the element `starts`.

    The compiler makes it other strides over the same bytes, or a copy.
    """

    starts: tuple[int, ...]
    axes: tuple[int, ...]
    steps: tuple[int, ...]

    def operand(self, given: TensorInfo, output: TensorInfo) -> TensorInfo:
        """The type `output`, lying on the bytes of `given` that the view shows."""
        first = sum(at * stride for at, stride in zip(self.starts, given.strides, strict=True))
        strides = [given.strides[a] * step for a, step in zip(self.axes, self.steps, strict=True)]
        return with_strides(output, strides, given.offset + first)

    def cost(self, inputs: Sequence[TensorInfo], output: TensorInfo) -> Cost:
        return Cost(elements(output))


@dataclass(frozen=True)
class Concatenate(_AsCopy, in_core=False):
    """The compiler has each input written in its place, or copies it there."""

    axis: int


@dataclass(frozen=True)
class ReadRows(_AsCopy, in_core=False):
    """Takes the rows of a frame that is never whole. Only the compiler adds it."""

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return Primitive.geometry(self, info, output)


@dataclass(frozen=True)
class Transfer(Primitive, in_core=False):
    """Moves packed bytes between the host and a device. Only the compiler adds it."""

    def geometry(self, info: TensorInfo, output: TensorInfo) -> Geometry | None:
        return packed_as(info, output)


def _any_strides(info: TensorInfo, output: TensorInfo) -> Geometry:
    missing = len(output.shape) - len(info.shape)
    strides = (s if n > 1 else 0 for n, s in zip(info.shape, info.strides, strict=True))
    return with_four_axes(output.shape, (0,) * missing + tuple(strides))
