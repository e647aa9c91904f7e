"""How often the live profile updates while other cells run, in real JupyterLab."""

from playwright.sync_api import expect

from benchmarks.browser import Notebook, open_notebook
from benchmarks.section import Section
from benchmarks.settings import Settings

SECONDS, LEAST_UPDATES = 2, 20

SETUP = """
import time, numpy as np, armlab as al
from armlab import ops

edges = al.Graph()
gray = ops.convert_color(edges.input("image", (1080, 1920, 3)), "rgb", "gray")
edges.output("edges", ops.threshold(ops.magnitude(*ops.sobel(ops.gaussian_blur(gray))), 60))
"""
GRAPHS = {
    "A 1080p edge pipeline": "edges",
    "MobileNetV2, int8": "al.sample_model('mobilenet_v2_random_int8')",
}
CELLS = {
    "Sleeps": "time.sleep(0.01)",
    "Sorts in NumPy": "np.sort(np.random.rand(10**6))",
    "Loops in Python": "pass",
}

COUNT = """async (bar, source) => {
    let [updates, shown, running] = [0, bar.textContent, true];
    const start = performance.now();
    const request = panel.sessionContext.session.kernel.requestExecute({code: source});
    request.done.then(() => { running = false; });
    while (running) {
        await new Promise(requestAnimationFrame);
        updates += bar.textContent !== shown;
        shown = bar.textContent;
    }
    return 1000 * updates / (performance.now() - start);
}"""


def update_rates(notebook: Notebook, graph: str, seconds: float) -> list[float]:
    lab = notebook.show(f"lab = al.Lab({graph})\nlab")
    lab.get_by_role("button", name="Live").click()
    profile = lab.locator(".al-profile")
    profile.scroll_into_view_if_needed()
    expect(profile.locator("[aria-busy=false]")).to_have_count(4)
    loop = f"end = time.monotonic() + {seconds}\nwhile time.monotonic() < end: "
    rates = [profile.locator(".al-bar").evaluate(COUNT, loop + work) for work in CELLS.values()]
    notebook.run("lab.close()")
    return rates


def measure(section: Section, settings: Settings) -> None:
    section.say(f"""
        These are the frames a second in which the Profile view shows new runs, while Live is on and
        another cell keeps the kernel busy. The target is at least {LEAST_UPDATES}.
    """)
    seconds = settings.seconds(SECONDS)
    with open_notebook() as notebook:
        notebook.run(SETUP)
        rates = {name: update_rates(notebook, graph, seconds) for name, graph in GRAPHS.items()}
    rows = [[name, *(f"{rate:.1f}" for rate in each)] for name, each in rates.items()]
    section.table(["Beside a cell that", *CELLS], rows)
    least = min(map(min, rates.values()))
    section.require(least >= LEAST_UPDATES, f"Live falls to {least:.1f} updates a second")
