"""What all views share: the bundle, and messages to and from the browser."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import anywidget
import ipywidgets
import traitlets

from armlab.ui.shared.sending import unless_exiting
from armlab.ui.shared.still_output import Still, publish

_STATIC = Path(__file__).parents[1] / "static"


class _Asset(ipywidgets.Widget):  # type: ignore[misc]
    """A file in a widget that is never displayed, so that a reloaded page finds it again."""

    data = traitlets.Bytes().tag(sync=True)


_assets: dict[Path, _Asset] = {}


def asset(path: Path) -> str:
    """Sends a file to the browser, once a kernel, and returns the id that `assetText` takes."""
    if path not in _assets or _assets[path].comm is None:
        _assets[path] = _Asset(data=path.read_bytes())
    return str(_assets[path].model_id)


class View(anywidget.AnyWidget):
    """A widget drawn by the component that `widgets/src/registry.ts` lists under `kind`.

    State goes to the browser in synced traits, whose names start with an underscore. The browser
    changes none: `send(model, "pick", {name})` there calls `_on_pick(name=...)` here, perhaps on
    another thread than the notebook's cells.
    """

    _STILL_FOLLOWS: tuple[str, ...] = ()  # the traits whose changes outdate `_still`
    _esm = (_STATIC / "loader.js").read_text(encoding="utf-8")
    _kind = traitlets.Unicode().tag(sync=True)
    _script = traitlets.Unicode().tag(sync=True)
    _style = traitlets.Unicode().tag(sync=True)

    def __init__(self, kind: str, **traits: Any) -> None:
        script, style = asset(_STATIC / "armlab.js"), asset(_STATIC / "armlab.css")
        super().__init__(_kind=kind, _script=script, _style=style, **traits)
        self.on_msg(self._receive)
        self._still_output = Still(self._still)
        self.observe(self._still_output.follow, self._STILL_FOLLOWS)

    def close(self) -> None:
        if getattr(self, "comm", None) is not None:
            self._still_output.close()
            self.layout.close()  # or ipywidgets would keep it for good
        super().close()

    def __repr__(self) -> str:
        return f"<armlab {type(self).__name__}: run this cell in JupyterLab to see it>"

    def _ipython_display_(self) -> None:
        if self.comm is not None and (bundle := self._repr_mimebundle_()):
            publish(*bundle)
        self._still_output.show()

    def _still(self) -> str:
        """HTML that stands in for the view in a notebook with no kernel, if there is any."""
        return ""

    def _send(self, msg: dict[str, Any], buffers: Sequence[bytes] | None = None) -> None:
        unless_exiting(partial(super()._send, msg, buffers))

    def _receive(self, _widget: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        handler = getattr(self, f"_on_{message['action']}")
        answer = None
        try:
            answer = handler(**message["values"], **({"buffers": buffers} if buffers else {}))
        finally:
            if "ticket" in message:  # the browser used `ask`, and waits
                self.send({"ticket": message["ticket"], "answer": answer})

    def _emit(self, event: str, values: object = None, buffers: Sequence[bytes] = ()) -> None:
        """Sends what need not outlive a page reload, for `useMessage` to hear."""
        self.send({"event": event, "values": values}, list(buffers))
