"""The Bytes, Memory and Profile views, with the mouse and the keyboard."""

import re

from playwright.sync_api import expect

PADDED = """
import armlab as al, numpy as np
from armlab import memory, ops, ui
info = al.TensorInfo((5, 8), "float32").extend_padding(top=1, right=2, bottom=1, left=2)
t = al.Tensor(info, name="<b>t</b>")
view = ui.BytesView(t)
view
"""

PLAN = """
import armlab as al, ipywidgets
from armlab import memory, ops, ui
from armlab.formats.scene import draw_scene
graph = al.Graph()
gray = ops.convert_color(graph.input("image", (240, 320, 3)), "rgb", "gray")
dx, dy = ops.sobel(ops.gaussian_blur(gray))
graph.output("edges", ops.scale(ops.threshold(ops.magnitude(dx, dy), 60), factor=0.5))
plan, image = al.compile(graph, threads=2), draw_scene(240, 320)
assert not plan.streams
"""


def numbers(surface, attribute):
    return [float(number) for number in surface.get_attribute(attribute).split(",")]


def cell(view, label, row, column):
    """Arguments for `hover` or `click` on a cell of the grid or of the buffer."""
    surface = view.get_by_role("application", name=label, exact=True)
    left, top, width, height = numbers(surface, "data-cell")
    return surface, {"x": left + (column + 0.5) * width, "y": top + (row + 0.5) * height}


def point_in_chart(notebook, chart, step, address):
    left, top, width, height = numbers(chart, "data-plot")
    steps, arena = notebook.evaluate("[len(plan.steps), plan.memory.arena_bytes]")
    return {"x": left + (step + 0.5) / steps * width, "y": top + (1 - address / arena) * height}


def test_bytes_follow_the_pointer_and_later_cells(notebook):
    view = notebook.show(PADDED)
    readout = view.locator(".al-readout")
    expect(view.get_by_role("note")).to_contain_text("No memory yet")
    expect(view.locator(".al-bar > b")).to_have_text("<b>t</b>")

    notebook.run("t.allocate(); t.copy_from(np.arange(40, dtype='float32').reshape(5, 8))")
    grid, position = cell(view, "Elements", 3, 5)
    grid.click(position=position)
    expect(readout).to_contain_text("[2, 3] = 19")
    expect(readout).to_contain_text("offset 56 + 2·48 + 3·4 = 164")
    expect(readout).to_contain_text(notebook.evaluate("hex(np.asarray(t)[2:, 3:].ctypes.data)"))

    notebook.run("mapping = t.map(); mapping.array[2, 3] = 7.5")
    expect(readout).to_contain_text("[2, 3] = 7.5")
    expect(view.locator(".al-badge")).to_have_text("mapped")
    grid.press("ArrowRight")
    expect(readout).to_contain_text("[2, 4] = 20")
    grid.hover(position=cell(view, "Elements", 0, 0)[1])
    expect(readout).to_contain_text("offset 56 + (−1)·48 + (−2)·4 = 0")
    expect(readout).to_contain_text("padding")
    buffer, position = cell(view, "Buffer", 0, 61)
    buffer.hover(position=position)
    expect(readout).to_contain_text("[0, 1] = 1")

    notebook.run("mapping.unmap(); view.tensor = t[1:3, 2:4]")
    expect(view.locator(".al-bar > b")).to_have_text("<b>t</b>[1:3, 2:4]")
    grid.hover(position=cell(view, "Elements", 1, 2)[1])
    expect(readout).to_contain_text("not in this tensor: <b>t</b>[0, 0]")
    notebook.run("t.free()")
    expect(view.get_by_role("note")).to_contain_text("freed")

    notebook.run(
        "frame = np.zeros((1080, 1920, 3), 'uint8'); frame[-1, -1, 0] = 201\n"
        "view.tensor = al.Tensor.from_numpy(frame, layout='HWC')"
    )
    expect(view).to_contain_text("1080×1920×3")
    grid.click(position=cell(view, "Elements", 0, 0)[1])
    grid.press("Control+End")
    expect(readout).to_contain_text("[1079, 1919, 0] = 201")


def test_stepping_shows_one_tensor_overwrite_another(notebook):
    view = notebook.show(PLAN + "view = ui.MemoryView(plan, image)\nview")
    chart = view.get_by_role("application", name="Arena by step and address")
    story = view.get_by_label("Memory", exact=True).locator(".al-readout")
    done = view.get_by_label("Steps done")
    block, offset = "plan.memory.blocks[0]", "plan.memory.offsets[0]"
    name, middle = notebook.evaluate(f"[{block}.name, {offset} + {block}.size // 2]")

    chart.hover(position=point_in_chart(notebook, chart, 0, middle))
    expect(story).to_contain_text(f"{name} uint8 240×320 76.8 kB")
    heir = re.search(r"overwritten by ([^ ,]+)", story.text_content())[1]
    chart.click(position=point_in_chart(notebook, chart, 0, middle))
    expect(view.locator(".al-bytes .al-bar > b")).to_have_text(name)
    expect(done).to_contain_text("1 of")
    expect(view.locator(".al-bytes").get_by_role("note")).to_have_count(0)

    step = notebook.evaluate(f"plan.tensors[{heir!r}].start")
    for _ in range(step):
        view.get_by_title("Step forward").click()
    expect(story).to_contain_text(f"wrote {heir} over")
    expect(view.get_by_role("note")).to_contain_text(f"by {heir} at step {step}")
    assert notebook.evaluate("view.position") == step + 1

    chart.press("Home")
    expect(view.get_by_role("note")).to_contain_text("Not computed until step 0")
    chart.hover(position=point_in_chart(notebook, chart, 0, middle))
    notebook.page.mouse.down()
    chart.hover(position=point_in_chart(notebook, chart, 4, middle))
    notebook.page.mouse.up()
    expect(done).to_contain_text("5 of")
    chart.press("Escape")
    peak = notebook.evaluate("[block.name for block in plan.memory.peak_blocks]")
    expect(view.get_by_label("Peak, step").get_by_role("button")).to_have_count(len(peak))

    notebook.run(
        "def stacked(blocks, alignment): return [0] * len(blocks)\n"
        "view.compare('separate', stacked)"
    )
    expect(view.get_by_label("separate", exact=True)).to_contain_text("peak")
    expect(view.get_by_label("stacked", exact=True)).to_contain_text("overlaps")
    notebook.reload()
    expect(notebook.page.get_by_label("stacked", exact=True)).to_contain_text("overlaps")


