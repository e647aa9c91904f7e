"""Draws the microscope's animation. Needs the test dependencies and Chromium."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

sys.path.extend(str(Path(__file__).parents[2] / folder) for folder in ("tests", "tools"))

from browser.harness import Notebook, jupyterlab, open_page

GRAY = """
import armlab as al
from armlab import ops

photo = ops.scale(al.sample_image(), (120, 160), interpolation="area").numpy()
graph = al.Graph()
graph.output("gray", ops.convert_color(graph.input("photo", photo.shape), "rgb", "gray"))
run = al.compile(graph, target="cortex-a76").examine(photo)
view = run.show()


def turn_at(row, column):
    "From the load of those pixels to their store, the first of each mnemonic."
    reads = run.accesses[run.accesses["tensor"] == "photo"]
    load = int(reads["instruction"][abs(reads["offset"] - 3 * (160 * row + column)) <= 24][0])
    end = next(n for n in range(load, load + 999) if run.instructions[n].kind == "store")
    firsts = {run.instructions[n].mnemonic.rstrip("2"): n for n in range(end, load - 1, -1)}
    return sorted(n for n in firsts.values() if run.instructions[n].kind != "scalar")


view
"""
HELD, STEPPING, RUNNING = 2400, 1100, 450  # milliseconds

with (
    tempfile.TemporaryDirectory() as folder,
    jupyterlab(Path(folder)) as server,
    open_page(server) as page,
):
    notebook = Notebook(page)
    view = notebook.show(GRAY)
    first, *rest = notebook.evaluate("turn_at(54, 128)")
    later = notebook.evaluate("[turn_at(row, row // 16 * 16)[0] for row in (72, 92, 116)]")
    script = [(first, HELD), *((n, STEPPING) for n in rest), *((n, RUNNING) for n in later)]
    frames = []
    for index, _ in script:
        notebook.evaluate(f"setattr(view, 'position', {index})")
        view.get_by_label("Position").get_by_text(f"{index:,}", exact=True).wait_for()
        notebook.page.wait_for_timeout(300)
        frames.append(Image.open(io.BytesIO(view.screenshot())).convert("RGB"))

frames[0].save(
    Path(__file__).with_name("microscope.webp"),
    save_all=True,
    append_images=frames[1:],
    duration=[milliseconds for _, milliseconds in script],
    lossless=True,  # a palette of 256 would change the lanes' hues
    minimize_size=True,
    method=5,
)
