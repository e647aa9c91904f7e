"""What the Explorer sends to the browser."""

from collections.abc import Mapping
from typing import Literal, TypedDict

from armlab.ui.explorer.grids import Plane, Point, ShownTensor, Sides
from armlab.ui.shared.forms import Parameter, Setting
from armlab.ui.trace.stages import Read, ShownStage

Source = Literal["numbers", "image", "yours"]


class Definition(TypedDict):
    name: str
    about: list[str]
    parameters: list[Parameter]
    types: list[str]
    sources: list[Source]


class Controls(TypedDict):
    values: Mapping[str, Setting]
    type: str
    channels: int | None
    source: Source
    pads_memory: bool
    kernels: list[str]
    fault: str


class Picture(TypedDict):
    """The whole of a large tensor, in RGBA."""

    name: str
    width: int
    height: int
    pixels: bytes


class Focus(TypedDict):
    output: int
    point: Point


class Paddings(TypedDict):
    grid: Plane
    memory: Sides
    operator: Sides


class Trace(TypedDict):
    element: Read  # with the value that the kernel gave
    worked: str | None
    verdict: Literal["same", "order", "differs", "none"]
    reason: str
    stages: list[ShownStage]


class Shown(TypedDict):
    inputs: list[ShownTensor]
    outputs: list[ShownTensor]
    focus: Focus
    padding: Paddings | None
    trace: Trace | None
