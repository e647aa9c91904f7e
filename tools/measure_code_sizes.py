"""Measures the code and the stack of every kernel, from which `plan.footprint` counts an export's.

It compiles what an export would, with the same flags, so run `make install` first. Name the
architectures to measure again, or none for all. Each needs its GCC, and the last two also clang-19:

    python tools/measure_code_sizes.py armv7e-m armv8.1-m
"""

import functools
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

import armlab as al
from armlab.deploy.flags import bases_of, compile_flags
from armlab.deploy.sources import (
    Kernel,
    Unit,
    copy_sources,
    installed_sources,
    run_functions,
    units_for,
)
from armlab.targets.target import MICROCONTROLLER_ISAS

OUTPUT = Path(__file__).parents[1] / "armlab/deploy/code_sizes.json"
CCACHE = ["ccache"] if shutil.which("ccache") else []
CLANG = ["clang-19", "--target=arm-none-eabi", "-isystem", "/usr/include/newlib"]
GLUE_BYTES = 600  # the export's own file, which differs from plan to plan
# The compiler's prefix, a target for its flags, and the instruction sets. Plans for x86-64 use AVX2
# beside AVX-512, and a set that only extends another has convolutions alone.
ARCHITECTURES = {
    "x86-64": ("x86_64-linux-gnu-", "host", ["avx2", "avx512", "avx512vnni"]),
    "armv8-a": ("aarch64-linux-gnu-", "cortex-a76", ["neon", "neonfp16", "neondot"]),
    "armv7-a": ("arm-linux-gnueabihf-", "cortex-a7", ["neon"]),
    "armv7e-m": ("arm-none-eabi-", "cortex-m4", ["portable", "dsp"]),
    "armv8.1-m": ("arm-none-eabi-", "cortex-m55", ["portable", "helium"]),
}


def kernels_of(isa, preprocess):
    """A table may have entries that the set's macros leave out."""
    file = "reference" if isa == "reference" else "kernels"
    pattern = r"cortex_m/(?!planning)(\w+)" if isa in MICROCONTROLLER_ISAS else f"({file})"
    for path in installed_sources():
        found = re.fullmatch(rf"primitives/\w+/(\w+)/{pattern}\.c", path)
        if not found or (bases_of(isa) and found[1] != "convolution"):
            continue
        if isa in MICROCONTROLLER_ISAS:
            yield Kernel(found[1], isa, found[2])
            continue
        has_conditions = "#if" in installed_sources()[path]
        text = preprocess(path, isa) if has_conditions else installed_sources()[path]
        yield from (Kernel(found[1], isa, n) for n in run_functions(path) if f'"{n}"' in text)


def write_sources(folder, units):
    files = copy_sources("m", units, "")
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return [path for path in files if path.endswith(".c")]


class Sections:
    """The functions and constants of some objects, and which of them refer to which."""

    def __init__(self, objects):
        self.bytes, self.frames, self.globals, self.refers = {}, {}, {}, defaultdict(set)
        for path in objects:
            with path.open("rb") as file:
                self._read(path, ELFFile(file))

    def _read(self, path, elf):
        frames = Counter()
        for line in path.with_suffix(".su").read_text().splitlines():
            place, size, _ = line.split("\t")
            function = place.rpartition(":")[2].partition(".")[0]
            frames[function] = max(frames[function], int(size))
        targets = []
        for symbol in elf.get_section_by_name(".symtab").iter_symbols():
            section = symbol["st_shndx"]
            targets.append(symbol.name if section == "SHN_UNDEF" else (path, section))
            if section != "SHN_UNDEF" and symbol["st_info"]["bind"] != "STB_LOCAL":
                self.globals[symbol.name] = path, section
            if symbol["st_info"]["type"] == "STT_FUNC":
                self.frames[path, section] = frames[symbol.name.partition(".")[0]]
        word, shift = ("<u8", 32) if elf.elfclass == 64 else ("<u4", 8)
        for index, section in enumerate(elf.iter_sections()):
            if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_type"] != "SHT_NOBITS":
                self.bytes[path, index] = section["sh_size"]
            if section["sh_type"] in ("SHT_REL", "SHT_RELA"):
                words = np.frombuffer(section.data(), word)
                numbers = words[1 :: section["sh_entsize"] // words.itemsize] >> shift
                self.refers[path, section["sh_info"]] |= {targets[n] for n in set(numbers.tolist())}

    def next_to(self, section):
        found = {self.globals.get(each, each) for each in self.refers[section]}
        return (found & self.bytes.keys()) - {section}

    def reached(self, *symbols):
        found = [self.globals[each] for each in symbols]
        for section in found:
            found += self.next_to(section).difference(found)
        return set(found)

    def depth(self, symbol):
        """Whatever takes a function's address is taken to call it."""
        above = set()

        @functools.cache
        def below(section):
            above.add(section)
            deepest = max(map(below, self.next_to(section) - above), default=0)
            above.discard(section)
            return self.frames.get(section, 0) + deepest

        return below(self.globals[symbol])


def measure(prefix, target, isas, folder):
    def gcc(isa, *arguments, compiler=(f"{prefix}gcc",)):
        chosen = al.Target(target)
        if chosen.is_host:
            vars(chosen)["isa"] = isa
        command = [*CCACHE, *compiler, *compile_flags(chosen, 1), "-I.", *arguments]
        return subprocess.check_output(command, cwd=folder, text=True)

    def preprocess(path, isa):
        unit = Unit(path, "" if isa == "reference" else isa)
        return gcc(isa, "-E", *write_sources(folder, {unit: []}))

    def build(path, **compiler):
        isa = next((each for each in isas if path.endswith(f"_{each}.c")), isas[0])
        gcc(isa, "-fstack-usage", "-c", path, "-o", f"{path}.o", **compiler)
        return folder / f"{path}.o"

    kernels = [each for isa in ("reference", *isas) for each in kernels_of(isa, preprocess)]
    with ThreadPoolExecutor(2) as threads:
        paths = write_sources(folder, units_for(kernels, 1))
        builds = [Sections(threads.map(build, paths))]
        if al.Target(target).is_microcontroller:  # the mean of their code, and the deeper stack
            builds.append(Sections(threads.map(functools.partial(build, compiler=CLANG), paths)))
    symbols = {f"{each.name}_{each.isa}": f"m_{each.symbol}" for each in kernels}
    code = sum((code_by_users(each, symbols) for each in builds), Counter())
    return {
        "runtime": GLUE_BYTES + code.pop("") // len(builds),
        "code": {users: size // len(builds) for users, size in sorted(code.items())},
        "stack": {name: max(each.depth(at) for each in builds) for name, at in symbols.items()},
    }


def code_by_users(sections, symbols):
    """The runtime's own has no users."""
    runtime = sections.reached("m_al_plan_load", "m_al_plan_run_counted")
    users, code = {section: [] for section in runtime}, Counter()
    for name, symbol in symbols.items():
        for section in sections.reached(symbol) - runtime:
            users.setdefault(section, []).append(name)
    for section, names in users.items():
        code[" ".join(names)] += sections.bytes[section]
    return code


if __name__ == "__main__":
    sizes = json.loads(OUTPUT.read_text())
    for architecture in sys.argv[1:] or ARCHITECTURES:
        with tempfile.TemporaryDirectory() as scratch:
            sizes[architecture] = measure(*ARCHITECTURES[architecture], Path(scratch))
        kept = {name: sizes[name] for name in ARCHITECTURES if name in sizes}
        OUTPUT.write_text(json.dumps(kept, indent=1) + "\n")
