"""The still of the Preview, the pipeline and the Lab: tensors as small pictures."""

from collections.abc import Mapping, Sequence

from armlab.memory.info import describe
from armlab.ui.preview.answers import Answer, thumbnail_of
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.contents import Contents
from armlab.ui.still import Panel, Picture, Still

_MOST_PICTURES = 10
_SIDES = {1: 480, 2: 320}  # by the number of pictures
_USUAL_SIDE = 132


def gallery_still(
    title: str,
    tensors: Mapping[str, Contents],
    answers: Mapping[str, Answer],
    wanted: Sequence[str | None],
) -> Still:
    """The wanted tensors, and others from evenly along the pipeline."""
    names = [name for name, each in tensors.items() if each.array.size and not each.is_constant]
    spread = names[:: -(-len(names) // _MOST_PICTURES) or 1]
    # The outputs of a detector share one answer, so one of them is enough.
    firsts: dict[object, str] = {}
    for name in (*wanted, *spread):
        if name in names:
            firsts.setdefault(answers.get(name, name), name)
    chosen = sorted(list(firsts.values())[:_MOST_PICTURES], key=names.index)
    side = _SIDES.get(len(chosen), _USUAL_SIDE)
    panels = [_panel(name, tensors[name], answers.get(name), side) for name in chosen]
    return Still(title, panels, f"{len(chosen)} of {len(names)} tensors" * (chosen != names))


def _panel(name: str, contents: Contents, answer: Answer | None, side: int) -> Panel:
    picture = Picture(**thumbnail_of(contents, answer, min(side, 320)), side=side)
    caption = describe(contents.info) + (f"\n{answer.summary}" if answer else "")
    return Panel(name, picture, caption, tensor_colour(name))
