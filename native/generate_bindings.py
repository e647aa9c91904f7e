"""Writes the cffi extension's source, with declarations read from the public headers."""

import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from cffi import FFI

NATIVE = Path(__file__).parent


def main(target: str) -> None:
    public = {f"armlab/{path.name}": path for path in sorted(NATIVE.glob("include/armlab/*.h"))}
    definitions = sorted(NATIVE.glob("primitives/*/*/definition.h"))
    paths = public | {path.relative_to(NATIVE).as_posix(): path for path in definitions}
    texts = {name: path.read_text() for name, path in paths.items()}
    includes = {name: re.findall(r'#include "(.+)"', text) for name, text in texts.items()}
    ffi = FFI()
    for name in TopologicalSorter(includes).static_order():
        ffi.cdef(re.sub(r"(?m)^#(.*\\\n)*.*$", "", texts[name]))
    ffi.cdef("void al_python_extend(unsigned long main_thread_ident);")
    source = "".join(f'#include "{name}"\n' for name in texts)
    ffi.set_source("armlab._native._core", source + '#include "../python/module.c"\n')
    ffi.emit_c_code(target)


if __name__ == "__main__":
    main(sys.argv[1])
