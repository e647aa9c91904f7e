"""A real run for the Memory view to step through, and a picture of its arena."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.memory import Tensor, TensorInfo
from armlab.memory.info import padded_axes
from armlab.memory.tensor import backing, view_of
from armlab.runtime.inputs import Input
from armlab.runtime.plan import Plan
from armlab.ui.shading import shaded, spread
from armlab.ui.tenancy import Tenant

_ROWS, _COLUMNS = 256, 64


class Walkthrough:
    def __init__(self, plan: Plan, inputs: Sequence[Input], tenants: list[Tenant]) -> None:
        self.stepper = plan.stepper(*inputs)
        self._plan, self._tenants = plan, tenants
        self._parts: dict[str, Tensor] = {}

    @property
    def address(self) -> int:
        buffer, first = backing(self.stepper.arena)
        return int(buffer.ctypes.data + first)

    def tensor(self, tenant: Tenant) -> Tensor:
        """A concatenation and its parts come as a parent and its sub-tensors."""
        whole = self.stepper.tensor(tenant.storage)
        # Kept, because a parent knows only the sub-tensors that are alive.
        self._parts = {
            other.name: view_of(whole, 0, self._plan.tensors[other.name].info, other.name)
            for other in self._tenants
            if other.storage == tenant.storage and other.sharing in ("part", "interleaved")
        }
        if tenant.name == tenant.storage:
            return whole
        return self._parts.get(tenant.name) or self.stepper.tensor(tenant.name)

    def picture(self) -> dict[str, Any]:
        """The arena, highest address first. Each row is read as its last writer's elements."""
        buffer, first = backing(self.stepper.arena)
        addresses = (2 * np.arange(_ROWS) + 1) * self._plan.memory.arena_bytes // (2 * _ROWS)
        holders = np.full(_ROWS, -1)
        for number, tenant in enumerate(self._tenants):
            if tenant.kind == "arena" and tenant.start < self.stepper.position:
                holders[slice(*addresses.searchsorted([tenant.offset, tenant.stop]))] = number
        pixels = np.zeros((_ROWS, _COLUMNS, 4), np.uint8)
        for number in np.unique(holders[holders >= 0]):
            tenant, rows = self._tenants[number], holders == number
            info, start = self._plan.tensors[tenant.name].info, tenant.offset
            if tenant.sharing == "interleaved":
                info, start = self._plan.tensors[tenant.storage].info, start - info.offset
            pixels[rows] = shaded(_rows_at(buffer[first + start :], info, addresses[rows] - start))
        return {"pixels": pixels[::-1].tobytes(), "columns": _COLUMNS}


def _rows_at(memory: NDArray[np.uint8], info: TensorInfo, offsets: NDArray[Any]) -> NDArray[Any]:
    """Samples, of the first channel, from the rows of a packed tensor that hold these bytes."""
    itemsize = info.dtype.itemsize
    elements = memory[: math.prod(info.shape) * itemsize].view(info.dtype)
    _, axis = padded_axes(info)
    if info.layout is None and len(info.shape) > 2:
        axis = len(info.shape) - 2  # images and feature maps have their channels last
    width, *pixel = (1,) if axis is None else info.shape[axis:]
    channels = math.prod(pixel)
    columns = spread(0, width * _COLUMNS, _COLUMNS) // _COLUMNS
    row_starts = offsets // (itemsize * width * channels) * width
    return np.asarray(elements[(row_starts[:, None] + columns) * channels])
