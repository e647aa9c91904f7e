"""Rules that shorten and join elementwise programs.

Exporters write GELU, SiLU or a layer norm's arithmetic as a row of small operators. Joined, they
read and write their tensor once. A program rounds after each instruction, so no bit changes.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from armlab._native import lib
from armlab.compiler.backend import Kernel
from armlab.compiler.program import Operation
from armlab.compiler.rewrites.editor import Editor
from armlab.graph.image_axes import has_channels_last
from armlab.primitives import Copy, Elementwise
from armlab.primitives.tensor.elementwise import Affine, Instruction

# A register's value: ("input", tensor, affine), ("constant", *numbers) or (opcode, *operands).
Expression = tuple[Any, ...]

_OPERANDS = dict.fromkeys(("clamp", "select"), 3) | dict.fromkeys(
    ("add", "subtract", "multiply", "divide", "floor_divide", "greater", "equal"), 2
)
_OPERANDS |= dict.fromkeys(("minimum", "maximum", "prelu", "atan2"), 2)
_REGISTER_TYPES = ("float32", "float16", "bool", "uint8", "int8", "uint16", "int16")
_SIXTH = float(np.float32(1 / 6))


def merge_programs(editor: Editor, operation: Operation) -> None:
    """Takes in each float program whose result nothing else reads, for as long as there is room.

    A pipeline with no layers keeps a step for each operator that its author wrote, and streams.
    """
    while editor.is_network and (found := _with_one_more(editor, operation)):
        part, merged = found
        editor.merge(merged, part, operation)
        operation = editor.writer(merged.output) or merged


def _with_one_more(editor: Editor, operation: Operation) -> tuple[Operation, Operation] | None:
    for name in operation.inputs if _is_float(editor, operation) else ():
        part = _part(editor, operation, name)
        if part is None or len(editor.readers(name)) > 1 or editor.is_result(name):
            continue
        merged = _rebuilt(operation, expression_of(editor, operation, [part]))
        if merged and isinstance(
            editor.backends[merged.backend].select(merged, editor.program), Kernel
        ):
            return part, merged
    return None


def inline_constants(editor: Editor, operation: Operation) -> None:
    """A constant with a number for each channel goes into the program, once channels are last."""
    if _is_float(editor, operation) and any(
        n in editor.program.constants for n in operation.inputs
    ):
        rebuilt = _rebuilt(operation, expression_of(editor, operation, []))
        if rebuilt and len(rebuilt.inputs) < len(operation.inputs):
            editor.put(rebuilt)


def skip_broadcasts(editor: Editor, operation: Operation) -> None:
    """A program repeats an input by itself, so it reads the tensor from before it was repeated."""
    program, infos = operation.primitive, editor.infos
    assert isinstance(program, Elementwise)
    if (
        not program.instructions
        or len(infos[operation.output].shape) > 4
        or infos[operation.output].layout
    ):
        return
    for name in dict.fromkeys(operation.inputs):
        copy = editor.writer(name)
        if (
            copy
            and isinstance(copy.primitive, Copy)
            and infos[copy.inputs[0]].shape != infos[name].shape
        ):
            inputs = tuple(copy.inputs[0] if each == name else each for each in operation.inputs)
            editor.put(replace(editor.writer(operation.output) or operation, inputs=inputs))
            editor.remove_if_unread(name, "its reader repeats the smaller tensor", operation.output)
            operation = editor.writer(operation.output) or operation


def recognize_hard_swish(editor: Editor, operation: Operation) -> None:
    """x * relu6(x + 3) / 6 and x * hard_sigmoid(x) become the opcode that a convolution takes.

    The three forms differ by rounding.
    """
    program = operation.primitive
    assert isinstance(program, Elementwise)
    if not program.instructions or program.instructions[-1][0] not in ("multiply", "divide"):
        return
    parts: list[Operation] = []
    reader = operation
    while len(parts) < 3 and _is_float(editor, reader):
        writers = filter(None, (_part(editor, reader, name) for name in reader.inputs))
        if (latest := max(writers, key=editor.place_of, default=None)) is None:
            return
        parts.append(reader := latest)
        whole = expression_of(editor, operation, parts)
        for name in reader.inputs:
            if _ordered(whole) in map(_ordered, _hard_swishes(("input", name, None))):
                plain = Elementwise((("hard_swish", 0, 0, 0),), writes=program.writes)
                editor.put(replace(operation, primitive=plain, inputs=(name,)))
                for part in parts:
                    editor.remove_if_unread(
                        part.output, "it is part of a hard swish", operation.output
                    )
                return


def _hard_swishes(x: Expression) -> list[Expression]:
    zero, half, one, three, six, sixth = (("constant", n) for n in (0, 0.5, 1, 3, 6, _SIXTH))
    relu6 = ("clamp", ("add", x, three), zero, six)
    return [
        ("multiply", x, ("clamp", ("add", ("multiply", x, sixth), half), zero, one)),
        ("divide", ("multiply", x, relu6), six),
        ("multiply", ("multiply", x, relu6), sixth),
        ("multiply", x, ("divide", relu6, six)),
        ("multiply", x, ("multiply", relu6, sixth)),
    ]


def _ordered(value: Expression) -> Expression:
    """With the operands of sums and products in one order, to be compared."""
    if value[0] in ("input", "constant"):
        return value
    operands = list(map(_ordered, value[1:]))
    commutes = value[0] in ("add", "multiply")
    return value[0], *(sorted(operands, key=lambda each: each[0]) if commutes else operands)


def _is_float(editor: Editor, operation: Operation) -> bool:
    program, names = operation.primitive, (*operation.inputs, operation.output)
    is_real = isinstance(program, Elementwise) and not program.integer
    return is_real and all(editor.infos[name].dtype.name in _REGISTER_TYPES for name in names)


def _part(editor: Editor, reader: Operation, name: str) -> Operation | None:
    """The writer of `name`, if its program could run inside the reader's."""
    writer, given, result = editor.writer(name), editor.infos[name], editor.infos[reader.output]
    alike = (given.shape, given.layout) == (
        result.shape,
        result.layout,
    ) and given.dtype == "float32"
    if writer and alike and editor.backend_of(writer) == editor.backend_of(reader):
        return writer if _is_float(editor, writer) else None
    return None


