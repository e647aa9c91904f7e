"""The Lab in a real browser, used in the ways that once lost work or misled."""

from importlib.resources import files

import numpy as np
from browser.harness import Notebook
from browser.lab_driver import LabDriver, centre
from helpers import support
from playwright.sync_api import expect

import armlab as al
from armlab.lab.inputs.samples import drawn_seven

WORDS = "zero one two three four five six sept eight nine".replace(" ", "\n")


def write_digit_files(folder):
    seven = drawn_seven().data.array
    (folder / "photos").mkdir()
    al.imwrite(folder / "photos/a_gray.png", seven)
    (folder / "photos/b_cut.png").write_bytes(b"\x89PNG")
    al.imwrite(folder / "photos/c_rgb.png", np.dstack([seven] * 3))
    (folder / "words.txt").write_text(WORDS)
    model = files("armlab.formats.samples") / "digits_int8.tflite"
    (folder / "model.tflite").write_bytes(model.read_bytes())


def overflowing(view):
    """The controls that are cut off at the view's right edge."""
    return view.evaluate("""view => [...view.querySelectorAll(".al-bar :is(button, select)")]
        .filter(each => each.getBoundingClientRect().right > view.getBoundingClientRect().right + 1)
        .map(each => each.textContent)""")


def test_a_folder_with_a_model_and_labels_is_stepped_past_a_damaged_file(notebook):
    write_digit_files(notebook.folder)
    lab = LabDriver.show(notebook)
    lab.drop_file(*(notebook.folder / name for name in ("photos", "model.tflite", "words.txt")))
    lab.expect_answer("sept")
    expect(lab.view.locator(".al-caption")).to_contain_text("model.tflite")
    lab.button("Next image").click()
    expect(lab.node("photo")).to_contain_text("cannot read")
    expect(lab.preview).to_contain_text("has no values")
    expect(lab.view.locator(".al-answer")).to_have_count(0)
    notebook.screenshot(lab.view, "damaged-file")
    lab.page.keyboard.press("]")
    expect(lab.node("photo")).to_contain_text("c_rgb.png")
    lab.expect_answer("sept")

    notebook.set_width(770)
    assert lab.view.bounding_box()["width"] <= 610
    for tab in ("Memory", "Footprint", "Profile", "Compare", "Trace", "Code"):
        lab.view.get_by_role("tab", name=tab, exact=True).click()
        expect(
            lab.view.get_by_role("tabpanel", name=tab).locator(".al-status").first
        ).to_be_attached()
        assert overflowing(lab.view) == []
        notebook.screenshot(lab.view, f"narrow-{tab}")


def test_an_unknown_pixel_range_is_asked_for(notebook):
    data = support.data_folder()
    lab = LabDriver.show(notebook)
    lab.drop_file(data / "models/resnet8_f32.tflite", data / "photos/chelsea.png")
    expect(lab.preview).to_contain_text("Only a guess")
    notebook.screenshot(lab.view, "pixel-range-asked")
    lab.button("0 to 255").click()
    lab.expect_answer("class 3")
    expect(lab.preview).not_to_contain_text("Only a guess")
    expect(lab.view.get_by_label("Pixel range").locator(":checked")).to_have_text("0 to 255")
    notebook.set_theme("dark")
    notebook.screenshot(lab.view, "pixel-range-chosen")


def test_keys_work_after_typing_and_nodes_paste_into_another_notebook(notebook, jupyter_page):
    lab, keys = LabDriver.show(notebook), notebook.page.keyboard
    lab.view.get_by_label("Search operators").fill("grey")
    keys.press("Enter")
    expect(lab.node("convert_color")).to_be_visible()
    lab.click_in("sobel", "magnitude", "flip")
    keys.press("Delete")
    expect(lab.node("flip")).to_have_count(0)
    lab.click_in("threshold")
    expect(lab.field("threshold slider")).not_to_have_attribute("max", "255")
    lab.field("threshold").fill("400")
    keys.press("Enter")
    expect(lab.field("threshold slider")).to_have_value("400")
    keys.press("Control+c")
    keys.press("Control+z")
    expect(lab.field("threshold")).to_have_value("128")
    keys.press("Delete")
    expect(lab.node("threshold")).to_have_count(0)

    first = notebook.page.evaluate_handle("panel")
    other = Notebook(jupyter_page)
    lab = LabDriver.show(other)
    lab.select("image")
    keys.press("Control+v")
    expect(lab.field("threshold")).to_have_value("400")
    other.close()
    first.evaluate("first => { window.panel = first; }")


def test_a_file_is_dragged_from_jupyterlabs_own_browser(notebook):
    write_digit_files(notebook.folder)
    lab, page = LabDriver.show(notebook), notebook.page
    go = "path => jupyterapp.commands.execute('filebrowser:go-to-path', {path})"
    page.evaluate(go, notebook.folder.name)
    try:
        for name in ("model.tflite", "photos", "words.txt"):
            item = page.locator(".jp-DirListing-itemName").filter(has_text=name)
            item.click()
            lab.drag(centre(item), centre(lab.canvas))
        lab.expect_answer("sept")
        expect(lab.node("photo")).to_contain_text("a_gray.png")
    finally:
        page.evaluate("jupyterapp.shell.collapseLeft()")


def test_running_a_labs_cell_again_stops_the_old_labs_live(notebook):
    notebook.run("import armlab as al\nlabs = []")
    source = "labs.append(al.Lab(al.sample_model('digits')))\nlabs[-1].live = True\nlabs[-1]"
    notebook.show(source)
    notebook.page.evaluate("jupyterapp.commands.execute('notebook:run-cell')")
    notebook.wait_until("[lab.live for lab in labs] == [False, True]")
    expect(notebook.page.get_by_role("button", name="Live")).to_have_attribute(
        "aria-pressed", "true"
    )
    notebook.page.evaluate("jupyterapp.commands.execute('notebook:clear-cell-output')")
    notebook.wait_until("not labs[1].live")
