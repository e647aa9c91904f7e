"""A custom operator in OpenCL C, which is queued as armlab's own device kernels are."""

import math
import re
from collections.abc import Sequence
from numbers import Integral, Real

from armlab._native import lib
from armlab.compiler.program import Program
from armlab.errors import ArgumentError, BackendError, CompileError, DTypeError
from armlab.memory import Device, TensorInfo
from armlab.runtime.extend.sources import Source
from armlab.runtime.gpu.launch import DeviceKernel, Launch, Operand, groups_of
from armlab.runtime.gpu.programs import build
from armlab.runtime.gpu.source import ENTRY, OWN

_TYPES = {
    "bool": "uchar",
    "uint8": "uchar",
    "int8": "char",
    "uint16": "ushort",
    "int16": "short",
    "uint32": "uint",
    "int32": "int",
    "uint64": "ulong",
    "int64": "long",
    "float16": "half",
    "float32": "float",
    "complex64": "float2",
}
_GROUP_SIZE = 64


def check_opencl(source: Source, device: Device, text: str | None = None) -> None:
    """Builds the source, or a whole program that holds it."""
    try:
        build(device, text or source.numbered, ENTRY if text else "invoke")
    except BackendError as error:
        raise CompileError(source.explain(f"its OpenCL C does not build: {error}")) from None


def opencl_kernel(
    source: Source,
    device: Device,
    program: Program,
    ends: tuple[Sequence[str], Sequence[str]],
    global_size: Sequence[int],
    arguments: Sequence[int | float],
) -> DeviceKernel:
    """The user's kernel gets pointers to the inputs and the outputs, then the `arguments`."""
    reads, writes = (
        {f"al_{side}{k}": _operand(name, program.infos[name]) for k, name in enumerate(names)}
        for side, names in zip(("input", "output"), ends, strict=True)
    )
    operands, grid = reads | writes, _checked_size(global_size)
    most = lib.AL_MAX_PARAMETERS - OWN
    if len(operands) > lib.AL_MAX_BINDINGS or len(arguments) > most:
        limits = f"{lib.AL_MAX_BINDINGS} tensors and {most} numbers"
        raise BackendError(f"a kernel in OpenCL C takes at most {limits}")
    if not all(
        isinstance(a, Real) and not (isinstance(a, Integral) and abs(int(a)) >> 31)
        for a in arguments
    ):
        raise ArgumentError(f"context.arguments must be floats and 32-bit ints, not {arguments!r}")
    passed = [
        f"(global {_TYPES[operand.dtype]} *)({name} + al_list.at[{index}])"
        for index, (name, operand) in enumerate(operands.items())
    ]
    for index, value in enumerate(arguments, start=OWN):
        passed.append(f"{'' if isinstance(value, Integral) else 'as_float'}(al_list.at[{index}])")
    entry = [
        '#line 1 "armlab\'s call of invoke"',
        f"typedef struct {{ int at[{4 * groups_of(OWN + len(arguments), 4)}]; }} al_numbers;",
        f"kernel void {ENTRY}({''.join(f'global uchar *{n}, ' for n in operands)}",
        f"  const al_numbers al_list) {{ invoke({', '.join(passed)}); }}",
    ]
    text = source.numbered + "\n".join(entry) + "\n"
    _check_pointers(source, list(operands.values()))
    check_opencl(source, device, text)
    # Groups that divide the size leave no work item over, so the kernel needs no bounds check.
    widest = min(_GROUP_SIZE, device.limits.group_size, device.limits.group_shape[0])
    across = max(size for size in range(1, widest + 1) if grid[0] % size == 0)
    numbered = {str(index): value for index, value in enumerate(arguments)}
    launch = Launch(text, grid, reads, writes, numbered, group=(across, 1, 1), is_program=True)
    return DeviceKernel("custom", (launch,))


def _check_pointers(source: Source, operands: Sequence[Operand]) -> None:
    """A compiler only warns of a pointer to another type, through which a kernel would crash."""
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", source.text)
    signature = re.search(r"\binvoke\s*\(([^)]*)", code)
    for declared, operand in zip(
        signature[1].split(",") if signature else (), operands, strict=False
    ):
        words = re.sub(r"unsigned\s+", "u", declared).partition("*")[0]
        named = re.search(r"\b(u?(char|short|int|long)|half|float|double)\d*\b", words)
        if named and named[0] != (needed := _TYPES[operand.dtype]):
            raise DTypeError(
                f"{operand.tensor!r} is {operand.dtype}, so invoke needs a pointer to {needed}, "
                f"not {declared.strip()!r}; read vectors with vload4 and its like"
            )


def _checked_size(size: Sequence[int]) -> tuple[int, ...]:
    lengths = tuple(size) if isinstance(size, list | tuple) else (size,)
    whole = [int(n) for n in lengths if isinstance(n, Integral) and 0 < int(n) < 2**31]
    if not 1 <= len(whole) == len(lengths) <= 3:
        raise ArgumentError(f"context.global_size must be one to three lengths, not {size!r}")
    return tuple(whole)


def _operand(name: str, info: TensorInfo) -> Operand:
    return Operand(name, info.dtype.name, (math.prod(info.shape),), (1,), info.offset)