def test_a_zoom_labels_only_the_tensors_in_sight(notebook):
    view = notebook.show(PLAN + "view = ui.MemoryView(plan, image)\nview")
    chart = view.get_by_role("application", name="Arena by step and address")
    chart.hover(position=point_in_chart(notebook, chart, 3, 1000))
    in_arena = notebook.evaluate(
        "{b.name: o for b, o in zip(plan.memory.blocks, plan.memory.offsets)}"
    )
    notebook.page.evaluate(
        """() => {
            const painter = CanvasRenderingContext2D.prototype, real = painter.fillText;
            window.written = [];
            painter.fillText = function (text, ...rest) {
                written.push(text);
                real.call(this, text, ...rest);
            };
            window.stopListening = () => { painter.fillText = real; };
        }"""
    )
    notebook.page.keyboard.down("Control")
    notebook.page.mouse.wheel(0, -600)
    notebook.page.keyboard.up("Control")
    notebook.page.wait_for_function("written.includes('alive')")
    written = notebook.page.evaluate("stopListening(), written")
    assert {in_arena[text] for text in written if text in in_arena} == {0}


def test_a_pool_and_its_events_appear_as_they_happen(notebook):
    view = notebook.show(
        "import armlab as al\nfrom armlab import ui\n"
        "pool = al.memory.Pool()\nview = ui.MemoryView(pool)\nview"
    )
    expect(view).to_contain_text("No arena yet")
    notebook.run(
        "a, b = (al.Tensor(al.TensorInfo((64, 10), 'uint8'), name=n) for n in ('<i>a', 'b'))\n"
        "for t in a, b: t.manage(pool); t.allocate()"
    )
    expect(view.get_by_label("Peak, step")).to_contain_text("<i>a")
    view.get_by_role("application").press("End")
    expect(view.locator(".al-readout")).to_contain_text("wrote b over <i>a")

    view.get_by_role("button", name="Events").click()
    notebook.run("pool.acquire(); mapping = b.map()")
    newest = view.locator("tbody tr").first
    expect(newest.locator(".al-badge")).to_have_text("map")
    expect(newest).to_contain_text(notebook.evaluate("hex(mapping.array.ctypes.data)"))
    notebook.run("b.unmap()")
    expect(newest.locator(".al-badge")).to_have_text("unmap")


def test_the_profile_streams_and_shares_its_selection(notebook):
    cell = notebook.run(
        PLAN + "arena = ui.MemoryView(plan, image)\n"
        "view = ui.ProfileView(selection=arena.selection)\nipywidgets.VBox([view, arena])"
    )
    view, arena = cell.locator("[data-view=profile]"), cell.locator("[data-view=memory]")
    view.scroll_into_view_if_needed()
    expect(view).to_contain_text("No runs yet")
    notebook.run("view.add(plan.profile(image, runs=5))")
    view.scroll_into_view_if_needed()
    expect(view.locator(".al-bar")).to_contain_text("runs 5")
    expect(view.locator("[aria-busy=false]")).to_have_count(4)
    notebook.run(
        "import threading\n"
        "def live():\n    for _ in range(10): view.add(plan.profile(image, runs=3))\n"
        "threading.Thread(target=live).start()"
    )
    view.scroll_into_view_if_needed()
    expect(view.locator(".al-bar")).to_contain_text("runs 35")

    node, kernel, tensor = notebook.evaluate("[(s := plan.steps[0]).node, s.kernel, s.outputs[0]]")
    view.get_by_role("application", name="Time by step").click(position={"x": 300, "y": 20})
    expect(view.locator(".al-readout")).to_contain_text(f"{node}{kernel}")
    expect(arena.locator(".al-bytes .al-bar > b")).to_have_text(tensor)


def test_reprs_are_pictures_and_tables_in_which_names_stay_text(notebook):
    name = "<i>$x$</i> & é"
    output = notebook.run(
        "import armlab as al, numpy as np\n"
        f"name, graph, image = {name!r}, al.Graph(), np.zeros((40, 40), 'uint8')\n"
        "blurred = al.ops.gaussian_blur(graph.input(name, (40, 40)))\n"
        "graph.output(name, al.ops.scale(blurred, (9, 9)))\n"
        "plan, layout = al.compile(graph), al.memory.plan([al.memory.Block(name, 64, 0, 1)])\n"
        "display(al.Tensor.from_numpy(image, name=name), graph, layout, plan, plan.profile(image))"
    ).locator(".jp-OutputArea")
    tables = output.locator(".jp-RenderedHTML")
    expect(tables).to_have_count(3)
    expect(tables.nth(0).locator("tr").nth(1)).to_contain_text(name)
    expect(tables.nth(2).locator("tr")).to_have_count(3)
    expect(output.locator("img")).to_have_count(3)
    output.locator("img").evaluate_all("images => Promise.all(images.map(i => i.decode()))")
    expect(output.locator("i, mjx-container")).to_have_count(0)
