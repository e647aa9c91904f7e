"""What a notebook shows for armlab's objects: plain HTML, which a saved notebook keeps."""

import base64
import io
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from armlab.graph.graph import Graph, structure_of
from armlab.graph.inference import infer
from armlab.memory import Layout, Tensor
from armlab.memory.info import describe, padded_axes
from armlab.runtime.comparison import Comparison
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.ui.bytes.tensor_layout import TensorLayout, examine
from armlab.ui.shared import pictures
from armlab.ui.shared.colours import tensor_colour

_MOST_ROWS, _MOST_COLUMNS = 24, 20
_MOST_BLOCKS = 2000
_PICTURE_SIDE = 320
LIVE_HINT = ".show() opens a live view"
_MUTED = "color:#888"


def tensor_html(tensor: Tensor) -> str:
    anatomy = examine(tensor)
    info = anatomy.info
    facts = f"strides {info.strides}, offset {info.offset:,}"
    if any(info.padding):
        facts += f", padding {', '.join(f'{k} {n}' for k, n in info.padding._asdict().items())}"
    if anatomy.buffer is None:
        return _card(tensor, "", facts)
    sides = pictures.as_plane(np.broadcast_to(0, info.shape), info.layout).shape[:2]
    if min(sides) > 1 and max(sides) > _MOST_ROWS:
        return _card(tensor, _picture(anatomy), facts)
    grid, part = _grid(anatomy, tensor_colour(tensor.name))
    return _card(tensor, grid, facts + part)


def call_html(operator: str, parameters: Mapping[str, Any], tensors: Iterable[Tensor]) -> str:
    """An operator's operands and results, side by side."""
    given = ", ".join(f"{name}={reprlib.repr(value)}" for name, value in parameters.items())
    cards = "".join(
        f'<div style="display:inline-block;vertical-align:top;margin:4px 20px 4px 0">{card}</div>'
        for card in map(tensor_html, tensors)
    )
    return f"<div><b>{escape(operator)}</b>({escape(given)})</div>{cards}"


def graph_html(graph: Graph) -> str:
    structure = structure_of(graph)
    found = infer(structure)
    rows = [
        [_name(name), "input", "", escape(describe(info))]
        for name, info in structure.inputs.items()
    ]
    for node in structure.nodes.values():
        made = (describe(found.infos[name]) for name in node.outputs if name in found.infos)
        cells = (
            node.operator,
            ", ".join(name or "–" for name in node.inputs),
            str(found.faults.get(node.name) or ", ".join(made)),
        )
        rows.append([_name(node.name, node.outputs[0]), *map(escape, cells)])
    return _card(graph, _table(["node", "operator", "reads", "gives"], rows))


def layout_html(layout: Layout) -> str:
    return _card(layout, _chart(layout))


def plan_html(plan: Plan) -> str:
    rows = []
    for step in plan.steps:
        written = plan.tensors[step.outputs[0]]
        ring = written.ring
        made = describe(ring.whole if ring else written.info)
        notes = step.reason, f"a ring of {ring.rows} of its {ring.height} rows" if ring else ""
        cells = map(escape, (made, step.backend, step.kernel, "; ".join(filter(None, notes))))
        rows.append([str(step.index), _name(step.outputs[0]), *cells])
    table = _table(["step", "writes", "type", "back end", "kernel", "note"], rows)
    return _card(plan, table + _chart(plan.memory))


def profile_html(profile: Profile) -> str:
    low, median, high = np.percentile(profile.step_seconds * 1e3, (10, 50, 90), axis=0)
    slowest = np.argsort(-median)[:_MOST_ROWS]
    rows = []
    for index in sorted(slowest):
        step = profile.steps[index]
        width = 160 * median[index] / (median.max() or 1)
        bar = f"width:{width:.0f}px;height:9px;background-color:{tensor_colour(step.outputs[0])}"
        times = _digits(median[index]), f"{_digits(low[index])} – {_digits(high[index])}"
        named = str(index), _name(step.outputs[0]), escape(step.kernel)
        rows.append([*named, *times, f'<div style="{bar}"></div>'])
    table = _table(["step", "writes", "kernel", "median ms", "10% – 90%", ""], rows)
    return _card(profile, table, f"the {len(rows)} slowest" if len(rows) < len(median) else "")


def comparison_html(comparison: Comparison) -> str:
    layers, first = comparison.layers, comparison.first_divergence
    worst = sorted(layers, key=lambda layer: (layer is not first, -layer.relative_error))
    shown = {layer.name for layer in worst[:_MOST_ROWS]}
    rows = [
        [
            *(_name(layer.name), escape(layer.operator)),
            *(f"{layer.max_error:.3g}", f"{layer.rms_error:.3g}", f"{layer.relative_error:.2%}"),
            "diverges" * layer.diverges,
        ]
        for layer in layers
        if layer.name in shown
    ]
    table = _table(["layer", "operator", "max error", "rms", "of range", ""], rows)
    verdict = f"the first to diverge is {first.name!r}" if first else "none diverges"
    facts = f"the {len(rows)} worst" if len(rows) < len(layers) else ""
    return _card(f"Comparison of {len(layers)} layers: {verdict}", table, facts)


def _card(subject: object, body: str, facts: str = "") -> str:
    title = subject if isinstance(subject, str) else repr(subject)[1:-1]
    footer = escape("; ".join(filter(None, [facts, LIVE_HINT])))
    # The classes keep a name between dollar signs from being typeset.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="font-size:12px">'
        f"<div><b>{escape(title)}</b></div>{body}"
        f'<div style="{_MUTED}">{footer}</div></div>'
    )


