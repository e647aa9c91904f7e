"""A view's still is hidden while the view is live, and is what a saved notebook shows."""

import json

from browser.lab_driver import LabDriver
from playwright.sync_api import expect

STILL = ".jp-RenderedImage img"
TENSOR = "import armlab as al, numpy as np\nt = al.Tensor.from_numpy(np.zeros((2, 3), 'uint8'))\n"
DRAWN = "__import__('base64').b64encode(view._still().png()[0]).decode()"


def saved_still(notebook):
    notebook.page.evaluate("panel.context.save()")
    cells = json.loads((notebook.folder / "test.ipynb").read_text())["cells"]
    data = [output["data"] for cell in cells for output in cell["outputs"]]
    (png,) = (each["image/png"] for each in data if "image/png" in each)
    return png


def test_with_no_kernel_only_the_still_shows(notebook):
    lab = LabDriver.show(notebook)
    still, rows = (
        notebook.cells.locator(STILL),
        notebook.cells.locator(".jp-OutputArea-child:visible"),
    )
    first = still.get_attribute("src")
    lab.click_in("sobel")
    expect(still).not_to_have_attribute("src", first)
    expect(still).to_be_hidden()
    expect(rows).to_have_count(1)
    notebook.reopen_with_no_kernel()
    expect(still).to_be_visible()
    expect(rows).to_have_count(1)
    notebook.screenshot(notebook.cells.last, "still")


def test_the_saved_still_follows_writes_off_screen_and_after_a_reload(notebook):
    view = notebook.show(TENSOR + "view = t.show()\nview")
    seen = {saved_still(notebook)}
    for value in (7, 9):
        notebook.run("# far below\n" * 150).scroll_into_view_if_needed()
        notebook.run(f"t[0, 0] = {value}").scroll_into_view_if_needed()
        expect(view).not_to_be_in_viewport()
        drawn = notebook.evaluate(DRAWN)
        assert drawn not in seen
        seen.add(drawn)
        notebook.wait_until(lambda drawn=drawn: saved_still(notebook) == drawn, "the still")
        notebook.reload()
