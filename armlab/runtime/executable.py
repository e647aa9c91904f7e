"""A compiled program inside the core, ready to run over any addresses."""

import threading
from collections.abc import Sequence

from armlab._native import CData, failure, ffi, lib
from armlab.compiler.passes import Compiled
from armlab.errors import ArmlabError
from armlab.memory import Tensor, TensorInfo
from armlab.runtime.backends import CpuBackend
from armlab.runtime.encode import encode


class Executable:
    """Its buffers are the arena, then the inputs, the results and the constants."""

    def __init__(self, compiled: Compiled, backends: Sequence[CpuBackend], threads: int) -> None:
        self.compiled, self.threads = compiled, threads
        program = compiled.program
        self.inputs = {name: program.infos[name] for name in program.inputs}
        self.results = {name: program.infos[name] for name in program.results.values()}
        # The same without the state, which no caller gives or gets.
        self.given = dict(list(self.inputs.items())[: len(self.inputs) - len(program.state)])
        self.wanted = dict(list(self.results.items())[: len(self.results) - len(program.state)])
        self.arena_info = byte_buffer(compiled.memory.arena_bytes)
        self._constants = [array.ctypes.data for array in program.constants.values()]
        outside = [*self.inputs, *self.results, *program.constants]
        blocks = zip(compiled.memory.blocks, compiled.memory.offsets, strict=True)
        self._storages = {block.name: (0, offset) for block, offset in blocks}
        self._storages |= {name: (index, 0) for index, name in enumerate(outside, start=1)}

        isas = {backend.name: backend.isa for backend in backends}
        steps = ffi.new("al_plan_step[]", len(compiled.steps))
        self._tables = []
        for native, step, operation in zip(steps, compiled.steps, program.operations, strict=True):
            native.idle, native.isa = operation.idle, isas[step.backend]
            if not operation.idle:
                self._tables += encode(native.step, operation, program.infos, self.locate)
                self._point_to_constants(native.step)
        sizes = [compiled.memory.arena_bytes, *(program.infos[name].nbytes for name in outside)]
        buffers = ffi.new("int64_t[]", sizes)
        description = ffi.new(
            "al_plan_description *", (steps, buffers, len(steps), len(sizes), threads)
        )
        made, self._error = ffi.new("al_plan **"), ffi.new("al_error *")
        if status := lib.al_plan_create(description, made, self._error):
            raise self._failure(status)
        self._plan = ffi.gc(made[0], lib.al_plan_destroy)
        self._turn = threading.Lock()  # runs share the scratch memory

    @property
    def scratch_bytes(self) -> int:
        return int(lib.al_plan_scratch_bytes(self._plan))

    @property
    def spans_in_a_run(self) -> int:
        return int(lib.al_plan_spans(self._plan))

    def locate(self, tensor: str) -> tuple[int, int]:
        """The buffer that holds the tensor's storage, and where in it the storage starts."""
        return self._storages[self.compiled.tensors[tensor].storage]

    def declare_arena(self) -> Tensor:
        return Tensor(self.arena_info, name="arena")

    def run(
        self, buffers: list[int], first: int = 0, last: int | None = None, trace: CData = ffi.NULL
    ) -> None:
        """`buffers` has the address of the first byte of the arena, each input and each result."""
        last = len(self.compiled.steps) if last is None else last
        interruptible = threading.get_ident() == threading.main_thread().ident
        addresses = buffers + self._constants
        with self._turn:
            status = lib.al_plan_run(
                self._plan, addresses, first, last, trace, interruptible, self._error
            )
            if status:
                raise self._failure(status)

    def cancel(self) -> None:
        lib.al_plan_cancel(self._plan)

    def _point_to_constants(self, step: CData) -> None:
        first = 1 + len(self.inputs) + len(self.results)
        for operand in step.inputs[0 : step.input_count]:
            if operand.buffer >= first:
                address = self._constants[operand.buffer - first] + operand.offset
                operand.constant = ffi.cast("void *", address)

    def _failure(self, status: int) -> ArmlabError:
        index = self._error.step
        subject = f"step {index} ({self.compiled.steps[index].node!r})" if index >= 0 else ""
        return failure(status, self._error, subject)


def byte_buffer(nbytes: int) -> TensorInfo:
    """Flat, unless that is too long for one axis. A tensor cannot be empty."""
    shape = (max(nbytes, 1),) if nbytes < 2**31 else (-(-nbytes // 2**20), 2**20)
    return TensorInfo(shape, "uint8")
