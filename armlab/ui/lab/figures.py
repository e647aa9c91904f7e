"""The toolbar's figures: time and working bytes here, or RAM and flash for another target."""

from collections.abc import Sequence
from typing import TypedDict

from armlab.errors import BackendError
from armlab.reports.budget import requirement
from armlab.reports.units import format_bytes
from armlab.runtime.plan import Plan


class Figures(TypedDict):
    seconds: float | None  # None if the plan was not run here
    bytes: str
    note: str
    notRun: int  # while there are such nodes, the figures are no totals


def figures_of(plan: Plan, not_run: Sequence[str], seconds: float | None) -> Figures:
    need = requirement(plan, not_run)
    sizes, note = need.text, need.note
    if need.is_export:
        try:
            sizes += f" RAM\n{'≈' if need.is_total else 'at least'} "
            sizes += f"{format_bytes(plan.footprint.flash)} flash"
            note += " The flash includes an estimate of the code. It was not run here."
        except BackendError as error:
            sizes, note = "cannot be exported", str(error)
    return Figures(seconds=seconds, bytes=sizes, note=note, notRun=len(not_run))
