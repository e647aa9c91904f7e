"""Builds of the core for other compilers and processors, kept in build/ between runs."""

import fcntl
import os
import subprocess
import sysconfig
from pathlib import Path

from helpers.support import program

CHECKOUT = Path(__file__).parents[2]
BUILDS = CHECKOUT / "build"
# These sets have convolutions of their own, and take the other kernels from their base.
BASES = {"avx512vnni": "avx512", "neonfp16": "neon", "neondot": "neon", "neoni8mm": "neon"}


def run(*command, cwd=None, **variables):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path} | variables
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
    return result.stdout


def build(name, build_type="Release", **options):
    """The folder that holds libarmlab.a and kernel_tests, built with these CMake options."""
    folder = BUILDS / name
    folder.mkdir(parents=True, exist_ok=True)
    options |= {"CMAKE_BUILD_TYPE": build_type, "ARMLAB_KERNEL_TESTS": "ON", "ARMLAB_WERROR": "ON"}
    definitions = [f"-D{option}={value}" for option, value in options.items()]
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests in two processes may want the same build
        run("cmake", "-S", CHECKOUT / "native", "-B", folder, "-G", "Ninja", *definitions)
        run("cmake", "--build", folder, "--target", "kernel_tests")
    return folder


def aarch64_compiler():
    return program("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu")


def build_for_arm(name, processor, compiler, build_type="Release", **options):
    return build(
        name,
        build_type,
        CMAKE_SYSTEM_NAME="Linux",
        CMAKE_SYSTEM_PROCESSOR=processor,
        CMAKE_C_COMPILER=compiler,
        CMAKE_EXE_LINKER_FLAGS="-static",
        **options,
    )


def build_for_aarch64():
    return build_for_arm("aarch64", "aarch64", aarch64_compiler())


def build_for_32_bit_arm():
    compiler = program("arm-linux-gnueabihf-gcc", "gcc-arm-linux-gnueabihf")
    return build_for_arm("arm", "arm", compiler, "MinSizeRel")
