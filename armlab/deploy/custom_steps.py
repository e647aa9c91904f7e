"""What the templates need to know of the custom operators in C."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from armlab.compiler.steps import Step
from armlab.deploy.program import ExportedProgram
from armlab.errors import BackendError
from armlab.memory import TensorInfo
from armlab.runtime.extend.c_code import CCode
from armlab.runtime.extend.instance import Instance

_DEFINE = re.compile(r"-D(\w+)(?:=(.*))?")
_IMPLIED = re.compile(r"-O[0-3s]?|-g|-lm|-W[\w=-]+")  # compile_flags.txt stands in for these


class Operand(NamedTuple):
    info: TensorInfo
    elements: int
    buffer: int
    offset: int


class CustomStep(NamedTuple):
    step: Step
    code: CCode
    macros: dict[str, str]
    parameters: dict[str, float]
    operands: list[Operand | None]  # the ports, and then the outputs
    state: bytes | None  # as `prepare` left it
    state_offset: int | None


def describe_custom_steps(
    program: ExportedProgram, fresh: Mapping[str, Instance]
) -> list[CustomStep]:
    """`fresh` has each node's instance in a plan that has not run."""
    executable, described = program.build.executable, []

    def operand(name: str) -> Operand:
        info, (buffer, offset) = executable.compiled.tensors[name].info, executable.locate(name)
        if buffer == 0:  # the export packs the arena anew
            offset = program.offsets[executable.compiled.tensors[name].storage]
        return Operand(info, math.prod(info.shape), buffer, offset + info.offset)

    for step, instance in program.custom_steps.items():
        code, state = instance.custom.c, fresh[step.node].context.state
        assert code is not None
        described.append(
            CustomStep(
                step,
                code,
                _macros(step, code),
                {name: instance.values[name] for name in code.fields},
                [None if name is None else operand(name) for name in instance.operands(step)],
                None if state is None else state.tobytes(),
                program.custom_offsets.get(step),
            )
        )
    return described


def stateless_custom_steps(program: ExportedProgram) -> list[CustomStep]:
    """For a program to which each run brings the state."""
    instances = {step.node: instance for step, instance in program.custom_steps.items()}
    return [
        each if each.state is None else each._replace(state=b"")
        for each in describe_custom_steps(program, instances)
    ]


def _macros(step: Step, code: CCode) -> dict[str, str]:
    macros = {}
    for flag in code.flags:
        if found := _DEFINE.fullmatch(flag):
            macros[found[1]] = "1" if found[2] is None else found[2]
        elif not _IMPLIED.fullmatch(flag):
            raise BackendError(
                f"node {step.node!r} cannot be exported, because its operator needs the flag "
                f"{flag!r}, and all of an export's files have the same flags"
            )
    return macros
