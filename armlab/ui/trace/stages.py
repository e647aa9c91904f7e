"""An explanation's stages as Trace and the Explorer draw them, in widgets/src/trace/Stages.tsx."""

import operator
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

import numpy as np

from armlab.explain.context import show
from armlab.explain.explanation import Element, Explanation, Index, Stage
from armlab.memory import TensorInfo
from armlab.ui.shared.colours import tensor_colour

_MOST_ROWS = 1200  # of all stages together
_MOST_ROWS_OF_AN_EXAMPLE = 100
_FIRST_LINES, _LAST_LINES = 6, 24


class Read(TypedDict):
    """Only a tensor's element has a colour and bytes. The padding, for one, has neither."""

    name: str
    index: list[int]
    value: str
    colour: NotRequired[str]
    real: NotRequired[str | None]
    bytes: NotRequired[str]
    offset: NotRequired[int]
    offset_sum: NotRequired[str]
    address: NotRequired[str]


class ReadRow(TypedDict):
    reads: list[Read]
    working: str


class ShownStage(TypedDict):
    title: str
    result: str
    others: int  # how many more elements the same primitive worked out, which are not shown
    rows: list[ReadRow]
    more_rows: int
    lines: list[tuple[str, str]]


def every_stage(explanation: Explanation, infos: Mapping[str, TensorInfo]) -> list[ShownStage]:
    """The asked element first, and then those that were worked out for it, while there is room."""
    room, stages = _MOST_ROWS, []
    for stage in reversed(explanation.stages):
        stages.append(shown := _describe(stage, infos, room, with_addresses=False))
        if (room := room - max(len(shown["rows"]), len(shown["lines"]), 12)) <= 0:
            break
    return stages


def one_stage_a_primitive(
    explanation: Explanation, index: Index, infos: Mapping[str, TensorInfo]
) -> list[ShownStage]:
    """In the order of the work. Of several elements that one gave, that at `index` is shown."""
    by_tensor: defaultdict[str, dict[Index, Stage]] = defaultdict(dict)
    for stage in explanation.stages:
        assert stage.result is not None
        by_tensor[stage.result.tensor][stage.result.at] = stage
    shown = []
    for stages in by_tensor.values():
        stage = stages.get(index) or next(iter(stages.values()))
        shown.append(_describe(stage, infos, _MOST_ROWS_OF_AN_EXAMPLE, with_addresses=True))
        shown[-1]["others"] = len(stages) - 1
    return shown


def describe_element(name: str, index: Index, value: Any, info: TensorInfo) -> Read:
    real = None
    if affine := info.quantization:
        pick = () if affine.axis is None else index[affine.axis]
        scale, zero = (np.asarray(each)[pick] for each in (affine.scale, affine.zero_point))
        real = brief(scale * (int(value) - int(zero)))
    steps = (f"{at}·{stride}" for at, stride in zip(index, info.strides, strict=True))
    return Read(
        name=name,
        index=[int(at) for at in index],
        value=show(value),
        colour=tensor_colour(name),
        real=real,
        bytes=value.tobytes().hex(" "),
        offset=int(info.offset + sum(map(operator.mul, index, info.strides))),
        offset_sum=" + ".join([str(info.offset), *steps]),
    )


def brief(value: Any) -> str:
    return show(f"{value:.5g}")


def _describe(
    stage: Stage, infos: Mapping[str, TensorInfo], most_rows: int, *, with_addresses: bool
) -> ShownStage:
    def read(element: Element) -> Read:
        name, index, value, address, _ = element
        if address is None:
            return Read(name=name, index=[int(at) for at in index], value=show(value))
        described = describe_element(name, index, value, infos[name])
        if with_addresses:
            described["address"] = f"{address:#x}"
        return described

    assert stage.result is not None
    rows, lines = stage.rows[:most_rows], stage.lines
    if (left_out := len(lines) - _FIRST_LINES - _LAST_LINES) > 1:
        lines = [*lines[:_FIRST_LINES], (f"{left_out:,} more lines", "…"), *lines[-_LAST_LINES:]]
    return ShownStage(
        title=stage.title,
        result=f"{stage.result} = {show(stage.result.value)}",
        others=0,
        rows=[ReadRow(reads=list(map(read, row.elements)), working=row.working) for row in rows],
        more_rows=len(stage.rows) - len(rows),
        lines=lines,
    )
