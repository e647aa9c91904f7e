"""An emulated run as the Profile view lists it: exact instructions, and estimated times."""

from typing import TypedDict

from armlab.reports.runs import describe_not_run, setting_of, step_names
from armlab.reports.units import format_count
from armlab.runtime.profiling.instructions import InstructionProfile
from armlab.ui.shared.colours import tensor_colour
from armlab.ui.still import Panel, Still
from armlab.ui.still.charts import bar_chart

_MOST_BARS = 12


class CountedStep(TypedDict):
    instructions: int
    cycles: float
    low: float  # in seconds
    high: float
    estimate: str


class Counts(TypedDict):
    instructions: int
    executor: int
    estimate: str
    setting: str
    not_run: str
    steps: list[CountedStep]


def describe_counts(profile: InstructionProfile, not_run: tuple[str, ...]) -> Counts:
    counts, cycles = profile.step_instructions.tolist(), profile.step_cycles.tolist()
    return Counts(
        instructions=profile.instructions,
        executor=profile.executor_instructions,
        estimate=profile.estimate.text,
        setting=_setting(profile),
        not_run=describe_not_run(not_run) if not_run else "",
        steps=[
            CountedStep(
                instructions=count,
                cycles=cycle,
                low=each.low_seconds,
                high=each.high_seconds,
                estimate=each.text,
            )
            for count, cycle, each in zip(counts, cycles, profile.step_estimates, strict=True)
        ],
    )


def counts_still(profile: InstructionProfile, not_run: tuple[str, ...]) -> Still:
    counts, names = profile.step_instructions, step_names(profile.steps)
    most = [profile.steps[index] for index in sorted((-counts).argsort()[:_MOST_BARS])]
    bars = [(names[s.index], float(counts[s.index]), tensor_colour(s.outputs[0])) for s in most]
    title = "Instructions by step" if len(bars) == len(counts) else f"The {len(bars)} longest steps"
    note = f"Nothing was timed. The estimate is {profile.estimate.text}, for {_setting(profile)}."
    note += f" This leaves out {describe_not_run(not_run)}." if not_run else ""
    chart = bar_chart(bars, format_count, "instructions")
    return Still(f"Profile: {profile.instructions:,} instructions", [Panel(title, chart)], note)


def _setting(profile: InstructionProfile) -> str:
    return f"{profile.target} at {profile.estimate.clock_text}, {setting_of(profile)}"
