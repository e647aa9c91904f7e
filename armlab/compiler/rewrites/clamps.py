"""Reads the clamp at the end of an elementwise program, which a convolution can do itself."""

import math
from typing import NamedTuple

from armlab.primitives import Elementwise
from armlab.primitives.tensor.convolution import OPEN, Limits


class Clamped(NamedTuple):
    register: int
    limits: Limits


def final_clamp(program: Elementwise, inputs: int) -> Clamped:
    """The program's result, as a register between constant limits. They are open if it has none."""
    last = inputs + len(program.instructions) - 1
    bounds = {
        register: program.constants[first]
        for register, (opcode, first, count, _) in enumerate(program.instructions, start=inputs)
        if opcode == "constant" and count == 1 and math.isfinite(program.constants[first])
    }
    for opcode, a, b, c in program.instructions[-1:]:
        if opcode == "maximum" and b in bounds:
            return Clamped(a, (bounds[b], math.inf))
        if opcode == "minimum" and b in bounds:
            return Clamped(a, (-math.inf, bounds[b]))
        if opcode == "clamp" and b in bounds and c in bounds and bounds[b] <= bounds[c]:
            return Clamped(a, (bounds[b], bounds[c]))
    return Clamped(last, OPEN)


def narrowed(first: Limits, then: Limits) -> Limits:
    """One clamp that does what these two do in turn."""
    low, high = (min(max(limit, then[0]), then[1]) for limit in first)
    return low, high
