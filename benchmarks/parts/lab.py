"""How quickly the Lab draws, in real JupyterLab."""

import time

import numpy as np
from playwright.sync_api import expect

import armlab as al
from armlab import ops
from benchmarks.browser import LabDriver, describe, open_notebook
from benchmarks.section import Section
from benchmarks.settings import Settings

NODES, MOST_SECONDS, TRIES = 400, 2, 3
MOVES, MOST_MILLISECONDS = 20, 50
TARGETS, MOST_SECONDS_FOR_A_TARGET = ("raspberry-pi-5", "cortex-a72", "cortex-a55", "cortex-a7"), 1
SLIDERS = [("gaussian_blur", "size", [21, 3]), ("threshold", "threshold", [20, 120])]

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


def residual_network(last: str, nodes: int) -> al.Graph:
    graph, random = al.Graph(), np.random.default_rng(0)
    x = graph.input("x", (1, 28, 28, 16), "float32")
    for block in range(nodes // 4):
        weights = random.standard_normal((2, 16, 1, 1, 16), np.float32) / 16
        y = ops.conv2d(x, weights[0], activation="relu6")
        y = ops.depthwise_conv2d(y, random.standard_normal((1, 3, 3, 16), np.float32) / 3)
        x = ops.add(x, ops.conv2d(y, weights[1]), name=f"{last}{block}")
    graph.output("y", x)
    return graph


def open_network(lab: LabDriver, last: str, nodes: int) -> tuple[float, float]:
    """Seconds until the page shows the last layer, and until it shows that layer's picture."""
    residual_network(last, nodes).save(lab.notebook.folder / "long.json")
    node, start = lab.node(f"{last}{nodes // 4 - 1}"), time.perf_counter()
    lab.notebook.evaluate("lab.load('long.json')")
    node.wait_for()
    drawn = time.perf_counter() - start
    node.locator("canvas").wait_for()
    pictured = time.perf_counter() - start
    lab.notebook.evaluate("bool(lab.plan)")
    lab.button("Undo").click()
    expect(lab.nodes).to_have_count(1)
    lab.notebook.evaluate("bool(lab.plan)")
    return drawn, pictured


def time_network(section: Section, lab: LabDriver, settings: Settings) -> None:
    nodes, tries = settings.count(NODES, 8), range(settings.count(TRIES, 1))
    drawn, pictured = np.median([open_network(lab, f"sum{n}_", nodes) for n in tries], axis=0)
    section.say(f"""
        A residual network of {nodes} nodes is drawn {drawn:.1f} s after its file is opened, and has
        its pictures after {pictured:.1f} s. The target for drawing it is {MOST_SECONDS} s.
    """)
    section.require(drawn < MOST_SECONDS, f"{nodes} nodes take {drawn:.1f} s to draw")


def time_sliders(section: Section, lab: LabDriver, settings: Settings) -> None:
    section.say(f"""
        This is the time from moving a slider until the frame after the preview has its new picture,
        in a pipeline from a 1080p NV12 frame to its edges. Everything after the slider's node runs
        again on the whole frame. The target for the median is {MOST_MILLISECONDS} ms.
    """)
    lab.notebook.run(EDGES)
    lab.view.scroll_into_view_if_needed()
    rows = []
    for node, name, values in SLIDERS:
        lab.select(node)
        lab.notebook.evaluate("bool(lab.plan)")
        expect(lab.picture).to_have_attribute("aria-label", f"Picture of {node}")
        times = lab.view.evaluate(SLIDE, [name, values * settings.count(MOVES // 2, 1)])
        median, slow = np.percentile(times, (50, 90))
        rows.append([f"The `{name}` of `{node}`", f"{median:.0f}", f"{slow:.0f}"])
        section.require(median < MOST_MILLISECONDS, f"the slider of `{node}` takes {median:.0f} ms")
    section.table(["Slider", "Median (ms)", "90th percentile (ms)"], rows)


def time_targets(section: Section, lab: LabDriver, settings: Settings) -> None:
    model = "digits_int8" if settings.trial else "mobilenet_v2_random_int8"
    lab.notebook.run(f"lab.graph = al.sample_model({model!r})")
    lab.notebook.evaluate("bool(lab.plan)")
    lab.view.scroll_into_view_if_needed()
    times = []
    for target in TARGETS[: settings.count(len(TARGETS), 1)]:
        start = time.perf_counter()
        lab.view.get_by_label("Compile for").select_option(label=target)
        lab.view.get_by_text(f"This is the layout for {target}.").wait_for()
        times.append(time.perf_counter() - start)
    section.say(f"""
        With int8 MobileNetV2, Memory shows another target's plan at most {max(times):.2f} s after
        that is chosen, over {len(times)} changes. The target is {MOST_SECONDS_FOR_A_TARGET} s.
    """)
    section.require(max(times) < MOST_SECONDS_FOR_A_TARGET, "a change of target is too slow")


def measure(section: Section, settings: Settings) -> None:
    with open_notebook() as notebook:
        section.say(describe(notebook))
        lab = LabDriver.show(notebook)
        time_network(section, lab, settings)
        time_sliders(section, lab, settings)
        time_targets(section, lab, settings)
