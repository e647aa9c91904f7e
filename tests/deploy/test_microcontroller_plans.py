"""Plans for microcontrollers. tests/platforms/test_microcontrollers.py runs them."""

import pickle

import pytest
from helpers.int8_layers import every_shape, small_network

import armlab as al
from armlab.errors import ArgumentError, BackendError
from armlab.ui.code.kernel_sources import listings_of

FRAME = (96, 80)


@pytest.fixture(scope="module")
def network():
    return small_network(size=FRAME)


@pytest.fixture(scope="module")
def alternatives(network):
    return al.compile(network, target="cortex-m4").alternatives()


def compile_for(network, ram, **options):
    return al.compile(network, target=al.Target("cortex-m4", ram=ram), **options)


def test_a_part_has_its_core_and_sizes():
    part = al.Target("stm32h743", ram="300kB")
    assert (part.core, part.isa, part.cores) == ("cortex-m7", "dsp", 1)
    assert (part.ram, part.flash, part.clock) == (300_000, 2 << 20, 480_000_000)
    assert pickle.loads(pickle.dumps(part)) == part


def test_every_int8_layer_gets_a_kernel_of_the_cores_own():
    plan = al.compile(every_shape(), target="cortex-m55")
    others = {step.kernel for step in plan.steps if not step.kernel.endswith("_i8_helium")}
    assert others <= {"alias", "copy_portable"}


def test_any_other_step_says_that_it_is_portable():
    graph = al.Graph()
    graph.output("y", al.ops.gaussian_blur(graph.input("x", (20, 20), "uint8"), 3))
    (step,) = al.compile(graph, target="cortex-m4").steps
    assert step.kernel.endswith("_portable") and "no dsp kernel" in step.reason


def test_alternatives_trade_ram_for_time(alternatives):
    rams, times = [each.ram for each in alternatives], [each.instructions for each in alternatives]
    assert rams == sorted(set(rams), reverse=True) and times == sorted(times)
    assert rams[0] > 5 * rams[-1] and alternatives[0].is_chosen


def test_the_fastest_plan_that_fits_is_chosen(network, alternatives):
    for index in (1, len(alternatives) // 2, len(alternatives) - 1):
        plan = compile_for(network, alternatives[index - 1].ram - 1)
        assert plan.footprint.ram == alternatives[index].ram
        assert "does not fit" not in str(plan.footprint)


def test_if_none_fits_the_smallest_says_what_holds_it_up(network, alternatives):
    footprint = compile_for(network, 10_000).footprint
    assert footprint.ram == alternatives[-1].ram
    assert "It does not fit in 10,000 bytes of RAM." in str(footprint)
    assert "holds the input 'frame' (23,040 bytes)" in footprint.peak
    assert "feed='rows'" in footprint.peak


@pytest.mark.parametrize("ending", ["pool", "dense"])
def test_fed_by_rows_no_image_is_ever_whole(ending):
    graph = small_network(ending, FRAME)
    plan = al.compile(graph, target="cortex-m7", optimize="memory", feed="rows")
    (stream,) = plan.streams
    assert "as they come" in plan.steps[stream.steps.stop - 1].streaming
    assert plan.footprint.ram < 96 * 80 * 3


def test_the_fastest_plan_fed_by_rows_holds_no_whole_frame(network):
    plan = al.compile(network, target="cortex-m4", feed="rows")
    assert plan.tensors[plan.steps[0].outputs[0]].ring.rows < FRAME[0]


def test_the_code_view_finds_each_kernel(network):
    plan = al.compile(network, target="cortex-m55")
    for step in (each for each in plan.steps if each.kernel != "alias"):
        first = listings_of(plan, step)[0]
        assert first.name.endswith(f"/{step.kernel.removesuffix('_helium')}.c") and first.line > 1


def test_options_that_a_target_cannot_have_are_refused(network):
    batch = {"frame": (2, *FRAME, 3)}
    for options, words in [
        ({"target": "cortex-m4", "threads": 2}, "runs one thread"),
        ({"target": "cortex-a76", "feed": "rows"}, "is for microcontrollers"),
        ({"target": "cortex-m4", "feed": "bands"}, "'whole' or 'rows'"),
        ({"target": "cortex-m4", "feed": "rows", "shapes": batch}, "one packed image"),
    ]:
        with pytest.raises(ArgumentError, match=words):
            al.compile(network, **options)
    with pytest.raises(BackendError, match="only a microcontroller"):
        al.compile(network).alternatives()
