"""One server and one Chromium for the session, and a new notebook for each test."""

from contextlib import contextmanager

import pytest
from browser.harness import Notebook, Notebook7Page, firefox, jupyterlab, open_page


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with jupyterlab(tmp_path_factory.mktemp("jupyter")) as running:
        yield running


@pytest.fixture(scope="session")
def jupyter_page(server):
    with open_page(server) as page:
        yield page


@contextmanager
def new_notebook(page):
    notebook = Notebook(page)
    yield notebook
    notebook.close()
    assert page.take_problems() == []


@pytest.fixture
def notebook(jupyter_page):
    """In JupyterLab, in Chromium."""
    with new_notebook(jupyter_page) as notebook:
        yield notebook


@pytest.fixture
def notebook_7(server):
    """In Jupyter Notebook 7, in Chromium."""
    with open_page(server, kind=Notebook7Page) as page, new_notebook(page) as notebook:
        yield notebook


@pytest.fixture
def notebook_in_firefox(server):
    """In JupyterLab, in Firefox."""
    with open_page(server, browser=firefox) as page, new_notebook(page) as notebook:
        yield notebook
