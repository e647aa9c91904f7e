"""The runtime on a 32-bit Arm with no heap and no operating system."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.backends import edges, graph_of, noise
from helpers.native_builds import CHECKOUT, run
from helpers.support import program

import armlab as al
from armlab._native import lib

NATIVE = CHECKOUT / "native"
RUNTIME = [*NATIVE.glob("runtime/*.c"), *NATIVE.glob("platform/bare/*.c")]
INCLUDES = [f"-I{NATIVE}", f"-I{NATIVE}/include"]
LAUNCHER = os.environ.get("CMAKE_C_COMPILER_LAUNCHER", "").split()  # such as ccache
FLAGS = [
    *("-std=c11", "-O1", "-ffreestanding", "-nostdinc", "-fno-short-enums", "-ffp-contract=off"),
    *("-fno-stack-protector", "-fno-pic", *INCLUDES),
]
# What a compiler may call by itself, in any freestanding program.
HELPERS = re.compile(r"__aeabi_\w+|__ctzdi2|mem(cpy|move|set|cmp|chr)")
MATHS = re.compile(
    r"(copysign|cos|exp|fabs|floor|fma|fmax|fmin|ilogb|ldexp|llrint|nextafter|rint|round|sin"
    r"|sincos|sqrt|trunc)f?"
)


def compile_all(compiler, sources, folder):
    """With only the compiler's own headers, so that none of a C library's can be used."""
    headers = run(compiler[0], "-print-file-name=include").strip()

    def compile_one(source):
        target = folder / "-".join(source.relative_to(NATIVE).with_suffix(".o").parts)
        run(*LAUNCHER, *compiler, *FLAGS, "-isystem", headers, "-c", source, "-o", target)
        return target

    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(compile_one, sources))


def undefined_symbols(objects):
    nm = program("arm-linux-gnueabihf-nm", "gcc-arm-linux-gnueabihf")
    wanted, defined = (
        set(run(nm, "--format=just-symbols", which, *objects).split())
        for which in ("--undefined-only", "--defined-only")
    )
    return {name for name in wanted - defined if not HELPERS.fullmatch(name)}


def test_on_a_cortex_m4_the_runtime_calls_only_the_primitives(tmp_path):
    clang = [program("clang", "clang"), "--target=thumbv7em-none-eabi", "-mcpu=cortex-m4"]
    objects = compile_all([*clang, "-Wall", "-Wextra", "-Werror"], RUNTIME, tmp_path)
    assert undefined_symbols(objects) == {
        "al_choose_kernel",
        "al_input_window",
        "al_isa_name",
        "al_kernel_at",
    }


@pytest.fixture(scope="module")
def gcc():
    return program("arm-linux-gnueabihf-gcc", "gcc-arm-linux-gnueabihf")


@pytest.fixture(scope="module")
def objects(gcc, tmp_path_factory):
    """The runtime and every primitive, with its reference and portable kernels."""
    sources = [each for each in NATIVE.glob("primitives/**/*.c") if each.name != "test_steps.c"]
    sources = [each for each in sources if "cortex_m" not in each.parts]
    sets = 1 << lib.AL_ISA_REFERENCE | 1 << lib.AL_ISA_PORTABLE
    portable = [f"-DAL_LINKED_SETS={sets}", "-DAL_SET=portable", "-DAL_SET_portable"]
    return compile_all([gcc, *portable], [*RUNTIME, *sources], tmp_path_factory.mktemp("arm"))


@pytest.fixture(scope="module")
def firmware(gcc, objects):
    path, main = objects[0].with_name("firmware"), NATIVE / "tests/bare/main.c"
    run(gcc, "-static", "-Wall", "-Werror", *INCLUDES, main, *objects, "-lm", "-o", path)
    return [program("qemu-arm", "qemu-user"), "-cpu", "cortex-a7", path]


def test_with_the_primitives_it_needs_only_arithmetic(objects):
    assert [name for name in undefined_symbols(objects) if not MATHS.fullmatch(name)] == []


@pytest.mark.parametrize("optimize", ["speed", "memory"])
@pytest.mark.parametrize("subject", ["digits_int8", "digits", "edges"])
def test_an_image_from_this_machine_runs_there_in_static_memory(
    firmware, subject, optimize, monkeypatch
):
    monkeypatch.setenv("ARMLAB_ISA", "portable")
    graph = (
        graph_of(edges, noise((120, 160, 3))) if subject == "edges" else al.sample_model(subject)
    )
    plan = al.compile(graph, threads=2, optimize=optimize)
    (info,) = plan.inputs.values()
    given = noise(info.shape).astype(info.dtype)
    (expected,) = plan.run(given).values()
    sent = bytes(plan.image) + given.tobytes()
    answer = subprocess.run(firmware, input=sent, capture_output=True, check=True).stdout
    result = np.frombuffer(answer[given.nbytes :], expected.dtype).reshape(expected.shape)
    np.testing.assert_allclose(result, expected, rtol=1e-5, atol=1e-7)
