"""How smooth the views are, in real JupyterLab in Chromium: python benchmarks/views.py

Each action is timed in the page, from the input event until the frame after its result is drawn.
The peer, timed alike, is an ipywidgets button whose Python callback changes its own text.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from browser.harness import Notebook, jupyterlab, open_page

ACTIONS = 40
MOST_TIMES_THE_PEER = 3

SETUP = """
import random, ipywidgets, armlab as al
from armlab import memory, ops
from armlab.formats.scene import draw_scene

frame, rng = draw_scene(1080, 1920), random.Random(0)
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


def measure(notebook: Notebook, source: str, target: str, watched: str, action: str) -> list[float]:
    output = notebook.run(source).locator(".jp-OutputArea")
    element = output.locator(target)
    element.scroll_into_view_if_needed()
    if action == "PageDown":  # the first press only pins an element
        element.press(action)
    times: list[float] = output.evaluate(MEASURE, [target, watched, action, ACTIONS])
    return times


def main() -> int:
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab(Path(folder)) as server,
        open_page(server) as page,
    ):
        notebook = Notebook(page)
        notebook.set_width(1800)
        notebook.run(SETUP)
        results = {name: measure(notebook, *case) for name, case in CASES.items()}
        notebook.close()
    medians = [float(np.median(times)) for times in results.values()]
    print(f"{'':42}median   90th   × peer")
    for (name, times), median in zip(results.items(), medians, strict=True):
        slow, ratio = np.percentile(times, 90), median / medians[0]
        print(f"{name:42}{median:3.0f} ms {slow:3.0f} ms {ratio:6.2f}")
    return int(max(medians) > MOST_TIMES_THE_PEER * medians[0])


if __name__ == "__main__":
    sys.exit(main())
