"""The Lab in Jupyter Notebook 7 and in Firefox, and a lesson in Notebook 7."""

import base64

import numpy as np
import pytest
from browser.lab_driver import LabDriver, centre
from helpers.lessons import LESSONS, read_lesson, solution, tagged
from PIL import Image
from playwright.sync_api import expect

import armlab as al
from armlab import ops

# Firefox's remote protocol cannot drag a file in from outside, so the page makes the events.
DROP = """(target, [name, encoded]) => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], name));
    const {left, top, width, height} = target.getBoundingClientRect();
    const place = {clientX: left + width / 2, clientY: top + height / 2};
    for (const type of ["dragenter", "dragover", "drop"]) {
        const options = {bubbles: true, cancelable: true, dataTransfer, ...place};
        target.dispatchEvent(new DragEvent(type, options));
    }
}"""


def open_a_photo(lab):
    photo = ops.gaussian_blur(al.sample_image((300, 400)), 7).numpy()[::-1].copy()
    path = lab.notebook.folder / "my café.png"
    Image.fromarray(photo).save(path)
    lab.canvas.evaluate(DROP, [path.name, base64.b64encode(path.read_bytes()).decode()])
    expect(lab.node("image")).to_contain_text(path.name)
    lab.wait_for_picture(photo)
    return photo


def blur_it(lab, photo):
    """Returns the blurred photo."""
    lab.select("image")
    lab.click_in("gaussian_blur")
    lab.select("gaussian_blur")
    slider = lab.field("size slider")
    slider.hover(position={"x": 12, "y": 11})
    lab.page.mouse.down()
    lab.page.mouse.move(*centre(slider), steps=8)
    lab.page.mouse.up()
    size = int(slider.input_value())
    assert size > 20
    blurred = ops.gaussian_blur(photo, size).numpy()
    lab.wait_for_picture(blurred)
    return blurred


def wire_a_node_and_take_it_back(lab):
    cells = lab.notebook.cells.count()
    lab.click_in("erode")
    lab.page.mouse.click(*centre(lab.wires.last.locator(".react-flow__edge-path")))
    lab.page.keyboard.press("Delete")
    expect(lab.node("erode")).to_contain_text("not connected")
    lab.wire("gaussian_blur", "erode")
    expect(lab.wires).to_have_count(2)
    lab.select("erode")
    lab.page.keyboard.press("Delete")
    expect(lab.nodes).to_have_count(2)
    lab.page.keyboard.type("dd")
    lab.page.keyboard.press("Control+z")
    expect(lab.nodes).to_have_count(3)
    expect(lab.notebook.cells).to_have_count(cells)


def watch_it_live(lab):
    expect(lab.view.get_by_role("application", name="Arena by step and address")).to_be_visible()
    lab.button("Live").click()
    profile = lab.view.get_by_role("tabpanel", name="Profile")
    expect(profile.locator("[aria-busy=false]")).to_have_count(4)
    lab.button("Live").click()
    lab.notebook.wait_until("not lab.live")


@pytest.mark.parametrize("front_end", ["notebook_7", "notebook_in_firefox"])
def test_the_lab_goes_from_a_photo_to_a_saved_result(front_end, request):
    notebook = request.getfixturevalue(front_end)
    lab = LabDriver.show(notebook)
    blurred = blur_it(lab, open_a_photo(lab))
    wire_a_node_and_take_it_back(lab)

    lab.select("gaussian_blur")
    expect(lab.picture).to_have_attribute("aria-label", "Picture of gaussian_blur")
    lab.button("Save").click()
    lab.view.get_by_label("File for the result").select_text()
    lab.page.keyboard.type("soft.png")  # in Firefox, `fill` sets a value that React does not see
    lab.button("Save result").click()
    expect(lab.view).to_contain_text("Saved soft.png")
    lab.page.keyboard.press("Escape")
    np.testing.assert_array_equal(Image.open(notebook.folder / "soft.png"), blurred)

    watch_it_live(lab)
    notebook.reload()
    expect(lab.nodes).to_have_count(3)


def test_a_lesson_runs_in_notebook_7_and_accepts_its_solution(notebook_7):
    notebook, lesson = notebook_7, read_lesson(2)
    notebook.open_copy(LESSONS[1])
    notebook.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(notebook.cells.locator(".al-bytes")).to_have_count(4)
    expect(notebook.cells.locator("strong", has_text="Not yet.")).to_be_visible()
    answer = notebook.run(f"{solution(lesson)}\n{tagged(lesson, 'check').source}")
    expect(answer.locator(".jp-OutputArea")).to_contain_text("✓")
