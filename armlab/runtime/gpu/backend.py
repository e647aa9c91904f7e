"""A device as a back end: finds the kernel for a step, and holds it to the device's limits."""

import math
from dataclasses import dataclass

import numpy as np

from armlab._native import CData, ffi, lib, text
from armlab.compiler.backend import Factory, Kernel
from armlab.compiler.program import Operation, Program
from armlab.memory import Device
from armlab.memory.importing import importable
from armlab.primitives.encoding import encode
from armlab.runtime.gpu.launch import DeviceKernel, KernelRequest, Launch, Operand
from armlab.runtime.gpu.loader import DeviceLoader, span_of
from armlab.runtime.gpu.source import OWN, group_shape
from armlab.runtime.gpu.splitting import group_work, work_limit
from armlab.runtime.image.buffers import Buffers


@dataclass(frozen=True)
class DeviceBackend:
    device: Device
    import_memory: bool = True

    @property
    def name(self) -> str:
        return self.device.backend

    @property
    def factory(self) -> Factory:
        imports = importable(self.device) if self.import_memory else frozenset()
        apart = "import_memory is off" if self.device.shares_memory else "it has memory of its own"
        # GLES is done with host memory when a transfer's call returns.
        queued = self.name == "opencl"
        return Factory(self.name, imports, imports & {"host"}, "" if imports else apart, queued)

    def select(self, operation: Operation, program: Program) -> Kernel | str:
        from armlab.runtime.gpu.kernels import KERNELS, REFUSALS  # not at every start

        step, error = ffi.new("al_step *"), ffi.new("al_error *")
        _tables = encode(step, operation, program.infos, lambda name: (0, 0))
        if lib.al_choose_kernel(step, lib.AL_ISA_REFERENCE, ffi.new("al_kernel_choice *"), error):
            return text(error.message)
        primitive = operation.primitive
        if primitive.irregular:
            return f"{primitive.name} is irregular work: {primitive.irregular}"
        if primitive.name in REFUSALS:
            return REFUSALS[primitive.name]
        operands = []
        natives = [*step.inputs[0 : step.input_count], step.outputs[0]]
        for name, native in zip((*operation.inputs, operation.output), natives, strict=True):
            operand = _operand(name, native, program)
            if operand is None:
                return f"the strides of {name!r} are not whole elements"
            operands.append(operand)
        request = KernelRequest(step, operation, tuple(operands[:-1]), operands[-1], self.device)
        for kernel in KERNELS[primitive.name]:
            answer = kernel(request)
            if isinstance(answer, DeviceKernel):
                excess = next(filter(None, map(self._excess, answer.launches)), "")
                if not excess:
                    return Kernel(f"{answer.name}_{self.name}", code=answer)
                answer = excess
            refusal = answer
        return refusal

    def loader(self, buffers: Buffers) -> DeviceLoader:
        return DeviceLoader(self.device, buffers)

    def _excess(self, launch: Launch) -> str:
        """The limit of the device that the launch is past, if any."""
        limits, shape = self.device.limits, group_shape(launch, self.device)
        largest = max(span_of(bound)[1] for bound in launch.bindings.values())
        needs = [
            ("bytes in one tensor", largest, limits.binding_bytes),
            ("buffers", len(launch.bindings), limits.bindings),
            ("parameters", len(launch.parameters), lib.AL_MAX_PARAMETERS - OWN),
            ("invocations in a group", math.prod(shape), limits.group_size),
            *(("along a group's axis", *n) for n in zip(shape, limits.group_shape, strict=True)),
            ("bytes of shared memory", launch.shared_bytes, limits.shared_bytes),
            ("loop iterations", launch.iterations, limits.loop_iterations),
            ("iterations in a group", group_work(launch, self.device), work_limit(self.device)),
        ]
        for what, needed, limit in needs:
            if needed > limit:
                return f"the kernel needs {needed:,} {what}, and the device allows {limit:,}"
        return ""


def _operand(name: str, native: CData, program: Program) -> Operand | None:
    dtype = program.infos[name].dtype
    if (size := lib.al_dtype_size(native.dtype)) != dtype.itemsize:  # a reshape reads other bytes
        dtype = np.dtype(f"u{size}")
    shape = tuple(native.shape[0 : native.rank])
    strides = [s * (n > 1) for n, s in zip(shape, native.strides, strict=False)]
    if any(bytes_ % dtype.itemsize for bytes_ in (*strides, native.offset)):
        return None
    constant = None
    if name in program.constants:
        constant = np.ndarray(shape, dtype, program.constants[name], native.offset, strides)
    steps = tuple(stride // dtype.itemsize for stride in native.strides[0 : native.rank])
    return Operand(name, dtype.name, shape, steps, native.offset, constant)
