"""The whole package in an aarch64 Python under qemu, and the core compiled for Apple silicon."""

import platform
import re
import sys

import pytest
from helpers.native_builds import BUILDS, CHECKOUT, build, run
from helpers.support import program
from platforms import aarch64_python

import armlab as al

# What crosses between Python and C, and real models against LiteRT's own aarch64 build.
UNDER_QEMU = [
    "memory/test_tensor.py",
    "memory/test_pool.py",
    "runtime/test_plan.py",
    "runtime/test_function.py",
    "formats/test_pipeline_files.py",
    "ops/test_gradients_and_blur.py",
    "tflite/test_looking_inside.py",
]
READ_A_DIGIT = """
import armlab as al
small = al.Graph()
image = small.input("image", (48, 64, 3))
small.output("small", al.ops.convert_color(al.ops.scale(image, (28, 28)), "rgb", "gray"))
shrink, read = al.compile(small), al.compile(al.sample_model("digits_int8"), watch="all")
pixels = shrink.run(al.sample_image((48, 64)))["small"]
read.run(pixels.view("int8").reshape(1, 28, 28, 1))
print(*(step.kernel for step in (*shrink.steps, *read.steps)))
print(b"".join(each.tobytes() for each in read.watched.values() if each.dtype == "int8").hex())
"""
DESCRIBE_PLANS = """
import hashlib, sys
import armlab as al, numpy as np
from armlab import ops
camera = al.Graph()
small = ops.scale(ops.convert_color(camera.input("frame", (720, 640)), "nv12", "rgb"), (320, 400))
gray = ops.gaussian_blur(ops.convert_color(small, "rgb", "gray"), 5)
camera.output("edges", ops.dilate(ops.canny(ops.median_blur(gray), 20, 60)))
for graph in (camera, al.sample_model("digits"), al.sample_model("digits_int8")):
    for optimize in ("speed", "memory"):
        plan = al.compile(graph, target=sys.argv[1], optimize=optimize)
        print(*(step.kernel for step in plan.steps), plan.memory.offsets, plan.working_bytes)
        print(plan.image, hashlib.sha256(bytes(plan.image)).hexdigest())
        if plan.target.runs_here:
            plan.run(*(np.zeros(i.shape, i.dtype) for i in plan.inputs.values()))
"""
# Zig is Clang with macOS's headers. It has its own spelling of -march.
ZIG_TOOLS = {
    "cc": "-target aarch64-macos -fno-sanitize=undefined"
    ' "${@/#-march=armv8.2-a/-mcpu=generic+v8_2a}" -g0',
    "ar": '"$@"',
    "ranlib": '"$@"',
}


@pytest.fixture(scope="module")
def emulated_python():
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("aarch64 is emulated only on x86 Linux")
    aarch64_python.set_up()
    return aarch64_python.python


def test_a_pipeline_and_a_model_give_the_same_bits_on_neon(emulated_python, tmp_path):
    *kernels, answer = emulated_python("-c", READ_A_DIGIT).split()
    assert {"resize_bilinear_u8_neon", "convolution_q8_neondot"} <= set(kernels)
    assert answer == run(sys.executable, "-c", READ_A_DIGIT, cwd=tmp_path).split()[-1]


@pytest.mark.parametrize("core", ["cortex-a76", "cortex-a72"])
def test_a_plan_for_a_core_is_the_same_here_as_on_that_core(emulated_python, core, tmp_path):
    there = emulated_python("-c", DESCRIBE_PLANS, core, cpu=core)
    here = run(sys.executable, "-c", DESCRIBE_PLANS, core, cwd=tmp_path)
    assert f"convolution_q8_{al.Target(core).isa} " in there
    assert here.splitlines() == there.splitlines()


def test_the_package_passes_its_tests_under_qemu(emulated_python):
    tests = [CHECKOUT / "tests" / name for name in UNDER_QEMU]
    on_the_cpu = "not opencl and not gles"
    report = emulated_python(
        "-m", "pytest", "-q", "-pno:cacheprovider", "--assert=plain", "-k", on_the_cpu, *tests
    )
    assert int(re.search(r"(\d+) passed", report)[1]) > 200, report


def test_the_core_compiles_and_links_for_apple_silicon():
    tools = BUILDS / "zig"
    tools.mkdir(parents=True, exist_ok=True)
    for tool, words in ZIG_TOOLS.items():
        script = '#!/bin/bash\nset -- "${@/+fp16/+fullfp16}"\n'
        script += f'exec "{sys.executable}" -m ziglang {tool} {words}\n'
        (tools / tool).write_text(script)
        (tools / tool).chmod(0o755)
    folder = build(
        "apple",
        "Debug",
        CMAKE_SYSTEM_NAME="Darwin",
        CMAKE_SYSTEM_PROCESSOR="arm64",
        CMAKE_C_COMPILER=tools / "cc",
        CMAKE_AR=tools / "ar",
        CMAKE_RANLIB=tools / "ranlib",
    )
    built = (folder / "kernel_tests").read_bytes()
    assert built[:8] == bytes.fromhex("cffaedfe0c000001"), "not a Mach-O file for arm64"
    assert b"neoni8mm" in built


def test_the_benchmarks_model_a_job_beside_its_peer(emulated_python):
    from helpers.benchmark_trial import DIGITS

    from benchmarks.arm import cycles

    program("llvm-mca-19", "llvm-19")
    (result,) = cycles.model("cortex-a72", [str(DIGITS[0])])
    assert result[:3] == ("cortex-a72", "int8 models", "digits_int8")
    products = sum(step.multiply_adds for step in al.compile(al.load(DIGITS[0])).steps)
    for cost in (result.ours, result.peer):  # it multiplies 8 pairs, and issues 3, in a cycle
        assert max(products / 8, cost.instructions / 3) < cost.cycles < 5 * cost.instructions
