"""Plans for Cortex-M cores, emulated, and their exports on qemu's boards."""

import re
import shutil

import numpy as np
import pytest
from helpers.backends import graph_of, noise
from helpers.exports import with_custom_operators
from helpers.int8_layers import every_shape, inputs_for, small_network
from helpers.native_builds import run
from helpers.support import program

import armlab as al
from armlab.deploy.qemu_boards import QEMU_BOARDS
from armlab.errors import BackendError, CallbackError

SETS = ["cortex-m4", "cortex-m55"]  # the M7 has the M4's kernels

# Fails if a run goes deeper into the stack than the header allows, or asks for a row twice.
FIRMWARE = """
#include <stdio.h>
#include "model.h"
static _Alignas(MODEL_ALIGNMENT) unsigned char memory[MODEL_MEMORY_BYTES];
extern const unsigned char model_al_exported_image[], __start_weights[];
static int next_row, is_in_order = 1;
static void camera(void *context, int first, int count, void *rows) {
  is_in_order &= first == next_row && context == memory && rows, next_row = first + count;
}
int main(void) {
  if (model_init(memory) || model_input(memory, 0)) return 2;
  if (model_run(memory) != MODEL_NO_READER) return 3;
  model_set_reader(memory, camera, memory);
  volatile unsigned char *top, *p;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  for (p = top - 8192; p < top; p++) *p = 0xA5;
  if (model_run(memory) || !is_in_order || next_row != MODEL_INPUT_0_ROWS) return 4;
  for (p = top - 8192; *p == 0xA5;) p++;
  const unsigned char *volatile image = model_al_exported_image;
  return image != __start_weights ? 5 : top - p > MODEL_STACK_BYTES ? 6 : 0;
}
"""


class Spinning:
    c = """
    const char *invoke(const al_context *context, const al_tensor *in, const al_tensor *out) {
      int32_t turns = *(const int32_t *)in[0].data;
    #if defined(__thumb__)
      __asm__ volatile("1: subs %0, #1\\n bne 1b" : "+l"(turns) : : "cc");
    #endif
      *(int32_t *)out[0].data = turns;
      return NULL;
    }
    """

    def prepare(self, context, x):
        return x


@pytest.fixture(autouse=True)
def qemu():
    return program("qemu-system-arm", "qemu-system-arm")


@pytest.fixture
def gcc():
    return program("arm-none-eabi-gcc", "gcc-arm-none-eabi and libnewlib-arm-none-eabi")


def assert_agrees(graph, runs=1, **options):
    here, there = al.compile(graph, threads=1), al.compile(graph, **options)
    for seed in range(runs):
        inputs = inputs_for(here, seed)
        expected, found = here.run(*inputs), there.run(*inputs)
        for name in expected:
            np.testing.assert_array_equal(found[name], expected[name], err_msg=name)
    return there


@pytest.mark.parametrize("core", SETS)
def test_every_kernel_gives_the_hosts_bits(core):
    assert_agrees(every_shape(), target=core)


@pytest.mark.parametrize("core", SETS)
@pytest.mark.parametrize("ending", ["pool", "dense"])
def test_a_network_fed_by_rows_gives_the_hosts_bits(core, ending):
    plan = assert_agrees(small_network(ending), 2, target=core, optimize="memory", feed="rows")
    inputs = inputs_for(plan)
    profile, again = plan.profile(*inputs), plan.profile(*inputs)
    assert profile.step_instructions.tolist() == again.step_instructions.tolist()
    counted = dict(zip(plan.steps, profile.step_instructions.tolist(), strict=True))
    assert all((count > 0) == (step.kernel != "alias") for step, count in counted.items())
    (chosen,) = (each for each in plan.alternatives() if each.is_chosen)
    assert 0.5 < chosen.instructions / profile.instructions < 2


