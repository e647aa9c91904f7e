"""Drives real JupyterLab or Jupyter Notebook, in Chromium or Firefox.

Everything here waits on a condition, never on time.
"""

import atexit
import functools
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from helpers import support
from playwright.sync_api import Page, expect, sync_playwright

PATIENCE_SECONDS = 60
WIDTH, HEIGHT = 1400, 1100

SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


def wait_until(condition, what, pause=time.sleep):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        pause(0.05)
    return result


@dataclass
class Server:
    origin: str
    token: str
    root: Path

    def url(self, page):
        return f"{self.origin}/{page}?token={self.token}"


@contextmanager
def jupyterlab(folder):
    """A server on a free loopback port that reads and writes only under `folder`."""
    root = folder / "root"
    root.mkdir()
    for name, settings in SETTINGS.items():
        path = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    token = secrets.token_hex()
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(folder / "config"),
        "JUPYTER_DATA_DIR": str(folder / "data"),
        "JUPYTER_RUNTIME_DIR": str(folder / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(folder / "workspaces"),
        "IPYTHONDIR": str(folder / "ipython"),
    }
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        "--JupyterNotebookApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    log = folder / "jupyter.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=output, stderr=output)

    def is_running():
        assert process.poll() is None, log.read_text()
        files = (folder / "runtime").glob("jpserver-*.json")
        is_written = any(file.read_text().rstrip().endswith("}") for file in files)
        return is_written and "is running at" in log.read_text()

    try:
        wait_until(is_running, "JupyterLab to start")
        port = json.loads(next((folder / "runtime").glob("jpserver-*.json")).read_text())["port"]
        yield Server(f"http://127.0.0.1:{port}", token, root)
    finally:
        process.terminate()
        process.wait()


@dataclass
class JupyterPage:
    """A browser's tab that shows JupyterLab, and what went wrong in it."""

    page: Page
    server: Server
    problems: list = field(default_factory=list)

    def watch(self):
        self.page.on("request", lambda request: self._check_address(request.url))
        self.page.on("websocket", lambda socket: self._check_address(socket.url))
        self.page.on("pageerror", lambda error: self._check_error(error.stack or error.message))
        self.page.on("console", self._check_console)

    def _check_address(self, url):
        address = urlsplit(url)
        if address.scheme not in ("blob", "data") and address.hostname != "127.0.0.1":
            self.problems.append(f"request to {url}")

    def _check_error(self, text):
        # Our scripts are loaded from blobs, and JupyterLab's own never are.
        if "blob:" in text or "[anywidget]" in text:
            self.problems.append(text)

    def _check_console(self, message):
        if message.type == "error":
            self._check_error(f"{message.text} at {message.location['url']}")

    def take_problems(self):
        problems, self.problems = self.problems, []
        return problems

    def start(self):
        self.page.goto(self.server.url("lab"))
        self._wait_for_the_application()

    def open(self, path):
        """Opens a notebook with its kernel, as `panel` in the page."""
        self.page.evaluate(OPEN, path)

    def reload(self, path):
        self.page.reload()
        self._wait_for_the_application()
        self.open(path)

    def _wait_for_the_application(self):
        self.page.wait_for_function("window.jupyterapp")
        self.page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)


class Notebook7Page(JupyterPage):
    """A tab that shows Jupyter Notebook 7, in which each notebook is a page of its own."""

    def start(self):
        pass

    def open(self, path):
        self.page.goto(self.server.url(f"notebooks/{path}"))
        self.page.wait_for_function("window.jupyterapp?.shell.currentWidget")
        self.page.evaluate(f"({USE_PANEL})(jupyterapp.shell.currentWidget)")

    def reload(self, path):
        self.open(path)


@functools.cache
def _playwright():
    """A thread can have only one, so all browsers share it."""
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    return playwright


# In both browsers no name resolves, so a stray request is recorded and goes nowhere.
def chromium():
    return _playwright().chromium.launch(
        executable_path=support.program("chromium", "chromium"),
        args=[
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--use-fake-device-for-media-stream",
        ],
    )


def firefox():
    """The system's own, which Playwright drives through WebDriver BiDi."""
    return _playwright().firefox.launch(
        channel="moz-firefox",
        executable_path=support.program("firefox-esr", "firefox-esr"),
        firefox_user_prefs={"network.dns.disabled": True},
    )


@contextmanager
def open_page(server, scale=1, browser=chromium, kind=JupyterPage):
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with browser() as running:
        page = running.new_page(
            viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=scale
        )
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.on("dialog", lambda dialog: dialog.accept())
        jupyter = kind(page, server)
        jupyter.watch()
        jupyter.start()
        yield jupyter


USE_PANEL = """async (panel) => {
    await panel.context.ready;
    await panel.sessionContext.ready;
    await panel.sessionContext.session.kernel.info;
    window.panel = panel;
}"""

OPEN = f"path => jupyterapp.commands.execute('docmanager:open', {{path}}).then({USE_PANEL})"

OPEN_WITH_NO_KERNEL = """async (path) => {
    const options = {path, kernelPreference: {shouldStart: false}};
    window.panel = await jupyterapp.commands.execute("docmanager:open", options);
    await panel.context.ready;
}"""

