"""How long the Lab takes to draw a long model, in real JupyterLab: python benchmarks/drawing.py

Timed from the call that opens the file until the page shows the last layer, and then its picture.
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


def main() -> int:
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab(Path(folder)) as server,
        open_page(server) as page,
    ):
        notebook = Notebook(page)
        lab = LabDriver.show(notebook)
        drawn, pictured = np.median([measure(lab, f"sum{n}_") for n in range(TRIES)], axis=0)
        notebook.close()
    print(f"{NODES} nodes: drawn in {drawn:.2f} s, with their pictures in {pictured:.2f} s")
    return int(drawn > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
