"""Exports, built by stock compilers and run."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers.backends import edges, graph_of, noise
from helpers.exports import with_custom_operators
from helpers.native_builds import aarch64_compiler, run
from helpers.support import data_folder, program

import armlab as al
from armlab.lab.examples import keywords

STRICT = ("-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Werror")
BOTH = """
#include <cstring>
#include "first.h"
#include "second.h"
alignas(FIRST_ALIGNMENT) static unsigned char a[FIRST_MEMORY_BYTES];
alignas(SECOND_ALIGNMENT) static unsigned char b[SECOND_MEMORY_BYTES];

static float total_after_a_run(float given) {
  auto *input = static_cast<FIRST_INPUT_0_TYPE *>(first_input(a, 0));
  for (size_t i = 0; i < FIRST_INPUT_0_BYTES / sizeof *input; i++) input[i] = given;
  return first_run(a) == FIRST_FAILED ? -1 : *static_cast<float *>(first_output(a, 0));
}

int main() {
  std::memset(a, 0xA5, sizeof a);
  if (first_init(a + 1) != FIRST_BAD_MEMORY || first_init(a) || second_init(b)) return 1;
  if (first_input(a, 1) || first_output_bytes(-1) || second_run(b)) return 2;
  const float once = total_after_a_run(1), twice = total_after_a_run(1);
  if (once == twice || first_init(a) || total_after_a_run(1) != once) return 3;
  return total_after_a_run(-1e9f) == -1 ? 0 : 4;
}
"""


def flags_of(folder):
    return [*(folder / "compile_flags.txt").read_text().split(), f"-I{folder}", *STRICT]


def compile_library(folder, *compiler):
    def compile_one(source):
        run(*compiler, *flags_of(folder), "-c", source, "-o", f"{source}.o")
        return f"{source}.o"

    sources = [path for path in folder.rglob("*.c") if path.parent.name != "example"]
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(compile_one, sources))


def build_example(folder, compiler):
    objects, path = compile_library(folder, compiler), folder / "program"
    run(
        compiler,
        *flags_of(folder),
        "-static",
        folder / "example/main.c",
        *objects,
        "-lm",
        "-o",
        path,
    )
    return path


def check_example(command, plan, folder):
    """The self-test, and then three runs from a file against `plan`'s."""
    assert run(*command) == "the self-test passed\n"
    (info,) = plan.inputs.values()
    frames = noise((3, *info.shape)).astype(info.dtype)
    frames.tofile(folder / "in")
    run(*command, folder / "in", folder / "out")
    expected = np.concatenate([y.ravel() for x in frames for y in plan.run(x).values()])
    np.testing.assert_allclose(np.fromfile(folder / "out", expected.dtype), expected, 1e-4, 1e-6)


def test_a_model_builds_with_cmake_and_runs_on_a_cortex_a76(tmp_path):
    model = al.sample_model("digits_int8")
    al.compile(model, target="cortex-a76", threads=1, optimize="memory").export(tmp_path)
    options = [f"-DCMAKE_C_COMPILER={aarch64_compiler()}", f"-DCMAKE_C_FLAGS={' '.join(STRICT)}"]
    options += ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", *options)
    run("cmake", "--build", tmp_path / "build")
    qemu, example = program("qemu-aarch64", "qemu-user"), tmp_path / "build/model_example"
    check_example([qemu, "-cpu", "cortex-a76", example], al.compile(model), tmp_path)
    older = subprocess.run([qemu, "-cpu", "cortex-a72", example], capture_output=True, text=True)
    assert (older.returncode, older.stderr) == (1, "this processor cannot run neondot code\n")


def test_a_pipeline_runs_on_the_threads_of_a_32_bit_cortex_a7(tmp_path):
    graph = graph_of(edges, noise((480, 640, 3)))
    compiler = program("arm-linux-gnueabihf-gcc", "gcc-arm-linux-gnueabihf")
    example = build_example(al.compile(graph, target="cortex-a7").export(tmp_path), compiler)
    command = [program("qemu-arm", "qemu-user"), "-cpu", "cortex-a7", example]
    check_example(command, al.compile(graph), tmp_path)


def test_a_streamed_pipeline_builds_with_clang_and_runs_on_threads(tmp_path):
    plan = al.compile(graph_of(edges, noise((480, 640, 3))), threads=2, optimize="memory")
    example = build_example(plan.export(tmp_path), program("clang", "clang"))
    assert plan.streams and "#define MODEL_THREADS 2\n" in (tmp_path / "model.h").read_text()
    check_example([example], plan, tmp_path)


def test_state_lasts_from_one_run_to_the_next(tmp_path):
    model = al.load(data_folder() / "models/mnist_lstm_f32.tflite")
    plan = al.compile(model, backends=["reference"], threads=1)
    assert "state" in [part.name for part in plan.footprint.ram_parts]
    check_example([build_example(plan.export(tmp_path), "cc")], plan, tmp_path)


def test_the_keyword_spotter_hears_the_same_in_c(tmp_path):
    plan = al.compile(
        keywords.build(al.sample_model("keywords")), backends=["reference"], threads=1
    )
    check_example([build_example(plan.export(tmp_path), "cc")], plan, tmp_path)


def test_states_that_swap_or_are_outputs_advance_together(tmp_path):
    graph = al.Graph()
    x = graph.input("x", (8, 8), "float32")
    last, earlier, total = (graph.state(name, (8, 8), "float32") for name in ("a", "b", "c"))
    graph.update(last, x)
    graph.update(earlier, last)
    graph.update(total, new_total := al.ops.add(total, x))
    for name, value in {"last": last, "earlier": earlier, "total": new_total}.items():
        graph.output(name, value)
    plan = al.compile(graph, backends=["reference"], threads=1)
    check_example([build_example(plan.export(tmp_path), "cc")], plan, tmp_path)


@pytest.fixture
def used_plan():
    plan = al.compile(with_custom_operators())
    plan.run(np.ones((4, 8), "float32"))
    return plan


def test_custom_operators_start_from_their_first_state(used_plan, tmp_path):
    example = build_example(used_plan.export(tmp_path), "cc")
    check_example([example], al.compile(with_custom_operators()), tmp_path)


def test_the_self_test_fails_on_a_wrong_answer(used_plan, tmp_path):
    operator = used_plan.export(tmp_path) / "model_operator_0.c"
    operator.write_text(operator.read_text().replace("#define SIGN -1", "#define SIGN 1"))
    result = subprocess.run([build_example(tmp_path, "cc")], capture_output=True, text=True)
    assert result.returncode == 1 and "of output 0 is" in result.stderr


def test_two_exports_link_into_one_cpp_program(used_plan, tmp_path):
    folders = [used_plan.export(tmp_path / name, name) for name in ("first", "second")]
    objects = [each for folder in folders for each in compile_library(folder, "cc")]
    (tmp_path / "both.cpp").write_text(BOTH)
    includes = [f"-I{folder}" for folder in folders]
    compiler = program("g++", "g++")
    run(compiler, *STRICT, *includes, tmp_path / "both.cpp", *objects, "-o", tmp_path / "both")
    run(tmp_path / "both")
