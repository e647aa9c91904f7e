"""The course's notebooks, and the tagged cells of each."""

import re
from pathlib import Path

import nbformat

LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def read_lesson(number):
    return nbformat.read(LESSONS[number - 1], as_version=4)


def tagged(notebook, tag):
    """The one "exercise", "check" or "solution"."""
    (cell,) = (cell for cell in notebook.cells if tag in cell.metadata.get("tags", ()))
    return cell


def solution(notebook):
    return re.search(r"```python\n(.*?)```", tagged(notebook, "solution").source, re.DOTALL)[1]
