"""Runs the libFuzzer target of native/tests/fuzz again after each fault, until the time is spent.

Usage: run_plans.py PROGRAM CPU_SECONDS. `make fuzz` starts it.

The first input of each kind of fault stays in build/fuzz/plans/faults, with the sanitizer's report.
Give the input to PROGRAM to see the fault again.
"""

import re
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

FOLDER = Path("build/fuzz/plans")


def spent():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(program, seconds):
    corpus, faults, last, count = FOLDER / "corpus", FOLDER / "faults", FOLDER / "last", 0
    for folder in (corpus, faults):
        folder.mkdir(parents=True, exist_ok=True)
    # The target judges hangs itself, by CPU time.
    flags = "-max_len=72 -len_control=0 -timeout=1000000 -malloc_limit_mb=1000000000 "
    flags += f"-report_slow_units=1000000 -exact_artifact_path={last}"
    while (left := int(float(seconds) - spent())) > 0:
        limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (left, left + 9))
        done = subprocess.run(
            [program, corpus, *flags.split()], capture_output=True, text=True, preexec_fn=limit
        )
        count += int(["0", *re.findall(r"^#(\d+)", done.stderr, re.MULTILINE)][-1])
        if done.returncode != -signal.SIGXCPU:
            place = re.search(r"#\d+ \w+ in (\w+) \S*native/\S*/(\S+)", done.stderr)
            kind = re.sub(r"\W", "-", "-".join(place.groups()) if place else "unknown")
            last.replace(faults / kind)
            (faults / f"{kind}.txt").write_text(done.stderr[-8000:])
    found = [path for path in faults.iterdir() if not path.suffix]
    print(f"plans: {spent():.0f} CPU-seconds, {count:,} plans, {len(found)} kinds of fault")
    print(*found, sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
