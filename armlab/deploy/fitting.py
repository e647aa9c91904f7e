"""Trades a microcontroller's RAM against time, by the footprints of the plans on offer."""

from collections.abc import Iterable
from typing import NamedTuple

from armlab.deploy.footprint import footprint_of
from armlab.deploy.program import program_of_build
from armlab.errors import BackendError
from armlab.runtime.build import Build
from armlab.runtime.plan import Plan

_MOST_OVERESTIMATE = 1.25  # of a plan's RAM, by the compiler's estimate of its live bytes


class Alternative(NamedTuple):
    """A plan for the same graph. `instructions` is the compiler's rough model, and not a count."""

    ram: int
    instructions: float
    is_chosen: bool


def fitted(build: Build, ram: int) -> Build:
    """`build` if it fits in `ram`; else the fastest smaller one that does; else the smallest."""
    program, at_route = build.executable.compiled.program, build.at_route
    try:
        sizes = {program.route: _ram_of(build)}
    except BackendError:  # it cannot be exported, so it has no footprint to go by
        return build
    last = len(program.routes) - 1
    for number in range(program.route + 1, last + 1):
        if min(sizes.values()) <= ram:
            return build
        if number == last or program.routes[number].peak <= _MOST_OVERESTIMATE * ram:
            sizes[number] = _ram_of(build := at_route(number))
    smallest = min(sizes, key=sizes.__getitem__)
    return build if smallest == max(sizes) else at_route(smallest)


def alternatives(plan: Plan) -> list[Alternative]:
    """The fastest first. One that is no smaller than a faster one is left out, unless chosen."""
    if not plan.target.is_microcontroller:
        raise BackendError(
            f"only a microcontroller's plan has alternatives, not {plan.target.name}"
        )
    program, found = plan._compiled.program, list[Alternative]()
    with plan._arguments.compile(plan._build.inputs) as twin:  # users' code serves one build
        for number, route in enumerate(program.routes):
            is_chosen = number == program.route
            ram = _ram_of(plan._build if is_chosen else twin._build.at_route(number))
            if is_chosen or _is_smallest(ram, found):
                found.append(Alternative(ram, route.time, is_chosen))
    return found


def _is_smallest(ram: int, others: Iterable[Alternative]) -> bool:
    return all(ram < each.ram for each in others)


def _ram_of(build: Build) -> int:
    return footprint_of(program_of_build(build)).ram
