"""Lets the plans that are alive together share a layer's packed weights.

So compiling again with one parameter changed packs only what that parameter touches.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from armlab._native import CData, ffi
from armlab.memory.weak import WeakValues
from armlab.runtime.image.plan_image import aligned_block

if TYPE_CHECKING:
    from armlab.runtime.plan import Plan

# Lowering may make a small constant, such as a bias, anew each time, so its bytes identify it.
_LARGEST_COMPARED = 32 << 10

Constants = Sequence[NDArray[Any] | None]  # by buffer


class PackedWeights:
    def __init__(self, nbytes: int, sources: object) -> None:
        self.block = aligned_block(nbytes)
        self._sources = sources  # the key has their addresses, which must stay theirs


_alive: WeakValues[Hashable, PackedWeights] = WeakValues()


def packed_weights_of(plan: "Plan") -> object:
    """Whoever holds this can drop the plan, and later plans still find its packed weights."""
    return plan._build.executable.buffers.shared


def find_or_pack(
    step: CData, isa: int, constants: Constants, nbytes: int, pack: Callable[[CData], None]
) -> PackedWeights:
    """For an `al_step *` in an image. `pack` fills a new block of `nbytes`."""
    sources = [constants[operand.buffer] for operand in step.inputs[0 : step.input_count]]
    key = isa, _description(step, sources)
    if found := _alive.get(key):
        return found
    made = PackedWeights(nbytes, sources)
    pack(made.block.pointer)
    return _alive.setdefault(key, made)


def _description(step: CData, sources: Constants) -> Hashable:
    """All that a kernel can see of the step, but for where its variable operands lie."""
    placeless = ffi.new("al_step *", step[0])
    contents: list[Hashable] = []
    for operand in placeless.outputs[0 : step.output_count]:
        operand.buffer = operand.offset = 0
    for operand, array in zip(placeless.inputs, sources, strict=False):
        operand.buffer = 0
        if array is None:
            operand.offset = 0
        else:
            is_small = array.nbytes <= _LARGEST_COMPARED
            contents.append(array.tobytes() if is_small else array.ctypes.data)
    tables = ffi.buffer(ffi.cast("char *", step) + step.tables, step.table_bytes)
    return ffi.buffer(placeless)[:], tables[:], *contents
