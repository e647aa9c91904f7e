"""The report: one HTML file with no script, whose charts are SVG."""

import math
import platform
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import Any

import jinja2

from armlab.reports import units
from armlab.reports.budget import judge, requirement
from armlab.reports.roofs import roof_charts
from armlab.reports.runs import Runs, describe_not_run, pair_by_node, step_names
from armlab.reports.table import rows_of


@dataclass(frozen=True)
class Axis:
    """Takes the values from `low` to `high` to the pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    logarithmic: bool = False

    def __call__(self, value: float) -> float:
        scale = math.log if self.logarithmic else float
        share = (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[float]:
        if self.logarithmic:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            factors = (1,) if len(powers) > 5 else (1, 3)
            values = [factor * 10.0**power for power in powers for factor in factors]
        else:
            rough = max(1, self.high / 7)
            power = 10 ** math.floor(math.log10(rough))
            gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
            values = list(range(0, int(self.high) + 1, gap))
        return [value for value in values if self.low <= value <= self.high]


def as_page(runs: Runs, title: str, budget: int | None, pinned: Runs | None) -> str:
    short = units.short_names(name for step in runs.steps for name in (step.node, *step.outputs))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "bytes": units.format_bytes,
        "seconds": units.format_seconds,
        "compact": units.format_count,
        "rounded": units.rounded,
        "percent": "{:.0%}".format,
        "short": units.short_name,
        "distinct": lambda name: short.get(name) or units.short_name(name),
    }
    board = runs.latest.target if runs.latest._is_remote else ""
    here = f"{platform.machine()} {platform.system()}"
    rows, need = rows_of(runs), requirement(runs.latest, runs.not_run)
    difference = pinned and runs.difference_from(pinned)
    return environment.get_template("report.html").render(
        title=title,
        runs=runs,
        rows=rows,
        slowest=max(rows, key=lambda row: row["median_ms"], default=None),
        roofs=roof_charts(runs),
        not_run=runs.not_run and describe_not_run(runs.not_run),
        need=need,
        footprint=need.footprint,
        verdict=budget and judge(need, budget),
        pinned=pinned,
        pinned_need=pinned and requirement(pinned.latest, pinned.not_run),
        difference=difference,
        pairs=_pairs(runs, pinned) if pinned and not difference else [],
        origin=f"{board or here}, {datetime.now():%Y-%m-%d %H:%M}",
        board=board,
        version=version("armlab"),
        Axis=Axis,
    )


def _pairs(runs: Runs, pinned: Runs) -> list[dict[str, Any]]:
    """Those that changed most come first."""
    pairs, names = pair_by_node(runs.steps, pinned.steps), step_names(runs.steps)
    now = runs.spread_of([pair.steps for pair in pairs])[1]
    before = pinned.spread_of([pair.pinned for pair in pairs])[1]
    return [
        {
            "nodes": list(dict.fromkeys(names[step] for step in pairs[index].steps)),
            "now": now[index],
            "before": before[index],
        }
        for index in (-abs(now - before)).argsort()
    ]
