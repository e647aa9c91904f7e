"""The NEON kernels are written for AArch64. simd/armv7.h supplies what 32-bit Arm lacks."""

import re
import subprocess

import numpy as np
import pytest
from helpers.native_builds import CHECKOUT
from helpers.support import program

import armlab as al
from armlab import ops

NATIVE = CHECKOUT / "native"
FLAGS = (
    *("-std=c11", "-mcpu=cortex-a7", "-mfpu=neon-vfpv4", "-mfloat-abi=hard", "-fsyntax-only"),
    *("-DAL_SET=neon", "-DAL_SET_neon", f"-I{NATIVE}", f"-I{NATIVE / 'include'}"),
    *("-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror"),
)
# ARMv7 has these, but they take subnormal floats as zero.
FLUSHING = re.compile(
    r"\bv(?:p?add|sub|abd|mul|ml[as]|c(?:eq|[gl][et])|p?min|p?max)q?(?:_n|_lane)?_f32\b"
)


@pytest.fixture(scope="module")
def compiler():
    return program("arm-linux-gnueabihf-gcc", "gcc-arm-linux-gnueabihf")


def test_every_kernel_uses_only_intrinsics_that_32_bit_arm_has(compiler):
    sources = [*NATIVE.glob("primitives/*/*/kernels.c"), *NATIVE.glob("primitives/*/*/kernels/*.c")]
    built = subprocess.run([compiler, *FLAGS, *sources], capture_output=True, text=True)
    lacking = sorted(set(re.findall(r"implicit declaration of function .(\w+)", built.stderr)))
    assert not lacking, f"add these to native/simd/armv7.h: {', '.join(lacking)}"
    assert len(sources) > 20 and not built.returncode, built.stderr[-4000:]


def test_no_kernel_uses_a_float_intrinsic_that_flushes_there():
    header = NATIVE / "simd/armv7.h"
    replaced = set(re.findall(r"^#define (\w+)", header.read_text(), re.MULTILINE))
    sources = [path for path in NATIVE.rglob("*.[ch]") if path != header]
    used = {name for path in sources for name in FLUSHING.findall(path.read_text())}
    assert "vaddq_f32" in used and used <= replaced, f"replace {used - replaced} in {header.name}"


def test_floats_keep_their_bits_down_to_the_subnormal_ones():
    tiny = [0, 1e-45, 3e-45, 1e-40, 1.2e-38, 1e-20]
    sizes = np.array([*tiny, 0.5, 1, 1.5, 2.5, 3, 2**23 - 0.5, 2**23 + 1, 1e30, np.inf, np.nan])
    pairs = np.meshgrid(*[np.concatenate([sizes, -sizes]).astype("float32")] * 2)
    graph = al.Graph()
    a, b = (graph.input(name, pairs[0].shape, "float32") for name in "ab")
    for name in ("add", "subtract", "multiply", "divide", "minimum", "maximum", "greater", "equal"):
        graph.output(name, getattr(ops, name)(a, b))
    for name in ("sqrt", "round", "relu"):
        graph.output(name, getattr(ops, name)(a))
    plan = al.compile(graph, target="cortex-a7", threads=1)
    assert all(step.kernel.endswith("_neon") for step in plan.steps)
    expected = al.compile(graph, backends=["reference"]).run(*pairs)
    for name, found in plan.run(*pairs).items():
        np.testing.assert_array_equal(found, expected[name], name)
