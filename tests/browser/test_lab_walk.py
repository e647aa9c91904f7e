"""A new user's first walk through the Lab, with the mouse."""

import numpy as np
from browser.lab_driver import LabDriver, centre
from PIL import Image
from playwright.sync_api import expect

import armlab as al
from armlab import ops
from armlab.formats.scene import draw_scene


def blurred(photo, size):
    return ops.gaussian_blur(ops.scale(photo, factor=0.5), size).numpy()


def drop_a_photo(lab, path, height, width):
    Image.fromarray(draw_scene(height, width)[::-1]).save(path)
    lab.drop_file(path)
    expect(lab.node("image")).to_contain_text(path.name)
    return np.array(Image.open(path))


def draw_the_pipeline(lab):
    source = "image"
    for operator, x, y in ("scale", 0.45, 0.2), ("gaussian_blur", 0.5, 0.8), ("sobel", 0.85, 0.5):
        lab.drag_in(operator, x, y)
        expect(lab.node(operator)).to_contain_text("not connected")
        lab.wire(source, operator)
        expect(lab.node(operator).locator("canvas").first).to_be_visible()
        source = operator
    expect(lab.wires).to_have_count(3)


def move_the_slider(lab, photo):
    """Returns the size at which the slider was let go."""
    lab.select("gaussian_blur")
    lab.wait_for_picture(blurred(photo, 3))
    sharp = lab.pixels().astype(int)
    slider = lab.field("size slider")
    slider.hover(position={"x": 12, "y": 11})
    lab.page.mouse.down()
    lab.page.mouse.move(*centre(slider), steps=8)
    size = int(slider.input_value())
    assert size > 20
    lab.wait_for_picture(blurred(photo, size))  # with the button still down
    lab.page.mouse.up()
    assert np.abs(lab.pixels() - sharp).mean() > 5
    return size


def click_each_tensor_in_the_arena(lab, layout, steps):
    chart = lab.view.get_by_role("application", name="Arena by step and address")
    assert [block.name for block in layout.blocks] == ["scale", "gaussian_blur"]
    for block, offset in zip(layout.blocks, layout.offsets, strict=True):
        left, top, width, height = map(float, chart.get_attribute("data-plot").split(","))
        x = left + width * (block.start + block.end) / 2 / steps
        y = top + height * (1 - (offset + block.size / 2) / layout.arena_bytes)
        chart.click(position={"x": x, "y": y})
        expect(lab.node(block.name).locator(".al-node")).to_have_attribute("data-selected", "true")
        expect(lab.preview.locator("strong")).to_have_text(block.name)
        expect(lab.view.locator(".al-bytes .al-bar > b")).to_have_text(block.name)
    lab.button("Step").click()
    expect(lab.view.get_by_label("Steps done")).to_have_text(f"{block.start + 2} of {steps}")


def watch_it_live(lab):
    lab.button("Live").click()
    profile = lab.view.get_by_role("tabpanel", name="Profile")
    expect(profile.locator("[aria-busy=false]")).to_have_count(4)
    latency = profile.get_by_role("application", name="Latency")
    first = latency.screenshot()
    lab.notebook.wait_until(lambda: latency.screenshot() != first, "the chart to move")
    assert lab.notebook.evaluate("lab.live"), "cells still run"
    lab.button("Live").click()
    lab.notebook.wait_until("not lab.live")
    profile.get_by_role("application", name="Time by step").click(position={"x": 200, "y": 20})
    expect(lab.inspector.locator("header strong")).to_have_text("scale")


def test_from_a_dropped_photo_to_saved_files(notebook):
    folder = notebook.folder
    lab = LabDriver.show(notebook)
    photo = drop_a_photo(lab, folder / "my café.ppm", 300, 400)
    lab.wait_for_picture(photo)
    draw_the_pipeline(lab)
    size = move_the_slider(lab, photo)

    for name, height, width in ("tall.PNG", 360, 240), ("large.jpg", 720, 1280):
        photo = drop_a_photo(lab, folder / name, height, width)
        lab.wait_for_picture(blurred(photo, size))
        assert notebook.evaluate("lab.plan.inputs['image'].shape") == [height, width, 3]

    lab.button("Save").click()
    lab.save("pipeline", "edges.json")
    expect(lab.view).to_contain_text("Saved edges.json")
    lab.save("result", "soft.png")
    expect(lab.view).to_contain_text("Saved soft.png")
    lab.page.keyboard.press("Escape")
    np.testing.assert_array_equal(Image.open(folder / "soft.png"), blurred(photo, size))
    plan = al.compile(al.load(folder / "edges.json"))
    np.testing.assert_array_equal(list(plan.run(photo).values()), ops.sobel(blurred(photo, size)))

    click_each_tensor_in_the_arena(lab, plan.memory, len(plan.steps))
    watch_it_live(lab)
