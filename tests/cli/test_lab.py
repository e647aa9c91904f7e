import ast
import os
import sys
from pathlib import Path

import nbformat
import pytest

from armlab.cli.course import copy_notebooks, shipped_notebooks


@pytest.fixture
def launched(monkeypatch):
    """The command lines that would have replaced this process."""
    commands = []
    monkeypatch.setattr(os, "execv", lambda program, words: commands.append(words))
    return commands


def test_opens_the_course_and_sets_nothing_but_the_folder(armlab, launched):
    assert armlab("--folder", "my work", "--", "--no-browser").status == 0
    root, notebooks = Path("my work").absolute(), shipped_notebooks()
    assert {path.name: path.read_bytes() for path in root.glob("*.ipynb")} == notebooks
    first = [str(root / name) for name in notebooks][:1]
    jupyter = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={root}"]
    assert launched == [[*jupyter, *first, "--no-browser"]]


def test_a_file_gets_a_notebook_that_is_then_the_users(armlab, launched):
    source = Path("halve.json").rename('it\'s "é"\\\n#1.json')
    armlab(str(source))
    path = Path(launched[0][-1])
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    code = ast.walk(ast.parse(notebook.cells[0].source))
    assert [n.value for n in code if isinstance(n, ast.Constant)] == [str(source.resolve())]
    path.write_text("edited")
    armlab(str(source))
    assert launched[1] == launched[0]
    assert path.read_text() == "edited"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["rnu"], "there is no command or file 'rnu'"),
        (["profle", "halve.json", "--runs", "2"], "did you mean `armlab profile`?"),
        (["none.json"], "'none.json': there is no such file"),
        (["--folder", "photo.ppm"], "cannot make the working folder"),
    ],
)
def test_a_mistake_starts_nothing(refused, launched, words, message):
    assert message in refused(*words)
    assert not launched
    assert not Path("armlab-notebooks").exists()


def test_an_upgrade_replaces_only_untouched_copies(tmp_path):
    old = {"edited": b"1", "untouched": b"2", "deleted": b"3"}
    assert copy_notebooks(old, tmp_path) == []
    (tmp_path / "edited").write_bytes(b"mine")
    assert copy_notebooks(old, tmp_path) == []
    (tmp_path / "deleted").unlink()
    (tmp_path / "foreign").write_bytes(b"also mine")
    new = {"edited": b"4", "untouched": b"5", "deleted": b"3", "foreign": b"6"}
    assert copy_notebooks(new, tmp_path) == ["edited", "foreign"]
    kept = {"edited": b"mine", "foreign": b"also mine"}
    assert {name: (tmp_path / name).read_bytes() for name in new} == new | kept
