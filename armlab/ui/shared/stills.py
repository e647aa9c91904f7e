"""Tensors as small HTML, for the still pictures of views."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape

from PIL import Image

from armlab.memory.info import describe
from armlab.ui.answers import Answer
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.shared.contents import Contents

_MOST_PICTURES, _SIDE, _LONGEST_NAME = 8, 128, 18


def gallery(
    tensors: Mapping[str, Contents], answers: Mapping[str, Answer], wanted: Sequence[str | None]
) -> str:
    """The wanted tensors, and others from evenly along the pipeline."""
    names = [name for name, each in tensors.items() if each.array.size and not each.is_constant]
    spread = names[:: -(-len(names) // _MOST_PICTURES) or 1]
    # The outputs of a detector share one answer, so one of them is enough.
    firsts: dict[object, str] = {}
    for name in (*wanted, *spread):
        if name in names:
            firsts.setdefault(answers.get(name, name), name)
    chosen = list(firsts.values())[:_MOST_PICTURES]
    return "".join(
        _figure(name, tensors[name], answers.get(name)) for name in names if name in chosen
    )


def _figure(name: str, contents: Contents, answer: Answer | None) -> str:
    made, file = contents.thumbnail(_SIDE), io.BytesIO()
    picture = Image.frombytes("RGBA", (made["width"], made["height"]), made["pixels"])
    picture.quantize(64, Image.Quantize.FASTOCTREE).save(file, "PNG", optimize=True)
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    short = name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"
    found = f"<div><b>{escape(answer.summary)}</b></div>" if answer else ""
    return (
        '<div style="display:inline-block;vertical-align:top;margin:4px 8px 4px 0;width:150px">'
        f'<div style="white-space:nowrap">'
        f'<span style="color:{tensor_colour(name)}">■</span> {escape(short)}</div>'
        f'<img alt="" width="{_SIDE}" '
        f'style="max-height:{_SIDE}px;margin:2px 0;image-rendering:pixelated" src="{source}">'
        f'<div style="color:#888">{escape(describe(contents.info))}</div>{found}</div>'
    )
