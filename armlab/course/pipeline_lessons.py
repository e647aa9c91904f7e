"""The checks of lessons 6 to 11. A hint is given only after testing that it is true."""

from collections.abc import Callable, Mapping, Sequence
from math import isclose
from reprlib import repr as brief
from typing import Any

import numpy as np

import armlab as al
from armlab import memory, ops
from armlab.course.verdict import (
    Check,
    Verdict,
    finite_number,
    not_yet,
    raised,
    right,
    whole_number,
)


def packed_puzzle(puzzle: Sequence[memory.Block], offsets: object) -> Verdict:
    if not isinstance(offsets, Mapping):
        return not_yet("Give a dictionary with an offset for each block's name.")
    places = []
    for block in puzzle:
        if (place := whole_number(offsets.get(block.name))) is None:
            return not_yet(f"Block {block.name!r} needs an offset, which is a whole number.")
        places.append(place)

    def yours(_blocks: object, _alignment: int) -> list[int]:
        return places

    try:
        layout = memory.plan(puzzle, yours)
    except al.ArmlabError as error:
        return not_yet(f"That layout is refused: {error}")
    size = layout.arena_bytes
    greedy = min(memory.plan(puzzle, way).arena_bytes for way in ("pool", "first_fit", "best_fit"))
    if size == layout.peak_live_bytes:
        return right(
            f"{size} against their {greedy}. That is the peak, so none is smaller.", layout
        )
    if size < greedy:
        return right(f"{size} beats their {greedy}. Can you close the last gap too?", layout)
    fullest = max(block.start for block in layout.peak_blocks)
    return not_yet(f"That takes {size:,} bytes. Start with the fullest step, {fullest}.", layout)


def narrowest_cut(device: str, places: object) -> Verdict:
    fixed = {"smooth": device, "clean": "cpu", "bold": device}
    if not isinstance(places, Mapping):
        return not_yet("Give a dictionary with a back end for each step's name.")
    if any(places.get(name) != backend for name, backend in fixed.items()):
        return not_yet(f"Leave smooth and bold on {device!r}, and clean on 'cpu'.")
    if any(places.get(name) not in ("cpu", device) for name in ("shrink", "enlarge")):
        return not_yet(f"Each of shrink and enlarge goes on 'cpu' or on {device!r}.")
    graph = al.Graph()
    x = ops.gaussian_blur(graph.input("frame", (480, 640), "uint8"), name="smooth")
    x = ops.median_blur(ops.scale(x, (120, 160), name="shrink"), name="clean")
    graph.output("bold", ops.dilate(ops.scale(x, (480, 640), name="enlarge"), name="bold"))
    for name in (*fixed, "shrink", "enlarge"):
        graph.hint(name, places[name])
    with al.compile(graph) as plan:
        edges = [edge for edge in plan.edges if "cpu" in (edge.source, edge.target)]
    crossing = " and ".join(f"{edge.tensor} ({edge.nbytes:,} bytes)" for edge in edges)
    if any(edge.nbytes > 120 * 160 for edge in edges):
        return not_yet(f"The results of {crossing} cross. Where is the picture at its smallest?")
    return right(f"Only the results of {crossing} cross, a sixteenth of a frame each.")


def fitted_range(scale: object, zero_point: object) -> Verdict:
    """The worst error is at an end of the range, or halfway between two bytes' values."""
    first, last, allowed = -1.0, 4.1, 0.011 * (1 + 1e-6)  # a float32 scale is not quite exact
    step, zero = finite_number(scale), whole_number(zero_point)
    if step is None or step <= 0:
        return not_yet(f"The scale is a positive number, and you gave {brief(scale)}.")
    if zero is None or not -128 <= zero <= 127:
        given = brief(zero_point)
        return not_yet(f"The zero point is a whole number from -128 to 127, and you gave {given}.")
    levels = step * (np.arange(-128.0, 128) - zero)
    hardest = np.clip([first, last, *(levels[1:] - step / 2)], first, last)
    worst = np.abs(hardest[:, None] - levels).min(axis=1).max()
    low, high = levels[0], levels[-1]
    span = f"Your bytes span {low:.4g} to {high:.4g}"
    if worst <= allowed:
        return right(f"{span}, and the worst error is {worst:.4f}.")
    if step / 2 > allowed:
        return not_yet(f"{span}, in steps that are too coarse. Rounding costs up to half a step.")
    if high - low + 2 * allowed < last - first:
        return not_yet(f"{span}, which is too narrow. The 255 steps must cover 5.1.")
    end = first if low - first > allowed else last
    return not_yet(f"{span}, so {end} saturates. Which zero point makes -128 stand for {first}?")


