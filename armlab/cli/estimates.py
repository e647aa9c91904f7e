"""An emulated run's exact instructions and estimated times, as the commands give them."""

from dataclasses import asdict
from typing import Any

from armlab.cli.printing import counted, print_line, print_table, shortened
from armlab.runtime.profiling.instructions import InstructionProfile, TimeEstimate


def estimate_report(estimate: TimeEstimate) -> dict[str, Any]:
    return {
        "estimated_low_ms": round(1e3 * estimate.low_seconds, 6),
        "estimated_high_ms": round(1e3 * estimate.high_seconds, 6),
    }


def counts_report(profile: InstructionProfile) -> dict[str, Any]:
    counts = profile.step_instructions.tolist()
    return {
        "clock": profile.estimate.clock,
        "instructions": profile.instructions,
        "executor_instructions": profile.executor_instructions,
        **estimate_report(profile.estimate),
        "steps": [
            asdict(step) | {"instructions": count} | estimate_report(estimate)
            for step, count, estimate in zip(
                profile.steps, counts, profile.step_estimates, strict=True
            )
        ],
    }


def print_counts(profile: InstructionProfile) -> None:
    counts = profile.step_instructions.tolist()
    rows = (
        [step.index, shortened(step.node), step.kernel, count]
        + ([f"{count / profile.instructions:.0%}", estimate.text] if count else [])
        for step, count, estimate in zip(profile.steps, counts, profile.step_estimates, strict=True)
    )
    figures = ["instructions", "share", "estimated time"]
    print_table(["step", "node", "kernel", *figures], rows, numeric={"step", *figures})
    print_line(
        f"A run executes {profile.instructions:,} instructions on an emulated {profile.target}, "
        f"{profile.executor_instructions:,} of them between the steps."
    )
    threads = counted(profile.threads, "thread")
    print_line(f"Nothing was timed. For {threads}, a model gives {profile.estimate}.")
