"""The manual's Python examples run, and its links lead somewhere."""

import re
import runpy
from operator import attrgetter
from pathlib import Path

import pytest
from helpers.backends import DEVICES, device_of

import armlab as al

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *MANUAL]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def examples(page):
    return EXAMPLE.findall(page.read_text("utf-8"))


def devices_of(page):
    return [name for name in DEVICES if any(f'"{name}"' in text for text in examples(page))]


def with_examples():
    for page in filter(examples, PAGES):
        marks = [pytest.mark.devices] * bool(devices_of(page))
        marks += [pytest.mark.platforms] * any(".examine(" in text for text in examples(page))
        yield pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", list(with_examples()))
def test_examples_run(page, tmp_path, monkeypatch):
    for backend in devices_of(page):
        device_of(backend)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for number, example in enumerate(examples(page), start=1):
        exec(compile(example, f"{page.name}, example {number}", "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_operators_page_is_current():
    written = runpy.run_path(str(ROOT / "docs" / "write_operators.py"))["page"]()
    is_current = written == (ROOT / "docs" / "operators.md").read_text("utf-8")
    assert is_current, "run `make operators`"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in MANUAL if f"(docs/{page.name})" not in readme] == []


def test_the_table_of_names_has_only_names_that_exist():
    page = (ROOT / "docs" / "names.md").read_text("utf-8")
    owners = {"al": al, "ops": al.ops, "memory": al.memory, "graph": al.Graph, "plan": al.Plan}
    owners |= {"info": al.TensorInfo((1,), "uint8"), "tensor": al.Tensor, "pool": al.memory.Pool}
    for owner, path in re.findall(rf"`({'|'.join(owners)})\.([\w.]+)", page):
        attrgetter(path)(owners[owner])
    operators = re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|`]*\|([^|]*)\|$", page, re.M)))
    assert set(operators) - set(al.ops.__all__) == {"ops", "activation", "_nd"}


def test_the_paths_that_contributing_names_exist():
    text = (ROOT / "CONTRIBUTING.md").read_text("utf-8")
    paths = re.findall(r"`((?:armlab|benchmarks|docs|native|tests|widgets)/[\w./-]*)`", text)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
