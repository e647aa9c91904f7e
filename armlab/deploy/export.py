"""`plan.export`: fills the templates, and gathers the sources."""

import re
from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from armlab.deploy.c_text import c_bytes, c_number, c_string, c_type
from armlab.deploy.code_sizes import stack_bytes
from armlab.deploy.custom_steps import CustomStep, describe_custom_steps
from armlab.deploy.flags import compile_flags
from armlab.deploy.folder import write_folder
from armlab.deploy.footprint import footprint_of
from armlab.deploy.known_answers import RUNS, input_pattern, known_answers
from armlab.deploy.program import ALIGNMENT, ExportedProgram, custom_steps_of, program_of
from armlab.deploy.qemu_boards import QEMU_BOARDS
from armlab.deploy.sources import copy_sources, units_for, with_prefix
from armlab.errors import ArgumentError
from armlab.formats.files import FilePath, as_path
from armlab.memory.info import is_dense
from armlab.primitives.geometry import with_four_axes
from armlab.runtime.extend.c_code import ABI_MACROS
from armlab.runtime.plan import Plan

# The folder is an include path, so an export's header would hide the C library's of that name.
_RESERVED = re.compile(
    r"al(_.*)?|std(align|arg|atomic|bool|def|int|io|lib|noreturn)|\w*intrin|arm_\w+|alloca|assert"
    r"|complex|cpuid|ctype|endian|errno|fcntl|features|fenv|float|inttypes|limits|locale|math"
    r"|mm_malloc|pthread|sched|setjmp|signal|strings?|threads|time|unistd|wchar|wctype",
    re.IGNORECASE,
)


def export(plan: Plan, folder: FilePath, name: str) -> Path:
    path = as_path(folder)
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w{0,63}", name, re.ASCII):
        raise ArgumentError(
            "an export's name starts its functions' names, so it must be a letter and then up to "
            f"63 letters, digits or underscores, not {name!r}"
        )
    if _RESERVED.fullmatch(name):
        raise ArgumentError(f"the C library or armlab uses the name {name!r}; choose another")
    write_folder(path, name, {at: text.encode() for at, text in _files(plan, name).items()})
    return path


def library_files(
    program: ExportedProgram, name: str, custom_steps: list[CustomStep], threads: int
) -> dict[str, str]:
    """All the library's C but its image. With one thread, the caller does the workers' shares."""
    render, compiled = _renderer(program, name, threads), program.build.executable.compiled
    glue = render(
        "model.c",
        custom_steps=custom_steps,
        buffers=[*compiled.program.inputs, *compiled.program.results.values()],
        states=[
            (*pair, compiled.program.infos[pair[0]].nbytes)
            for pair in compiled.program.state.items()
        ],
    )
    files = {
        f"{name}.h": render("model.h"),
        f"{name}.c": f'#include "{name}.h"\n\n{with_prefix(name, glue)}',
        **copy_sources(name, units_for(program.kernels.values(), threads), glue),
    }
    by_code: dict[object, list[CustomStep]] = {}
    for each in custom_steps:
        by_code.setdefault(each.code, []).append(each)
    for number, steps in enumerate(by_code.values()):
        files[f"{name}_operator_{number}.c"] = render("operator.c", number=number, steps=steps)
    return files


def _files(plan: Plan, name: str) -> dict[str, str]:
    program = program_of(plan)
    build, threads = program.build, program.threads
    here = {"target": "host", "optimize": "speed", "planner": None, "pool": None, "debug": False}
    here["feed"] = "whole"
    if plan.precision == "float16":  # which this machine may lack
        here["backends"] = "reference"
    arguments = replace(plan._arguments, keywords={**plan._arguments.keywords, **here})
    with arguments.compile(build.inputs) as twin:
        fresh = {step.node: each for step, each in custom_steps_of(twin._compiled).items()}
        custom_steps = describe_custom_steps(program, fresh)
        answers = known_answers(twin, build.target.isa)
    render, flags = _renderer(program, name, threads), compile_flags(build.target, threads)
    files = library_files(program, name, custom_steps, threads)
    files[f"{name}_image.c"] = render("image.c", image=program.write_image())
    sources = sorted(path for path in files if path.endswith(".c"))
    if board := QEMU_BOARDS.get(build.target.core):
        for file in ("run.sh", "startup.c", "board.ld"):
            files[f"example/{file}"] = render(f"qemu/{file}", board=board)
    return files | {
        "compile_flags.txt": "".join(f"{flag}\n" for flag in flags),
        "CMakeLists.txt": render(
            "CMakeLists.txt",
            sources=sources,
            flags=flags,
            machine_flags=[f for f in flags if f.startswith("-m")],
        ),
        "README.md": render("README.md", footprint=footprint_of(program)),
        "example/main.c": render("main.c"),
        "example/known_answers.h": render("known_answers.h", answers=answers),
    }


def _renderer(program: ExportedProgram, name: str, threads: int) -> Callable[..., str]:
    build = program.build
    infos = build.executable.compiled.program.infos
    frame = build.executable.compiled.program.fed_by_rows
    templates = _templates(
        name=name,
        NAME=name.upper(),
        program=program,
        target=build.target,
        threads=threads,
        steps=build.executable.compiled.steps,
        stack_bytes=stack_bytes(build.target, program.kernels.values(), bool(program.custom_steps)),
        frame=frame,
        frame_rows=frame and with_four_axes(infos[frame].shape, infos[frame].strides).shape[-3],
        inputs=[(each, info, program.offsets[each]) for each, info in build.inputs.items()],
        outputs=[(each, infos[at], program.offsets[at]) for each, at in build.outputs.items()],
    )
    return lambda template, **values: templates.get_template(f"{template}.jinja").render(values)


def _templates(**shared: Any) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters = (c_bytes, c_number, c_string, c_type, input_pattern, is_dense)
    environment.filters |= {each.__name__: each for each in filters}
    constants = {"ALIGNMENT": ALIGNMENT, "RUNS": RUNS}
    environment.globals.update(shared, **constants, ABI=ABI_MACROS, version=version("armlab"))
    return environment
