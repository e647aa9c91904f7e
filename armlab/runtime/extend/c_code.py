"""A custom operator in C: compiled for this machine, and called by the executor with no Python."""

import ctypes
import math
import os
import platform
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from armlab._native import CData, ffi, lib
from armlab.errors import ArgumentTypeError, BackendError, CompileError
from armlab.graph.parameters import Flag, Integer, Number, Parameter
from armlab.runtime.extend.opaque import Context
from armlab.runtime.extend.sources import Source
from armlab.runtime.image.buffers import Buffers

_C_TYPES: dict[type, tuple[str, Any]] = {
    Number: ("float", ctypes.c_float),
    Integer: ("int32_t", ctypes.c_int32),
    Flag: ("bool", ctypes.c_bool),
}
ABI_MACROS = {
    "AL_MESSAGE_AT": ffi.offsetof("al_error", "message"),
    "AL_MESSAGE_BYTES": len(ffi.new("al_error *").message),
    "AL_FAILED": lib.AL_INVALID,
}
_STRICT = ("return-type", "implicit-function-declaration", "incompatible-pointer-types")


class CCode:
    def __init__(self, source: Source, flags: Sequence[str], parameters: Sequence[Parameter]):
        self.fields = {p.name: _C_TYPES[type(p.kind)] for p in scalar_parameters(parameters)}
        members = "".join(f"{c_type} {name}; " for name, (c_type, _) in self.fields.items())
        prelude = Path(__file__).with_name("custom_op.h").read_text("utf-8")
        self.text = f"#define AL_PARAMETERS {members}\n{prelude}{source.numbered}"
        self.flags = tuple(flags)
        self._library = _build(self.text, source, flags)

    def load(
        self,
        native: CData,
        operands: Sequence[str | None],
        buffers: Buffers,
        context: Context,
        values: Mapping[str, Any],
    ) -> list[object]:
        """`operands` are the plan's tensors for the ports and the outputs. Keep the result."""
        tensors = np.zeros((len(operands), 4 + lib.AL_MAX_RANK), np.int64)
        places = np.full((len(operands), 2), -1, np.int64)
        for index, name in enumerate(operands):
            if name is not None:
                info, (buffer, start) = buffers.compiled.tensors[name].info, buffers.locate(name)
                facts = math.prod(info.shape), info.dtype.itemsize, len(info.shape), *info.shape
                tensors[index, 1 : 1 + len(facts)] = facts
                places[index] = buffer, start + info.offset
        state = context.state
        if state is not None and not (isinstance(state, np.ndarray) and state.flags.carray):
            raise ArgumentTypeError("context.state must be a packed, writable NumPy array")
        parameters = _struct(
            al_unused=(ctypes.c_char, b"\0"),
            **{name: (kind, values[name]) for name, (_, kind) in self.fields.items()},
        )
        seen = _struct(
            parameters=(type(parameters), parameters),
            state=(ctypes.c_void_p, None if state is None else state.ctypes.data),
            input_count=(ctypes.c_int64, len(context.inputs)),
            output_count=(ctypes.c_int64, len(context.outputs)),
        )
        step = np.array([ctypes.addressof(seen), tensors.ctypes.data, places.ctypes.data], np.uintp)
        entry = ctypes.cast(self._library.al_custom_run, ctypes.c_void_p).value
        native.hook.run = ffi.cast(ffi.typeof(native.hook.run), entry)
        native.hook.data = ffi.cast("void *", step.ctypes.data)
        native.hook.work = float((tensors[:, 1] * tensors[:, 2]).sum())
        return [self, step, seen, tensors, places, state]


def scalar_parameters(parameters: Sequence[Parameter]) -> list[Parameter]:
    """Those that a kernel gets as a float, an int or a flag."""
    return [p for p in parameters if type(p.kind) in _C_TYPES and not p.optional]


def _struct(**members: tuple[Any, Any]) -> ctypes.Structure:
    layout = {"_fields_": [(name, kind) for name, (kind, _) in members.items()]}
    made: ctypes.Structure = type("struct", (ctypes.Structure,), layout)(
        *(value for _, value in members.values())
    )
    return made


def _build(text: str, source: Source, flags: Sequence[str]) -> ctypes.CDLL:
    import subprocess  # not at every start
    import tempfile

    compiler = shlex.split(os.environ.get("CC") or "cc")
    is_arm = platform.machine() in ("aarch64", "arm64")
    with tempfile.TemporaryDirectory(prefix="armlab-") as folder:
        Path(folder, "operator.c").write_text(text, "utf-8")
        library = str(Path(folder, "operator.so"))
        command = [
            *compiler,
            *("-O3", "-mcpu=native" if is_arm else "-march=native", "-shared", "-fPIC"),
            *(f"-Werror={warning}" for warning in _STRICT),
            *(f"-D{name}={value}" for name, value in ABI_MACROS.items()),
            *(str(Path(folder, "operator.c")), "-o", library, "-lm", *flags),
        ]
        try:
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise BackendError(
                f"an operator in C needs a compiler, but {compiler[0]!r} does not start "
                f"({error.strerror}); install gcc or clang, or set CC"
            ) from None
        if done.returncode:
            log = done.stderr.replace(f"{folder}{os.sep}", "")
            raise CompileError(f"its C does not compile:\n{source.explain(log)}")
        try:
            return ctypes.CDLL(library, os.RTLD_NOW)
        except OSError as error:
            missing = str(error).removeprefix(f"{library}: ")
            raise CompileError(f"its C does not link: {missing}") from None
