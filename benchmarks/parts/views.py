"""How smooth the views are, in real JupyterLab."""

import numpy as np

from benchmarks.browser import Notebook, describe, open_notebook
from benchmarks.section import Section
from benchmarks.settings import Settings

ACTIONS = 40
MOST_TIMES_THE_PEER = 3

SETUP = """
import random, ipywidgets, armlab as al
from armlab import memory, ops

frame, rng = al.sample_image((1080, 1920)).numpy(), random.Random(0)
starts = [rng.randrange(300) for _ in range(500)]
blocks = [
    memory.Block(f"b{n}", 640 * rng.randrange(1, 200), at, at + rng.randrange(2, 30))
    for n, at in enumerate(starts)
]
graph = al.Graph()
value = graph.input("image", frame.shape)
for _ in range(50):
    value = ops.gaussian_blur(value)
graph.output("blurred", value)
button = ipywidgets.Button(description="0")
button.on_click(lambda _: setattr(button, "description", str(int(button.description) + 1)))
"""

MEASURE = """async (output, [target, watched, action, count]) => {
    const element = output.querySelector(target);
    const box = element.getBoundingClientRect();
    const text = (node) => node.value || node.textContent;
    const read = () => [...output.querySelectorAll(watched)].map(text).join();
    const frame = () => new Promise(requestAnimationFrame);
    const times = [];
    for (let number = 0; number < count; number++) {
        await frame();
        const [before, start] = [read(), performance.now()];
        const event = {bubbles: true, clientX: box.left + 70 + number * 33, clientY: box.top + 27};
        if (action === "click") element.click();
        else if (action === "hover") element.dispatchEvent(new PointerEvent("pointermove", event));
        else element.dispatchEvent(new KeyboardEvent("keydown", {...event, key: action}));
        do await frame(); while (read() === before && performance.now() < start + 5000);
        await frame();
        times.push(performance.now() - start);
    }
    return times;
}"""

BYTES = "al.Tensor.from_numpy(frame, layout='HWC').show()"
GRID, CHART = "[aria-label=Elements]", ".al-memory-chart .al-surface"
STEPS = (CHART, "[role=status]", "ArrowRight")
CASES = {
    "ipywidgets button (the peer)": ("button", "button", "button", "click"),
    "Bytes, 1080p RGB: hover": (BYTES, GRID, ".al-readout", "hover"),
    "Bytes, 1080p RGB: next page": (BYTES, GRID, ".al-axis input", "PageDown"),
    "Memory, 500 blocks: step": ("memory.plan(blocks, 'best_fit').show()", *STEPS),
    "Memory, 1080p run with Bytes open: step": (
        "view = al.compile(graph).show(frame)\nview.selection.tensor = 'gaussian_blur'\nview",
        *STEPS,
    ),
}


def time_action(notebook: Notebook, case: tuple[str, ...], count: int) -> list[float]:
    source, target, watched, action = case
    output = notebook.run(source).locator(".jp-OutputArea")
    element = output.locator(target)
    element.scroll_into_view_if_needed()
    if action == "PageDown":  # the first press only pins an element
        element.press(action)
    return output.evaluate(MEASURE, [target, watched, action, count])


def measure(section: Section, settings: Settings) -> None:
    count = settings.count(ACTIONS, 2)
    with open_notebook() as notebook:
        section.say(f"""
            {describe(notebook)} Each action is timed {count} times, from its input event until the
            frame after its result is drawn, so two frames (33 ms) is the least that it can take.
            The peer is an ipywidgets button whose Python callback changes its own text. The target
            is at most {MOST_TIMES_THE_PEER} times as long as the peer.
        """)
        notebook.set_width(1800)
        notebook.run(SETUP)
        times = {name: time_action(notebook, case, count) for name, case in CASES.items()}
    peer, rows = np.median(next(iter(times.values()))), []
    for name, each in times.items():
        median, slow = np.percentile(each, (50, 90))
        rows.append([name, f"{median:.0f}", f"{slow:.0f}", f"{median / peer:.2f}"])
        section.require(median <= MOST_TIMES_THE_PEER * peer, f'"{name}" takes {median:.0f} ms')
    section.table(["Action", "Median (ms)", "90th percentile (ms)", "Times as long"], rows)
