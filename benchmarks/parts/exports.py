"""An exported program beside `plan.run`: its speed, and how soon it is ready."""

import os
import shlex
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import armlab as al
from benchmarks.section import Section, threads
from benchmarks.settings import Settings
from benchmarks.subjects import inputs_for, model_graphs
from benchmarks.timing import ROUNDS, burst

MODELS = ("mobilenet_v2_224_i8", "mobilenet_v1_025_224_f32", "vww_i8")
MOST_SLOWDOWN, MOST_SECONDS_TO_BE_READY = 1.05, 0.005
# Takes a file of inputs and the seconds to run for. Says when it is ready, then each run's time.
PROGRAM = r"""
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "model.h"

static _Alignas(MODEL_ALIGNMENT) unsigned char memory[MODEL_MEMORY_BYTES];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(int count, char **arguments) {
  if (count != 3 || model_init(memory)) return 1;
  puts("ready"), fflush(stdout);
  FILE *inputs = fopen(arguments[1], "rb");
  const double end = now() + atof(arguments[2]);
  for (int runs = 0; runs < 2 || now() < end; runs++) {
    rewind(inputs);
    for (int i = 0; i < MODEL_INPUTS; i++)
      if (!fread(model_input(memory, i), model_input_bytes(i), 1, inputs)) return 1;
    const double start = now();
    if (model_run(memory)) return 1;
    printf("%.9f\n", now() - start);
  }
}
"""


def build(plan: al.Plan, folder: Path) -> Path:
    plan.export(folder)
    (folder / "example/main.c").write_text(PROGRAM)
    flags = (folder / "compile_flags.txt").read_text().split()
    compiler = [*shlex.split(os.environ.get("CC", "cc")), *flags, f"-I{folder}"]
    sources, program = list(folder.rglob("*.c")), folder / "program"
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        commands = ([*compiler, "-c", str(each), "-o", f"{each}.o"] for each in sources)
        list(pool.map(subprocess.check_call, commands))
    subprocess.check_call([*compiler, *(f"{each}.o" for each in sources), "-lm", "-o", program])
    return program


def start(program: Path, inputs: Path, seconds: float) -> tuple[float, float, float]:
    """The seconds until it is ready, of its first run, and of its median run."""
    started = time.perf_counter()
    with subprocess.Popen([program, inputs, str(seconds)], stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline() == b"ready\n"
        ready = time.perf_counter() - started
        first, *others = map(float, process.stdout)
    return ready, first, statistics.median(others)


def medians(plan: al.Plan, seconds: float) -> list[float]:
    """Those of `start`, and then that of `plan.run`, over alternating bursts."""
    inputs, length = inputs_for(plan), seconds / (2 * ROUNDS)
    with tempfile.TemporaryDirectory() as folder:
        program, file = build(plan, Path(folder)), Path(folder, "inputs")
        file.write_bytes(b"".join(each.tobytes() for each in inputs))
        rounds = [
            (*start(program, file, length), burst(lambda: plan.run(*inputs), length))
            for _ in range(ROUNDS)
        ]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]


def measure(section: Section, settings: Settings) -> None:
    section.say(f"""
        Each plan is exported for this machine, and built with the export's own flags. The program
        is ready when `model_init` has returned, counted from the call that starts its process. Its
        first run also reads the weights' pages in. The targets are that a run takes at most
        {MOST_SLOWDOWN} times as long as `plan.run`, and that the program is ready within
        {MOST_SECONDS_TO_BE_READY * 1e3:g} ms.
    """)
    graphs, rows = model_graphs(section, settings, MODELS), []
    jobs = [(name, count) for name in graphs for count in settings.threads]
    for name, count in jobs[: settings.count(len(jobs), 1)]:
        times = medians(al.compile(graphs[name], threads=count), settings.seconds(2))
        ready, _, exported, in_python = times
        rows.append(
            [name, count, *(f"{1e3 * x:.2f}" for x in times), f"{exported / in_python:.2f}"]
        )
        job = f"the export of {name} on {threads(count)}"
        section.require(exported <= MOST_SLOWDOWN * in_python, f"{job} is slower than `plan.run`")
        section.require(ready <= MOST_SECONDS_TO_BE_READY, f"{job} is not ready in time")
    times_of = ["Ready (ms)", "First run (ms)", "Later runs (ms)", "`plan.run` (ms)"]
    section.table(["Model", "Threads", *times_of, "Times as long"], rows)
