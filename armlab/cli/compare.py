"""`armlab compare`: two models or pipelines, side by side."""

import math
from functools import partial
from typing import Any

import click
import numpy as np

from armlab.cli.estimates import estimate_report
from armlab.cli.inputs import LoadedGraph, Prepared
from armlab.cli.options import clock_option, json_option, plan_command, target_option
from armlab.cli.printing import print_json, print_line, print_table, shortened
from armlab.evaluation.comparison import LayerDifference, compare_outputs
from armlab.evaluation.inputs import inputs_for_both
from armlab.reports.budget import requirement
from armlab.runtime.profiling.instructions import InstructionProfile

_ROWS = {
    "working_bytes": "working bytes",
    "ram": "bytes of RAM, exported",
    "constant_bytes": "bytes of weights and tables",
    "flash": "bytes of flash, exported",
    "multiply_adds": "multiply-adds",
    "median_ms": "median ms",
    "instructions": "instructions",
    "estimated_low_ms": "estimated ms, at least",
    "estimated_high_ms": "estimated ms, at most",
}


@partial(plan_command, graphs=("a", "b"))
@target_option
@clock_option
@click.option("--runs", type=int, default=50, show_default=True, help="How many runs to time.")
@json_option
def compare(a: str, b: str, runs: int, as_json: bool, **parameters: Any) -> None:
    """Set A and B side by side: bytes, multiply-adds, time and outputs.

    Both get the same files. An input with no file gets seeded noise of its saved shape. A --target
    that is no real board is emulated, for exact instructions and an estimate of the time.
    """
    first, second = (_prepare(graph, parameters) for graph in (a, b))
    differences, caveats = _compare_outputs(first, second)
    report: dict[str, Any] = {
        "target": parameters["target"].name,
        "a": _measure(a, first, runs),
        "b": _measure(b, second, runs),
        "outputs": [_describe(each) for each in differences],
        "caveats": caveats,
    }
    if as_json:
        print_json(report)
    else:
        _print_report(report)


def _prepare(graph: str, parameters: dict[str, Any]) -> Prepared:
    loaded = LoadedGraph(graph, **parameters)
    loaded.require_sizes("a comparison")
    return loaded.prepare(loaded.paths)


def _compare_outputs(a: Prepared, b: Prepared) -> tuple[list[LayerDifference], list[str]]:
    caveats: tuple[str, ...] = ()
    if len(a.arrays) == len(a.plan.inputs) and len(b.arrays) == len(b.plan.inputs):
        differences = compare_outputs(a.plan, b.plan, a.arrays_or_noise(), b.arrays_or_noise())
    elif _shapes(a) == _shapes(b):
        for_a, for_b, caveats = inputs_for_both(a.plan, b.plan, a.arrays_or_noise())
        if [each.dtype for each in for_b] != [info.dtype for info in b.plan.inputs.values()]:
            return [], ["The inputs' types differ, so the outputs are compared only on a picture."]
        differences = compare_outputs(a.plan, b.plan, for_a, for_b)
        caveats = ("The outputs were compared on noise.", *caveats)
    else:
        return [], ["The inputs' shapes differ, so the outputs are compared only on a picture."]
    if len(differences) < max(len(a.plan.outputs), len(b.plan.outputs)):
        caveats += ("An output with no counterpart of its shape was not compared.",)
    return differences, list(caveats)


def _shapes(prepared: Prepared) -> list[tuple[int, ...]]:
    return sorted(info.shape for info in prepared.plan.inputs.values())


def _measure(file: str, prepared: Prepared, runs: int) -> dict[str, Any]:
    plan, need = prepared.plan, requirement(prepared.plan)
    report: dict[str, Any] = {
        "file": file,
        "working_bytes": need.footprint.working_bytes,
        "constant_bytes": plan.image.nbytes,
        "left_out": need.left_out,
        "multiply_adds": sum(step.multiply_adds for step in plan.steps),
    }
    if not plan.target.is_host:
        report |= {"ram": plan.footprint.ram, "flash": plan.footprint.flash}
    if isinstance(profile := prepared.profile(runs), InstructionProfile):
        return report | {"instructions": profile.instructions} | estimate_report(profile.estimate)
    return report | {"median_ms": round(1e3 * float(np.median(profile.run_seconds)), 6)}


def _describe(output: LayerDifference) -> dict[str, Any]:
    """An error is None where only one side is finite."""
    errors = {key: getattr(output, key) for key in ("max_error", "rms_error", "relative_error")}
    return {
        "a": output.name,
        "b": output.other_name,
        **{key: error if math.isfinite(error) else None for key, error in errors.items()},
    }


def _print_report(report: dict[str, Any]) -> None:
    a, b = report["a"], report["b"]
    target = "" if report["target"] == "host" else f", both for {report['target']}"
    print_line(f"A is '{a['file']}', and B is '{b['file']}'{target}.")
    rows = (
        [title, _number(a[key]), _number(b[key]), f"{b[key] / a[key]:.2f}" if a[key] else ""]
        for key, title in _ROWS.items()
        if key in a
    )
    print_table(["", "A", "B", "B / A"], rows, {"A", "B", "B / A"})
    if report["outputs"]:
        rows = (
            [shortened(each["a"]), shortened(each["b"])]
            + [_number(each[key]) for key in ("max_error", "rms_error")]
            for each in report["outputs"]
        )
        headings = ["output of A", "output of B", "largest difference", "rms"]
        print_table(headings, rows, headings[2:])
    for side, name in ((a, "A"), (b, "B")):
        for phrase in side["left_out"]:
            print_line(f"The bytes of {name} leave out {phrase}.")
    for caveat in report["caveats"]:
        print_line(caveat)


def _number(value: float | None) -> object:
    return value if isinstance(value, int) else "not finite" if value is None else f"{value:.4g}"
