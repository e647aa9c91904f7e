"""Editing a kernel in the Lab's form."""

from browser.lab_driver import LabDriver
from playwright.sync_api import expect


def test_a_kernel_is_typed_pasted_and_refused(notebook):
    lab = LabDriver.show(notebook)
    lab.click_in("filter2d")
    kernel = lab.field("kernel")
    expect(kernel).to_have_value(" 0  -1   0\n-1   5  -1\n 0  -1   0")

    kernel.fill("1/4 1/2 1/4; 0 0 0")
    kernel.press("Enter")
    expect(kernel).to_have_value("0.25  0.5  0.25\n   0    0     0")

    kernel.fill("[[0, 0], [0, 0]]")
    kernel.press("Enter")
    expect(kernel).to_have_value("0  0\n0  0")
    notebook.wait_until(
        lambda: not notebook.evaluate("int(lab.outputs['filter2d'].max())"), "black"
    )

    kernel.fill("1 2; 3")
    kernel.press("Enter")
    expect(lab.view).to_contain_text("all rows of one length")
    expect(kernel).to_have_value("0  0\n0  0")

    lab.click_in("erode")
    lab.field("mask").fill("1 1 1")
    lab.field("mask").press("Enter")
    lab.button("Unset mask").click()
    expect(lab.field("mask")).to_have_value("")
