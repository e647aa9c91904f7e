"""An export's image and its block of memory, run by this process's own loader."""

import numpy as np
import pytest
from helpers.backends import noise
from helpers.random_pipelines import random_pipeline

import armlab as al
from armlab import ops
from armlab._native import ffi, lib
from armlab.deploy.program import program_of


def aligned(data):
    block = np.empty(len(data) + 64, np.uint8)
    start = -block.ctypes.data % 64
    block[start : start + len(data)] = np.frombuffer(data, np.uint8)
    return block[start : start + len(data)]


def check_in_shared_memory(plan, *inputs):
    program, compiled = program_of(plan), plan._compiled.program
    image, memory = aligned(program.write_image()), aligned(b"\xa5" * program.memory_bytes)
    assert len(image) == plan.image.nbytes

    def tensor(name):
        info = compiled.infos[name]
        start = program.offsets[name] + info.offset
        return np.ndarray(info.shape, info.dtype, memory, start, info.strides)

    own = memory[program.plan_offset :]
    pointers = ffi.from_buffer(image), len(image), ffi.from_buffer(own), len(own)
    loaded, error = ffi.new("al_plan **"), ffi.new("al_error *")
    assert lib.al_plan_load(ffi.new("al_plan_source *", pointers), loaded, error) == 0
    for name in compiled.state:
        tensor(name)[...] = 0
    for name, given in zip(plan.inputs, inputs, strict=True):
        tensor(name)[...] = np.asarray(given)
    offsets = [0, *map(program.offsets.get, [*compiled.inputs, *compiled.results.values()])]
    buffers = [memory.ctypes.data + offset for offset in offsets]
    assert lib.al_plan_run(loaded[0], buffers, 0, len(plan.steps), ffi.NULL, False, error) == 0
    for name, expected in plan.run(*inputs).items():
        np.testing.assert_array_equal(tensor(plan._build.outputs[name]), expected)


@pytest.mark.parametrize("seed", range(12))
def test_a_random_pipeline_keeps_its_results(seed):
    graph, given = random_pipeline(seed)
    optimize = ("speed", "memory")[seed % 2]
    check_in_shared_memory(al.compile(graph, threads=1 + seed % 3, optimize=optimize), given)


def test_inputs_that_are_outputs_unused_or_read_late_keep_their_bytes():
    graph = al.Graph()
    early, late, _ = (graph.input(name, (32, 32)) for name in ("early", "late", "unused"))
    graph.output("same", early)
    graph.output("first", blurred := ops.gaussian_blur(early))
    graph.output("again", blurred)
    last = ops.equalize_histogram(ops.equalize_histogram(blurred))
    graph.output("joined", ops.concatenate([last, ops.reshape(late, (32, 32))]))
    check_in_shared_memory(al.compile(graph), *noise((3, 32, 32)))
