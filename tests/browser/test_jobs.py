"""Two of a user's jobs, from start to end, with the mouse: to prototype, and to find a fault."""

import os
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from browser.lab_driver import LabDriver
from playwright.sync_api import expect

import armlab as al
from armlab.formats.scene import draw_scene
from armlab.lab.inputs.samples import drawn_seven

DATA = os.environ.get("ARMLAB_TEST_DATA")
SAMPLES = Path(str(files("armlab.formats.samples")))


def fill_a_folder(folder):
    """Returns a classifier, and the label that it should give each image."""
    folder.mkdir()
    if DATA:
        for name in ("chelsea.png", "coffee.png"):
            (folder / name).write_bytes(Path(DATA, "photos", name).read_bytes())
        return Path(DATA, "models", "mobilenet_v2_224_i8.tflite"), ["cat", "espresso"]
    one = np.zeros((112, 112), np.uint8)
    one[16:96, 50:62] = 255
    al.imwrite(folder / "a.png", drawn_seven().data.array)
    al.imwrite(folder / "b.png", one)
    return SAMPLES / "digits.tflite", ["^7$", "^1$"]


def draw_the_front(lab):
    lab.click_in("convert_color")
    lab.field("source").select_option(label="nv12")
    expect(lab.node("image")).to_contain_text("test scene as nv12")
    lab.field("target").select_option(label="rgb")
    expect(lab.preview).to_contain_text("480×640×3")
    lab.click_in("letterbox", "normalize")


def test_prototype(notebook):
    model, labels = fill_a_folder(notebook.folder / "photos")
    lab = LabDriver.show(notebook)
    draw_the_front(lab)
    lab.button("Models").click()
    with lab.page.expect_file_chooser() as chooser:
        lab.view.get_by_role("option", name="Choose a model…").click()
    chooser.value.set_files(model)
    expect(lab.classes).to_have_count(5)

    lab.drop_file(notebook.folder / "photos")
    expect(lab.view.get_by_label("Images")).to_contain_text("1 of 2")
    lab.expect_answer(labels[0])
    shown = lab.preview.locator("strong").first
    answer = shown.get_attribute("title")
    lab.button("Delete this node").click()
    expect(shown).not_to_have_attribute("title", answer)
    lab.button("Undo").click()
    lab.button("Next image").click()
    expect(lab.view.get_by_label("Images")).to_contain_text("2 of 2")
    lab.expect_answer(labels[1])
    notebook.screenshot(lab.view, "job-prototype")
    lab.button("Save").click()
    lab.button("Save pipeline").click()
    expect(lab.view).to_contain_text("Saved pipeline.json")
    (before,) = notebook.evaluate("[each.tolist() for each in lab.outputs.values()]")

    notebook.restart()
    expect(notebook.cells.locator(".jp-RenderedImage img").first).to_be_visible()
    lab = LabDriver.show(notebook)
    for entry in ("pipeline.json", "photos/"):
        lab.button("Open").click()
        lab.button(entry).click()
    lab.expect_answer(labels[0])
    lab.button("Next image").click()
    lab.expect_answer(labels[1])

    lab.view.get_by_role("tab", name="Code").click()
    expect(lab.view.get_by_label("Python", exact=True)).to_contain_text("ops.letterbox(")
    expect(lab.view.get_by_label("Kernel source")).to_contain_text("al_task")
    notebook.screenshot(lab.view, "job-code")
    lab.button("Copy").click()
    expect(lab.button("Copied")).to_be_visible()
    notebook.run(notebook.clipboard())
    assert notebook.evaluate("[each.tolist() for each in outputs.values()]") == [before]

    lab.button("Save").click()
    with lab.page.expect_download() as download:
        lab.button("Download the result").click()
    assert download.value.suggested_filename.endswith(".npy")
    assert np.load(download.value.path()).tolist() == before
    notebook.screenshot(lab.view, "job-download")


def number(text):
    return float(text.replace("−", "-"))


def test_find_a_fault(notebook):
    real, quantised = (
        (Path(DATA, "models", f"resnet8_{kind}.tflite") for kind in ("f32", "i8"))
        if DATA
        else (SAMPLES / f"digits{kind}.tflite" for kind in ("", "_int8"))
    )
    al.imwrite(photo := notebook.folder / "photo.png", draw_scene(96, 96))
    lab = LabDriver.show(notebook)
    lab.drop_file(real, quantised, photo)
    expect(lab.view.get_by_label("Compare with").locator(":checked")).to_have_text(real.name)
    expect(lab.node("photo")).to_contain_text(photo.name)
    lab.button("Follow it").hover()
    notebook.screenshot(lab.view, "job-compare")

    # The same question, asked of two plans outside the Lab.
    graphs = [al.load(path) for path in (quantised, real)]
    (entry,) = graphs[0].inputs.values()
    front = al.compile(al.preprocess(graphs[0], (96, 96, 3)), watch="all")
    front.run(draw_scene(96, 96))
    given = next(
        a for a in front.watched.values() if (a.shape, a.dtype) == (entry.shape, entry.dtype)
    )
    plans = [al.compile(graph, watch="all") for graph in graphs]
    found = al.compare(*plans, given)
    worst = found.culprit or found.ranked[0]

    lab.button("Follow it").click()
    trail = lab.view.get_by_label("Trail").get_by_role("button")
    expect(trail).to_have_attribute("title", worst.name)
    facts = lab.view.get_by_label("Traced value").locator(".al-mono").all_inner_texts()
    raw, ours, theirs, *_, worked = facts
    assert abs(number(ours) - number(theirs)) == pytest.approx(worst.max_error, rel=1e-2)
    assert worked == raw
    notebook.screenshot(lab.view, "job-worst")

    reads = lab.view.locator(".al-trace-reads .al-read button:enabled")
    for length in (2, 3):
        weights = tuple(f"Follow {name}[" for name in graphs[0].constants)
        titles = reads.evaluate_all("buttons => buttons.map((button) => button.title)")
        reads.nth(next(n for n, t in enumerate(titles) if not t.startswith(weights))).click()
        expect(trail).to_have_count(length)
    name = trail.last.get_attribute("title")
    index = tuple(map(int, trail.last.locator(".al-mono").inner_text().strip("[]").split(",")))
    value = front.watched[name][index]
    expect(lab.view.locator(".al-facts .al-mono").last).to_have_text(value.tobytes().hex())
    notebook.wait_until(f"lab._preview._selected == {name!r}")  # a vector is plotted, not pictured
    notebook.screenshot(lab.view, "job-trace")

    lab.button("Show its bytes in the arena").click()
    expect(lab.view.locator(".al-bytes .al-bar > b")).to_have_attribute("title", name)
    assert notebook.evaluate(f"int(lab._panels.memory._bytes.tensor.numpy()[{index}])") == value
    notebook.screenshot(lab.view, "job-bytes")
