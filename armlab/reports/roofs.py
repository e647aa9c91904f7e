"""The two roofline charts, as points and lines on logarithmic axes, for the view and the report."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from armlab.compiler.steps import Step
from armlab.reports.runs import Runs
from armlab.reports.units import rounded
from armlab.runtime.profiling.roofline import StepRate

Point = tuple[float, float]


@dataclass(frozen=True)
class Dot:
    """A step, and the height of the roof above it."""

    step: int
    x: float
    y: float
    roof: float


@dataclass(frozen=True)
class RoofChart:
    unit: str
    across: str
    x: Point
    y: Point
    dots: list[Dot]
    lines: list[list[Point]]
    legend: str


def roof_charts(runs: Runs) -> list[RoofChart]:
    """Steps with multiply-adds get the classic chart, and all of the CPU's the one of bytes."""
    roofed = [(step, rate) for step, rate in zip(runs.steps, runs.rates, strict=True) if rate.share]
    computing = [(step, rate) for step, rate in roofed if step.multiply_adds]
    return [
        *([_arithmetic_chart(computing)] if computing else []),
        *([_memory_chart(roofed)] if roofed else []),
    ]


def _arithmetic_chart(rated: list[tuple[Step, StepRate]]) -> RoofChart:
    dots = [
        Dot(step.index, rate.gmacs / rate.gbs, rate.gmacs, rate.gmacs / (rate.share or 1))
        for step, rate in rated
    ]
    peaks = {rate.arithmetic: rate.peak_gmacs or 0 for _, rate in rated}
    # Smaller steps live in faster caches, so there is a slope for the least and the most.
    slopes = _extremes(rate.peak_gbs or 0 for _, rate in rated)
    ridges = [(peak / slope, peak) for peak in peaks.values() for slope in slopes]
    x = _around([*(dot.x for dot in dots), *(ridge for ridge, _ in ridges)])
    lines = [[(x[0], x[0] * peak / at), (at, peak), (x[1], peak)] for at, peak in ridges]
    flats = ", ".join(f"{rounded(peak)} {kind} GMAC/s" for kind, peak in peaks.items())
    legend = f"{flats}, {_bandwidths(slopes)}"
    return RoofChart("GMAC/s", "multiply-adds a byte", x, _heights(dots), dots, lines, legend)


def _memory_chart(rated: list[tuple[Step, StepRate]]) -> RoofChart:
    dots = [
        Dot(step.index, step.bytes_read + step.bytes_written, rate.gbs, rate.peak_gbs or 0)
        for step, rate in rated
    ]
    x = _around([dot.x for dot in dots])
    streamed = {step.index for step, _ in rated if step.stream is not None}
    # A streamed step's roof depends on its rings too, so it gets a short one of its own.
    lines = [[(d.x / 1.15, d.roof), (d.x * 1.15, d.roof)] for d in dots if d.step in streamed]
    if line := sorted({(dot.x, dot.roof) for dot in dots if dot.step not in streamed}):
        lines.append([(x[0], line[0][1]), *line, (x[1], line[-1][1])])
    legend = _bandwidths(_extremes(dot.roof for dot in dots))
    return RoofChart("GB/s", "bytes that the step moves", x, _heights(dots), dots, lines, legend)


def _extremes(values: Iterable[float]) -> list[float]:
    ordered = sorted(values)
    return sorted({ordered[0], ordered[-1]})


def _bandwidths(extremes: list[float]) -> str:
    return "–".join(map(rounded, extremes)) + " GB/s"


def _around(values: list[float]) -> Point:
    return min(values) / 2.5, max(values) * 2.5


def _heights(dots: list[Dot]) -> Point:
    """The floor is a power of ten, so that it holds still from run to run."""
    floor = 10.0 ** math.floor(math.log10(min(dot.y for dot in dots) / 1.2))
    return floor, max(max(dot.y * 1.2, dot.roof * 2) for dot in dots)
