"""Lets the plans that are alive together share a layer's packed weights.

So compiling again with one parameter changed packs only what that parameter touches.
"""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from armlab._native import CData, ffi, lib
from armlab.memory.handle import Owned
from armlab.memory.weak import WeakValues

if TYPE_CHECKING:
    from armlab.runtime.plan import Plan

# Lowering may make a small constant, such as a bias, anew each time, so its bytes identify it.
_LARGEST_COMPARED = 32 << 10

_keepers: "WeakValues[Hashable, _Keeper]" = WeakValues()


class _Keeper(Owned):
    def __init__(self, sources: object) -> None:
        create, destroy = lib.al_state_keeper_create, lib.al_state_keeper_destroy
        super().__init__("al_state_keeper", create, destroy, subject="plan")
        self._sources = sources  # the key has their addresses, which must stay theirs


def packed_weights_of(plan: "Plan") -> object:
    """Whoever holds this can drop the plan, and later plans still find its packed weights."""
    return plan._build.executable._buffers.shared


def share_packed_weights(
    native: CData, constants: Sequence[NDArray[Any] | None], tables: CData
) -> object:
    """Gives an encoded `al_plan_step` its keeper, which the plan must hold.

    `constants` has the array behind each input that is one, and `tables` all that it points to.
    """
    key = native.isa, _description(native.step, constants, tables)
    keeper = _keepers.get(key) or _keepers.setdefault(key, _Keeper((constants, tables)))
    native.keeper = keeper.pointer
    return keeper


def _description(step: CData, constants: Sequence[NDArray[Any] | None], tables: CData) -> Hashable:
    """All that a kernel can see of the step, but for where its variable operands lie."""
    placeless = ffi.new("al_step *", step)
    contents, addresses = [], []
    for operand in placeless.outputs[0 : step.output_count]:
        operand.buffer = operand.offset = 0
    for operand, array in zip(placeless.inputs, constants, strict=False):
        operand.buffer = 0
        if array is None:
            operand.offset = 0
        elif array.nbytes <= _LARGEST_COMPARED:
            contents.append(array.tobytes())
        else:
            addresses.append(array.ctypes.data)
    placeless.tables = 0
    return ffi.buffer(placeless)[:], ffi.buffer(tables)[:], *contents, *addresses
