"""`armlab profile`: where the time goes, step by step."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from armlab.cli.budget import MemoryNeed
from armlab.cli.estimates import counts_report, print_counts
from armlab.cli.inputs import LoadedGraph
from armlab.cli.options import (
    budget_option,
    clock_option,
    feed_option,
    json_option,
    plan_command,
    target_option,
)
from armlab.cli.outputs import OutputGuard
from armlab.cli.printing import counted, print_line, print_table, shortened
from armlab.errors import ArgumentError
from armlab.formats.registry import check_ending
from armlab.reports.runs import step_names
from armlab.reports.saving import save
from armlab.runtime.profiling.instructions import InstructionProfile
from armlab.runtime.profiling.profile import Profile

_EXPORTS = {
    "trace": (".json", "a trace"),
    "csv": (".csv", "a table"),
    "report": (".html", "a web page"),
}


@plan_command
@target_option
@clock_option
@feed_option
@click.option("--runs", type=int, default=50, show_default=True, help="How many runs to time.")
@click.option("--trace", metavar="FILE", help="Also write a Chrome trace, for Perfetto.")
@click.option("--csv", metavar="FILE", help="Also write a table by step.")
@click.option("--report", metavar="FILE", help="Also write an HTML report, which opens offline.")
@budget_option
@json_option
def profile(runs: int, budget: int | None, as_json: bool, **parameters: Any) -> None:
    """Time each step of GRAPH.

    An input with no file gets seeded noise of its saved shape. A --target that is no real board is
    emulated, for each step's exact instructions and an estimate of its time.
    """
    files = {kind: path for kind in _EXPORTS if (path := parameters.pop(kind)) is not None}
    if files and (target := parameters["target"]).is_estimated:
        raise ArgumentError(
            f"--{next(iter(files))} needs measured times, and {target.name} is emulated; use --json"
        )
    loaded = LoadedGraph(needs_range=False, **parameters)
    guard = OutputGuard(loaded.files_read)
    for kind, path in files.items():
        guard.reserve(path, f"--{kind}")
        check_ending(path, *_EXPORTS[kind])
    prepared = loaded.prepare(loaded.paths)
    need = MemoryNeed(loaded, prepared, budget)
    plan, given = prepared.plan, prepared.arrays
    measured = prepared.profile(runs)
    for kind, path in files.items():
        save(measured, path, Path(parameters["graph"]).name, budget, kind)
    report = {
        "target": plan.target.name,
        "threads": plan.threads,
        "isa": measured.isa,
        "devices": {backend: device.name for backend, device in plan.devices.items()},
        "inputs": {
            name: {"shape": info.shape, "dtype": info.dtype.name, "noise": name not in given}
            for name, info in plan.inputs.items()
        },
    }
    report |= (
        counts_report(measured)
        if isinstance(measured, InstructionProfile)
        else _times_report(measured)
    )
    if as_json:
        need.print_json(report)
    else:
        if isinstance(measured, InstructionProfile):
            print_counts(measured)
        else:
            _print_report(report, step_names(plan.steps), on_a_board=plan.target.is_remote)
        need.print_text()
    need.enforce_budget()


def _times_report(measured: Profile) -> dict[str, Any]:
    return {
        "runs": len(measured.run_seconds),
        **_spread(measured.run_seconds),
        "steps": [
            asdict(step)
            | _spread(measured.step_seconds[:, step.index])
            | {"roofline": rate._asdict()}
            for step, rate in zip(measured.steps, measured.roofline(), strict=True)
        ],
    }


def _spread(seconds: NDArray[np.float64]) -> dict[str, float]:
    low, median, high = np.percentile(seconds * 1e3, [10, 50, 90]).round(6).tolist()
    return {"median_ms": median, "p10_ms": low, "p90_ms": high}


def _print_report(report: dict[str, Any], names: list[str], on_a_board: bool) -> None:
    steps = report["steps"]
    total_ms = sum(step["median_ms"] for step in steps)
    is_network = any(step["multiply_adds"] for step in steps)

    def row(step: dict[str, Any]) -> list[object]:
        ms, moved = step["median_ms"], step["bytes_read"] + step["bytes_written"]
        share = f"{ms / total_ms:.0%}" if ms else ""
        costs = [step["multiply_adds"], step["parameters"], moved] if is_network else []
        where = [step["index"], shortened(names[step["index"]]), step["backend"], step["kernel"]]
        return [*where, *costs, f"{ms:.3f}", share, *_rate_cells(step["roofline"], is_network)]

    costs, speeds = (
        (["multiply-adds", "parameters", "bytes"], ["GMAC/s"]) if is_network else ([], [])
    )
    figures = [*costs, "ms", "share", *speeds, "GB/s", "of roof"]
    headings = ["step", "node", "back end", "kernel", *figures, *(["bound by"] * is_network)]
    print_table(headings, map(row, steps), numeric={"step", *figures})
    if is_network:
        totals = (sum(step[key] for step in steps) for key in ("multiply_adds", "parameters"))
        print_line("In all, {:,} multiply-adds and {:,} parameters.".format(*totals))
    _print_roof(report)
    for step in steps:
        if step["reason"]:
            print_line(f"Step {step['index']}: {step['reason']}.")
    for backend, name in report["devices"].items():
        print_line(f"The steps on {backend} ran on {name}, and have that device's own times.")
    for name, given in report["inputs"].items():
        if given["noise"]:
            print_line(f"Input {name!r} was noise: {given['dtype']} {given['shape']}.")
    threads = counted(report["threads"], "thread") + f" of {report['target']}" * on_a_board
    print_line(
        f"A run takes {report['median_ms']:.3f} ms on {threads}: "
        f"the median of {report['runs']:,}, with 80% from {report['p10_ms']:.3f} "
        f"to {report['p90_ms']:.3f} ms."
    )


def _rate_cells(rate: dict[str, Any], is_network: bool) -> list[str]:
    gmacs, gbs = (f"{rate[key]:.1f}" if rate[key] else "" for key in ("gmacs", "gbs"))
    share = f"{rate['share']:.0%}" if rate["bound"] else ""
    return [gmacs, gbs, share, rate["bound"] or ""] if is_network else [gbs, share]


def _print_roof(report: dict[str, Any]) -> None:
    rates = [step["roofline"] for step in report["steps"] if step["roofline"]["bound"]]
    if not rates:
        return
    peaks = {rate["arithmetic"]: rate["peak_gmacs"] for rate in rates if rate["gmacs"]}
    low, high = (f"{pick(rate['peak_gbs'] for rate in rates):,.0f}" for pick in (min, max))
    parts = [f"{peak:,.0f} GMAC/s in {arithmetic}" for arithmetic, peak in peaks.items()]
    parts.append(f"{low} GB/s" if low == high else f"{low} to {high} GB/s by the step's size")
    print_line(f"The roof, as measured here with {report['isa']}: {', '.join(parts)}.")
