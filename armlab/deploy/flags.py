"""An export's compiler flags. Those of instruction sets are read from the core's own build."""

import re
from functools import cache
from importlib.resources import files

from armlab.targets.target import CORTEX_A7, Target

_COMMON = ("-std=c11", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math")
_CORE_FLAGS = {
    CORTEX_A7: ("-mcpu=cortex-a7", "-mfpu=neon-vfpv4", "-mfloat-abi=hard"),
    "cortex-m4": ("-mthumb", "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"),
    # Some have no double precision, and no kernel needs it.
    "cortex-m7": ("-mthumb", "-mcpu=cortex-m7", "-mfpu=fpv5-sp-d16", "-mfloat-abi=hard"),
    "cortex-m55": ("-mthumb", "-mcpu=cortex-m55", "-mfloat-abi=hard"),
}


def compile_flags(target: Target, threads: int) -> list[str]:
    own = _setting(f"{target.isa}_export_flags") or _setting(f"{target.isa}_flags")
    level = "-O2" if target.is_microcontroller else "-O3"  # flash is scarce
    sections = "-ffunction-sections", "-fdata-sections"
    flags = [level, *_COMMON, *sections, *_CORE_FLAGS.get(target.core, own)]
    return flags + ["-pthread"] * (threads > 1)


def bases_of(isa: str) -> list[str]:
    """The sets that `isa` extends, the most basic first."""
    return _setting(f"{isa}_extends")


def gcc_tuning(path: str) -> str:
    """One list of flags must serve GCC and Clang, so a source has GCC's own as pragmas."""
    text = ""
    for architecture, pattern, *options in _calls("tune_gcc"):
        if re.search(pattern, path):
            only = f" && defined(__{architecture}__)" * (architecture != "any")
            text += f"#if defined(__GNUC__) && !defined(__clang__){only}\n"
            text += "".join(map(_pragma, options)) + "#endif\n"
    return text


def _pragma(option: str) -> str:
    if option.startswith("-m"):
        return f'#pragma GCC target("{option[2:]}")\n'
    return f'#pragma GCC optimize("{option[2:]}", "fp-contract=off")\n'


def _setting(name: str) -> list[str]:
    return next((values for variable, *values in _calls("set") if variable == name), [])


@cache
def _calls(command: str) -> list[list[str]]:
    text = (files("armlab") / "sources/primitives/flags.cmake").read_text("utf-8")
    return [each.split() for each in re.findall(rf"^{command}\((.*)\)$", text, re.MULTILINE)]
