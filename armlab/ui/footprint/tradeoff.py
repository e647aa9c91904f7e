"""A microcontroller's plans, as points of RAM against time."""

from dataclasses import replace
from typing import NamedTuple

from armlab.errors import ArgumentError
from armlab.runtime.plan import Plan
from armlab.ui.shared.colours import PALETTE


class PlanPoint(NamedTuple):
    ram: int
    slowdown: float  # its modelled time over the fastest plan's, less 1
    is_chosen: bool


class PlanSeries(NamedTuple):
    title: str
    colour: str
    points: list[PlanPoint]


class Tradeoff(NamedTuple):
    series: list[PlanSeries]
    size: int | None  # of the target's RAM
    peak: str  # what holds up the chosen plan's


def describe_tradeoff(plan: Plan) -> Tradeoff:
    """Beside the plan's own alternatives are those fed by rows, if its input is an image."""
    found = {"whole frame": plan.alternatives()}
    keywords = {**plan._arguments.keywords, "feed": "rows"}
    try:
        fed = replace(plan._arguments, keywords=keywords).compile(plan._build.inputs)
    except ArgumentError:
        found = {"whole input": found["whole frame"]}
    else:
        found['feed="rows"'] = [each._replace(is_chosen=False) for each in fed.alternatives()]
    fastest = min(each.instructions for plans in found.values() for each in plans) or 1
    series = [
        PlanSeries(
            title,
            colour,
            [PlanPoint(ram, max(time / fastest - 1, 0), chosen) for ram, time, chosen in plans],
        )
        for (title, plans), colour in zip(found.items(), PALETTE, strict=False)
    ]
    return Tradeoff(series, plan.target.ram, plan.footprint.peak)
