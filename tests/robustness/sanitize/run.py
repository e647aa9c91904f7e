"""Runs pytest on another build of the core, then looks for leaks. `make sanitize` starts it.

Usage: run.py EXTENSION [pytest's arguments], with the ASan runtime preloaded.
"""

import atexit
import ctypes
import gc
import importlib.util
import os
import sys

import pytest


def load_core(path):
    spec = importlib.util.spec_from_file_location("armlab._native._core", path)
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)


def main(extension, *arguments):
    # Programs that the tests start, such as the compiler, are not under test.
    del os.environ["LD_PRELOAD"]
    load_core(extension)
    # A sanitizer's report goes to descriptor 2, and would be lost if pytest had captured that.
    status = pytest.main(["--capture=sys", *arguments])
    gc.collect()
    # The search fails the process if it finds a leak. It must come before Python shuts down, which
    # leaves memory behind, and after the last frame has ended, since it cannot see what those hold.
    atexit.register(ctypes.CDLL(None)["__lsan_do_leak_check"])
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
