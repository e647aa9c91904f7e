"""A second output under a view, which a saved notebook shows when there is no kernel."""

import secrets
import threading
from collections.abc import Callable

from IPython.display import publish_display_data

from armlab.ui.shared.display import LIVE_HINT
from armlab.ui.shared.worker import Worker

publish: Callable[..., None] = publish_display_data
_SETTLING_SECONDS = 1

# While the live view is drawn, its still is hidden. Until then, so is its "model not found".
_STYLE = (
    "<style>.jp-OutputArea-child:has(.al-root)+.jp-OutputArea-child:has(.al-still),"
    ".jp-OutputArea-child:not(:has(.al-root,.al-still)):has(+.jp-OutputArea-child .al-still)"
    "{display:none}</style>"
)
# The other classes keep a name between dollar signs from being typeset.
_START = '<div class="al-still tex2jax_ignore mathjax_ignore" style="font-size:12px">'
_END = '<div style="color:#888">A still picture. Run the cell for the live view.</div></div>'


class Still:
    """`draw` gives its HTML. Once it has been shown, it follows the view's changes."""

    def __init__(self, draw: Callable[[], str]) -> None:
        self._draw = draw
        self._id = secrets.token_hex(8)
        self._shown = ""
        self._closed = threading.Event()
        self._worker = Worker(self._update, "still")

    def show(self) -> None:
        if html := self._shown if self._closed.is_set() else self._draw():
            self._publish(html, update=False)

    def follow(self, _change: object = None) -> None:
        if self._shown:
            self._worker.request()

    def close(self) -> None:
        self._closed.set()
        self._worker.close()

    def _update(self) -> None:
        if not self._closed.wait(_SETTLING_SECONDS) and (html := self._draw()) not in (
            "",
            self._shown,
        ):
            self._publish(html, update=True)

    def _publish(self, html: str, update: bool) -> None:
        self._shown = html
        data = {
            "text/html": f"{_START}{_STYLE}{html.replace(LIVE_HINT, '')}{_END}",
            "text/plain": "",
        }
        publish(data, transient={"display_id": self._id}, update=update)
