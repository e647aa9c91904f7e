"""Makes the recordings that the Microscope's menus ask for, and keeps what can be used again."""

from collections.abc import Callable
from typing import NamedTuple

from armlab.compiler.steps import Step
from armlab.errors import ArgumentError
from armlab.microscope.cache import CACHES
from armlab.microscope.recording import Recording
from armlab.microscope.specimen import Specimen, busiest_step_of, record_both, with_code
from armlab.ui.microscope.messages import Menus

USUAL_CORE = "cortex-a76"
Source = Callable[[], Specimen]


class Request(NamedTuple):
    source: Source | None = None
    core: str | None = None  # by default the plan's own, if that is a Cortex-A
    step: str | None = None  # as the menu names it
    selected: str | None = None  # a tensor whose step is wanted instead
    rows: range | None = None
    rival: str | None = None


class Examiner:
    """One thread at a time may use it."""

    def __init__(self) -> None:
        self._source: Source | None = None
        self._specimens: dict[tuple[str | None, str | None], Specimen] = {}  # by core and rival
        self._steps: tuple[Step, ...] = ()
        self.choices: dict[str, tuple[Step, ...]] = {}

    def menus(self, request: Request, also: tuple[Step, ...] = ()) -> Menus:
        """It settles which steps `record` takes. `also` is one more group of steps to offer."""
        specimen = self._specimen(request)
        self.choices = choices = _choices(specimen) | ({title_of(also): also} if also else {})
        if set(self._steps) <= set(specimen.steps) and self._steps:
            choices.setdefault(title_of(self._steps), self._steps)
        if not choices:
            raise ArgumentError(
                "No instructions run here: each step only gives another view of the same bytes."
            )
        last = title_of(self._steps) if self._steps else ""
        steps = choices.get(last if request.selected else request.step or last)
        selected = busiest_step_of(specimen.steps, request.selected)
        if selected and selected.node not in (step.node for step in steps or ()):
            steps = (selected,)
        self._steps = steps = steps or next(iter(choices.values()))
        rivals = list(specimen.rivals(steps))
        return Menus(
            steps=list(choices),
            step=list(choices.values()).index(steps),
            cores=list(CACHES),
            core=specimen.build.target.core,
            rivals=rivals,
            rival=request.rival if request.rival in rivals else None,
        )

    def record(self, request: Request, check_cancelled: Callable[[], None]) -> Recording:
        return self._specimen(request).record(self._steps, request.rows, check_cancelled)

    def beside(
        self, request: Request, ours: Recording, check_cancelled: Callable[[], None]
    ) -> tuple[Recording, Recording]:
        specimen = self._specimen(request)
        key = specimen.build.target.core, request.rival
        if key not in self._specimens:
            changes = specimen.rivals(ours.steps)[request.rival or ""]
            self._specimens = {k: v for k, v in self._specimens.items() if k[1] is None}
            self._specimens[key] = specimen.variant(**changes)
        return record_both(ours, self._specimens[key], check_cancelled)

    def _specimen(self, request: Request) -> Specimen:
        assert request.source is not None
        if request.source is not self._source:
            self._specimens, self._source = {(None, None): request.source()}, request.source
        given = self._specimens[None, None]
        own = given.build.target.core
        core = request.core or (own if own in CACHES else USUAL_CORE)
        if core == own:
            return given
        if (core, None) not in self._specimens:
            variant = given.variant(target=core, threads=given.build.executable.threads)
            self._specimens = {(None, None): given, (core, None): variant}
        return self._specimens[core, None]


def title_of(steps: tuple[Step, ...]) -> str:
    if len(steps) == 1:
        return f"{steps[0].index}. {steps[0].node}"
    return f"{steps[0].index} to {steps[-1].index} together"


def _choices(specimen: Specimen) -> dict[str, tuple[Step, ...]]:
    """Each step, then each stream, then all."""
    steps, streams = specimen.steps, specimen.build.executable.compiled.program.streams
    groups: list[tuple[Step, ...]] = [(step,) for step in with_code(steps)]
    groups += [with_code(steps[each.steps.start : each.steps.stop]) for each in streams]
    return {title_of(group): group for group in (*groups, with_code(steps)) if group}
