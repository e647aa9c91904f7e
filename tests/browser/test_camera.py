"""The examples, a decoder's offer and the loop of a state, by mouse in real JupyterLab."""

import numpy as np
from browser.lab_driver import LabDriver
from playwright.sync_api import expect

import armlab as al
from armlab import ops


def open_example(lab, title):
    lab.button("Open").click()
    lab.button(title).click()
    expect(lab.view.locator(".al-caption")).to_contain_text(title)


def test_the_examples_open_and_their_answers_are_drawn(notebook, tmp_path):
    lab = LabDriver.show(notebook)
    found, guide = lab.preview.get_by_label("Found"), lab.view.get_by_role("region", name="Guide")
    open_example(lab, "Doorbell")
    expect(found).to_have_text("label")
    expect(guide).to_contain_text("1 of 5")
    notebook.screenshot(lab.view, "camera-doorbell")
    lab.button("Next step").click()
    expect(guide).to_contain_text("Select crop_box")
    lab.select("decode_mediapipe")
    lab.field("score_threshold").fill("1")
    lab.page.keyboard.press("Enter")
    expect(found).to_have_text("nothing")

    open_example(lab, "Inspection")
    expect(found).to_have_text("20 components")
    expect(guide).to_contain_text("1 of 5")
    notebook.screenshot(lab.view, "camera-inspection")

    graph = al.Graph()
    x = graph.input("x", (1, 8, 8, 3), "float32")
    pose = ops.conv2d(x, np.zeros((51, 8, 8, 3), "f4"), [0.5] * 51, padding="valid")
    graph.output("pose", ops.reshape(pose, (1, 1, 17, 3)))
    graph.save(tmp_path / "pose.json")
    lab.drop_file(tmp_path / "pose.json")
    lab.button("Decode as a pose").click()
    expect(lab.node("decode_keypoints")).to_be_visible()
    expect(guide).to_have_count(0)

    lab.button("Open").click()
    lab.button("Edge detector").click()
    lab.select("gray")
    lab.click_in("state", "update_state")
    lab.inspector.get_by_label("value").select_option("gray")
    lab.select("state")
    lab.click_in("absolute_difference")
    lab.inspector.get_by_label("input b").select_option("gray")
    expect(lab.view.locator(".al-loop")).to_contain_text("next run")
    notebook.wait_until("any(each.state for each in lab.memory_view._arena['occupants'])")
    notebook.screenshot(lab.view, "camera-loop")
