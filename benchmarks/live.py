"""How often the live profile updates while other cells run: python benchmarks/live.py

In real JupyterLab in Chromium, it counts the frames that show new runs.
"""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from browser.harness import Notebook, jupyterlab, open_page

SECONDS, LEAST_UPDATES = 2, 10

SETUP = """
import time, numpy as np, armlab as al
from armlab import ops

edges = al.Graph()
gray = ops.convert_color(edges.input("image", (1080, 1920, 3)), "rgb", "gray")
edges.output("edges", ops.threshold(ops.magnitude(*ops.sobel(ops.gaussian_blur(gray))), 60))
"""
GRAPHS = {"1080p edges": "edges", "MobileNetV2": "al.sample_model('mobilenet_v2_random_int8')"}
CELLS = {"sleep": "time.sleep(0.01)", "NumPy": "np.sort(np.random.rand(10**6))", "Python": "pass"}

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


def measure(notebook: Notebook, graph: str) -> list[float]:
    lab = notebook.show(f"lab = al.Lab({graph})\nlab")
    lab.get_by_role("button", name="Live").click()
    profile = lab.locator(".al-profile")
    profile.scroll_into_view_if_needed()
    expect(profile.locator("[aria-busy=false]")).to_have_count(4)
    loop = f"end = time.monotonic() + {SECONDS}\nwhile time.monotonic() < end: "
    rates = [profile.locator(".al-bar").evaluate(COUNT, loop + work) for work in CELLS.values()]
    notebook.run("lab.close()")
    return rates


def main() -> int:
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab(Path(folder)) as server,
        open_page(server) as page,
    ):
        notebook = Notebook(page)
        notebook.run(SETUP)
        results = {name: measure(notebook, graph) for name, graph in GRAPHS.items()}
        notebook.close()
    print(f"{'Updates a second, beside a cell in':36}" + "".join(f"{cell:>8}" for cell in CELLS))
    for name, rates in results.items():
        print(f"{name:36}" + "".join(f"{rate:8.1f}" for rate in rates))
    return int(min(map(min, results.values())) < LEAST_UPDATES)


if __name__ == "__main__":
    sys.exit(main())
