"""Clips, the browser's camera and a transformer's folded blocks, in real JupyterLab."""

import re

from browser.lab_driver import LabDriver
from helpers.clips import picture, write_clip
from playwright.sync_api import expect


def test_a_video_the_camera_and_a_sound_take_turns(notebook, tmp_path):
    lab = LabDriver.show(notebook)
    lab.drop_file(write_clip(tmp_path / "walk.mp4", 40))
    clip = lab.view.get_by_role("navigation", name="Clip")
    expect(clip).to_contain_text("0:00.00 1 of 40")
    lab.click_in("gaussian_blur")
    clip.get_by_label("Place in the clip").fill("30")
    lab.button("Next frame").click()
    expect(clip).to_contain_text("0:01.24 32 of 40")
    lab.wait_for_picture(picture(31))
    lab.button("Play the clip").click()
    expect(clip).to_contain_text("40 of 40")
    expect(lab.button("Play the clip")).to_be_visible()
    lab.button("Save").click()
    lab.save("clip", "blurred.mp4")
    expect(lab.view.get_by_text("Saved blurred.mp4, with 40 frames.")).to_be_visible()
    notebook.screenshot(lab.view, "video")
    lab.page.keyboard.press("Escape")

    lab.page.context.grant_permissions(["camera"])
    lab.button("Open").click()
    lab.button("Use this computer's camera").click()
    expect(lab.node("image")).to_contain_text("camera")
    expect(clip).to_have_count(0)
    first = lab.pixels()
    notebook.wait_until(lambda: lab.pixels().tobytes() != first.tobytes(), "another frame")
    notebook.screenshot(lab.view, "camera")
    lab.button("Stop the camera").click()
    assert notebook.evaluate("lab.inputs['image'].shape") == [480, 640, 3]
    lab.button("Undo").click()
    expect(clip).to_contain_text("40 of 40")

    lab.button("Open").click()
    lab.view.get_by_role("button", name="Keyword spotter").click()
    lab.expect_answer("yes")
    clip.get_by_label("Place in the clip").fill("46")
    lab.expect_answer("stop")
    expect(clip).to_contain_text("state from 0:02.60")
    notebook.screenshot(lab.view, "keywords")


ENCODER = """
import numpy as np
import armlab as al
from armlab import ops

graph, random = al.Graph(), np.random.default_rng(0)
x = graph.input("tokens", (1, 16, 32), "float32")
for k in range(4):
    def dense(x, name):
        weights = random.standard_normal((32, 32), "f4") / 6
        return ops.batch_matmul(x, weights, name=f"layer.{k}/{name}")
    def named(function, *operands):
        return function(*operands, name=f"layer.{k}/{function.__name__}")
    y = named(ops.layer_norm, x)
    keys = named(ops.transpose, dense(y, "key"), (0, 2, 1))
    shares = named(ops.softmax, named(ops.batch_matmul, dense(y, "query"), keys))
    x = named(ops.add, x, ops.batch_matmul(shares, dense(y, "value"), name=f"layer.{k}/mix"))
    x = named(ops.subtract, x, dense(named(ops.gelu, dense(x, "up")), "down"))
graph.output("meaning", ops.mean(x, axis=1, name="meaning"))
lab = al.Lab(graph)
lab
"""


def test_repeated_blocks_fold_and_open(notebook):
    lab = LabDriver(notebook, notebook.show(ENCODER))
    blocks = lab.view.locator(".al-block")
    expect(blocks).to_have_count(4)
    expect(lab.nodes).to_have_count(6)
    expect(blocks.first).to_contain_text(re.compile(r"layer\.0.*1 of 4.*13 nodes.*[µm]s"))
    notebook.screenshot(lab.view, "folded")
    lab.view.get_by_label("Find a layer").fill("layer.1/softmax")
    lab.page.keyboard.press("Enter")
    expect(lab.node("layer.1/softmax")).to_be_visible()
    lab.button("Fold repeated blocks").click()
    expect(blocks).to_have_count(4)
    lab.button("Unfold layer.0").click()
    expect(lab.node("layer.0/key")).to_be_visible()
    lab.button("Fold repeated blocks").click()
    blocks.last.locator("header").click()
    lab.page.keyboard.press("Delete")
    notebook.wait_until(lambda: notebook.evaluate("len(lab.graph.nodes)") == 40, "one block to go")