def roofline(fast: al.Plan, least_seconds: Callable[[Any], object]) -> Verdict:
    total = arithmetic_total = 0.0
    for step in fast.steps:
        arithmetic = step.multiply_adds / 20e9
        traffic = (step.bytes_read + step.bytes_written) / 2e9
        answer, least = least_seconds(step), max(arithmetic, traffic)
        if (yours := finite_number(answer)) is None:
            return not_yet(f"Return a finite number of seconds. You returned {brief(answer)}.")
        if isclose(yours, least, rel_tol=1e-3):
            total, arithmetic_total = total + least, arithmetic_total + arithmetic
            continue
        if yours < least:
            work = "read and write its bytes" if least == traffic else "do its multiply-adds"
            hint = f"It cannot {work} in that time."
        elif isclose(yours, arithmetic + traffic, rel_tol=1e-3):
            hint = "You added both times, but a processor can multiply while it waits for bytes."
        else:
            hint = "Both its multiply-adds and its bytes take less time than that."
        return not_yet(f"For {step.node!r} you gave {yours:.3g} seconds. {hint}")
    alone = f"Arithmetic alone would say {arithmetic_total * 1e3:.1f} ms."
    return right(f"A frame takes at least {total * 1e3:.1f} ms. {alone}")


def one_partition(graph: al.Graph, Npu: Callable[[Any], al.Delegate], units: object) -> Verdict:
    if not isinstance(units, Mapping):
        return not_yet("Give a dictionary with a function for each operator's name.")
    values = np.random.default_rng(0).uniform(-9, 9, (240, 320)).astype("float32")
    with al.compile(graph, backends=[Npu(units), "cpu"]) as plan, al.compile(graph) as on_cpu:
        copies = sum(step.kernel in ("upload", "download") for step in plan.steps)
        if refusals := [reason for step in plan.steps for _, reason in step.refusals]:
            return not_yet(f"There are {copies} copies, and the accelerator says: {refusals[0]}.")
        for name, operands in {"add": 2, "multiply": 2, "relu": 1}.items():
            if fault := _fault_of_unit(name, units[name], [values, values[::-1]][:operands]):
                return not_yet(f"Your {name} {fault}")
        if not np.allclose(plan.run(values)["y"], on_cpu.run(values)["y"], atol=1e-5):
            return not_yet("The pipeline's result is not the same as on the CPU.")
    return right(f"One partition, {copies} copies, and the same result as on the CPU.")


def _fault_of_unit(name: str, unit: Callable[..., Any], operands: list[Any]) -> str:
    expected = getattr(ops, name)(*operands).numpy()
    try:
        result = np.asarray(unit(*(each.copy() for each in operands)))
    except Exception as error:
        arrays = "one array" if len(operands) == 1 else "two arrays"
        return f"was called with {arrays}, and {raised(error)}"
    if result.shape != expected.shape:
        return "must return an array of the same shape as the one that it is given."
    wrong = ~np.isclose(result, expected, atol=1e-5)
    if not wrong.any():
        return ""
    given = " and ".join(f"{each[wrong][0]:.3g}" for each in operands)
    return f"makes {result[wrong][0]:.3g} of {given}, but the CPU's makes {expected[wrong][0]:.3g}."


def fitted_board(network: al.Graph, core: Any, threads: Any, optimize: Any) -> Verdict:
    ram, flash, seconds = 512_000, 5_000_000, 0.1
    if core not in (cores := [name for name in al.targets() if name.startswith("cortex-a")]):
        return not_yet(f"Choose the core from {', '.join(cores)}.")
    plan = al.compile(network, target=core, threads=threads, optimize=optimize)
    footprint = plan.footprint
    takes = f"That takes {footprint.ram:,} bytes of RAM and about {footprint.flash:,} of flash."
    if footprint.flash > flash:
        return not_yet(f"{takes} The flash is over.")
    if footprint.ram > ram and optimize == "speed":
        return not_yet(f"{takes} The RAM is over. What can the plan be optimised for?")
    if footprint.ram > ram:
        return not_yet(f"{takes} The RAM is over. Each thread has its own stack and rings.")
    profile: Any = plan.profile(*(np.zeros(i.shape, i.dtype) for i in plan.inputs.values()))
    estimate = profile.estimate
    if estimate.high_seconds > seconds:
        return not_yet(f"{takes} Both fit, but {estimate} may be too slow. Try another core.")
    return right(f"{takes} Both fit, and so does {estimate}.")


CHECKS: tuple[Check, ...] = (
    packed_puzzle,
    narrowest_cut,
    fitted_range,
    roofline,
    one_partition,
    fitted_board,
)
