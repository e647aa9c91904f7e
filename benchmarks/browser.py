"""A notebook in real JupyterLab, opened by the browser tests' own harness."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from browser.harness import Notebook, jupyterlab, open_page
from browser.lab_driver import LabDriver

__all__ = ["LabDriver", "Notebook", "describe", "open_notebook"]


@contextmanager
def open_notebook() -> Iterator[Notebook]:
    with (
        tempfile.TemporaryDirectory() as folder,
        jupyterlab(Path(folder)) as server,
        open_page(server) as page,
    ):
        notebook = Notebook(page)
        yield notebook
        notebook.close()


def describe(notebook: Notebook) -> str:
    version = notebook.page.context.browser.version.partition(".")[0]
    return (
        f"These are timed in real JupyterLab, in headless Chromium {version} with no GPU."
        " The browser, the server and the kernel share the machine's cores."
    )
