"""The Explorer, with the mouse and the keyboard."""

from playwright.sync_api import expect

START = """
import armlab as al
from armlab import ops
view = al.explore(ops.conv2d)
view
"""


def cell(view, sheet, point):
    return view.get_by_role("region", name=sheet, exact=True).locator(f'[data-point="{point}"]')


def test_the_explorer_follows_the_pointer_the_keys_and_edits(notebook):
    view = notebook.show(START)
    readout = view.locator(".al-readout")
    view.get_by_label("Type").select_option(label="quantised int8")
    expect(view.locator(".al-working")).to_contain_text("round, ties to even")

    cell(view, "result", "1,0,2").hover()
    value = notebook.evaluate("int(view.outputs['result'][0, 2, 1])")
    expect(readout).to_contain_text("result[0, 2, 1]")
    expect(readout).to_contain_text(f"this arithmetic gives {value}".replace("-", "−"))
    x = view.get_by_role("region", name="x", exact=True)
    expect(x.locator('[data-marked="true"][data-kind="value"]')).to_have_count(6)
    expect(x.locator('[data-marked="true"][data-kind="outside"]')).to_have_count(3)
    expect(view.get_by_role("region", name="Paddings")).to_contain_text("top 0, right 3, bottom 2")
    notebook.screenshot(view, "explorer-light")

    cell(view, "result", "1,0,2").click()
    cell(view, "result", "0,3,3").hover()
    notebook.page.keyboard.press("ArrowDown")
    expect(readout).to_contain_text("result[1, 2, 1]")

    entry = cell(view, "x", "0,1,2").get_by_role("textbox")
    entry.fill("300")
    entry.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("int8, which cannot hold '300'")
    entry.fill("-77")
    entry.press("Enter")
    expect(view.locator(".al-working")).to_contain_text("(−77 − 3)")
    view.get_by_label("padding", exact=True).select_option(label="valid")
    notebook.wait_until("view.outputs['result'].shape == (3, 4, 2)")
    view.get_by_label("padding", exact=True).select_option(label="sides")
    sides = view.get_by_label("padding sides")
    for typed, shown, shape in [
        ("1", "1, 1, 1, 1", (5, 6, 2)),
        ("2 0", "2, 2, 0, 0", (7, 4, 2)),
        ("((1, 0), (2, 3))", "1, 0, 2, 3", (4, 9, 2)),
    ]:
        sides.fill(typed)
        sides.press("Enter")
        expect(sides).to_have_value(shown)
        notebook.wait_until(f"view.outputs['result'].shape == {shape}")
    notebook.set_theme("dark")
    notebook.set_width(900)
    notebook.screenshot(view, "explorer-dark")
    small = notebook.show("al.explore(ops.warp_affine)")
    expect(small.locator(".al-working")).to_contain_text("source x")
    assert small.bounding_box()["height"] < 600

    notebook.set_width(1600)
    view = notebook.show("al.explore(ops.scale, factor=0.7)")
    view.get_by_role("button", name="image").click()
    view.get_by_role("application").locator(".al-overview").hover(position={"x": 1, "y": 1})
    expect(view.locator(".al-readout")).to_contain_text("result[0, 0]")
    view.get_by_role("application").locator(".al-overview").hover(position={"x": 99, "y": 71})
    expect(view.locator(".al-readout")).to_contain_text("result[33, 46]")
    notebook.screenshot(view, "explorer-image")


# The elements, among those that a selector finds, that hide some of their width.
CUT_OFF = """(view, selector) => [view, ...view.querySelectorAll(selector)]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className)"""


def test_the_explorer_and_trace_fit_a_cell_600_px_wide(notebook):
    notebook.set_width(770)
    view = notebook.show(START)
    view.get_by_label("Type").select_option(label="quantised int8")
    cell(view, "result", "1,2,2").click()
    expect(view.locator(".al-working")).to_contain_text("weight scale 0.02 ÷ result scale 0.1")
    assert view.bounding_box()["width"] <= 605
    parts = ".al-bar, .al-grid-cards, .al-working, .al-reads, .al-arithmetic-lines, .al-readout"
    assert view.evaluate(CUT_OFF, parts) == []
    notebook.screenshot(view, "explorer-narrow")

    lab = notebook.show("lab = al.Lab(al.sample_model('digits_int8'))\nlab.select('conv2')\nlab")
    lab.get_by_role("tab", name="Trace").click()
    trace = lab.get_by_role("region", name="Trace")
    expect(trace).to_contain_text("result scale")
    assert trace.evaluate(CUT_OFF, f"{parts}, aside") == []
    notebook.screenshot(trace, "trace-narrow")
    notebook.set_theme("dark")
    notebook.set_width(1400)
    notebook.screenshot(trace, "trace-dark")
