"""A target's own code in the Lab: counted on an emulated core, and then timed on a board."""

from browser.lab_driver import LabDriver
from browser.test_lab_off_the_path import overflowing
from helpers.boards import HOST, fake_board
from playwright.sync_api import expect

BUILD_MILLISECONDS = 300_000


def test_a_core_is_counted_and_a_board_is_timed(notebook, tmp_path):
    view = notebook.show("import armlab as al\nlab = al.Lab(al.sample_model('digits_int8'))\nlab")
    lab, figures = LabDriver(notebook, view), view.get_by_label("Time, RAM and flash")
    menu, panel = view.get_by_label("Compile for"), view.get_by_role("tabpanel", name="Profile")
    menu.select_option(label="raspberry-pi-5")
    lab.button("Run").click()
    expect(figures).to_contain_text("instructions", timeout=BUILD_MILLISECONDS)
    expect(figures).to_contain_text("est. ")
    expect(panel).to_contain_text(
        f"{notebook.evaluate('lab.profile_view._counts')['instructions']:,}"
    )
    slowest = panel.get_by_label("Instructions by step").get_by_role("button").first
    slowest.click()
    expect(slowest).to_have_attribute("aria-pressed", "true")
    notebook.screenshot(view, "counts-light")
    notebook.set_theme("dark")
    for width in (770, 1100):
        notebook.set_width(width)
        notebook.wait_until(lambda: overflowing(view) == [], "the controls to fit")
        notebook.screenshot(view, f"counts-dark-{width}")

    def connect():
        menu.select_option(label="a board, through ssh…")
        view.get_by_label("The board's host for ssh").fill(HOST)
        notebook.screenshot(view, "board-host")
        notebook.page.keyboard.press("Enter")

    with fake_board(tmp_path) as fake:
        notebook.evaluate(f"__import__('os').environ.update(PATH={fake.path!r})")
        fake.log_in_with("key", knowing=None)
        connect()
        expect(view).to_contain_text("its host key is not known yet")
        notebook.screenshot(view, "board-refused")
        fake.reset()
        connect()
        expect(figures).to_contain_text("on the board", timeout=BUILD_MILLISECONDS)
        lab.button("Live").click()
        notebook.wait_until("lab.profile_view._runs > 30")
        expect(panel).to_contain_text(f"on {HOST}: cpu (neondot)")
        notebook.screenshot(view, "board-live")
        menu.select_option(label="this machine")
        expect(view.get_by_label("Time and working memory")).to_be_visible()
