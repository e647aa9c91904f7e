"""Writes the sizes of the core's compiled sources, from which `plan.footprint` estimates code.

Give it CMake's folders of a release build for x86-64 and of one for AArch64:

    python tools/measure_code_sizes.py build/editable build/aarch64
"""

import json
import subprocess
import sys
from pathlib import Path

X86_SETS, ARM_SETS = ("portable", "avx2", "avx512", "avx512vnni"), ("neon", "neondot")
NEVER_EXPORTED = ("descriptor.c", "peak_loops.c")


def sizes_in(folder):
    objects = sorted(
        path
        for part in ("platform", "primitives", "runtime")
        for path in (folder / part).rglob("*.c.o")
        if path.stem not in NEVER_EXPORTED
    )
    lines = subprocess.check_output(["size", *objects], text=True).splitlines()[1:]
    return {
        path.relative_to(folder).with_suffix("").as_posix(): int(line.split()[0])
        for path, line in zip(objects, lines, strict=True)
    }


if __name__ == "__main__":
    x86, arm = (Path(each) / "CMakeFiles" for each in sys.argv[1:])
    sizes = {"": sizes_in(x86 / "armlab.dir")}
    for build, sets in ((x86, X86_SETS), (arm, ARM_SETS)):
        sizes |= {isa: sizes_in(build / f"kernels_{isa}.dir") for isa in sets}
    target = Path(__file__).parents[1] / "armlab/deploy/code_sizes.json"
    target.write_text(json.dumps(sizes, indent=1) + "\n")
