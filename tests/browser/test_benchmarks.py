"""The parts of `make bench` that drive a browser work, with tiny counts."""

from contextlib import nullcontext

import pytest
from helpers.benchmark_trial import try_part


@pytest.mark.parametrize("name", ["lab", "views", "microscope", "live"])
def test_a_part_writes_its_tables(name, notebook, monkeypatch):
    monkeypatch.setattr(f"benchmarks.parts.{name}.open_notebook", lambda: nullcontext(notebook))
    try_part(name)