def _digits(number: float) -> str:
    return np.format_float_positional(number, 3, fractional=False, trim="-")


def _name(text: str, tensor: str | None = None) -> str:
    return f'<span style="color:{tensor_colour(tensor or text)}">■</span> {escape(text)}'


def _row(cells: Iterable[str], tag: str = "td") -> str:
    start = f'<{tag} style="text-align:left;padding:2px 8px;white-space:nowrap">'
    return f"<tr>{''.join(f'{start}{cell}</{tag}>' for cell in cells)}</tr>"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    body = "".join(map(_row, rows[:_MOST_ROWS]))
    if (more := len(rows) - _MOST_ROWS) > 0:
        body += _row(["…", f"and {more:,} more"])
    head = _row(headings, "th")
    return f'<table style="margin:4px 0"><thead>{head}</thead><tbody>{body}</tbody></table>'


def _image(kind: str, data: bytes, description: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return f'<div><img alt="{description}" style="margin:4px 0" src="{source}"></div>'


def _picture(anatomy: TensorLayout) -> str:
    info = anatomy.info
    array = np.ndarray(info.shape, info.dtype, anatomy.buffer, anatomy.first, info.strides)
    made = pictures.thumbnail(array, info.layout, _PICTURE_SIDE)
    file = io.BytesIO()
    Image.frombytes("RGBA", (made["width"], made["height"]), made["pixels"]).save(file, "PNG")
    return _image("png", file.getvalue(), "The tensor as a picture")


def _grid(anatomy: TensorLayout, colour: str) -> tuple[str, str]:
    """The first plane's corner, with what surrounds it in memory, and which part that is."""
    info = anatomy.info
    axes = padded_axes(info)
    picks = [range(1)] * len(info.shape)
    for axis, most in zip(axes, (_MOST_ROWS, _MOST_COLUMNS), strict=True):
        if axis is not None:
            start, stop = anatomy.extent[axis]
            picks[axis] = range(max(start, -4), min(stop, info.shape[axis] + 4))[:most]
    index: list[Any] = list(np.ix_(*picks))
    columns = 1 if axes[1] is None else len(picks[axes[1]])
    values = anatomy.elements(index)
    inside, valid = np.ones(values.shape, bool), np.ones(values.shape, bool)
    for at, length, region in zip(index, info.shape, info.valid_region, strict=True):
        inside &= (at >= 0) & (at < length)
        valid &= (at >= region.start) & (at < region.stop)
    styles = np.select([valid, inside], [f"background-color:{colour}55", "color:#d55e00"], _MUTED)
    notation = ".5g" if info.dtype.kind == "f" else ""
    cells = [
        f'<td style="padding:1px 6px;{style}">{value:{notation}}</td>'
        for value, style in zip(values.ravel().tolist(), styles.ravel(), strict=True)
    ]
    lines = ("".join(cells[at : at + columns]) for at in range(0, len(cells), columns))
    rows = "".join(f'<tr style="background-color:transparent">{line}</tr>' for line in lines)
    whole = all(pick.stop >= length for pick, length in zip(picks, info.shape, strict=True))
    part = ", ".join(
        f"{max(0, p.start)}:{min(p.stop, n)}" for p, n in zip(picks, info.shape, strict=True)
    )
    return f'<table style="margin:4px 0">{rows}</table>', "" if whole else f"; showing [{part}]"


def _chart(layout: Layout) -> str:
    """Steps across and addresses up, with the most live bytes as a dashed line."""
    if not layout.arena_bytes or len(layout.blocks) > _MOST_BLOCKS:
        return ""
    left, top, width, height = 76, 6, 560, 160
    first, last = min(b.start for b in layout.blocks), max(b.end for b in layout.blocks)
    across, up = width / (last - first), height / layout.arena_bytes
    shapes = []
    for block, offset in zip(layout.blocks, layout.offsets, strict=True):
        x, y = left + (block.start - first) * across, top + height - (offset + block.size) * up
        wide, tall = (block.end - block.start) * across, block.size * up
        shapes.append(
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{max(wide - 1, 0.5):.1f}" '
            f'height="{max(tall - 1, 0.5):.1f}" fill="{tensor_colour(block.name)}"/>'
        )
        if tall > 14 and wide > 30:
            name = "".join(filter(str.isprintable, block.name))[: int(wide / 6.5)]
            grey = ImageColor.getcolor(tensor_colour(block.name), "L")
            place = f'x="{x + 3:.1f}" y="{y + 11:.1f}"'
            ink = "black" if isinstance(grey, int) and grey > 130 else "white"
            shapes.append(f'<text {place} fill="{ink}">{escape(name)}</text>')
    peak, bottom = top + height - layout.peak_live_bytes * up, top + height
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width}" height="{bottom + 16}" '
        f'font-family="sans-serif" font-size="10">{"".join(shapes)}'
        f'<path d="M{left} {peak:.1f}h{width}" stroke="#d55e00" stroke-dasharray="4 3"/>'
        f'<g fill="#888" text-anchor="end"><text x="{left - 4}" y="{top + 5}">'
        f'{layout.arena_bytes:,} B</text><text x="{left - 4}" y="{bottom}">address 0</text>'
        f'<text x="{left + width}" y="{bottom + 12}">steps {first:,} to {last - 1:,} →</text>'
        "</g></svg>"
    )
    return _image("svg+xml", svg.encode(), "The arena, by step and address")
