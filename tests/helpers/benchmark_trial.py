"""Runs a part of the benchmarks with tiny counts, on the digit classifiers."""

import re
import sys
from importlib.resources import files
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
from benchmarks import catalogue
from benchmarks.settings import Settings

DIGITS = [files("armlab.formats.samples") / f"{name}.tflite" for name in ("digits_int8", "digits")]


def try_part(name, models=DIGITS):
    """Its Markdown, once it is sure that the part ran and wrote a table of numbers."""
    section = catalogue.run(name, Settings(models=models, trial=True))
    assert (section.skipped, section.failure) == ("", "")
    assert re.search(r"---: \|\n\| .*\d.* \|$", section.markdown(), re.MULTILINE)
    return section.markdown()