RUN = """async (source) => {
    const index = panel.content.widgets.length;
    panel.model.sharedModel.insertCell(index, {cell_type: "code", source});
    panel.content.activeCellIndex = index;
    await panel.content.widgets[index].ready;
    await jupyterapp.commands.execute("notebook:run-cell");
    return {index, outputs: panel.content.widgets[index].model.toJSON().outputs};
}"""

EVALUATE = """async (expression) => {
    const request = {code: "", silent: true, user_expressions: {value: expression}};
    const reply = await panel.sessionContext.session.kernel.requestExecute(request).done;
    return reply.content.user_expressions.value;
}"""

OUTPUTS_ARE_LOADED = """() => panel.content.widgets.every(({model, node}) =>
    node.querySelectorAll(".jp-OutputArea-output").length >= model.outputs.length
    && !node.textContent.includes("Loading widget..."))"""

RESTART = """async () => {
    await panel.sessionContext.restartKernel();
    await panel.sessionContext.session.kernel.requestKernelInfo();
}"""

CLOSE = """async () => {
    await panel.sessionContext.shutdown();
    panel.dispose();
}"""

EMPTY_NOTEBOOK = {
    "cells": [],
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    "nbformat": 4,
    "nbformat_minor": 5,
}


class Notebook:
    """An open notebook with a kernel of its own, working in `folder`."""

    def __init__(self, jupyter):
        self._jupyter = jupyter
        self.page = jupyter.page
        self.folder = Path(tempfile.mkdtemp(dir=jupyter.server.root))
        self._path = f"{self.folder.name}/test.ipynb"
        (self.folder / "test.ipynb").write_text(json.dumps(EMPTY_NOTEBOOK))
        self.set_width(WIDTH)
        jupyter.open(self._path)
        self.set_theme("light")

    @property
    def cells(self):
        return self.page.locator(".jp-Notebook:visible .jp-Cell")

    def run(self, source):
        """Runs `source` in a new cell, fails if it raises, and returns the cell's locator."""
        result = self.page.evaluate(RUN, source)
        for output in result["outputs"]:
            assert output["output_type"] != "error", "\n".join(output["traceback"])
        return self.cells.nth(result["index"])

    def show(self, source):
        """Runs a cell that displays one view, and returns that view's locator."""
        view = self.run(source).locator(".al-root")
        expect(view).to_be_visible()
        view.scroll_into_view_if_needed()
        return view

    def evaluate(self, expression):
        """The value of a Python expression in the kernel, by way of JSON. Adds no cell."""
        as_hex = f"__import__('json').dumps({expression}).encode().hex()"
        result = self.page.evaluate(EVALUATE, as_hex)
        assert result["status"] == "ok", f"{expression}: {result['ename']}: {result['evalue']}"
        return json.loads(bytes.fromhex(result["data"]["text/plain"].strip("'")))

    def wait_until(self, condition, what="a condition"):
        """Waits for a function, or a Python expression in the kernel, to be true."""
        if isinstance(condition, str):
            return self.wait_until(lambda: self.evaluate(condition), condition)
        return wait_until(condition, what, lambda s: self.page.wait_for_timeout(s * 1000))

    def set_theme(self, theme):
        """`theme` is "light" or "dark"."""
        name = f"JupyterLab {theme.title()}"
        body = self.page.locator("body")
        if body.get_attribute("data-jp-theme-name") != name:
            change = "theme => jupyterapp.commands.execute('apputils:change-theme', {theme})"
            self.page.evaluate(change, name)
            expect(body).to_have_attribute("data-jp-theme-name", name)
            expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def set_width(self, width):
        """Sets the window's width. A cell's output is about 170 px narrower."""
        self.page.set_viewport_size({"width": width, "height": HEIGHT})

    def screenshot(self, view, name):
        """Keeps a picture of `view` if ARMLAB_SCREENSHOTS names a folder."""
        if folder := os.environ.get("ARMLAB_SCREENSHOTS"):
            view.screenshot(path=Path(folder) / f"{name}.png")

    def reload(self):
        """Saves the notebook and reloads the page. The kernel lives on."""
        self.page.evaluate("panel.context.save()")
        self._jupyter.reload(self._path)
        self.page.wait_for_function(OUTPUTS_ARE_LOADED)

    def open_copy(self, notebook):
        """Closes this notebook, and opens a copy of another in the same folder."""
        shutil.copy(notebook, self.folder)
        self.close()
        self._path = f"{self.folder.name}/{notebook.name}"
        self._jupyter.open(self._path)

    def reopen_with_no_kernel(self):
        self.page.evaluate("panel.context.save()")
        self.close()
        self.page.evaluate(OPEN_WITH_NO_KERNEL, self._path)

    def restart(self):
        """Restarts the kernel."""
        self.page.evaluate(RESTART)

    def clipboard(self):
        self.page.context.grant_permissions(["clipboard-read"])
        return self.page.evaluate("navigator.clipboard.readText()")

    def close(self):
        self.page.evaluate(CLOSE)
