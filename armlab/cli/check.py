"""`armlab check`: whether an export keeps to its budgets, for a user's CI."""

import re
from dataclasses import asdict, dataclass
from typing import Any, Literal

import click
import numpy as np

from armlab.cli.export import footprint_report, print_footprint
from armlab.cli.inputs import LoadedGraph
from armlab.cli.options import (
    clock_option,
    feed_option,
    json_option,
    plan_command,
    size_option,
    target_option,
)
from armlab.cli.printing import print_json, print_line
from armlab.errors import ArgumentError, ArmlabError
from armlab.reports.units import format_bytes, format_seconds
from armlab.runtime.profiling.instructions import InstructionProfile, TimeEstimate

_TIME = re.compile(r"(\d{0,9}\.?\d{1,9}) *(s|ms|[uµμ]s)", re.ASCII)
_TITLES = {"ram": "RAM", "flash": "flash", "time": "time"}


@dataclass(frozen=True)
class _Verdict:
    """In bytes, or for the time in seconds."""

    budget: float
    needed: float
    outcome: Literal["fits", "over", "unknown"]


@dataclass(frozen=True)
class _EstimatedVerdict(_Verdict):
    """`needed` is the high end of the estimate."""

    estimate: TimeEstimate


def _seconds(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if not (found := _TIME.fullmatch(text.strip().lower())) or not float(found[1]):
        raise ArgumentError(f"{text!r} is not a time; write it like 50ms, 0.5s or 200us")
    return float(found[1]) * {"s": 1, "ms": 1e-3}.get(found[2], 1e-6)


@plan_command
@target_option
@clock_option
@feed_option
@size_option("--ram", "Like 256kB. By default, a board's own.")
@size_option("--flash", "Like 1MB.")
@click.option("--time", metavar="TIME", callback=_seconds, help="Like 50ms.")
@click.option("--runs", type=int, default=50, show_default=True, help="How many runs to time.")
@json_option
def check(
    ram: int | None,
    flash: int | None,
    time: float | None,
    runs: int,
    as_json: bool,
    **parameters: Any,
) -> None:
    """Fail unless GRAPH's export keeps to each budget.

    An input with no file keeps its saved shape, and is timed on seeded noise. A --target that is
    no real board is not timed, and fits --time only if the whole range of its estimate does.
    """
    ram, flash = parameters["target"].ram, parameters["target"].flash  # as given, or else its own
    if ram is None and flash is None and time is None:
        raise click.UsageError("Give a budget: --ram, --flash or --time.")
    loaded = LoadedGraph(needs_range=False, **parameters)
    loaded.require_sizes("a check")
    prepared = loaded.prepare(loaded.paths)
    plan, verdicts = prepared.plan, {}
    footprint = plan.footprint if ram or flash else None
    for part, budget in (("ram", ram), ("flash", flash)):
        if footprint and budget:
            verdicts[part] = _judge(budget, getattr(footprint, part), not footprint.left_out)
    if time is not None:
        profile = prepared.profile(runs)
        if isinstance(profile, InstructionProfile):
            verdicts["time"] = _judge_estimate(time, profile.estimate)
        else:
            verdicts["time"] = _judge(time, float(np.median(profile.run_seconds)), is_total=True)
    if as_json:
        budgets = {part: asdict(verdict) for part, verdict in verdicts.items()}
        print_json((footprint_report(footprint) if footprint else {}) | {"budgets": budgets})
    else:
        if footprint:
            print_footprint(footprint)
        for part, verdict in verdicts.items():
            print_line(f"The {_describe(part, verdict)}.")
    if broken := [_describe(part, v) for part, v in verdicts.items() if v.outcome != "fits"]:
        raise ArmlabError("; ".join(f"the {each}" for each in broken))


def _judge(budget: float, needed: float, is_total: bool) -> _Verdict:
    return _Verdict(
        budget, needed, "over" if needed > budget else "fits" if is_total else "unknown"
    )


def _judge_estimate(budget: float, estimate: TimeEstimate) -> _Verdict:
    verdict = _judge(budget, estimate.low_seconds, is_total=estimate.high_seconds <= budget)
    return _EstimatedVerdict(budget, estimate.high_seconds, verdict.outcome, estimate)


def _describe(part: str, verdict: _Verdict) -> str:
    shown = format_seconds if part == "time" else format_bytes
    title, budget = _TITLES[part], f"its budget of {shown(verdict.budget)}"
    if isinstance(verdict, _EstimatedVerdict):
        found = {"fits": "fits", "over": "is over", "unknown": "may not fit"}[verdict.outcome]
        return f"time {found} {budget}, by {verdict.estimate}"
    margin = shown(abs(verdict.budget - verdict.needed))
    return {
        "fits": f"{title} fits {budget}, with {margin} to spare",
        "over": f"{title} is {margin} over {budget}",
        "unknown": f"{title} may not fit {budget}, because some of it cannot be counted",
    }[verdict.outcome]
