"""Float16 arithmetic on NEON, in the emulator and in an export, against the reference."""

import numpy as np
from helpers.float16_network import IMAGE, network
from helpers.native_builds import aarch64_compiler, run
from helpers.support import program
from platforms.test_exported_programs import build_example

import armlab as al


def test_a_cortex_a76_gives_the_bits_of_the_reference(tmp_path):
    plan = al.compile(network(), target="cortex-a76", precision="float16", threads=1)
    expected = al.compile(network(), backends=["reference"], precision="float16").run(IMAGE)
    np.testing.assert_equal(plan.run(IMAGE), expected)
    example = build_example(plan.export(tmp_path), aarch64_compiler())
    qemu = program("qemu-aarch64", "qemu-user")
    assert run(qemu, "-cpu", "cortex-a76", example) == "the self-test passed\n"