def expression_of(editor: Editor, operation: Operation, parts: Sequence[Operation]) -> Expression:
    """What it computes, with the `parts` written out where they are read."""
    program, result = operation.primitive, editor.infos[operation.output]
    assert isinstance(program, Elementwise)

    def read(name: str, affine: Affine | None) -> Expression:
        if part := next((each for each in parts if each.output == name), None):
            return expression_of(editor, part, parts)
        known = editor.program.constants.get(name)
        if known is not None and known.dtype == np.float32 and len(operation.inputs) > 1:
            by_channel = has_channels_last(result) and known.shape[-1:] == (known.size,)
            if known.size == 1 or by_channel:
                return "constant", *known.ravel().tolist()
        return "input", name, affine

    registers = list(map(read, operation.inputs, program.reads or [None] * len(operation.inputs)))
    for opcode, a, b, c in program.instructions:
        if opcode == "constant":
            registers.append((opcode, *program.constants[a : a + b]))
        else:
            registers.append(
                (opcode, *(registers[r] for r in (a, b, c)[: _OPERANDS.get(opcode, 1)]))
            )
    return registers[-1]


def _rebuilt(operation: Operation, whole: Expression) -> Operation | None:
    """The operation with a program that computes `whole`, if one can hold it."""
    steps: dict[Expression, int] = {}  # each refers to its operands by their numbers here
    visited: dict[int, int] = {}

    def visit(value: Expression) -> int:
        if id(value) not in visited:
            if value[0] == "constant":  # by its bytes, since 0 equals -0
                key: Expression = value[0], np.array(value[1:], np.float32).tobytes()
            else:
                key = value if value[0] == "input" else (value[0], *map(visit, value[1:]))
            visited[id(value)] = steps.setdefault(key, len(steps))
        return visited[id(value)]

    visit(whole)
    inputs = [step for step in steps if step[0] == "input"]
    others = [step for step in steps if step[0] != "input"]
    if not 0 < len(inputs) <= lib.AL_MAX_INPUTS or len(others) > lib.AL_MAX_INSTRUCTIONS:
        return None
    registers = {steps[step]: register for register, step in enumerate(inputs + others)}
    instructions: list[Instruction] = []
    constants: list[float] = []
    for opcode, *operands in others:
        if opcode == "constant":
            numbers = np.frombuffer(operands[0], np.float32).tolist()
            instructions.append((opcode, len(constants), len(numbers), 0))
            constants += numbers
        else:
            a, b, c, *_ = [registers[each] for each in operands] * 3
            instructions.append((opcode, a, b, c))
    assert isinstance(operation.primitive, Elementwise)
    _, names, reads = zip(*inputs, strict=True)
    program = Elementwise(
        tuple(instructions), tuple(constants), False, reads, operation.primitive.writes
    )
    return replace(operation, primitive=program, inputs=names)
