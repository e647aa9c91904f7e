"""`armlab [FILE]`: JupyterLab on the course, or on the Lab with a file open."""

import hashlib
import json
import os
import re
import sys
from pathlib import Path

import click

from armlab.cli.course import copy_notebooks, shipped_notebooks
from armlab.cli.printing import print_line
from armlab.errors import FileError
from armlab.formats.files import as_path, read_bytes, write_atomically


class _PassingOn(click.Command):
    """Keeps what follows `--` for JupyterLab."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.obj = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


@click.command(cls=_PassingOn)
@click.argument("file", required=False)
@click.option(
    "--folder",
    default="armlab-notebooks",
    show_default=True,
    metavar="FOLDER",
    help="The working folder, which holds your copies of the notebooks.",
)
@click.pass_obj
def lab(jupyter_options: list[str], file: str | None, folder: str) -> None:
    """Open JupyterLab; this is the default command.

    It opens the course, or the Lab on FILE: a pipeline, a model, an image or a folder. Options
    after -- go to JupyterLab, as in: armlab -- --no-browser --port 9000
    """
    source = None if file is None else _existing(file)
    root = as_path(folder).absolute()
    try:
        root.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(
            f"cannot make the working folder '{root}': {error.strerror}; choose one with --folder"
        ) from None
    notebooks = shipped_notebooks()
    for name in copy_notebooks(notebooks, root):
        print_line(f"Kept your {name}. This armlab has another; rename yours to get it.")
    first = [root / name for name in notebooks][:1] if source is None else [_opener(source, root)]
    print_line(f"Your notebooks are in {root}")
    jupyter = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={root}"]
    os.execv(sys.executable, [*jupyter, *map(str, first), *jupyter_options])


def _existing(file: str) -> Path:
    path = as_path(file)
    if not path.is_dir():
        read_bytes(path)  # so that a wrong path is reported here, and not in the browser
    return path.resolve()


def _opener(source: Path, folder: Path) -> Path:
    """The notebook that opens `source` in the Lab. It is written once, and is then the user's."""
    stem = re.sub(r"\W+", "-", source.stem)[:40]
    notebook = folder / f"lab-{stem}-{hashlib.sha256(bytes(source)).hexdigest()[:6]}.ipynb"
    if not notebook.exists():
        code = f"import armlab as al\n\nlab = al.Lab({str(source)!r})\nlab  # Shift+Enter opens it"
        cell = {"cell_type": "code", "id": "lab", "metadata": {}, "source": code}
        document = {
            "cells": [cell | {"execution_count": None, "outputs": []}],
            "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
            "nbformat": 4,
            "nbformat_minor": 5,
        }
        write_atomically(notebook, json.dumps(document, indent=1).encode())
    return notebook
