"""Fuzzes models or pipeline files under atheris, which keeps the files that reach new code.

Usage: run_files.py models|onnx|pipelines CPU_SECONDS. `make fuzz` starts it.

It goes on after a fault, and leaves the first file of each kind, with its traceback, in
build/fuzz/KIND/faults. A hang is judged by CPU time, so a busy machine makes none.
"""

import faulthandler
import gc
import os
import random
import resource
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path
from types import FunctionType

import atheris
from robustness.fuzz.file_targets import TARGETS, try_file

import armlab.formats.tflite.importer  # noqa: F401

GUIDING = ("armlab.formats", "armlab.graph", "armlab.ops", "armlab.compiler")
HANG_SECONDS = 5
MEMORY_BYTES = 4 << 30


class Hang(BaseException):
    pass


def instrument():
    """The hook that atheris puts on imports misses an editable install."""
    for each in gc.get_objects():
        if isinstance(each, FunctionType) and str(each.__module__).startswith(GUIDING):
            atheris.instrument_func(each)


def raise_hang(*_):
    raise Hang


def keep_fault(folder, data, error):
    ours = [f for f in traceback.extract_tb(error.__traceback__) if "/tests/" not in f.filename]
    place = next((f for f in reversed(ours) if "/armlab/" in f.filename), None)
    kind = f"{Path(place.filename).stem}-{place.name}" if place else "saving"
    path = folder / "".join(c if c.isalnum() else "-" for c in f"{type(error).__name__}-{kind}")
    if not path.exists():
        path.write_bytes(data)
        path.with_suffix(".txt").write_text(
            "".join(traceback.format_exception(error)), errors="replace"
        )


def work(kind, seeds, folder, seconds):
    """Runs until the time is spent, or until native code crashes or hangs."""
    _, damage, name = TARGETS[kind]
    reached = Counter()

    def test(data):
        if time.process_time() > seconds:
            print(f"{kind}: {reached.total():,} files, {dict(reached)}", flush=True)
            os._exit(0)
        (folder / "current").write_bytes(data)
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        signal.setitimer(signal.ITIMER_VIRTUAL, 2 * HANG_SECONDS)  # Python's handler has to wait
        try:
            reached[try_file(data, name)] += 1
        except (Exception, Hang) as error:
            reached["faults"] += 1
            keep_fault(folder / "faults", data, error)

    def mutate(data, most, seed):
        generator = random.Random(seed)
        data = data if generator.randrange(3) else generator.choice(seeds)
        try:
            return damage(data, generator, seeds)[:most]
        except Hang:  # a damaged length has kept the schema's binding busy
            return data

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    faulthandler.enable()
    faulthandler.register(signal.SIGVTALRM, chain=True)
    signal.signal(signal.SIGPROF, raise_hang)
    flags = "-max_len=65536 -timeout=1000000 -rss_limit_mb=0 -reduce_inputs=0 -handle_segv=0"
    flags += " -report_slow_units=1000000"
    atheris.Setup(["", str(folder / "corpus"), *flags.split()], test, custom_mutator=mutate)
    atheris.Fuzz()


def main(kind, seconds):
    folder, seeds, spent = Path("build/fuzz", kind), list(TARGETS[kind][0]()), 0
    for part in ("corpus", "faults"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    instrument()
    while spent < float(seconds):
        if not (worker := os.fork()):
            work(kind, seeds, folder, float(seconds) - spent)
        _, status, usage = os.wait4(worker, 0)
        spent += usage.ru_utime + usage.ru_stime
        if status:
            (folder / "current").rename(folder / "faults" / f"died-{status}-at-{spent:.0f}s")
    faults = [path for path in (folder / "faults").iterdir() if not path.suffix]
    print(f"{kind}: {spent:.0f} CPU-seconds, {len(faults)} kinds of fault", *faults, sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
