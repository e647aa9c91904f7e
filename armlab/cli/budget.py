"""The memory that a plan needs and the verdict on `--budget`, for `profile` and `memory`."""

from dataclasses import asdict
from typing import Any

from armlab.cli.inputs import LoadedGraph, Prepared
from armlab.cli.printing import print_json, print_line
from armlab.errors import AllocationError
from armlab.graph.graph import graph_of
from armlab.reports.budget import find_remedies, judge, requirement
from armlab.reports.units import format_bytes


class MemoryNeed:
    """A figure that leaves something out is never given as the total, and never fits."""

    def __init__(self, loaded: LoadedGraph, prepared: Prepared, budget: int | None) -> None:
        unsized = [name for name in loaded.free_inputs() if name not in loaded.paths]
        if budget is not None:
            loaded.require_sizes("--budget")
        self._unsized = {name: prepared.plan.inputs[name].shape for name in unsized}
        self._need = requirement(prepared.plan)
        self._verdict = None if budget is None else judge(self._need, budget)
        can_run_alone = prepared.picture_size and not loaded.free_inputs()
        alone = graph_of(loaded.structure) if can_run_alone else None
        self._remedies = [] if budget is None else find_remedies(prepared.plan, budget, alone)

    def print_json(self, report: dict[str, Any]) -> None:
        need, verdict = self._need, self._verdict
        report = report | {"working_bytes": need.footprint.working_bytes, "left_out": need.left_out}
        if need.is_export:
            report["export_ram_bytes"] = need.bytes
        if verdict:
            report["budget"] = {
                "bytes": verdict.budget,
                "outcome": verdict.outcome,
                "reason": verdict.reason,
                "remedies": [asdict(remedy) for remedy in self._remedies],
            }
        print_json(report)

    def print_text(self) -> None:
        for name, shape in self._unsized.items():
            print_line(f"Input {name!r} takes any size, and these figures are for only {shape}.")
        print_line(self._need.sentence)
        if verdict := self._verdict:
            reason = verdict.reason if verdict.outcome == "over" else ""
            print_line(
                f"Budget {format_bytes(verdict.budget)}: {verdict.summary}. {reason}".strip()
            )
        for remedy in self._remedies:
            text = remedy.text.replace('optimize="memory"', "--optimize memory")
            outcome = "which fits" if remedy.fits else "which is still over"
            print_line(f"With {text}, it needs {remedy.working_bytes:,} bytes, {outcome}.")

    def enforce_budget(self) -> None:
        if (verdict := self._verdict) is None or verdict.outcome == "fits":
            return
        budget = f"budget of {format_bytes(verdict.budget)}"
        if verdict.outcome == "over":
            raise AllocationError(f"the plan is {verdict.summary} its {budget}")
        raise AllocationError(f"cannot tell whether the plan fits its {budget}. {verdict.reason}")
