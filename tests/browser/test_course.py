"""A lesson as its reader meets it."""

import shutil

from browser.harness import OPEN
from helpers.lessons import LESSONS
from playwright.sync_api import expect


def test_a_lesson_keeps_its_answers_folded_until_they_are_asked_for(notebook):
    page, lesson = notebook.page, LESSONS[1]
    shutil.copy(lesson, notebook.folder)
    notebook.close()
    page.evaluate(OPEN, f"{notebook.folder.name}/{lesson.name}")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(notebook.cells.locator(".al-bytes")).to_have_count(4)
    expect(notebook.cells.locator("strong", has_text="Not yet.")).to_be_visible()

    for summary, secret in [("Were you right?", "two whole rows"), ("Show a solution", "zip")]:
        fold = notebook.cells.locator("details", has_text=summary).first
        expect(fold.get_by_text(secret)).to_be_hidden()
        fold.get_by_text(summary).click()
        expect(fold.get_by_text(secret)).to_be_visible()
