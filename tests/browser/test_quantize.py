"""The Quantise tab and an evaluation's view, in real JupyterLab."""

import shutil

from browser.lab_driver import LabDriver
from playwright.sync_api import expect

import armlab as al


def test_a_model_is_quantised_judged_and_saved(notebook, tmp_path):
    folder = al.sample_digits(tmp_path / "digits", 60)
    for name in ("007.png", "017.png"):  # whichever of them is judged
        shutil.move(folder / "7" / name, folder / "1" / name)
    (folder / "2" / "torn.png").write_bytes(b"\x89PNG")
    lab = LabDriver.show(notebook)
    lab.button("Open").click()
    lab.button("Digit classifier, float32").click()
    lab.view.get_by_role("tab", name="Quantise").click()
    tab = lab.view.get_by_role("region", name="Quantise")
    expect(tab).to_contain_text("Drop a folder of samples")
    notebook.screenshot(lab.view, "quantise-empty")

    lab.drop_file(folder, onto=tab)
    figures = tab.get_by_label("Before and after")
    expect(figures.get_by_role("row").filter(has_text="Time")).to_contain_text("µs")
    expect(tab.get_by_role("note")).to_contain_text("'digits/2/torn.png'")
    file = figures.get_by_role("row").filter(has_text="File").locator("b")
    all_int8 = file.inner_text()
    tab.get_by_label("Keep conv1 in float").click()
    expect(figures).to_contain_text("int8, 1 float")
    tab.get_by_label("Keep logits in float").click()
    expect(figures).to_contain_text("int8, 2 float")
    expect(file).not_to_have_text(all_int8)
    notebook.screenshot(lab.view, "quantise-layers")
    for _ in range(2):
        lab.view.get_by_title("Undo").click()
    expect(file).to_have_text(all_int8)

    tab.get_by_role("button", name="Mistakes").click()
    expect(tab.get_by_label("Confusion matrix")).to_be_visible()
    tab.get_by_title("1, read as 7").first.click()
    expect(lab.node("photo")).to_contain_text("7.png")
    lab.expect_answer("7")
    notebook.screenshot(lab.view, "quantise-mistakes")

    tab.get_by_role("button", name="Save .tflite").click()
    tab.get_by_label("File for the model").fill("small.tflite")
    tab.get_by_role("button", name="Save model").click()
    expect(tab.get_by_role("status").last).to_have_text("Saved small.tflite.")
    assert al.load(notebook.folder / "small.tflite").inputs["image"].dtype == "int8"

    tab.get_by_role("button", name="Open it").click()
    expect(lab.view.get_by_role("region", name="Compare")).to_contain_text("No layer diverges")
    lab.expect_answer("7")

    view = notebook.show(f"al.evaluate(al.load('small.tflite'), {str(folder)!r}).show()")
    expect(view).to_contain_text("top-1 96.7%")
    view.get_by_title("1, read as 7").first.click()
    LabDriver(notebook, view).expect_answer("7")
    notebook.screenshot(view, "evaluation")
