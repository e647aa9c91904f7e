"""Makes a whole program from a launch's body: a prelude, its names, its buffers and an entry."""

import math
import re

import numpy as np

from armlab._native import lib
from armlab.memory import Device
from armlab.runtime.gpu import accessors
from armlab.runtime.gpu.launch import Launch, body, groups_of

ENTRY = "run"
# The parameters are: where each binding starts, the origin, the grid, then the launch's own.
ORIGIN: int = lib.AL_MAX_BINDINGS
GRID, OWN = ORIGIN + 3, ORIGIN + 6
_GROUP_SIZE = 64  # every Mali runs this many, whatever registers the kernel needs
# OpenCL C 1.2 has no variadic macros, so no prelude can turn `int4(a, b)` into `(int4)(a, b)`.
_CONSTRUCTOR = re.compile(r"\b((?:u?int|float|\w+_type)4?)\(")
# A function that stayed a call would get a copy of all the parameters, for each invocation.
_USES_BUFFERS = re.compile(r"^(?=\w+ \w+\(WITH\b)", re.MULTILINE)
_INLINE = "static inline __attribute__((always_inline))\n"


def group_shape(launch: Launch, device: Device) -> tuple[int, ...]:
    """One of few shapes, since a driver may compile once more for each."""
    if launch.group is not None:
        return launch.group
    size = min(_GROUP_SIZE, device.limits.group_size, *device.limits.group_shape[:2])
    width, height, _ = launch.points
    across = size if width > 24 or height == 1 else min(size, 8) if width > 2 else 1
    return across, size // across, 1


def parameter_values(launch: Launch) -> list[int]:
    """With the origin at 0, and in whole vectors of four."""
    own = [
        int(np.float32(value).view(np.int32)) if _is_float(value) else int(value)
        for value in launch.parameters.values()
    ]
    values = [0] * GRID + [*launch.points, *own]
    return values + [0] * (-len(values) % 4)


def program_source(launch: Launch, device: Device) -> str:
    if launch.is_program:
        return launch.body
    shape = group_shape(launch, device)
    names = {f"GROUP_{axis}": str(length) for axis, length in zip("XYZ", shape, strict=True)}
    names |= {f"GRID_{axis}": f"PARAMETER({GRID + k})" for k, axis in enumerate("XYZ")}
    names |= {name: literal(value) for name, value in launch.constants.items()}
    for index, (name, value) in enumerate(launch.parameters.items(), start=OWN):
        number = f"PARAMETER({index})"
        names[name] = f"as_float({number})" if _is_float(value) else number
    vectors = groups_of(OWN + len(launch.parameters), 4)
    declare = _opencl if device.backend == "opencl" else _gles
    declarations, entry = declare(launch, vectors)
    parts = [
        body(f"prelude_{device.backend}.cl"),
        "\n".join(f"#define {name} {text}" for name, text in names.items()),
        body("common.cl"),
        declarations,
        launch.body,
        entry,
    ]
    text = "\n\n".join(part.strip() for part in parts) + "\n"
    if device.backend != "opencl":
        return text
    return _USES_BUFFERS.sub(_INLINE, _CONSTRUCTOR.sub(r"(\1)(", text))


def literal(value: int | float | str) -> str:
    """Text that both languages read as exactly this number."""
    if isinstance(value, str):
        return value
    if not _is_float(value):
        return "(-2147483647 - 1)" if value == -(2**31) else _guarded(str(int(value)))
    single = np.float32(value)
    if not math.isfinite(single):
        return f"as_float({int(single.view(np.int32))})"
    return _guarded(np.format_float_scientific(single, trim="0") + "f")


def _guarded(number: str) -> str:
    return f"({number})" if number.startswith("-") else number


def _is_float(value: object) -> bool:
    return isinstance(value, float | np.floating)


def _call(launch: Launch) -> str:
    lines = [f"  int {a} = POINT({k}) + PARAMETER({ORIGIN + k});" for k, a in enumerate("xyz")]
    inside = "if (x < GRID_X && y < GRID_Y && z < GRID_Z) " if launch.group is None else ""
    return "\n".join([*lines, f"  {inside}compute(USING x, y, z);"])


def _opencl(launch: Launch, vectors: int) -> tuple[str, str]:
    """A function sees only its arguments, so WITH and USING hand the buffers down."""
    lines = [f"typedef struct {{ int at[{4 * vectors}]; }} parameter_list;"]
    arguments, pointers, setup = [], {}, []
    for index, (name, bound) in enumerate(launch.bindings.items()):
        space = "global" if name in launch.writes else "global const"
        pointers[f"{name}_data"] = kind = f"{space} {accessors.OPENCL_TYPES[bound.dtype]} *"
        arguments.append(f"{space} uchar *{name}_bytes")
        setup.append(f"  {kind}{name}_data = ({kind})({name}_bytes + PARAMETER({index}));")
        lines.append(accessors.opencl(name, bound.dtype))
    for name, (kind, length) in launch.shared.items():
        pointers[name] = f"local {kind} *"
        setup.append(f"  local {kind} {name}[{length}];")
    pointers["parameters"] = "const parameter_list "
    lines.append("#define WITH " + " ".join(f"{kind}{name}," for name, kind in pointers.items()))
    lines.append("#define USING " + " ".join(f"{name}," for name in pointers))
    head = f"kernel void {ENTRY}({', '.join(arguments)}, const parameter_list parameters) {{"
    # Unless told, a compiler may use so many registers that a group of this size cannot run.
    size = "__attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, GROUP_Z)))"
    return "\n".join(lines), "\n".join([size, head, *setup, _call(launch), "}"])


def _gles(launch: Launch, vectors: int) -> tuple[str, str]:
    lines = [
        "layout(local_size_x = GROUP_X, local_size_y = GROUP_Y, local_size_z = GROUP_Z) in;",
        f"layout(location = 0) uniform ivec4 parameters[{vectors}];",
        *(f"shared {kind} {name}[{length}];" for name, (kind, length) in launch.shared.items()),
    ]
    for index, (name, bound) in enumerate(launch.bindings.items()):
        written, aligned = name in launch.writes, name in launch.aligned
        lines.append(accessors.gles(name, bound.dtype, index, written, aligned))
    return "\n".join(lines), "\n".join(["void main() {", _call(launch), "}"])
