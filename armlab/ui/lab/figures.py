"""The toolbar's figures: time and working bytes here, or time, RAM and flash for another target."""

from collections.abc import Sequence
from typing import TypedDict

from armlab.errors import BackendError
from armlab.reports.budget import requirement
from armlab.reports.units import format_bytes, format_count, format_seconds
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.instructions import InstructionProfile


class Figures(TypedDict):
    seconds: float | None  # None unless the plan is for this machine
    timing: str  # otherwise, two lines on its time
    bytes: str
    note: str
    notRun: int  # while there are such nodes, the figures are no totals


def figures_of(
    plan: Plan, not_run: Sequence[str], run: float | InstructionProfile | None
) -> Figures:
    """`run` is the median of the times, or the counts, if there are any yet."""
    need = requirement(plan, not_run)
    sizes, note, timing = need.text, need.note, "not run\nyet"
    if need.is_export:
        try:
            sizes += f" RAM\n{'≈' if need.is_total else 'at least'} "
            sizes += f"{format_bytes(plan.footprint.flash)} flash"
            note += " The flash includes an estimate of the code."
        except BackendError as error:
            sizes, note, timing = "cannot be exported", str(error), ""
    if isinstance(run, InstructionProfile):
        timing = f"est. {run.estimate.text}\n{format_count(run.instructions)} instructions"
        note += f" The instructions are exact. Nothing was timed: that is {run.estimate}."
    elif run is not None and plan.target.is_remote:
        timing = f"{format_seconds(run)}\non the board"
        note += f" The time is a run's median on {plan.target.name}."
    seconds = run if isinstance(run, float) and plan.target.is_host else None
    return Figures(seconds=seconds, timing=timing, bytes=sizes, note=note, notRun=len(not_run))
