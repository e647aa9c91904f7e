"""How quickly the Lab draws, in real JupyterLab: python benchmarks/drawing.py [slider|model]

slider: from a slider's input event until the frame after the preview has the new picture.
model: from the call that opens a file until the page shows the last layer, and then its picture.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

import armlab as al
from armlab import ops

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from browser.harness import Notebook, jupyterlab, open_page
from browser.lab_driver import LabDriver

NODES, MOST_SECONDS, TRIES = 400, 2, 3
MOVES, MOST_MILLISECONDS = 20, 100

EDGES = """
from armlab import ops
graph = al.Graph()
rgb = ops.convert_color(graph.input("frame", (1620, 1920)), "nv12", "rgb")
dx, dy = ops.sobel(ops.gaussian_blur(ops.convert_color(rgb, "rgb", "gray"), size=5))
graph.output("edges", ops.threshold(ops.magnitude(dx, dy), 60))
lab.graph = graph
"""

# The preview is watched through a small copy, which is quick to read back.
SLIDE = """async (root, [name, values]) => {
    const slider = root.querySelector(`[aria-label="${name} slider"]`);
    const copy = new OffscreenCanvas(64, 36).getContext("2d", {willReadFrequently: true});
    const read = () => {
        copy.drawImage(root.querySelector(".al-stage canvas"), 0, 0, 64, 36);
        return copy.getImageData(0, 0, 64, 36).data.join();
    };
    const frame = () => new Promise(requestAnimationFrame);
    const setValue = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set;
    const times = [];
    for (const value of values) {
        await new Promise((resolve) => setTimeout(resolve, 50));
        await frame();
        const [before, start] = [read(), performance.now()];
        setValue.call(slider, value);
        slider.dispatchEvent(new Event("input", {bubbles: true}));
        do await frame(); while (read() === before && performance.now() < start + 2000);
        await frame();
        times.push(performance.now() - start);
    }
    slider.dispatchEvent(new PointerEvent("pointerup", {bubbles: true}));
    return times;
}"""


def residual_network(last: str) -> al.Graph:
    graph, random = al.Graph(), np.random.default_rng(0)
    x = graph.input("x", (1, 28, 28, 16), "float32")
    for block in range(NODES // 4):
        weights = random.standard_normal((2, 16, 1, 1, 16), np.float32) / 16
        y = ops.conv2d(x, weights[0], activation="relu6")
        y = ops.depthwise_conv2d(y, random.standard_normal((1, 3, 3, 16), np.float32) / 3)
        x = ops.add(x, ops.conv2d(y, weights[1]), name=f"{last}{block}")
    graph.output("y", x)
    return graph


def measure(lab: LabDriver, last: str) -> tuple[float, float]:
    residual_network(last).save(lab.notebook.folder / "long.json")
    node, start = lab.node(f"{last}{NODES // 4 - 1}"), time.perf_counter()
    lab.notebook.evaluate("lab.load('long.json')")
    node.wait_for()
    drawn = time.perf_counter() - start
    expect(node.locator("canvas")).to_be_visible()
    pictured = time.perf_counter() - start
    lab.notebook.evaluate("bool(lab.plan)")
    lab.notebook.evaluate("lab._on_undo() or bool(lab.plan)")
    expect(lab.nodes).to_have_count(1)
    return drawn, pictured


def time_model(lab: LabDriver) -> bool:
    drawn, pictured = np.median([measure(lab, f"sum{n}_") for n in range(TRIES)], axis=0)
    print(f"{NODES} nodes: drawn in {drawn:.2f} s, with their pictures in {pictured:.2f} s")
    return bool(drawn < MOST_SECONDS)


def time_slider(lab: LabDriver) -> bool:
    """The blur's slider makes all that follows it run again, on the whole frame."""
    lab.notebook.run(EDGES)
    lab.view.scroll_into_view_if_needed()
    medians = []
    for node, name, values in (
        ("gaussian_blur", "size", [21, 3]),
        ("threshold", "threshold", [20, 120]),
    ):
        lab.select(node)
        lab.notebook.evaluate("bool(lab.plan)")
        expect(lab.picture).to_have_attribute("aria-label", f"Picture of {node}")
        times = lab.view.evaluate(SLIDE, [name, values * (MOVES // 2)])
        median, slow = np.percentile(times, (50, 90))
        print(f"1080p, {node}'s slider to preview: median {median:.0f} ms, 90th {slow:.0f} ms")
        medians.append(median)
    return bool(max(medians) < MOST_MILLISECONDS)


def main() -> int:
    cases = {"model": time_model, "slider": time_slider}
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab(Path(folder)) as server,
        open_page(server) as page,
    ):
        notebook = Notebook(page)
        lab = LabDriver.show(notebook)
        met = [cases[name](lab) for name in sys.argv[1:] or cases]
        notebook.close()
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
