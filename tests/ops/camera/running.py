"""Runs a function of graph values on the CPU. The device kernels have their cases in tests/gpu."""

from helpers.backends import graph_of

import armlab as al


def run(build, *arrays):
    results = tuple(al.compile(graph_of(build, *arrays)).run(*arrays).values())
    return results[0] if len(results) == 1 else results
