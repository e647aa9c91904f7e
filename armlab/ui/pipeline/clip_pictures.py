"""What Save writes for each frame of a clip: the selected tensor, or its findings on the photo."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from armlab.lab.inputs.source import Array
from armlab.lab.results.values import Values
from armlab.reports.findings import Finder, finders
from armlab.ui.preview.marks import drawn_on
from armlab.ui.shared.contents import Contents
from armlab.ui.shared.pictures import Scale


class ClipPicture(NamedTuple):
    values: list[str]  # that `draw` reads
    draw: Callable[[Mapping[str, Array]], Array]


def clip_picture(shown: Values, name: str) -> ClipPicture | None:
    """None unless the input is a clip, and the tensor makes a picture."""
    computation = shown.computation
    if not computation.played_feed or name not in shown.arrays:
        return None
    infos = computation.inference.infos
    for finder in finders(computation.structure, infos):
        if name in finder.node.outputs[finder.kind == "crop" :] and finder.size != (1, 1):
            return ClipPicture([*finder.values, finder.framing.photo], partial(_found, finder))
    contents = Contents(shown.arrays[name], infos[name])
    if contents.array.ndim < 2 or contents.is_vector or contents.plane.shape[2] not in (1, 3, 4):
        return None
    scale = Scale.of(contents.plane)  # one for all frames, or they would flicker
    return ClipPicture([name], lambda arrays: scale.levels(contents.as_plane(arrays[name])))


def _found(finder: Finder, arrays: Mapping[str, Array]) -> Array:
    real = {value: Contents(array, finder.infos[value]).real for value, array in arrays.items()}
    photo = finder.framing.photo
    return drawn_on(real[photo], finder.infos[photo].layout, finder.read(real).found)
