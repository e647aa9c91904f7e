"""A node is moved to a device in real JupyterLab."""

from browser.lab_driver import LabDriver
from helpers.backends import device_of
from playwright.sync_api import expect

GRAPH = """import armlab as al
from armlab import ops
graph = al.Graph()
gray = ops.convert_color(graph.input("image", (480, 640, 3), "uint8"), "rgb", "gray")
graph.output("edges", ops.canny(ops.median_blur(ops.gaussian_blur(gray)), 40, 90))"""


def test_a_node_moves_to_a_device_and_its_transfers_appear(notebook):
    device_of("gles")
    notebook.run(GRAPH)
    lab = LabDriver.show(notebook, "graph")
    view, transfers = lab.view, lab.view.locator(".al-transfer")
    expect(view.get_by_label("Back end of gaussian_blur")).to_contain_text("cpu")
    expect(transfers).to_have_count(0)

    lab.node("gaussian_blur").click(button="right")
    expect(view.get_by_role("menu")).to_contain_text(device_of("opencl").name)
    notebook.screenshot(view, "device-menu")
    view.get_by_role("menuitemradio", name="opencl").click()
    expect(lab.node("gaussian_blur").locator(".al-node")).to_have_attribute(
        "data-backend", "opencl"
    )
    expect(transfers).to_have_count(2)
    expect(transfers.first).to_contain_text("cpu → opencl")
    expect(transfers.first).to_contain_text("307 kB")
    expect(view.get_by_label("Transfers of the step")).to_contain_text("by opencl")
    lab.button("Undo").click()
    expect(transfers).to_have_count(0)
    lab.button("Redo").click()

    view.get_by_label("Back end of canny").click()
    view.get_by_role("menuitemradio", name="gles").click()
    expect(lab.inspector).to_contain_text("gles refused: hysteresis is irregular work")
    expect(view.get_by_role("region", name="Arena of gles")).to_be_visible()
    notebook.screenshot(view, "device-refusal")
    lab.select("median_blur")
    lab.button("Step").click()
    expect(view.get_by_label("Transfers of the step")).to_contain_text("307 kB, to gles")
    notebook.screenshot(view, "device-memory")
    lab.button("Events").click()
    expect(view.get_by_role("columnheader", name="device")).to_be_visible()
    notebook.screenshot(view, "device-events")

    view.get_by_role("tab", name="Profile").click()
    expect(view.get_by_role("region", name="Times of opencl")).to_contain_text("kernels")
    expect(view.get_by_label("Timeline", exact=True)).to_have_attribute("aria-busy", "false")
    notebook.screenshot(view, "device-profile")
