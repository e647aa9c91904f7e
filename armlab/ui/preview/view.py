"""The Preview view: a tensor as a picture, feature maps or a plot, down to its numbers."""

from collections.abc import Callable, Mapping
from typing import TypedDict

import numpy as np
from numpy.typing import ArrayLike

from armlab.lab.worker import Worker
from armlab.memory import Tensor, TensorInfo
from armlab.ui.preview.still import gallery_still
from armlab.ui.preview.tensors import Tensors
from armlab.ui.preview.viewport import Frame, Overview, Stage, Viewport, looks
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.messages import Event, State
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import SelectingView
from armlab.ui.still import Still


class Camera(TypedDict):
    zoom: float  # 1 fits the whole picture
    x: float  # the centre, as shares of the sides
    y: float


class Picture(Overview):
    name: str
    alias: str  # what a model's signature calls it
    colour: str
    detail: Frame | None
    isGuess: bool  # its answer rests on a pixel range that nothing has confirmed


class Shown(TypedDict):
    picture: Picture | None
    hint: str


class PreviewView(SelectingView):
    """Shows the selected one of some named tensors or arrays, such as a run's outputs."""

    _STILL_FOLLOWS = ("_shown",)
    _shown = State[Shown](Shown(picture=None, hint=""))
    _camera = State[Camera](Camera(zoom=1, x=0.5, y=0.5))
    _reading = Event[str]()

    def __init__(
        self,
        tensors: Mapping[str, Tensor | ArrayLike] | None = None,
        selection: Selection | None = None,
    ) -> None:
        contents = {name: _snapshot(values) for name, values in (tensors or {}).items()}
        self._pick_element: Callable[[str, tuple[int, ...]], None] = lambda *_: None
        self._name = next(reversed(contents), "")
        self._channel = ""
        self._raw: bool | None = None  # until the user chooses, as suits the tensor
        self._stage = Stage()
        self._viewport: Viewport | None = None
        self._worker = Worker(self._guarded(self._draw), "preview")
        super().__init__("preview", selection)
        self._show(Tensors(contents))

    def _show(self, tensors: Tensors, exact: bool = True) -> None:
        """Unless `exact`, speed comes before detail."""
        self._tensors = tensors, exact
        self._worker.request()

    def _wait(self) -> None:
        self._worker.wait()

    def close(self) -> None:
        if self.comm is not None:
            self._worker.close()
            self._tensors, self._viewport = (Tensors(), True), None
        super().close()

    def _still(self) -> Still:
        tensors, _ = self._tensors
        return gallery_still("Preview", tensors.contents, tensors.answers, [self._name])

    def _follow_selection(self) -> None:
        super()._follow_selection()
        self._worker.request()

    def _draw(self) -> None:
        (tensors, exact), selected = self._tensors, self.selection.tensor
        # A pipeline's preview follows the selection even to a value that did not run.
        if selected and (selected in tensors.contents or tensors.computation):
            if selected != self._name and self._channel == "values":
                self._channel = ""  # another tensor may be better seen as a plot or over its image
            self._name = selected
        contents = tensors.contents.get(name := self._name)
        if contents is None or contents.array.size == 0:
            why = "has no elements" if contents else "has no values until its node can run"
            self._show_hint(f"{name} {why}." if name else "Select a tensor to see it here.")
            return
        try:
            self._shown = Shown(picture=self._picture(name, tensors, exact), hint="")
        except Exception:
            self._show_hint(f"{name} could not be drawn.")
            raise

    def _show_hint(self, hint: str) -> None:
        self._viewport, self._shown = None, Shown(picture=None, hint=hint)

    def _picture(self, name: str, tensors: Tensors, exact: bool) -> Picture:
        contents, answer = tensors.contents[name], tensors.answers.get(name)
        channels = list(looks(contents, answer))
        channel = self._channel if self._channel in channels else channels[0]
        raw = contents.is_photo if self._raw is None else self._raw
        viewport = Viewport(contents, answer, channel, raw, self._stage, exact)
        if self._viewport is None or self._viewport != viewport:  # or it keeps what it has drawn
            self._viewport = viewport
        about = tensors.computation and tensors.computation.structure.metadata.tensor(name)
        return {
            **self._viewport.whole,
            "name": name,
            "alias": about.signature_name if about else "",
            "colour": tensor_colour(name),
            "detail": self._viewport.detail(**self._camera),
            "isGuess": tensors.is_guess and answer is not None,
        }

    def _on_look(self, camera: Camera, width: int, height: int, density: float) -> None:
        self._camera = camera
        self._stage = Stage(width, height, density)
        self._worker.request()

    def _on_channel(self, channel: str) -> None:
        self._channel = channel
        self._worker.request()

    def _on_raw(self, raw: bool) -> None:
        self._raw = raw
        self._worker.request()

    def _on_read(self, row: int, column: int) -> None:
        if viewport := self._viewport:
            self._reading(viewport.read(row, column))

    def _on_pick(self, row: int, column: int) -> None:
        if (viewport := self._viewport) and (index := viewport.index_at(row, column)) is not None:
            self._pick_element(self._name, index)


def _snapshot(values: Tensor | ArrayLike) -> Contents:
    if isinstance(values, Tensor):
        return Contents(values.numpy(), values.info)
    array = np.array(values)
    return Contents(array, TensorInfo(array.shape, array.dtype))
