"""The Lab in real JupyterLab, apart from the walk in test_lab_walk.py."""

import numpy as np
from browser.lab_driver import LabDriver, centre
from playwright.sync_api import expect

import armlab as al
from armlab import ops
from armlab.formats.scene import draw_scene


def test_faults_show_on_their_nodes_and_lose_nothing(notebook):
    lab = LabDriver.show(notebook)
    lab.click_in("scale", "gaussian_blur", "threshold")

    al.imwrite(notebook.folder / "whole.png", draw_scene())
    (notebook.folder / "cut.png").write_bytes((notebook.folder / "whole.png").read_bytes()[:5000])
    (notebook.folder / "<b>notes.txt").write_text("no picture")
    lab.drop_file(notebook.folder / "cut.png")
    expect(lab.node("image")).to_contain_text("'cut.png': the image is cut short")
    lab.drop_file(notebook.folder / "<b>notes.txt")
    expect(lab.node("image")).to_contain_text("'<b>notes.txt': it is not an image")
    lab.button("Open").click()
    lab.view.get_by_label("Path to open").fill("nowhere.ppm")
    lab.page.keyboard.press("Enter")
    expect(lab.node("image")).to_contain_text("'nowhere.ppm': there is no such file")
    assert notebook.evaluate("lab.outputs['threshold'].shape") == [240, 320, 3]
    lab.button("Dismiss").click()

    lab.wire("threshold", "gaussian_blur")
    expect(lab.node("gaussian_blur")).to_contain_text("cycle")
    assert notebook.evaluate("list(lab.plan.outputs)") == ["scale"]
    lab.button("Undo").click()
    expect(lab.view.locator(".al-node-fault")).to_have_count(0)

    lab.page.mouse.click(*centre(lab.wires.first.locator(".react-flow__edge-path")))
    lab.page.keyboard.press("Delete")
    expect(lab.node("scale")).to_contain_text("not connected")
    expect(lab.node("gaussian_blur")).to_contain_text("waiting for 'scale'")
    expect(lab.button("Run")).to_be_disabled()
    lab.page.keyboard.press("Control+z")
    expect(lab.button("Run")).to_be_enabled()

    lab.select("threshold")
    lab.click_in("convert_color")
    al.imwrite(notebook.folder / "gray.pgm", draw_scene()[..., 1])
    lab.button("Open").click()
    lab.button("gray.pgm").click()
    expect(lab.node("convert_color").locator(".al-node")).to_have_attribute("data-state", "faulty")
    expect(lab.inspector).to_contain_text("(240, 320)")
    assert notebook.evaluate("lab.outputs['threshold'].shape") == [240, 320]


def test_the_keyboard_edits_the_pipeline_and_not_the_notebook(notebook):
    lab = LabDriver.show(notebook)
    keyboard, cells = lab.page.keyboard, notebook.cells.count()
    lab.view.get_by_label("Search operators").focus()
    for count, text in enumerate(("gauss blur", "thresh"), start=2):
        keyboard.type(text)
        expect(lab.view.get_by_role("listbox").get_by_role("option")).to_have_count(1)
        keyboard.press("Enter")
        expect(lab.nodes).to_have_count(count)

    lab.node("gaussian_blur").press("Enter")
    lab.field("size slider").press("ArrowRight")
    expect(lab.field("size")).to_have_value("5")
    lab.field("size").fill("4")
    keyboard.press("Enter")
    expect(lab.notice).to_contain_text("size must be an odd number")
    expect(lab.field("size")).to_have_value("5")
    lab.wait_for_picture(ops.gaussian_blur(draw_scene(), 5).numpy())

    lab.node("gaussian_blur").press("Delete")
    expect(lab.nodes).to_have_count(2)
    keyboard.type("dd")
    keyboard.press("Control+z")
    expect(lab.nodes).to_have_count(3)
    keyboard.press("Control+Shift+z")
    expect(lab.nodes).to_have_count(2)
    lab.node("threshold").press("Enter")
    expect(lab.inspector.locator("header strong")).to_have_text("threshold")
    lab.inspector.get_by_label("Input").select_option(label="image")
    expect(lab.wires).to_have_count(1)
    keyboard.type("dd")
    assert notebook.evaluate("list(lab.outputs)") == ["threshold"]
    expect(notebook.cells).to_have_count(cells)


