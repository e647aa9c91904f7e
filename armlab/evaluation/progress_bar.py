"""Shows the progress of long work to whoever called it from a terminal or a notebook."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from armlab.progress import following_progress

_QUIET_SECONDS, _SECONDS_BETWEEN = 1.0, 0.2


@contextmanager
def showing_progress(is_wanted: bool) -> Iterator[None]:
    """The bar appears only if the work takes a while, and leaves nothing behind."""
    console = Console(stderr=True)
    if not (is_wanted and (console.is_terminal or console.is_jupyter)):
        yield
        return
    bar = Progress(
        *(TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()),
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, due = bar.add_task("", total=1), time.monotonic() + _QUIET_SECONDS

    def show(title: str, share: float | None) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN
            bar.update(task, description=title, completed=share or 0)
            if not bar.live.is_started:
                shown.enter_context(bar)
            bar.refresh()

    with ExitStack() as shown, following_progress(show):
        yield
