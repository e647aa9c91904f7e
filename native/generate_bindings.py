"""Writes the cffi extension's source, with declarations read from the public headers."""

import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from cffi import FFI

HEADERS = Path(__file__).parent / "include" / "armlab"


def main(target: str) -> None:
    texts = {path.name: path.read_text() for path in sorted(HEADERS.glob("*.h"))}
    includes = {name: re.findall(r'#include "armlab/(.+)"', text) for name, text in texts.items()}
    ffi = FFI()
    for name in TopologicalSorter(includes).static_order():
        ffi.cdef(re.sub(r"(?m)^#.*$", "", texts[name]))
    ffi.cdef("void al_python_extend(unsigned long main_thread_ident);")
    source = "".join(f'#include "armlab/{name}"\n' for name in texts)
    ffi.set_source("armlab._native._core", source + '#include "../python/module.c"\n')
    ffi.emit_c_code(target)


if __name__ == "__main__":
    main(sys.argv[1])
