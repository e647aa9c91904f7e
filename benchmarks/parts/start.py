"""The time and the memory from a new process to a model's first result."""

import json
import os
import statistics
import subprocess
import sys

from benchmarks.section import Section
from benchmarks.settings import Settings
from benchmarks.subjects import model_paths

MODEL, PROCESSES = "mobilenet_v2_224_i8", 9
MOST_TIME, MOST_MEMORY = 3, 1.1  # as many times LiteRT's

PROGRAM = """
import json, sys, time, numpy as np, psutil
marks, process = [], psutil.Process()
def mark(): marks.append((time.perf_counter(), process.memory_info().rss))
mark()
{}
mark()
{}
mark()
print(json.dumps(np.diff(marks, axis=0).tolist()))
"""
SIDES = {
    "armlab": (
        "import armlab as al",
        "graph = al.load(sys.argv[1]); plan = al.compile(graph, threads=1)\n"
        "plan.run(*(np.zeros(each.shape, each.dtype) for each in plan.inputs.values()))",
    ),
    "LiteRT": (
        "from ai_edge_litert.interpreter import Interpreter",
        "model = Interpreter(sys.argv[1], num_threads=1); model.allocate_tensors(); model.invoke()",
    ),
}


def start_once(side: str, file: str) -> tuple[float, float, float]:
    """Seconds to import, seconds to the first result, and the bytes that the second part adds."""
    command = [sys.executable, "-c", PROGRAM.format(*SIDES[side]), file]
    # An installed package has its bytecode, and a checkout gets it in the first process.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    printed = subprocess.run(command, capture_output=True, check=True, env=environment).stdout
    (importing, _), (running, growth) = json.loads(printed)
    return importing, running, growth


def measure(section: Section, settings: Settings) -> None:
    file = model_paths(section, settings, [MODEL])[0]
    count = settings.count(PROCESSES, 1)
    section.say(f"""
        A new process, which has imported NumPy, imports the runtime. It then loads {file.stem},
        prepares it for one thread and runs it once. Its growth is that of its resident memory
        after the import. Each figure is the median of {count} processes. The targets are
        {MOST_TIME} times LiteRT's time to the first result, and {MOST_MEMORY} times its growth.
    """)
    tries = [{side: start_once(side, str(file)) for side in SIDES} for _ in range(count)]
    medians = {
        side: [statistics.median(each[side][column] for each in tries) for column in range(3)]
        for side in SIDES
    }
    section.table(
        ["Runtime", "Import (ms)", "First result (ms)", "Growth (MB)"],
        [
            [side, f"{importing * 1e3:.0f}", f"{running * 1e3:.0f}", f"{growth / 1e6:.1f}"]
            for side, (importing, running, growth) in medians.items()
        ],
    )
    _, time, growth = (ours / peer for ours, peer in zip(*medians.values(), strict=True))
    section.require(time <= MOST_TIME, f"the first result takes {time:.1f} times LiteRT's time")
    section.require(growth <= MOST_MEMORY, f"the process grows by {growth:.1f} times LiteRT's")
