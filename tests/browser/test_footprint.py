"""Choosing a target, reading its footprint and exporting it, with the mouse."""

from browser.lab_driver import LabDriver
from browser.test_lab_off_the_path import overflowing
from playwright.sync_api import expect


def test_a_target_is_chosen_counted_and_exported(notebook):
    model = "al.sample_model('mobilenet_v2_random_int8')"
    notebook.run("import sys\nsys.modules['ziglang'] = None")  # as without the extra
    view = notebook.show(f"import armlab as al\nlab = al.Lab({model})\nlab")
    lab = LabDriver(notebook, view)
    expect(view.get_by_label("Time and working memory")).to_be_visible()
    view.get_by_label("Compile for").select_option(label="raspberry-pi-4")
    expect(view.get_by_label("RAM and flash")).to_contain_text("not run")
    expect(view.get_by_role("tabpanel", name="Memory")).to_contain_text("layout for raspberry-pi-4")
    notebook.screenshot(view, "target-memory")
    lab.button("Run").click()
    expect(view.get_by_role("tabpanel", name="Profile")).to_contain_text("armlab[targets]")

    notebook.evaluate("setattr(lab, 'target', al.Target('cortex-a53', ram='500kB', flash='8MB'))")
    view.get_by_role("tab", name="Footprint").click()
    panel = view.get_by_role("tabpanel", name="Footprint")
    expect(panel.get_by_role("region", name="cortex-a53")).to_contain_text("over 500 kB")
    panel.get_by_label("Add a target").select_option(label="raspberry-pi-5")
    expect(panel.get_by_role("region", name="raspberry-pi-5")).to_contain_text("neondot")
    panel.get_by_label("Parts of Flash").get_by_role("button", name="packed weights").click()
    largest = panel.get_by_label("What fills it").get_by_role("button").nth(1)
    largest.click()
    expect(largest).to_have_attribute("aria-pressed", "true")
    notebook.screenshot(view, "footprint-light")

    notebook.set_theme("dark")
    for width in (1100, 930, 770):
        notebook.set_width(width)
        notebook.wait_until(lambda: overflowing(view) == [], "the controls to fit")
        notebook.screenshot(view, f"footprint-dark-{width}")
    lab.button("Export").click()
    lab.button("Write folder").click()
    expect(view.get_by_role("dialog", name="Export")).to_contain_text("Wrote 'exported'")
    assert (notebook.folder / "exported/model.h").exists()
    notebook.screenshot(view, "export")


def test_a_microcontrollers_plans_are_drawn_as_ram_against_time(notebook):
    notebook.run("import sys\nsys.modules['ziglang'] = None")  # so that nothing is counted
    view = notebook.show(
        "import armlab as al\nlab = al.Lab(al.sample_model('mobilenet_v2_random_int8'))\n"
        "lab.target = al.Target('cortex-m7', ram='400kB')\nlab"
    )
    view.get_by_role("tab", name="Footprint").click()
    chart = view.get_by_role("region", name="RAM against time")
    expect(chart).to_contain_text("the target's 400 kB")
    expect(chart).to_contain_text('feed="rows"')
    expect(chart.locator("circle[data-chosen=true]")).to_have_count(1)
    notebook.screenshot(view, "tradeoff-light")

    notebook.set_theme("dark")
    notebook.set_width(770)
    notebook.evaluate("setattr(lab, 'target', al.Target('cortex-m55', ram='200kB'))")
    expect(chart).to_contain_text("the target's 200 kB")
    expect(chart).to_contain_text("holds the input")
    notebook.screenshot(view, "tradeoff-dark")
    view.get_by_label("Compile for").select_option(label="this machine")
    expect(chart).to_have_count(0)