def test_a_reload_loses_nothing_and_two_labs_keep_apart(notebook):
    lab = LabDriver.show(notebook)
    lab.click_in("scale", "threshold")
    other = LabDriver(notebook, notebook.show("other = al.Lab()\nother"))
    other.click_in("sobel")
    lab.select("scale")
    lab.field("factor").fill("0.25")
    lab.page.keyboard.press("Enter")
    small = ops.scale(draw_scene(), factor=0.25).numpy()
    expect(lab.preview).to_contain_text("120×160×3")
    lab.button("Zoom to the numbers").click()
    expect(lab.picture).to_have_attribute("data-numbers", "true")

    notebook.reload()
    expect(lab.nodes).to_have_count(3)
    expect(other.nodes).to_have_count(2)
    expect(other.preview).to_contain_text("sobel.dx")
    expect(lab.field("factor")).to_have_value("0.25")
    expect(lab.picture).to_have_attribute("data-numbers", "true")
    lab.button("Fit the picture").click()
    row, column, values = lab.read_element()
    assert values == small[row, column].tolist()
    lab.button("Undo").click()
    expect(lab.field("factor")).to_have_value("0.5")

    notebook.run("lab.live = True\nlab.close()\nother.close()")
    expect(lab.page.locator(".al-root")).to_have_count(0)
    threads = "[t for t in __import__('threading').enumerate() if 'armlab' in t.name]"
    notebook.wait_until(f"not {threads}")


def test_a_long_pipeline_keeps_the_selected_node_in_sight(notebook):
    notebook.run(
        "import armlab as al\ngraph = al.Graph()\nx = graph.input('x', (16, 16))\n"
        "for _ in range(60): x = al.ops.add(x, 1)\ngraph.output('y', x)"
    )
    lab = LabDriver.show(notebook, "graph")
    expect(lab.node("add_60")).to_be_in_viewport(ratio=0.9)
    expect(lab.node("add")).not_to_be_in_viewport()
    notebook.evaluate("lab.select('add')")
    expect(lab.node("add")).to_be_in_viewport(ratio=0.9)


def test_a_graph_and_a_result_have_views_of_their_own(notebook):
    pipeline = LabDriver(
        notebook,
        notebook.show(
            "import numpy as np, armlab as al\n"
            "graph = al.Graph()\n"
            "x = graph.input('<i>\"x\"</i>', (48, 64), 'uint8')\n"
            "graph.output('soft', al.ops.gaussian_blur(x, 5, border='undefined'))\n"
            "graph.show()"
        ),
    )
    expect(pipeline.node('<i>"x"</i>')).to_contain_text('<i>"x"</i>')
    expect(pipeline.wires).to_contain_text(["48×64"])
    expect(pipeline.preview).to_contain_text("valid [2:46, 2:62]")

    preview = LabDriver(
        notebook,
        notebook.show(
            "from armlab.ui import PreviewView\n"
            "PreviewView({'ramp': np.arange(-7, 8, dtype='float32').reshape(3, 5) / 2 + 0.25})"
        ),
    )
    expect(preview.picture).to_have_attribute("data-numbers", "true")
    expect(preview.view.get_by_label("Lowest value")).to_have_text("-3.75")
    assert preview.read_element() == (1, 2, [0.25])
    pixels = preview.pixels().astype(int)
    assert np.sign(pixels[9, 9, 2] - pixels[9, 9, 0]) == 1, "negative values are blue"
    assert np.sign(pixels[-9, -9, 2] - pixels[-9, -9, 0]) == -1, "positive values are orange"


def test_wires_that_run_side_by_side_have_their_labels_apart(notebook):
    lab = LabDriver.show(notebook)
    lab.click_in("gaussian_blur", "sobel", "magnitude")
    labels = lab.view.locator(".al-wire-label", has_text="480×640×3 int16")
    expect(labels).to_have_count(2)
    first, second = (label.bounding_box() for label in labels.all())
    assert first["x"] + first["width"] < second["x"]
    notebook.screenshot(lab.view, "wires")
