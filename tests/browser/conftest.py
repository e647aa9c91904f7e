"""One JupyterLab and one Chromium for the session, and a new notebook for each test."""

import pytest
from browser.harness import Notebook, jupyterlab, open_page


def pytest_collection_modifyitems(items):
    for item in items:
        if "notebook" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def jupyter_page(tmp_path_factory):
    with jupyterlab(tmp_path_factory.mktemp("jupyter")) as server, open_page(server) as page:
        yield page


@pytest.fixture
def notebook(jupyter_page):
    notebook = Notebook(jupyter_page)
    yield notebook
    notebook.close()
    assert jupyter_page.take_problems() == []
