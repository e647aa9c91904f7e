"""A custom operator and a delegate in real JupyterLab."""

from browser.lab_driver import LabDriver
from helpers.extending import tutorial
from playwright.sync_api import expect

BROKEN = '''try:
    @al.custom_op("broken")
    class Broken:
        c = """
        int x = mistyped;
        """
        def prepare(self, context, x): return x
except al.ArmlabError as error:
    print(error)'''


def test_the_tutorial_in_an_open_lab(notebook):
    notebook.run(tutorial("class Npu"))
    notebook.run("from armlab import ops\nframe = np.zeros((480, 640), 'float32')")
    notebook.run(tutorial("npu = Npu()"))
    lab = LabDriver.show(notebook, "graph, delegates=[npu]")
    lab.view.get_by_label("Back end", exact=True).select_option(label="npu (delegate)")
    panel = lab.view.get_by_role("region", name="Delegate")
    expect(panel).to_contain_text("2 partitions")
    expect(panel.get_by_label("Refusals")).to_contain_text("it has no unit for gaussian_blur")
    expect(panel.get_by_label("Callbacks").get_by_text("copy_from_buffer_handle")).to_have_count(2)
    expect(lab.node("multiply")).to_contain_text("npu 2")
    panel.get_by_role("button", name="detail").click()
    expect(lab.inspector.locator("header strong")).to_have_text("detail")
    notebook.screenshot(lab.view, "delegate")

    expect(notebook.run(BROKEN)).to_contain_text("cell:5:")
    notebook.run(tutorial("class Gain"))
    lab.view.scroll_into_view_if_needed()
    lab.button("Custom operators").click()
    lab.view.get_by_role("listbox").get_by_role("option", name="gain", exact=True).click()
    expect(lab.field("gain")).to_have_value("2")
    expect(panel.get_by_label("Refusals")).to_contain_text("it has no unit for gain")
