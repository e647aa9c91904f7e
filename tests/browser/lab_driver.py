"""Works a Lab with the mouse, as a user does."""

import base64
import io
import re

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from armlab.graph.operator import OPERATORS


class LabDriver:
    def __init__(self, notebook, view):
        self.notebook, self.page, self.view = notebook, notebook.page, view
        self.canvas = view.locator(".al-canvas")
        self.nodes = view.locator(".react-flow__node")
        self.wires = view.locator(".react-flow__edge")
        self.preview = view.get_by_role("region", name="Preview")
        self.picture = self.preview.locator("canvas")
        self.classes = self.preview.get_by_role("listitem")
        self.inspector = view.get_by_role("region", name="Selected node")
        self.notice = view.locator(".al-notice")

    @classmethod
    def show(cls, notebook, source=""):
        view = notebook.show(f"import armlab as al\nlab = al.Lab({source})\nlab")
        driver = cls(notebook, view)
        expect(driver.picture).to_be_visible()
        return driver

    def node(self, name):
        return self.nodes.and_(self.view.get_by_label(name, exact=True))

    def button(self, name):
        return self.view.get_by_role("button", name=name, exact=True)

    def field(self, name):
        return self.inspector.get_by_label(name, exact=True)

    def operator(self, name):
        """Its entry in the palette, with its family opened."""
        family = self.button(f"{OPERATORS[name].family} operators")
        if family.get_attribute("aria-expanded") == "false":
            family.click()
        return self.view.get_by_role("listbox").get_by_role("option", name=name, exact=True)

    def drag_in(self, operator, x, y):
        """Drags an operator from the palette to a point of the canvas, given from 0 to 1."""
        count, box = self.nodes.count(), self.canvas.bounding_box()
        point = {"x": x * box["width"], "y": y * box["height"]}
        self.operator(operator).drag_to(self.canvas, target_position=point)
        expect(self.nodes).to_have_count(count + 1)

    def click_in(self, *operators):
        for operator in operators:
            count = self.nodes.count()
            self.operator(operator).click()
            expect(self.nodes).to_have_count(count + 1)

    def wire(self, source, target):
        self.node(source).locator(".source").first.hover()
        self.page.mouse.down()
        self.page.mouse.move(*centre(self.node(target).locator(".target").first), steps=4)
        self.page.mouse.up()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def select(self, name):
        self.node(name).locator("header").click()
        expect(self.inspector.locator("header strong")).to_have_text(name)

    def drop_file(self, *paths, onto=None):
        """Drags files in from outside the browser, through Chromium's own input events."""
        x, y = centre(onto or self.canvas)
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})
        session.detach()

    def save(self, what, name):
        """Saves from the open Save panel."""
        self.view.get_by_label(f"File for the {what}").fill(name)
        self.button(f"Save {what}").click()

    def expect_answer(self, pattern):
        """Waits for the best class in the preview."""
        expect(self.classes.first.locator("span").first).to_have_text(re.compile(pattern))

    def pixels(self):
        """What the preview draws, as RGB, without the empty margins."""
        address = self.picture.evaluate("canvas => canvas.toDataURL()")
        image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
        return np.array(image.crop(image.getchannel("A").getbbox()).convert("RGB"))

    def wait_for_picture(self, expected):
        """Waits until the preview draws the uint8 image `expected`, at whatever size."""

        def small(pixels):
            image = Image.fromarray(pixels).convert("RGB")
            return np.array(image.resize((40, 30), Image.Resampling.BOX)).astype(int)

        def matches():
            return np.abs(small(self.pixels()) - small(expected))[1:-1, 1:-1].mean() < 2

        self.notebook.wait_until(matches, "the picture")

    def read_element(self):
        """Points at the picture, and returns the row, the column and the values that it reports."""
        self.picture.hover()
        readout = self.preview.get_by_label("Value under the pointer")
        expect(readout).to_contain_text("=")
        place, values = readout.inner_text().split("=")
        row, column = map(int, place.strip("[] ").split(","))
        return row, column, [float(value) for value in values.split()]


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
