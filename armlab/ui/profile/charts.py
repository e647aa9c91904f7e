"""The Profile view's Bokeh figures. They start empty: the browser fills their named sources."""

import functools
import math
from pathlib import Path
from typing import Any

from bokeh.embed import json_item
from bokeh.models import (
    BasicTicker,
    ColumnDataSource,
    CustomJSTickFormatter,
    FixedTicker,
    Range1d,
)
from bokeh.models.annotations.geometry import Span
from bokeh.plotting import figure
from bokeh.util.paths import static_path

_ROW_LABEL = "return source.data.label[tick] ?? ''"
_COMPACT = "return tick.toLocaleString('en', {notation: 'compact'}).replace('K', 'k')"


def script_path() -> Path:
    """The installed package's own BokehJS, so that both sides have one version."""
    return static_path() / "js" / "bokeh.min.js"


@functools.cache
def figures() -> dict[str, Any]:
    return {
        "steps": json_item(_time_by_step()),
        "roofline": json_item(_roofline()),
        "timeline": json_item(_timeline()),
        "latency": json_item(_latency()),
    }


def _time_by_step() -> figure:
    source = _source(
        *("row", "median", "low", "high", "label", "text"),
        *("colour", "alpha", "band", "thickness", "whisker"),
        *("level", "pinned", "pinned_level", "reach"),
    )
    chart = _chart("ms", None)
    chart.hbar(
        y="row",
        left=0,
        right=1e9,
        height=1,
        source=source,
        fill_color="colour",
        fill_alpha="band",
        line_color=None,
    )
    chart.hbar(
        y="pinned_level",
        left=0,
        right="pinned",
        height=0.24,
        source=source,
        line_color=None,
        name="pinned",
    )
    chart.hbar(
        y="level",
        left=0,
        right="median",
        height="thickness",
        source=source,
        fill_color="colour",
        fill_alpha="alpha",
        line_color=None,
    )
    chart.segment(
        x0="low",
        x1="high",
        y0="level",
        y1="level",
        line_alpha="whisker",
        source=source,
        name="whiskers",
    )
    chart.text(
        x="reach",
        y="row",
        text="text",
        x_offset=6,
        text_baseline="middle",
        text_font_size="10px",
        source=source,
        name="times",
    )
    # Bokeh would read a name between dollar signs in `major_label_overrides` as TeX.
    chart.yaxis.formatter = CustomJSTickFormatter(args={"source": source}, code=_ROW_LABEL)
    _count_rows(chart)
    return chart


def _roofline() -> figure:
    source = _source("x", "y", "size", "marker", "colour", "alpha")
    roofs = ColumnDataSource({"xs": [], "ys": []}, name="roofs")
    focus = ColumnDataSource(
        {column: [] for column in ("x", "y", "roof", "size", "text", "offset", "align")},
        name="focus",
    )
    chart = _chart("", "", x_axis_type="log", y_axis_type="log")
    chart.update(x_range=Range1d(start=1, end=10), y_range=Range1d(start=1, end=10))
    chart.multi_line(xs="xs", ys="ys", source=roofs, line_width=1.5, line_join="round", name="roof")
    chart.scatter(
        x="x",
        y="y",
        size="size",
        marker="marker",
        angle=math.pi / 4,
        fill_color="colour",
        fill_alpha="alpha",
        line_width=0.5,
        source=source,
        name="dots",
    )
    chart.segment(x0="x", x1="x", y0="y", y1="roof", source=focus, line_dash=[2, 2], name="reach")
    chart.scatter(x="x", y="y", size="size", fill_color=None, source=focus, name="ring")
    chart.text(
        x="x",
        y="y",
        text="text",
        x_offset="offset",
        text_align="align",
        text_baseline="middle",
        text_font_size="10px",
        text_font_style="bold",
        source=focus,
        name="caption",
    )
    for axis, name in (chart.xaxis, "across"), (chart.yaxis, "up"):
        axis.update(name=name, ticker=FixedTicker(name=f"ticks {name}"))
        axis.formatter = CustomJSTickFormatter(code=_COMPACT)
    return chart


def _timeline() -> figure:
    source = _source("thread", "start", "end", "colour", "alpha", "edge")
    chart = _chart("ms into the run", "thread")
    chart.hbar(
        y="thread",
        left="start",
        right="end",
        height=0.72,
        source=source,
        fill_color="colour",
        fill_alpha="alpha",
        line_width=0.5,
        line_alpha="edge",
        name="spans",
    )
    lanes = ColumnDataSource({"label": []}, name="lanes")
    chart.yaxis.formatter = CustomJSTickFormatter(args={"source": lanes}, code=_ROW_LABEL)
    chart.yaxis.name = "lane axis"
    _count_rows(chart)
    return chart


def _latency() -> figure:
    source = _source("run", "time")
    chart = _chart("run", "ms")
    chart.varea(x="run", y1=0, y2="time", source=source, fill_alpha=0.1, name="area")
    chart.line(x="run", y="time", source=source, line_width=1.25, line_join="round", name="line")
    chart.add_layout(Span(location=0, dimension="width", line_dash=[3, 3], name="median"))
    chart.add_layout(Span(location=0, dimension="width", line_width=1.5, name="pinned median"))
    chart.xaxis.ticker = BasicTicker(min_interval=1, desired_num_ticks=3)
    chart.xaxis.formatter = CustomJSTickFormatter(code="return tick.toLocaleString('en')")
    chart.yaxis.ticker = BasicTicker(desired_num_ticks=3)
    chart.xgrid.visible = False
    return chart


def _source(*columns: str) -> ColumnDataSource:
    return ColumnDataSource({column: [] for column in columns}, name="source")


def _chart(x_label: str, y_label: str | None, **options: Any) -> figure:
    chart = figure(tools=[], toolbar_location=None, sizing_mode="stretch_both", **options)
    chart.update(
        x_range=Range1d(start=0, end=1),
        y_range=Range1d(start=0, end=1),
        context_menu=None,
        background_fill_color=None,
        border_fill_color=None,
        outline_line_color=None,
        min_border_left=42,
        min_border_right=14,
        min_border_top=6,
        min_border_bottom=0,
    )
    chart.xaxis.axis_label, chart.yaxis.axis_label = x_label, y_label
    chart.xaxis.ticker = BasicTicker(desired_num_ticks=4)  # more would collide in a narrow window
    for axis in (*chart.xaxis, *chart.yaxis):
        axis.update(
            axis_label_text_font_size="10px",
            axis_label_text_font_style="normal",
            axis_label_standoff=2,
            major_label_text_font_size="10px",
            major_label_standoff=3,
            major_tick_in=0,
            major_tick_out=3,
            minor_tick_line_color=None,
        )
    return chart


def _count_rows(chart: figure) -> None:
    chart.yaxis.ticker = BasicTicker(min_interval=1, name="rows")
    chart.yaxis.major_tick_out = 0
    chart.ygrid.visible = False
