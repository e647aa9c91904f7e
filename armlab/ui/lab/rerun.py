"""Notices when the notebook cell that is running now is run again."""

import weakref
from collections.abc import Callable
from typing import Any

from IPython.core.getipython import get_ipython


def on_rerun(method: Callable[[], None]) -> None:
    """Calls the method once, before this cell next runs, if its object still lives."""
    shell: Any = get_ipython()
    message = shell.get_parent() if hasattr(shell, "get_parent") else {}
    if not (cell := message.get("metadata", {}).get("cellId")):
        return
    reference = weakref.WeakMethod(method)

    def before_cell(info: Any) -> None:
        alive = reference()
        if alive is None or info.cell_id == cell:
            shell.events.unregister("pre_run_cell", before_cell)
        if alive and info.cell_id == cell:
            alive()

    shell.events.register("pre_run_cell", before_cell)
