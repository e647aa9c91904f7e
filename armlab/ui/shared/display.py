"""What a notebook shows for armlab's objects: tables in HTML, and pictures as PNG.

The HTML keeps to the few tags that the sanitiser of an export lets through.
"""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from armlab.evaluation.comparison import HEADINGS, Comparison, cells_of, verdict_of
from armlab.graph.graph import Graph, structure_of
from armlab.graph.inference import infer
from armlab.memory import Layout, Tensor
from armlab.memory.info import describe, padded_axes
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.ui.bytes.still import Corner, picture_of, placement
from armlab.ui.bytes.tensor_layout import TensorLayout, examine
from armlab.ui.compare.still import worst_layers
from armlab.ui.memory.still import layout_still
from armlab.ui.shared import pictures
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.still import Cell, Panel, Still
from armlab.ui.still.output import bundle_of, publish

Png = tuple[bytes, dict[str, int]]

_MOST_ROWS, _MOST_COLUMNS = 24, 20
_PICTURE_SIDE = 320
_LIVE_HINT = ".show() opens a live view"
_MUTED = "color:#888"


def tensor_html(tensor: Tensor) -> str | None:
    """Its first numbers, unless it is better shown as a picture."""
    layout = examine(tensor)
    if layout.buffer is None:
        return _card(tensor, "", placement(layout))
    if _is_picture(layout):
        return None
    corner = Corner(layout, padded_axes(layout.info), (_MOST_ROWS, _MOST_COLUMNS))
    lines = ("".join(map(_number, row)) for row in corner.grid().cells)
    rows = "".join(f'<tr style="background-color:transparent">{line}</tr>' for line in lines)
    part = "" if corner.has_all else f"; showing {corner.label}"
    return _card(tensor, f'<table style="margin:4px 0">{rows}</table>', placement(layout) + part)


def tensor_png(tensor: Tensor) -> Png | None:
    if not _is_picture(layout := examine(tensor)):
        return None
    panel = Panel("", picture_of(layout, _PICTURE_SIDE))
    return Still(repr(tensor)[1:-1], [panel], f"{placement(layout)}; {_LIVE_HINT}").png()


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


def layout_png(layout: Layout) -> Png:
    return layout_still(layout).png()


def display_plan(plan: Plan) -> None:
    publish({"text/html": plan_html(plan), "text/plain": repr(plan)})
    if plan.memory.arena_bytes:
        publish(*bundle_of(layout_still(plan.memory)))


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
    return _card(plan, table)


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
    layers, verdict = comparison.layers, verdict_of(comparison)
    rows = [
        [_name(layer.name), escape(layer.operator), *cells_of(layer), "diverges" * layer.diverges]
        for layer in worst_layers(comparison, _MOST_ROWS)
    ]
    table = _table(["layer", "operator", *HEADINGS, ""], rows)
    facts = f"the {len(rows)} worst" if len(rows) < len(layers) else ""
    table += "".join(f"<div>{escape(caveat)}</div>" for caveat in comparison.caveats)
    return _card(f"Comparison of {len(layers)} layers: {verdict}", table, facts)


def _card(subject: object, body: str, facts: str = "") -> str:
    title = subject if isinstance(subject, str) else repr(subject)[1:-1]
    footer = escape("; ".join(filter(None, [facts, _LIVE_HINT])))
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


def _row(cells: Iterable[str]) -> str:
    start = '<td style="text-align:left;padding:2px 8px;white-space:nowrap">'
    return f"<tr>{''.join(f'{start}{cell}</td>' for cell in cells)}</tr>"


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    body = "".join(map(_row, [[f"<b>{each}</b>" for each in headings], *rows[:_MOST_ROWS]]))
    if (more := len(rows) - _MOST_ROWS) > 0:
        body += _row(["…", f"and {more:,} more"])
    return f'<table style="margin:4px 0">{body}</table>'


def _is_picture(layout: TensorLayout) -> bool:
    info = layout.info
    sides = pictures.as_plane(np.broadcast_to(0, info.shape), info.layout).shape[:2]
    return layout.buffer is not None and min(sides) > 1 and max(sides) > _MOST_ROWS


def _number(cell: Cell) -> str:
    style = f"color:#212121;background-color:{cell.colour}" if cell.style == "filled" else _MUTED
    return f'<td style="padding:1px 6px;{style}">{cell.text}</td>'