@pytest.mark.parametrize("core", SETS)
def test_the_count_is_exact(core):
    spin = al.custom_op("spin", dtypes=["int32"])(Spinning)
    plan = al.compile(graph_of(spin, np.ones(1, np.int32)), target=core)
    few, many = (plan.profile(np.array([n], np.int32)).instructions for n in (1, 100_001))
    assert many - few == 200_000


def test_a_front_end_runs_as_portable_c():
    """Its frame's rows are read straight into a wider image."""

    def front_end(x):
        return al.ops.gaussian_blur(al.ops.concatenate([x, al.ops.bitwise_not(x)], axis=1), 3)

    graph = graph_of(front_end, noise((24, 32, 3)))
    assert_agrees(graph, target="stm32h743", feed="rows")


def test_qemu_keeps_a_custom_operators_state_and_reports_its_failure():
    plan = assert_agrees(with_custom_operators(), 2, target="cortex-m55")
    with pytest.raises(CallbackError, match="a custom operator failed"):
        plan.run(np.full((4, 8), -1e9, np.float32))


def test_helium_says_what_it_needs(monkeypatch):
    plan = al.compile(small_network(), target="cortex-m55")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    with pytest.raises(BackendError, match="needs the program qemu-system-arm"):
        plan.run(*inputs_for(plan))


def test_the_example_runs_with_one_command(gcc, tmp_path):
    graph = small_network("dense")
    plan = al.compile(graph, target="cortex-m55", optimize="memory", feed="rows")
    script = plan.export(tmp_path / "a folder", "net") / "example/run.sh"
    printed = run("sh", script)
    assert printed.endswith("the self-test passed\n") and "(dense_by_rows_i8_helium)" in printed
    by_zig = plan.profile(*inputs_for(plan)).instructions
    assert 0.8 < int(re.search(r"(\d+)  in all", printed)[1]) / by_zig < 1.25
    frames = noise((2, *plan.inputs["frame"].shape), "int8")
    frames.tofile(tmp_path / "in")
    run("sh", script, "in", "out", cwd=tmp_path)
    expected = [al.compile(graph).run(frame)["scores"] for frame in frames]
    assert (tmp_path / "out").read_bytes() == np.array(expected).tobytes()


def test_a_firmware_builds_it_with_cmake_and_its_own_flags(gcc, qemu, tmp_path):
    al.compile(small_network(), target="cortex-m7", feed="rows").export(tmp_path / "model")
    (tmp_path / "main.c").write_text(FIRMWARE)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(firmware C)\nadd_subdirectory(model)\n"
        "add_executable(firmware main.c model/example/startup.c)\n"
        "target_link_libraries(firmware model_plan --specs=rdimon.specs -Wl,--gc-sections\n"
        "  -T${CMAKE_SOURCE_DIR}/model/example/board.ld)\n"
    )
    flags = "-mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=hard -Wall -Wextra -Wshadow -Werror"
    options = [f"-DCMAKE_C_COMPILER={gcc}", f"-DCMAKE_C_FLAGS={flags}"]
    options += ["-DCMAKE_SYSTEM_NAME=Generic", "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY"]
    run(
        "cmake",
        "-B",
        "build",
        "-G",
        "Ninja",
        "-DMODEL_IMAGE_SECTION=weights",
        *options,
        cwd=tmp_path,
    )
    run("cmake", "--build", tmp_path / "build")
    run(qemu, *QEMU_BOARDS["cortex-m7"].arguments, "-kernel", tmp_path / "build/firmware")


def test_an_ide_needs_none_of_the_flags_but_the_processors(gcc, tmp_path):
    """Its defaults pack enums, fuse multiplies with adds, and do not optimise."""
    al.compile(every_shape(), target="cortex-m4").export(tmp_path)
    flags = (tmp_path / "compile_flags.txt").read_text().split()
    (tmp_path / "compile_flags.txt").write_text("\n".join(f for f in flags if f.startswith("-m")))
    assert run("sh", tmp_path / "example/run.sh").endswith("the self-test passed\n")
