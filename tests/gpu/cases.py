"""Graphs that reach each path of each device kernel. As a program, it runs them all on OpenCL."""

import numpy as np
from gpu import image_cases, network_cases
from helpers.backends import graph_of, noise

import armlab as al
from armlab import ops

SPECIAL = np.array([0, -0.0, 0.5, 1.5, -2.5, 65520, 3e-6, 3e9, -3e9, np.inf, -np.inf, np.nan], "f4")

# Each is a function and its inputs. Rows of odd lengths leave words partly filled.
CASES = {
    "copy bytes": (lambda x: ops.transpose(x, (2, 0, 1)), noise((5, 7, 3))),
    "copy 64 bits": (lambda x: ops.transpose(x, (3, 1, 0, 2)), noise((2, 3, 4, 5), "int64")),
    "copy parts": (
        lambda a, b: ops.concatenate([a, b], axis=1),
        noise((3, 7), "int16"),
        noise((3, 6), "int16", 1),
    ),
    "add bytes": (ops.add, noise((9, 11)), noise((9, 11), seed=1)),
    "broadcast": (ops.multiply, noise((3, 5, 4), "float32"), noise((3, 1, 4), "float32", 1)),
    "select": (
        ops.where,
        noise((3, 5, 1)) > 99,
        noise((3, 5, 3), "int64"),
        noise((3,), "int64", 1),
    ),
    "normalize": (lambda x: ops.normalize(x, (1, 2, 3), (4, 5, 7)), noise((5, 7, 3))),
    "to half": (lambda x: ops.cast(x, "float16"), SPECIAL),
    "to int32": (lambda x: ops.cast(x, "int32"), SPECIAL),
    "from uint32": (lambda x: ops.cast(x, "int8"), noise((13,), "uint32")),
    **network_cases.CASES,
}


def check(name, backend):
    compare(backend, *CASES[name])


def compare(backend, build, *arrays):
    """Every step runs on the device, and integers have the reference's bits."""
    graph = graph_of(build, *arrays)
    expected = al.compile(graph, backends=["reference"]).run(*arrays)
    plan = al.compile(graph, backends=[backend])
    assert {step.backend for step in plan.steps} == {backend}
    for ours, theirs in zip(plan.run(*arrays).values(), expected.values(), strict=True):
        if theirs.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)
    return plan


if __name__ == "__main__":
    for case in CASES:
        check(case, "opencl")
    for primitive in image_cases.IMAGE_CASES:
        image_cases.check(primitive, "opencl")
    print(al.devices("opencl")[0].name)
