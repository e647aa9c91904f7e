"""The Memory view's budget: what is held against it, and what the browser is told of that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

from armlab.graph.graph import Graph
from armlab.memory.sizes import parse_bytes
from armlab.reports.budget import Remedy, Requirement, Verdict, find_remedies, judge
from armlab.reports.units import format_bytes
from armlab.runtime.plan import Plan


class Budget(TypedDict):
    text: str  # as it was typed
    needs: str
    setting: str
    caveat: str
    is_export: bool  # what it needs is the RAM of an export
    parts: list[tuple[str, int]]  # they add up to what it needs
    verdict: Verdict | None
    remedies: list[Remedy] | None  # None until they have been compiled
    can_apply: bool


@dataclass(frozen=True, eq=False)
class Budgeting:
    """It is replaced whole, so remedies that were found for another one are never shown."""

    limit: int | None = None
    text: str = ""
    need: Requirement | None = None
    plan: Plan | None = None
    model_alone: Graph | None = None
    apply: Callable[[Remedy], None] | None = None

    def about(
        self,
        need: Requirement | None,
        plan: Plan | None = None,
        model_alone: Graph | None = None,
        apply: Callable[[Remedy], None] | None = None,
    ) -> "Budgeting":
        """The same budget, held against something else."""
        return Budgeting(self.limit, self.text, need, plan, model_alone, apply)

    def remedies(self, is_wanted: Callable[[], bool]) -> list[Remedy]:
        if self.plan is None or self.limit is None:
            return []
        return find_remedies(self.plan, self.limit, self.model_alone, is_wanted)

    def describe(self, remedies: list[Remedy] | None = None) -> Budget:
        need = self.need
        verdict = judge(need, self.limit) if need and self.limit else None
        is_curable = self.plan and need and need.is_total and verdict and verdict.outcome == "over"
        return Budget(
            text=self.text,
            needs=need.text if need else "",
            setting=need.setting if need else "",
            caveat=need.caveat if need else "",
            is_export=bool(need and need.is_export),
            parts=list(need.parts.items()) if need else [],
            verdict=verdict,
            remedies=remedies if is_curable else [],
            can_apply=self.apply is not None,
        )


def exactly(count: int) -> str:
    short = format_bytes(count)
    return short if parse_bytes(short) == count else f"{count:,} B"
