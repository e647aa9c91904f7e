"""The matrix on OpenCL and GLES.

All its cases need some 600 programs a device, which take minutes to build. So each is placed, and
only each operator's example is run, unless ARMLAB_WHOLE_MATRIX is set.
"""

import os

import numpy as np
import pytest
from helpers.backends import DEVICES, device_of
from registry.cases import NAMES, assert_close, label, samples, usual_sample, variations
from registry.test_matrix import as_graph, run, sums_floats

import armlab as al
from armlab._native import ffi
from armlab.compiler.driver import compile_graph
from armlab.graph.graph import structure_of
from armlab.graph.inference import infer
from armlab.primitives import core_primitives, require_all
from armlab.runtime.backends import find_backends
from armlab.runtime.gpu.kernels import KERNELS, REFUSALS


def every_sample(name):
    usual = usual_sample(name)
    listed = [usual, *samples(name), *variations(usual, np.random.default_rng(0))]
    return [sample for sample in listed if sample.fits()]


def assert_on_device(steps, backend, sample):
    """But for irregular work, arithmetic on 64-bit integers, and float sums of bytes."""
    for step in steps:
        if step.backend != backend and step.kernel != "alias":
            excuses = ("is irregular work", "compute in 32 bits", "only moves elements")
            if step.operator == "integer_matmul":
                excuses += ("gives no float32 sums of bytes",)
            assert any(excuse in step.reason for excuse in excuses), (step, label(sample))


def test_each_primitive_has_a_kernel_or_a_reason():
    names = {
        name.removeprefix("AL_PRIMITIVE_").lower() for name in ffi.typeof("al_primitive").relements
    }
    irregular = [primitive.name for primitive in core_primitives() if primitive.irregular]
    assert sorted([*KERNELS, *REFUSALS, *irregular]) == sorted(names - {"count"})


def test_a_table_that_leaves_out_a_primitive_fails_at_once():
    all_but_pad = [primitive for primitive in core_primitives() if primitive.name != "pad"]
    with pytest.raises(NotImplementedError, match="the pad primitive has no rule"):
        require_all(all_but_pad, "rule")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.devices
def test_the_devices_take_all_regular_work(name):
    orders = {b: find_backends([device_of(b).backend, "cpu"], None, []) for b in DEVICES}
    for sample in every_sample(name):
        structure = structure_of(as_graph(sample))
        found, wanted = infer(structure), dict.fromkeys(structure.outputs.values())
        for backend, backends in orders.items():
            compiled = compile_graph(structure, found, wanted, backends)
            assert_on_device(compiled.steps, backend, sample)


@pytest.mark.parametrize("name", NAMES)
def test_the_device_gives_the_reference(name, backend):
    whole = os.environ.get("ARMLAB_WHOLE_MATRIX")
    for sample in every_sample(name) if whole else [usual_sample(name)]:
        graph = as_graph(sample)
        arrays = [values.array for values in sample.operands.values() if values]
        plan = al.compile(graph, backends=[backend, "cpu"])
        assert_on_device(plan.steps, backend, sample)
        expected = run(graph, sample, backends=["reference"])
        for ours, theirs in zip(plan.run(*arrays).values(), expected, strict=True):
            assert_close(ours, theirs, sample, int(sums_floats(sample)))
