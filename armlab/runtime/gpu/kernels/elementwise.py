"""Elementwise programs, each written out as a function. Their numbers stay out of the source, so
that moving a slider builds nothing."""

import math
from dataclasses import replace

import numpy as np

from armlab.primitives import Elementwise
from armlab.runtime.gpu.launch import (
    Bindable,
    DeviceKernel,
    KernelRequest,
    Launch,
    Operand,
    Table,
    body,
    groups_of,
)
from armlab.runtime.gpu.source import literal

_FLOAT_OPCODES = {
    "add": "{a} + {b}",
    "subtract": "{a} - {b}",
    "multiply": "{a} * {b}",
    "divide": "{a} / {b}",
    "floor_divide": "floor({a} / {b})",
    "abs": "fabs({a})",
    "negate": "-{a}",
    "greater": "{a} > {b} ? 1.0f : 0.0f",
    "equal": "{a} == {b} ? 1.0f : 0.0f",
    "minimum": "minimum({a}, {b})",
    "maximum": "maximum({a}, {b})",
    "clamp": "clamped({a}, {b}, {c})",
    "select": "magnitude_bits({a}) != 0 ? {b} : {c}",
    "sqrt": "sqrt({a})",
    "floor": "floor({a})",
    "truncate": "trunc({a})",
    "exp": "exponential({a})",
    "log": "logarithm({a})",
    "tanh": "hyperbolic_tangent({a})",
    "erf": "error_function({a})",
    "logistic": "1.0f / (1.0f + exponential(-{a}))",
    "hard_swish": "clamped({a} * (1.0f / 6.0f) + 0.5f, 0.0f, 1.0f) * {a}",
    "prelu": "({a} > 0.0f ? 1.0f : {b}) * {a}",
    "atan2": "angle_of({a}, {b})",
}
_INTEGER_OPCODES = {
    "add": "int(uint({a}) + uint({b}))",
    "subtract": "int(uint({a}) - uint({b}))",
    "multiply": "int(uint({a}) * uint({b}))",
    "divide": "divide({a}, {b})",
    "floor_divide": "floor_divide({a}, {b})",
    "abs": "int(magnitude({a}))",
    "negate": "int(0u - uint({a}))",
    "greater": "{a} > {b} ? 1 : 0",
    "equal": "{a} == {b} ? 1 : 0",
    "minimum": "min({a}, {b})",
    "maximum": "max({a}, {b})",
    "clamp": "min(max({a}, {b}), {c})",
    "select": "{a} != 0 ? {b} : {c}",
    "and": "{a} & {b}",
    "or": "{a} | {b}",
    "xor": "{a} ^ {b}",
    "shift_left": "int(uint({a}) << ({b} & 31))",
    "shift_right": "{a} >> ({b} & 31)",
}


def elementwise(request: KernelRequest) -> DeviceKernel | str:
    program = request.operation.primitive
    assert isinstance(program, Elementwise)
    if wide := [o.dtype for o in (*request.inputs, request.output) if o.itemsize == 8]:
        return f"its kernels compute in 32 bits, and this step has {wide[0]}"
    *inputs, result = _join_rows([*request.inputs, request.output])
    named = {f"in{k}": operand for k, operand in enumerate(inputs)}
    everything = named | {"result": result}
    planes, height, width, channels = result.shape
    parameters: dict[str, int | float] = {"LENGTH": width * channels, "CHANNELS": channels}
    for name, operand in everything.items():
        for axis, suffix in enumerate(("PLANE", "PITCH")):
            parameters[f"{name}_{suffix}"] = operand.strides[axis] * (operand.shape[axis] > 1)
    reads: dict[str, Bindable] = dict(named)
    if any(opcode == "constant" and b > 1 for opcode, _, b, *_ in program.instructions):
        reads["numbers"] = Table(np.array(program.constants, "i4" if program.integer else "f4"))
    function = _evaluate(program, named, result.dtype, parameters)
    launch = Launch(
        "\n".join([body("opcodes.cl"), function, body("elementwise.cl")]),
        (groups_of(width * channels, 4), height, planes),
        reads=reads,
        writes={"result": result},
        parameters=parameters,
        constants=_loads(named, result),
        aligned=[name for name, operand in everything.items() if operand.is_aligned()],
    )
    return DeviceKernel("elementwise" if program.instructions else "convert", (launch,))


def _join_rows(operands: list[Operand]) -> list[Operand]:
    """Packed rows make one long row, which leaves at most one invocation short of four elements."""
    result = operands[-1]
    count = math.prod(result.shape[:3])

    def repeats(operand: Operand) -> bool:
        return operand.shape[:3] == (1, 1, 1)

    def is_packed(operand: Operand) -> bool:
        _, height, width, channels = operand.shape
        wanted = height * width * channels, width * channels
        outer = zip(operand.shape, operand.strides, wanted, strict=False)
        return operand.shape[:3] == result.shape[:3] and all(n == 1 or s == w for n, s, w in outer)

    if not all(repeats(operand) or is_packed(operand) for operand in operands):
        return operands
    return [o if repeats(o) else replace(o, shape=(1, 1, count, o.shape[3])) for o in operands]


