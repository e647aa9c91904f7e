"""The check of the lesson on microcontrollers."""

from typing import Any

import armlab as al
from armlab.course.verdict import Check, Verdict, not_yet, right, whole_number

_CORE, _RAM = "cortex-m7", 110_000
_SIDES = range(32, 225, 16)


def fitted_microcontroller(network: al.Graph, side: Any, feed: Any) -> Verdict:
    if (length := whole_number(side)) is None or length not in _SIDES:
        return not_yet(f"Make the side a multiple of 16, from {_SIDES[0]} to {_SIDES[-1]}.")

    def ram_of(length: int, feed: Any) -> int:
        shapes = dict.fromkeys(network.inputs, (1, length, length, 3))
        target = al.Target(_CORE, ram=_RAM)
        return al.compile(network, target=target, feed=feed, shapes=shapes).footprint.ram

    ram = ram_of(length, feed)
    takes = f"That takes {ram:,} bytes of RAM."
    if ram > _RAM and feed != "rows":
        return not_yet(f"{takes} The frame alone is {3 * length**2:,}. Must it be whole?")
    if ram > _RAM:
        return not_yet(f"{takes} The rings are as wide as the picture, so try a smaller one.")
    if length < _SIDES[-1] and ram_of(length + _SIDES.step, "rows") <= _RAM:
        return not_yet(f"{takes} It fits, but a larger picture can fit too.")
    return right(f"{takes} No larger picture fits.")


CHECKS: tuple[Check, ...] = (fitted_microcontroller,)
