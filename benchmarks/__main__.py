"""Measures armlab beside the peers that are installed, and prints the results as Markdown.

With no arguments it runs every part and writes docs/performance.md. A part that fails or misses a
target does not stop the others, but makes the exit status 1.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from benchmarks import page
from benchmarks.catalogue import PARTS, run_in_new_process
from benchmarks.settings import Settings

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"


def parse(words: list[str]) -> tuple[list[str], Settings]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    add("--models", nargs="+", type=Path, help=".tflite files to use in place of the usual ones")
    add("--problems", nargs="+", type=Path, help="CSV files of packing problems, for `planners`")
    add(
        "--only", nargs="+", help="run only the image jobs and layers whose names hold one of these"
    )
    add("--threads", nargs="+", type=int, help="thread counts; by default 1 and 2")
    add("--size", nargs=2, type=int, metavar=("HEIGHT", "WIDTH"), help="of the images")
    add("--effort", type=float, help="multiplies the time that each measurement gets")
    add("--trial", action="store_true", help="only check that the parts work, with tiny counts")
    options = vars(parser.parse_args(words))
    names = options.pop("parts")
    if unknown := [name for name in names if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}; choose from {', '.join(PARTS)}")
    given = {name: value for name, value in options.items() if value is not None}
    return names or list(PARTS), Settings(**given)


def main(words: list[str]) -> int:
    names, settings = parse(words)
    # The tests' settings, which would have PoCL skip its optimisations.
    for variable in ("POCL_WORK_GROUP_METHOD", "POCL_WORK_GROUP_SPECIALIZATION"):
        os.environ.pop(variable, None)
    machine, sections = page.describe_machine(), []
    for name in names:
        start = time.monotonic()
        sections.append(run_in_new_process(name, settings))
        print(sections[-1].markdown(), flush=True)
        print(f"({name} took {time.monotonic() - start:.0f} s)\n", file=sys.stderr)
    print(page.summary(sections))
    if not words:
        PAGE.write_text(page.whole(machine, sections), "utf-8")
        print(f"Wrote {PAGE}.")
    return int(any(section.misses or section.failure for section in sections))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
