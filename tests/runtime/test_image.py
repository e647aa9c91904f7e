"""A plan's image is whole, holds no address, and is checked when it is loaded."""

import numpy as np
import pytest
from helpers.backends import assert_same, edges, graph_of, noise
from helpers.counters import no_leak  # noqa: F401

import armlab as al
from armlab._native import call, ffi, lib
from armlab.errors import AllocationError, ArgumentError
from armlab.runtime.image.plan_image import section_of

PHOTO = noise((120, 160, 3))


def aligned(contents):
    room = np.empty(len(contents) + lib.AL_ALIGNMENT, "uint8")
    block = room[-room.ctypes.data % lib.AL_ALIGNMENT :][: len(contents)]
    block[:] = np.frombuffer(contents, "uint8")
    return block


def run_from_bytes(plan, given, damage=lambda header: None, cut=0, short=0):
    """As a program without Python would, with nothing of the plan's own memory."""
    image, memory = aligned(bytes(plan.image)), aligned(b"\xdb" * plan.image.memory_bytes)
    header = ffi.cast("al_image *", image.ctypes.data)
    damage(header)
    source = header, image.nbytes - cut, ffi.cast("void *", memory.ctypes.data), len(memory) - short
    made = ffi.new("al_plan **")
    call(lib.al_plan_load, ffi.new("al_plan_source *", source), made)
    (info,) = plan.outputs.values()
    arrays = aligned(bytes(plan.memory.arena_bytes + 1)), given, np.empty(info.shape, info.dtype)
    addresses = [array.ctypes.data for array in arrays]
    call(lib.al_plan_run, made[0], addresses, 0, len(plan.steps), ffi.NULL, False)
    return arrays[-1]


def subject(name):
    graph = graph_of(edges, PHOTO) if name == "edges" else al.sample_model(name)
    (value,) = graph.inputs.values()
    return graph, noise(value.shape).astype(value.info.dtype)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("optimize", ["speed", "memory"])
@pytest.mark.parametrize("name", ["edges", "digits", "digits_int8"])
def test_the_bytes_alone_give_the_plans_results(name, optimize, backend):
    graph, given = subject(name)
    plan = al.compile(graph, backends=[backend], optimize=optimize, threads=2)
    assert len(bytes(plan.image)) == plan.image.nbytes
    assert_same(run_from_bytes(plan, given), *plan.run(given).values())


@pytest.mark.parametrize("name", ["edges", "digits", "digits_int8"])
def test_it_does_not_depend_on_where_anything_lies(name):
    first, second = (al.compile(subject(name)[0], optimize="memory") for _ in range(2))
    assert bytes(first.image) == bytes(second.image)


def test_weights_that_are_packed_are_not_there_a_second_time():
    weights, graph = noise((64, 1, 1, 256)).astype("float32"), al.Graph()
    graph.output("y", al.ops.conv2d(graph.input("x", (1, 4, 4, 256), "float32"), weights))
    image = al.compile(graph).image
    assert weights.nbytes <= image.packed_bytes < image.nbytes < 1.25 * weights.nbytes


def change(section, record, number, **fields):
    def damage(header):
        target = section_of(header, section, record)[number] if section else header
        for name, value in fields.items():
            setattr(target, name, value)

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (change("", "", 0, magic=0), "no plan image"),
        (change("", "", 0, version=99), "version 99"),
        (change("", "", 0, turns=(64, 1 << 30)), "lies outside"),
        (change("", "", 0, hook_count=1), "needs 1 hooks"),
        (change("buffers", "al_image_buffer", 1, bytes=10), "outside the 10 bytes"),
        (change("buffers", "al_image_buffer", 2, kind=lib.AL_BUFFER_OMITTED), "constant"),
        (change("steps", "al_image_step", 0, step=1 << 40), "outside the image"),
        (change("steps", "al_image_step", 0, index=99), "another kernel"),
        (change("steps", "al_image_step", 0, state=1 << 40), "state is missing"),
        (change("steps", "al_image_step", 0, threads=200), "not divided"),
        (change("streams", "al_image_stream", 0, turn_count=1 << 30), "outside the image"),
        (change("rings", "al_ring", 0, rows=1 << 30), "outside its buffer"),
        (change("turns", "al_turn", 0, row_end=1 << 30), "not in one plane"),
    ],
)
def test_a_damaged_image_is_refused(damage, message):
    plan = al.compile(subject("edges")[0], optimize="memory", threads=1)
    with pytest.raises(ArgumentError, match=message):
        run_from_bytes(plan, PHOTO, damage)


def test_too_few_bytes_are_refused():
    graph, given = subject("digits")
    plan = al.compile(graph)
    for cut in (1, plan.image.nbytes - 200):
        with pytest.raises(ArgumentError, match="cut short"):
            run_from_bytes(plan, given, cut=cut)
    with pytest.raises(AllocationError, match="memory"):
        run_from_bytes(plan, given, short=1)
