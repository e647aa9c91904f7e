"""The Preview view: a tensor as a picture, feature maps or a plot, down to its numbers."""

from collections.abc import Callable, Mapping

import numpy as np
import traitlets
from numpy.typing import ArrayLike

from armlab.memory import Tensor, TensorInfo
from armlab.ui.answers import Answer
from armlab.ui.preview.still import gallery_still
from armlab.ui.preview.viewport import Sight, Stage, looks
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.selection import Selection
from armlab.ui.shared.view import View
from armlab.ui.shared.worker import Worker
from armlab.ui.still import Still

_Subjects = Mapping[str, Contents | str]  # each tensor's contents, or why it has none


def _snapshot(values: Tensor | ArrayLike) -> Contents:
    if isinstance(values, Tensor):
        return Contents(values.numpy(), values.info)
    array = np.array(values)
    return Contents(array, TensorInfo(array.shape, array.dtype))


class PreviewView(View):
    """Shows the selected one of some named tensors or arrays, such as a run's outputs."""

    _STILL_FOLLOWS = ("_shown",)
    _shown = traitlets.Any({"picture": None, "hint": ""}).tag(sync=True)
    _camera = traitlets.Dict({"zoom": 1, "x": 0.5, "y": 0.5}).tag(sync=True)

    def __init__(
        self,
        tensors: Mapping[str, Tensor | ArrayLike] | None = None,
        selection: Selection | None = None,
    ) -> None:
        contents = {name: _snapshot(values) for name, values in (tensors or {}).items()}
        self._selection = selection or Selection()
        self._subjects: tuple[_Subjects, Mapping[str, Answer], bool] = ({}, {}, True)
        self._name = next(reversed(contents), "")
        self._channel = ""
        self._raw: bool | None = None  # until the user chooses, as suits the tensor
        self._stage = Stage()
        self._sight: Sight | None = None
        self._on_element: Callable[[str, tuple[int, ...]], None] = lambda *_: None
        self._worker = Worker(self.guarded(self._draw), "preview")
        super().__init__("preview")
        self._selection.observe(self._follow_selection, "tensor")
        self._offer(contents, {}, exact=True)

    def close(self) -> None:
        if self.comm is not None:
            self._selection.unobserve(self._follow_selection, "tensor")
            self._worker.close()
            self._subjects, self._sight = ({}, {}, True), None
        super().close()

    def _still(self) -> Still:
        subjects, answers, _ = self._subjects
        tensors = {name: each for name, each in subjects.items() if isinstance(each, Contents)}
        return gallery_still("Preview", tensors, answers, [self._name])

    def _offer(self, subjects: _Subjects, answers: Mapping[str, Answer], exact: bool) -> None:
        """Unless `exact`, speed comes before detail."""
        self._subjects = subjects, answers, exact
        self._worker.request()

    def _follow_selection(self, _change: object) -> None:
        self._worker.request()

    def _draw(self) -> None:
        subjects, answers, exact = self._subjects
        if (selected := self._selection.tensor) in subjects:
            if selected != self._name and self._channel == "values":
                self._channel = ""  # another tensor may be better seen as a plot or over its image
            self._name = str(selected)
        contents = subjects.get(self._name, "Select a tensor to see it here.")
        if isinstance(contents, str) or contents.array.size == 0:
            self._sight = None
            hint = contents if isinstance(contents, str) else f"{self._name} has no elements."
            self._shown = {"picture": None, "hint": hint}
            return
        answer = answers.get(self._name)
        channels = list(looks(contents, answer))
        channel = self._channel if self._channel in channels else channels[0]
        raw = contents.is_photo if self._raw is None else self._raw
        sight = Sight(contents, answer, channel, raw, self._stage, exact)
        if self._sight is None or self._sight != sight:
            self._sight = sight
        title = {"name": self._name, "colour": tensor_colour(self._name)}
        detail = self._sight.detail(**self._camera)
        self._shown = {"picture": title | self._sight.whole | {"detail": detail}, "hint": ""}

    def _on_look(self, camera: dict[str, float], width: int, height: int, density: float) -> None:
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
        if sight := self._sight:
            self._emit("reading", sight.read(row, column))

    def _on_pick(self, row: int, column: int) -> None:
        if (sight := self._sight) and (index := sight.index_at(row, column)) is not None:
            self._on_element(self._name, index)
