"""Turns a plan's steps on one device into the core's commands, with their programs and tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab._native import CData, ffi, lib
from armlab.compiler.steps import Step
from armlab.errors import ArmlabError
from armlab.graph.operator import blame
from armlab.memory import Device
from armlab.memory.devices import HOST, pointer_of
from armlab.memory.handle import Owned, c_text
from armlab.memory.info import dense, reach
from armlab.memory.weak import WeakValues
from armlab.runtime.gpu.launch import (
    Bindable,
    DeviceKernel,
    Operand,
    Scratch,
    Table,
)
from armlab.runtime.gpu.programs import build
from armlab.runtime.gpu.source import ENTRY, ORIGIN, group_shape, parameter_values, program_source
from armlab.runtime.gpu.splitting import split_launch, work_limit
from armlab.runtime.image.buffers import Buffers
from armlab.runtime.profiling.profile import Preparation

_MULTIPLY_ADDS_IN_A_BYTE = 2
# Plans that share a table of packed weights share its upload too.
_tables: WeakValues[tuple[Device, object], Owned] = WeakValues()


class DeviceLoader:
    """It owns all that the commands point to, so it must outlive the core's plan."""

    def __init__(self, device: Device, buffers: Buffers) -> None:
        self._device, self._buffers, self._compiled = device, buffers, buffers.compiled
        self._kept: list[object] = []
        self._unflushed = 0
        self._uploaded: dict[object, Owned] = {}
        self.preparations: list[Preparation] = []
        steps = zip(self._compiled.steps, self._compiled.kernels, strict=True)
        own = {step.index: kernel.code for step, kernel in steps if step.backend == device.backend}
        self._kernels = {index: r for index, r in own.items() if isinstance(r, DeviceKernel)}
        launches = [launch for kernel in self._kernels.values() for launch in kernel.launches]
        count = len(own) + sum(len(split_launch(launch, device)) for launch in launches)
        create, destroy = lib.al_queue_create, lib.al_queue_destroy
        self._queue = Owned("al_queue", create, destroy, pointer_of(device), count, subject="plan")
        self.scratch_bytes = max((_scratch(r)[1] for r in self._kernels.values()), default=0)
        if self.scratch_bytes:
            self._scratch = self._buffer(ffi.NULL, self.scratch_bytes)

    def load(self, native: CData, step: Step) -> None:
        try:
            kernel = self._kernels.get(step.index)
            listed = list(self._launches(step, kernel)) if kernel else [self._transfer(step)]
        except ArmlabError as error:
            raise blame(f"node {step.node!r} ({step.kernel})", error) from None
        commands = ffi.new("al_command[]", listed)
        device_step = ffi.new("al_device_step *", (self._queue.pointer, commands, len(commands)))
        self._kept += [commands, device_step]
        work = step.bytes_read + step.bytes_written + step.multiply_adds / _MULTIPLY_ADDS_IN_A_BYTE
        native.hook = lib.al_device_hook(device_step, work)

    def _transfer(self, step: Step) -> dict[str, Any]:
        ends = [self._compiled.tensors[name] for name in (*step.inputs, *step.outputs)]
        size = dense(ends[0].info).nbytes
        bindings = [
            self._in_plan(name, end.info.offset) | {"bytes": size, "written": end is ends[1]}
            for name, end in zip((*step.inputs, *step.outputs), ends, strict=True)
        ]
        kind = lib.AL_COMMAND_UPLOAD if ends[0].memory == HOST else lib.AL_COMMAND_DOWNLOAD
        return {"kind": kind, "binding_count": 2, "bindings": bindings}

    def _launches(self, step: Step, kernel: DeviceKernel) -> Iterator[dict[str, Any]]:
        places, _ = _scratch(kernel)
        for launch in kernel.launches:
            began = lib.al_now_ns()
            program = build(self._device, program_source(launch, self._device), ENTRY)
            self._kept.append(program)
            if program.start_ns >= began:
                self._note("build", step, program.start_ns, program.end_ns)
            bindings = [
                self._bind(bound, places, step) | {"written": name in launch.writes}
                for name, bound in launch.bindings.items()
            ]
            values = parameter_values(launch)
            for origin, groups, work in split_launch(launch, self._device):
                yield {
                    "kind": lib.AL_COMMAND_LAUNCH,
                    "program": program.pointer,
                    "binding_count": len(bindings),
                    "bindings": bindings,
                    "parameter_count": len(values),
                    "parameters": [*values[:ORIGIN], *origin, *values[ORIGIN + 3 :]],
                    "group_shape": group_shape(launch, self._device),
                    "groups": groups,
                    "flushes": self._fills_submission(work),
                }

    def _fills_submission(self, work: int) -> bool:
        """A driver may submit several launches as one job, which its watchdog times as one."""
        self._unflushed += work
        if is_full := self._unflushed >= work_limit(self._device) / 2:
            self._unflushed = 0
        return is_full

    def _bind(self, bound: Bindable, places: dict[Scratch, int], step: Step) -> dict[str, Any]:
        first, size = span_of(bound)
        extent = {"bytes": size, "first": first}
        if isinstance(bound, Operand):
            tensor, offset = self._compiled.tensors[bound.tensor], bound.offset - first
            if tensor.kind != "constant":
                return self._in_plan(bound.tensor, offset) | extent
            array = self._compiled.program.constants[tensor.storage]
            return self._fixed(self._upload(tensor.storage, array, step), offset) | extent
        if isinstance(bound, Table):
            return self._fixed(self._upload(bound, bound.array, step), 0) | extent
        return self._fixed(self._scratch, places[bound]) | extent

    def _in_plan(self, name: str, offset: int) -> dict[str, Any]:
        tensor = self._compiled.tensors[name]
        buffer, start = self._buffers.locate(name)
        return {
            "kind": lib.AL_IN_HOST_BUFFER if tensor.memory == HOST else lib.AL_IN_DEVICE_BUFFER,
            "buffer": buffer,
            "offset": start + offset,
            "name": c_text(name)[: lib.AL_NAME_BYTES - 1],
        }

    def _fixed(self, buffer: Owned, offset: int) -> dict[str, Any]:
        return {"kind": lib.AL_IN_FIXED_BUFFER, "fixed": buffer.pointer, "offset": offset}

    def _upload(self, key: object, array: NDArray[Any], step: Step) -> Owned:
        if key not in self._uploaded:
            buffer = _tables.get((self._device, key))
            if buffer is None:
                began, packed = lib.al_now_ns(), np.ascontiguousarray(array)
                buffer = self._buffer(ffi.from_buffer(packed), packed.nbytes)
                self._note("constants", step, began, lib.al_now_ns())
            if isinstance(key, Table):
                _tables[self._device, key] = buffer
                self._buffers.shared.append(buffer)
            self._uploaded[key] = buffer
        return self._uploaded[key]

    def _buffer(self, contents: CData, nbytes: int) -> Owned:
        create, destroy, device = lib.al_buffer_create, lib.al_buffer_destroy, self._device
        return Owned(
            "al_buffer",
            create,
            destroy,
            pointer_of(device),
            contents,
            nbytes,
            subject=device.backend,
        )

    def _note(self, kind: str, step: Step, start_ns: int, end_ns: int) -> None:
        self.preparations.append(Preparation(kind, step.index, start_ns, end_ns))


def span_of(bound: Bindable) -> tuple[int, int]:
    """The bytes before the first element, and those that all the elements span."""
    if isinstance(bound, Operand):
        before, after = reach(bound.shape, [stride * bound.itemsize for stride in bound.strides])
        return before, before + after + bound.itemsize
    return 0, bound.array.nbytes if isinstance(bound, Table) else bound.nbytes


def _scratch(kernel: DeviceKernel) -> tuple[dict[Scratch, int], int]:
    """Where each piece lies in the device's scratch buffer, and where the last one ends."""
    places: dict[Scratch, int] = {}
    end = 0
    for launch in kernel.launches:
        for bound in launch.bindings.values():
            if isinstance(bound, Scratch) and bound not in places:
                places[bound] = end
                end += bound.nbytes + -bound.nbytes % lib.AL_ALIGNMENT
    return places, end
