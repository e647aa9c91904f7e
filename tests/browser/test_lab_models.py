"""A model and a photo, dropped on the Lab in real JupyterLab."""

from browser.lab_driver import LabDriver
from helpers import support
from playwright.sync_api import expect


def look_inside(lab, words):
    """Clicks a layer, and checks that its feature maps and its place in the arena show."""
    lab.view.get_by_label("Find a layer").fill(words)
    lab.page.keyboard.press("Enter")
    expect(lab.view.locator(".al-finder output")).to_contain_text("1 of")
    first = lab.notebook.evaluate("lab._selected")
    lab.page.keyboard.press("Enter")
    expect(lab.view.locator(".al-finder output")).to_contain_text("2 of")
    lab.node(first).locator("header").click()
    expect(lab.picture).to_have_attribute("aria-label", f"Picture of {first}")
    expect(lab.picture).to_have_attribute("data-look", "maps")
    expect(lab.inspector.get_by_label("Costs")).to_contain_text("multiply-adds")
    layout = "lab.plan.memory"
    offsets = lab.notebook.evaluate(
        f"{{b.name: o for b, o in zip({layout}.blocks, {layout}.offsets)}}"
    )
    memory = lab.view.get_by_role("tabpanel")
    expect(memory.locator("[aria-pressed=true]").get_by_title(first).first).to_be_attached()
    expect(memory).to_contain_text(f"in arena from [{offsets[first]}]")


def test_mobilenet_calls_chelsea_an_egyptian_cat(notebook):
    data = support.data_folder()
    lab = LabDriver.show(notebook)
    lab.drop_file(data / "models" / "mobilenet_v2_224_i8.tflite")
    expect(lab.classes).to_have_count(5)
    lab.drop_file(data / "photos" / "chelsea.png")
    expect(lab.classes.first).to_contain_text("Egyptian cat")
    notebook.screenshot(lab.view, "model-answer")
    look_inside(lab, "depthwise_conv2d 1x7x7x960")  # too small to be streamed
    notebook.screenshot(lab.view, "model-layer")


def test_the_digit_classifier_opens_from_the_menu_and_is_compared(notebook):
    lab = LabDriver.show(notebook)
    lab.button("Open").click()
    lab.button("Digit classifier, int8").click()
    expect(lab.classes.first.locator("span").first).to_have_text("7")
    expect(lab.node("resize").locator("canvas")).to_be_visible()

    lab.view.get_by_role("tab", name="Compare").click()
    lab.view.get_by_label("Compare with").select_option(label="Digit classifier, float32")
    compare = lab.view.get_by_role("region", name="Compare")
    expect(compare).to_contain_text("No layer diverges")
    compare.get_by_role("row").filter(has_text="conv1").first.click()
    expect(lab.picture).to_have_attribute("data-look", "maps")
    expect(lab.view.locator(".al-node[data-selected=true]")).to_contain_text("×3×3×1")
    notebook.screenshot(lab.view, "model-compare")


def test_a_photo_dropped_on_compare_with_a_model_is_the_input_of_both(notebook):
    data = support.data_folder()
    lab = LabDriver.show(notebook)
    lab.drop_file(data / "models" / "resnet8_i8.tflite")
    expect(lab.classes).to_have_count(5)
    lab.view.get_by_role("tab", name="Compare").click()
    compare = lab.view.get_by_role("region", name="Compare")
    rival = data / "models" / "resnet8_f32.tflite"
    lab.drop_file(data / "photos" / "chelsea.png", rival, onto=compare)
    expect(lab.view.get_by_label("Compare with").locator(":checked")).to_have_text(rival.name)
    expect(lab.node("photo")).to_contain_text("chelsea.png")
    assert notebook.evaluate("[each.dtype.name for each in lab.outputs.values()]") == ["int8"]
    notebook.screenshot(lab.view, "model-dropped-on-compare")


def test_a_detector_dropped_with_a_photo_finds_the_cat_and_shows_its_settings(notebook):
    data = support.data_folder()
    lab = LabDriver.show(notebook)
    lab.drop_file(data / "photos" / "chelsea.png", data / "models" / "ssd_mobilenet_v1_u8.tflite")
    expect(lab.preview).to_contain_text("cat; 9 with a score under 0.5")
    expect(lab.field("score_threshold")).to_have_value("1e-8")
    expect(lab.field("iou_threshold")).to_have_value("0.6")
