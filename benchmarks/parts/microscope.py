"""How soon the microscope shows a kernel, and how quickly it steps, in real JupyterLab."""

import time

import numpy as np

from benchmarks.browser import describe, open_notebook
from benchmarks.parts.views import MEASURE
from benchmarks.section import Section
from benchmarks.settings import Settings

STEPS = 40
MOST_SECONDS_TO_A_PICTURE, MOST_MILLISECONDS_IN_A_STEP = 2, 50

SETUP = """
import numpy as np, armlab as al
from armlab import ops
from armlab.microscope.source_lines import source_lines_of

def gray(size):
    photo, graph = al.sample_image(size).numpy(), al.Graph()
    graph.output("gray", ops.convert_color(graph.input("photo", photo.shape), "rgb", "gray"))
    return al.compile(graph, target="cortex-a76"), photo, 0

def layer(node):
    plan = al.compile(al.sample_model("mobilenet_v2_random_int8"), target="cortex-a76")
    (info,) = plan.inputs.values()
    return plan, np.ones(info.shape, info.dtype), node
"""
CASES = {
    "RGB to gray, 640 × 480": "gray((480, 640))",
    "RGB to gray, 1080p": "gray((1080, 1920))",
    "int8 MobileNetV2, block 1": "layer('block_1/project')",
    "int8 MobileNetV2, block 16": "layer('block_16/project')",
}


def measure(section: Section, settings: Settings) -> None:
    count, rows = settings.count(STEPS, 2), []
    with open_notebook() as notebook:
        section.say(f"""
            {describe(notebook)} The first picture is timed from the start of a cell that calls
            `plan.examine(...).show()` until the lanes are drawn, with the build on disk. That
            includes the steps before the examined one. A step is timed {count} times, from its key
            until the frame after its result is drawn, so two frames (33 ms) is the least that it
            can take. The targets are {MOST_SECONDS_TO_A_PICTURE} s and
            {MOST_MILLISECONDS_IN_A_STEP} ms.
        """)
        notebook.run(SETUP)
        for name, source in list(CASES.items())[: settings.count(len(CASES), 1)]:
            notebook.run(f"plan, x, step = {source}\nplan.examine(x, step=step)")
            notebook.run("source_lines_of.cache_clear()")
            started = time.perf_counter()
            output = notebook.run("run = plan.examine(x, step=step)\nrun.show()")
            output.locator(".al-scope-lane").first.wait_for()
            seconds = time.perf_counter() - started
            output.locator(".al-scope").scroll_into_view_if_needed()
            keys = [".al-scope", "[aria-label=Position]", "ArrowRight", count]
            step = np.median(output.evaluate(MEASURE, keys))
            instructions = notebook.evaluate("len(run.instructions)")
            rows.append([name, f"{instructions:,}", f"{seconds:.2f}", f"{step:.0f}"])
            section.require(seconds <= MOST_SECONDS_TO_A_PICTURE, f'"{name}" takes {seconds:.1f} s')
            section.require(
                round(step) <= MOST_MILLISECONDS_IN_A_STEP, f'"{name}" steps in {step:.0f} ms'
            )
    section.table(["Step", "Instructions", "First picture (s)", "Median step (ms)"], rows)
