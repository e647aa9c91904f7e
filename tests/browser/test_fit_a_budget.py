"""The job of fitting MobileNetV2 into 512 kB, with the mouse, in real JupyterLab."""

import csv
import json
import re

from browser.lab_driver import LabDriver
from playwright.sync_api import expect

SETTLED = "bool(lab.profile_view._shown) and not lab.profile_view._has_few_runs"


def break_the_budget(lab):
    memory = lab.view.get_by_role("tabpanel", name="Memory")
    field, gauge = (
        memory.get_by_role("textbox", name="budget"),
        memory.get_by_label("Working bytes"),
    )
    field.fill("lots")
    field.press("Enter")
    expect(gauge.get_by_role("alert")).to_contain_text("'lots' is not a size")
    field.fill("512 kB")
    field.press("Enter")
    expect(gauge).to_contain_text("over")
    assert lab.notebook.evaluate("lab.memory_view.budget") == 512_000
    largest = lab.notebook.evaluate("max(lab.plan.memory.blocks, key=lambda b: b.size).name")
    breakers = memory.get_by_label("Over budget").get_by_role("button")
    expect(breakers.first).to_contain_text(largest)
    gauge.get_by_role("button").click()
    expect(lab.preview.locator("strong")).to_have_text(largest)
    lab.notebook.screenshot(lab.view, "budget-over")


def stream_until_it_fits(lab):
    memory = lab.view.get_by_role("tabpanel", name="Memory")
    memory.get_by_label("Advice").get_by_role("button", name='optimize="memory"').first.click()
    expect(memory.get_by_label("Working bytes")).to_contain_text("fits")
    assert lab.notebook.evaluate("lab.plan.working_bytes") <= 512_000
    expect(memory.get_by_label("Over budget")).to_have_count(0)
    lab.notebook.screenshot(lab.view, "budget-fits")

    lab.button("Rings").click()
    ring = memory.get_by_role("button", name="Ring of").first
    ring.click()
    ring.press("Home")
    expect(ring).to_have_attribute("data-rows", re.compile(r"^(-1,?)+$"))
    ring.press("ArrowRight")
    expect(ring).to_have_attribute("data-rows", re.compile(r"^0\b"))
    memory.get_by_title("Play the turns").click()
    lab.notebook.wait_until("lab.memory_view.turn > 3")
    lab.notebook.screenshot(lab.view, "budget-rings")


def find_the_slowest_layer(lab, profile):
    expect(profile.locator("[aria-busy=false]")).to_have_count(4)
    lab.notebook.wait_until(SETTLED)
    lab.notebook.evaluate("lab._deployment._worker.wait()")
    node, bound = lab.notebook.evaluate(
        "(r := lab.profile_view._shown) and "
        "[r.steps[i := int(r.step_spread[1].argmax())].node, r.rates[i].bound]"
    )
    slowest = profile.get_by_role("region", name="Slowest step")
    expect(slowest).to_contain_text(node)
    expect(slowest).to_contain_text(f"bound by {bound}")
    slowest.get_by_role("button").click()
    expect(profile.locator(".al-readout")).to_contain_text(node)


def pin_and_compare(lab, profile):
    lab.button("Pin").click()
    pinned = profile.get_by_role("region", name="Pinned runs")
    expect(pinned).to_contain_text("1.00× as fast")
    lab.view.get_by_label("Threads").select_option(label="1 thread")
    lab.notebook.wait_until("lab.plan.threads == 1 == lab.profile_view._shown.latest.threads")
    expect(pinned).to_contain_text("2 threads")
    expect(profile.get_by_role("application", name="Time by node")).to_be_visible()
    expect(profile.locator(".al-readout")).to_contain_text("as the pinned")
    lab.notebook.screenshot(lab.view, "budget-pinned")


def download(lab, button):
    with lab.page.expect_download() as started:
        lab.button(button).click()
    path = lab.notebook.folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def open_offline(lab, path):
    """In a browser context of its own, with no kernel and no network."""
    context = lab.page.context.browser.new_context(offline=True)
    page, requests = context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    return page


def test_fit_a_budget(notebook):
    lab = LabDriver.show(notebook)
    notebook.evaluate("setattr(lab, 'threads', 2)")  # also where there is one core
    lab.button("Open").click()
    lab.button("MobileNetV2, random weights, int8").click()
    expect(lab.classes).to_have_count(5)
    notebook.wait_until("len(lab.plan.steps) > 50")
    break_the_budget(lab)
    stream_until_it_fits(lab)

    lab.view.get_by_role("tab", name="Profile").click()
    profile = lab.view.get_by_role("tabpanel", name="Profile")
    find_the_slowest_layer(lab, profile)
    pin_and_compare(lab, profile)

    nodes = notebook.evaluate("[step.node for step in lab.plan.steps]")
    with download(lab, "CSV").open(newline="") as table:
        assert [row["node"] for row in csv.DictReader(table)] == nodes
    events = json.loads(download(lab, "Trace").read_bytes())["traceEvents"]
    assert {"stem", "run", "thread_name"} <= {event["name"] for event in events}
    report = open_offline(lab, download(lab, "Report"))
    expect(report.get_by_label("Summary")).to_contain_text("Budget 512 kB")
    expect(report.get_by_label("Time by step").locator("tbody tr")).to_have_count(len(nodes))
    expect(report.get_by_label("Against the pinned runs")).to_contain_text("2 threads")
    expect(report.get_by_role("img")).to_have_count(3)
    report.context.close()