def _loads(inputs: dict[str, Operand], result: Operand) -> dict[str, str]:
    """The macros through which the body reads the inputs, each as it repeats along a row."""
    ones, fours = [], []
    for name, operand in inputs.items():
        row = f"z * {name}_PLANE + y * {name}_PITCH"
        pixels, channels = (operand.shape[axis] == result.shape[axis] for axis in (2, 3))
        if pixels and channels:
            place = " + {}"
        elif operand.shape[2:] == (1, 1):
            place = ""
        else:
            place = " + ({}) / CHANNELS" if pixels else " + ({}) % CHANNELS"
        lanes = [f"{name}_load({row}{place.format(f'i + {k}')})" for k in range(4)]
        four = f"{name}_type4({', '.join(lanes)})"
        if pixels and channels:
            four = f"{name}_load4({row} + i)"
        elif channels and result.shape[3] % 4 == 0:
            four = f"{name}_load4({row} + i % CHANNELS)"
        ones.append(lanes[0])
        fours.append(f"{name}_type4 {name} = {four};")
    return {
        "INPUTS_AT(i)": ", ".join(ones),
        "LOAD_FOUR(i)": " ".join(fours),
        "LANE(k)": ", ".join(f"{name}.k" for name in inputs),
    }


def _evaluate(
    program: Elementwise, inputs: dict[str, Operand], dtype: str, parameters: dict[str, int | float]
) -> str:
    """The function for one element, at `i` in its row. Adds the numbers that it needs."""
    types = [operand.dtype for operand in inputs.values()]
    values = [f"min({n}, 1)" if o.dtype == "bool" else n for n, o in inputs.items()]
    head = f"result_type evaluate(WITH {' '.join(f'{n}_type {n},' for n in inputs)} int i) {{"
    quantised = any(program.reads) or program.writes
    if not (program.instructions or program.integer or quantised or "float" in types[0] + dtype):
        return f"{head} return {_integer_as(values[0], types[0], dtype)}; }}\n"

    if not program.integer:
        values = [
            f"float(uint({v}))" if t == "uint32" else f"float({v})"
            for v, t in zip(values, types, strict=True)
        ]
    for k, affine in enumerate(program.reads):
        if affine:
            parameters |= {f"FACTOR_{k}": float(affine[0]), f"ZERO_{k}": float(affine[1])}
            values[k] = f"({values[k]} - ZERO_{k}) * FACTOR_{k}"
    opcodes = _INTEGER_OPCODES if program.integer else _FLOAT_OPCODES
    for opcode, a, b, *rest in program.instructions:
        if opcode != "constant":
            values.append(opcodes[opcode].format(a=f"r{a}", b=f"r{b}", c=f"r{(*rest, 0)[0]}"))
        elif b > 1:
            values.append(f"numbers_load({a} + i % CHANNELS)")
        else:
            name = f"NUMBER_{len(values)}"
            parameters[name] = (int if program.integer else float)(program.constants[a])
            values.append(name)
    if program.writes:
        parameters |= {"FACTOR": float(program.writes[0]), "ZERO": float(program.writes[1])}
        last = f"r{len(values) - 1}"
        values.append(f"(is_nan({last}) ? 0.0f : rint({last} * FACTOR)) + ZERO")
    kind, last = "int" if program.integer else "PRECISE float", f"r{len(values) - 1}"
    if program.integer:
        result = f"{last} != 0 ? 1 : 0" if dtype == "bool" else last
    else:
        result = _float_as(last, dtype)
    lines = [f"  {kind} r{k} = {value};" for k, value in enumerate(values)]
    return "\n".join([head, *lines, f"  return {result};", "}\n"])


def _float_as(value: str, dtype: str) -> str:
    if dtype.startswith("float"):
        return value
    if dtype == "bool":
        return f"magnitude_bits({value}) != 0 ? 1 : 0"
    if dtype.endswith("32"):
        return f"saturated_{dtype}({value})"
    limits = np.iinfo(dtype)
    return f"saturated({value}, {literal(float(limits.min))}, {literal(float(limits.max))})"


def _integer_as(value: str, source: str, dtype: str) -> str:
    if dtype == "bool":
        return f"{value} != 0 ? 1 : 0"
    limits = np.iinfo(dtype)
    if source == "uint32":
        return f"int(min(uint({value}), {limits.max}u))"
    return f"clamp({value}, {literal(limits.min)}, {min(limits.max, 2**31 - 1)})"
