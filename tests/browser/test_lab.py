"""The Lab in real JupyterLab, apart from the walk in test_lab_walk.py."""

from itertools import combinations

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
    expect(lab.notice).to_contain_text("'cut.png': the image is cut short")
    lab.drop_file(notebook.folder / "<b>notes.txt")
    expect(lab.view.locator(".al-sources")).to_contain_text("'<b>notes.txt' wait for a model")
    lab.button("Open").click()
    lab.view.get_by_label("Path to open").fill("nowhere.ppm")
    lab.page.keyboard.press("Enter")
    expect(lab.notice).to_contain_text("'nowhere.ppm': there is no such file")
    expect(lab.node("image")).to_contain_text("test scene")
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
    expect(lab.node("image")).to_contain_text("gray.pgm as rgb")
    lab.select("convert_color")
    lab.click_in("convert_color")
    faulty = lab.node("convert_color_2").locator(".al-node")
    expect(faulty).to_have_attribute("data-state", "faulty")
    expect(lab.inspector).to_contain_text("(240, 320)")
    assert notebook.evaluate("lab.outputs['convert_color'].shape") == [240, 320]


def test_the_keyboard_edits_the_pipeline_and_not_the_notebook(notebook):
    lab = LabDriver.show(notebook)
    keyboard, cells = lab.page.keyboard, notebook.cells.count()
    lab.view.get_by_label("Search operators").focus()
    wanted = {"gauss blur": "gaussian_blur", "thresh": "threshold"}
    for count, (text, name) in enumerate(wanted.items(), start=2):
        keyboard.type(text)
        first = lab.view.get_by_role("listbox").get_by_role("option").first
        expect(first.get_by_text(name, exact=True)).to_be_visible()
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


def test_several_nodes_are_selected_copied_moved_and_deleted(notebook):
    lab = LabDriver.show(notebook)
    keyboard = lab.page.keyboard
    chosen = lab.view.locator(".react-flow__node.selected")
    notebook.evaluate("al.ops.dilate(al.ops.erode(lab.graph.inputs['image'])).name")
    lab.select("erode")
    lab.node("dilate").click(modifiers=["Shift"])
    expect(chosen).to_have_count(2)
    keyboard.press("Control+c")
    keyboard.press("Control+v")
    expect(chosen.locator("header")).to_have_text(["erode_2", "dilate_2"])
    assert notebook.evaluate("list(lab.graph.outputs)") == ["dilate", "dilate_2"]

    x, y = centre(lab.node("erode_2").locator("header"))
    before = centre(lab.node("dilate_2"))
    lab.drag((x, y), (x, y + 60))
    notebook.wait_until(lambda: centre(lab.node("dilate_2"))[1] > before[1] + 30)
    expect(lab.button("Arrange the nodes")).to_be_enabled()
    keyboard.press("l")
    notebook.wait_until(lambda: centre(lab.node("dilate_2")) == before)

    lab.button("Select several nodes").click()
    corner = lab.node("erode").bounding_box()
    lab.drag((corner["x"] + 20, corner["y"] - 12), centre(lab.node("dilate")))
    expect(chosen.locator("header")).to_have_text(["erode", "dilate"])
    keyboard.press("?")
    expect(lab.view.get_by_role("region", name="Keys")).to_contain_text("Copy, cut, paste")
    notebook.screenshot(lab.view, "several")
    keyboard.press("Escape")
    lab.button("Delete these nodes").click()
    expect(lab.nodes).to_have_count(3)
    keyboard.press("Control+f")
    keyboard.type("erode\n")
    expect(lab.inspector.locator("header strong")).to_have_text("erode_2")

    frame = ops.convert_color(draw_scene(), "rgb", "nv12").numpy()
    frame.tofile(notebook.folder / "a_640x480.nv12")
    lab.drop_file(notebook.folder / "a_640x480.nv12")
    lab.button("Convert it to RGB").click()
    expect(lab.picture).to_have_attribute("aria-label", "Picture of convert_color")
    row, column, values = lab.read_element()
    assert values == ops.convert_color(frame, "nv12", "rgb").numpy()[row, column].tolist()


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

    stills = notebook.cells.locator(".jp-RenderedImage img")
    expect(stills).to_have_count(2)
    notebook.reload()
    assert (notebook.folder / "test.ipynb").stat().st_size < 100_000
    expect(lab.nodes).to_have_count(3)
    expect(other.nodes).to_have_count(2)
    expect(stills.first).to_be_hidden()
    expect(other.preview).to_contain_text("sobel.dx")
    expect(lab.field("factor")).to_have_value("0.25")
    expect(lab.picture).to_have_attribute("data-numbers", "true")
    lab.button("Fit the picture").click()
    row, column, values = lab.read_element()
    assert values == small[row, column].tolist()
    lab.button("Undo").click()
    expect(lab.field("factor")).to_have_value("0.5")

    notebook.evaluate("setattr(lab, 'live', True) or lab.close() or other.close()")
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
    pipeline.button("Save").click()
    pipeline.button("Copy as Python").click()
    expect(pipeline.button("Copied")).to_be_visible()
    assert """graph.input('<i>"x"</i>', (48, 64)""" in notebook.clipboard()
    code = notebook.show("from armlab.ui import CodeView\nCodeView(graph)")
    expect(code.get_by_label("Python")).to_contain_text('<i>"x"</i>')
    expect(code.get_by_label("Kernel source")).to_contain_text("al_task")
    expect(notebook.cells.locator(".jp-OutputArea i", has_text="x")).to_have_count(0)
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


def test_no_wire_label_covers_another(notebook):
    notebook.run(
        "import armlab as al\ngraph = al.Graph()\nx = graph.input('x', (1, 160, 160, 24))\n"
        "heads = [al.ops.reshape(x := al.ops.flip(x), (1, -1, 4)) for _ in range(6)]\n"
        "for name in 'ab': graph.output(name, al.ops.concatenate(heads, 1))"
    )
    lab = LabDriver(notebook, notebook.show("al.Lab(graph)"))
    expect(lab.wires).to_have_count(24)
    measure = "labels => labels.map((label) => label.getBoundingClientRect().toJSON())"
    boxes = lab.view.locator(".al-wire-label").evaluate_all(measure)
    assert len(boxes) > 24
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 1
    notebook.screenshot(lab.view, "wires")
