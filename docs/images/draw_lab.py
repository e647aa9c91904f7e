"""Draws the manual's pictures of the Lab. Needs the test dependencies and Chromium."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

import armlab as al
from armlab.formats.scene import draw_scene

sys.path.extend(str(Path(__file__).parents[2] / folder) for folder in ("tests", "tools"))

from browser.harness import Notebook, jupyterlab, open_page
from browser.lab_driver import LabDriver
from helpers.extending import tutorial

EDGES = """
import armlab as al
from armlab import ops

graph = al.Graph()
image = graph.input("image", (960, 1280, 3), "uint8")
gray = ops.convert_color(ops.scale(image, factor=0.5), "rgb", "gray")
dx, dy = ops.sobel(ops.gaussian_blur(gray, size=5))
graph.output("edges", ops.magnitude(dx, dy))
"""


def keep(lab: LabDriver, name: str) -> None:
    lab.page.mouse.move(0, 0)
    lab.page.wait_for_timeout(3000)
    picture = Image.open(io.BytesIO(lab.view.screenshot())).convert("RGB")
    small = picture.quantize(256, Image.Quantize.FASTOCTREE, kmeans=2, dither=Image.Dither.NONE)
    small.save(Path(__file__).with_name(name), optimize=True)


with (
    tempfile.TemporaryDirectory() as folder,
    jupyterlab(Path(folder)) as server,
    open_page(server) as page,
):
    notebook = Notebook(page)
    notebook.set_width(1600)
    notebook.run(EDGES)
    lab = LabDriver.show(notebook, "graph")
    lab.select("sobel")
    lab.button("Peak").click()
    lab.view.get_by_role("application", name="Place in the plane").click(
        position={"x": 68, "y": 12}
    )
    keep(lab, "lab.png")

    lab.button("Open").click()
    lab.button("MobileNetV2, random weights").click()
    al.imwrite(notebook.folder / "scene.png", draw_scene())
    lab.classes.first.wait_for()
    lab.drop_file(notebook.folder / "scene.png")
    notebook.wait_until("'photo' in lab.graph.inputs and bool(lab.plan)")
    notebook.evaluate("lab.select('block_1/project')")
    keep(lab, "model.png")

    lab = LabDriver.show(notebook)
    lab.button("Open").click()
    lab.button("Digit classifier, int8").click()
    lab.classes.first.wait_for()
    lab.view.get_by_role("tab", name="Compare").click()
    lab.view.get_by_label("Compare with").select_option(label="Digit classifier, float32")
    lab.view.get_by_text("No layer diverges").wait_for()
    lab.button("Follow it").click()
    keep(lab, "trace.png")

    lab = LabDriver.show(notebook)
    lab.button("Open").click()
    lab.button("Doorbell").click()
    lab.preview.get_by_label("Found").wait_for()
    keep(lab, "doorbell.png")

    al.sample_digits(notebook.folder / "digits", 600)
    lab = LabDriver.show(notebook)
    lab.button("Open").click()
    lab.button("Digit classifier, float32").click()
    notebook.run("lab.target = 'cortex-m4'")
    lab.view.get_by_role("tab", name="Quantise").click()
    lab.view.get_by_label("Folder of samples").select_option(label="digits")
    estimate = lab.view.get_by_role("row").filter(has_text="Time, estimated")
    estimate.filter(has_text="÷").wait_for(timeout=600_000)
    keep(lab, "quantise.png")

    for example in ("class Gain", "class FastGain", "class Npu", "npu = Npu()"):
        notebook.run(tutorial(example))
    lab = LabDriver.show(notebook, "graph, delegates=[npu]")
    lab.view.get_by_label("Back end", exact=True).select_option(label="npu (delegate)")
    keep(lab, "delegate.png")

    lab = LabDriver.show(notebook)
    lab.button("Open").click()
    lab.button("MobileNetV2, random weights, int8").click()
    lab.classes.first.wait_for()
    notebook.run('lab.threads, lab.optimize, lab.memory_view.budget = 1, "memory", "512 kB"')
    notebook.evaluate("bool(lab.plan)")
    notebook.run("lab.memory_view.position = 0; lab.memory_view.turn = 480")
    lab.view = lab.view.get_by_role("tabpanel")
    keep(lab, "rings.png")
