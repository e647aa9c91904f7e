"""The routes from the fastest to the smallest, among which a microcontroller's plan is chosen."""

import math
import sys
from collections.abc import Sequence

from armlab.compiler.program import Operation
from armlab.compiler.streaming.choice import Chooser, Route

SHRINKING = 0.93  # of the peak, at least, from each route to the next

Order = list[Operation]


def ladder(choosers: Sequence[tuple[Chooser, Order]]) -> list[tuple[Route, Order]]:
    """Each is the fastest, in any of the orders, that needs clearly less than the one before."""
    routes: list[tuple[Route, Order]] = []
    limit = math.inf
    while limit > 0:
        found = [(chooser.fastest(limit), order) for chooser, order in choosers]
        route, order = min(found, key=lambda pair: (pair[0].time, pair[0].peak))
        if route.time == math.inf:
            break
        routes.append((route, order))
        limit = SHRINKING * route.peak
    found = [(chooser.smallest(sys.float_info.max), order) for chooser, order in choosers]
    smallest = min(found, key=lambda pair: pair[0][:2])
    return [*routes, smallest] if smallest[0].peak < routes[-1][0].peak else routes
