"""The microscope, with the mouse and the keys: in the Lab, in the Explorer and by itself."""

from browser.lab_driver import LabDriver
from browser.test_lab_off_the_path import overflowing
from playwright.sync_api import expect

GRAPH = """
import armlab as al
from armlab import ops

graph = al.Graph()
gray = ops.convert_color(graph.input("photo", (96, 128, 3)), "rgb", "gray", name="gray")
graph.output("colours", ops.convert_color(gray, "gray", "rgb", name="colours"))
"""
CURRENT = "scope.recording.instructions[scope.position]"


def test_the_labs_tab_follows_the_selection_and_steps_through_a_kernel(notebook):
    notebook.run(GRAPH)
    lab = LabDriver.show(notebook, "graph")
    notebook.run("scope = lab._panels.microscope")
    lab.select("colours")
    lab.view.get_by_role("tab", name="Microscope").click()
    panel = lab.view.get_by_role("tabpanel", name="Microscope")
    steps, position = panel.get_by_label("Step to examine"), panel.get_by_label("Position")
    panel.get_by_label("Core to examine").select_option(label="cortex-a72")
    expect(panel.get_by_role("region", name="colours")).to_be_visible()
    lab.select("gray")
    expect(panel.locator("header code")).to_contain_text("ld3")
    expect(panel.locator(".al-scope-stage path")).to_have_count(48)
    expect(panel.get_by_label("C source").locator("[data-marked=true]")).to_contain_text("vld3")
    panel.locator(".al-scope-lane").nth(4).hover()
    expect(panel.locator(".al-scope-stage output")).to_contain_text("from element 4 of photo")
    notebook.screenshot(lab.view, "microscope-lab")

    start = notebook.evaluate("scope.position")
    panel.get_by_role("button", name="Step (→)").click()
    expect(position).to_contain_text(f"{start + 1:,} of")
    notebook.page.keyboard.press("ArrowLeft")
    expect(position).to_contain_text(f"{start:,} of")
    notebook.page.keyboard.press("t")
    notebook.wait_until(f"scope.position > {start} and {CURRENT}.mnemonic == 'ld3'")
    lab.button("Next access").click()
    notebook.wait_until(f"{CURRENT}.kind == 'store'")
    stored = notebook.evaluate("scope.position")
    lab.button("Play").click()
    notebook.wait_until(f"scope.position > {stored + 1}")
    lab.button("Pause").click()

    panel.get_by_label("Last row").fill("7")
    notebook.page.keyboard.press("Enter")
    expect(panel).to_contain_text("Only rows 0 to 7 of 96 were run")
    panel.get_by_label("Elements of gray").click(position={"x": 30, "y": 60})
    expect(panel.locator(".al-scope-main > header")).to_contain_text("Stores 16 bytes")
    assert notebook.evaluate("scope.recording.rows.start") > 60
    panel.get_by_label("Last row").fill("500")
    notebook.page.keyboard.press("Enter")
    expect(panel.get_by_role("alert")).to_contain_text("from 0 to 95")

    lab.button("Accesses").click()
    panel.get_by_label("Beside it").select_option(label="beside reference kernel")
    expect(panel.get_by_label("Instruction mix")).to_have_count(2)
    panel.get_by_label("L1 size in KiB").fill("1")
    notebook.page.keyboard.press("Enter")
    expect(panel.get_by_text("simulated L1 1 KiB, ")).to_have_count(2)
    lab.button("Zoom in on the cursor").click()
    notebook.set_theme("dark")
    notebook.screenshot(lab.view, "microscope-accesses")

    steps.select_option(label="1. colours")
    notebook.wait_until("lab.selection.tensor == 'colours'")
    notebook.set_width(770)
    notebook.wait_until(lambda: overflowing(lab.view) == [], "the controls to fit")
    notebook.screenshot(lab.view, "microscope-narrow")

    explorer = notebook.show("al.explore(ops.convert_color, al.sample_image((8, 32)))")
    explorer.get_by_role("button", name="Microscope").click()
    expect(explorer.locator("header code")).to_contain_text("ld3")
    notebook.screenshot(explorer, "microscope-explorer")
