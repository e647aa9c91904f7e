from collections import Counter

import numpy as np
import pytest

import armlab as al
from armlab import ops
from armlab._native import call, ffi, lib
from armlab.runtime.profiling import roofline as module
from armlab.runtime.profiling.roofline import roofline, step_rates
from armlab.targets.host import available_isas


def profile_of(graph, **options):
    plan = al.compile(graph, threads=1, **options)
    return plan.profile(*(np.ones(i.shape, i.dtype) for i in plan.inputs.values()), runs=3)


@pytest.mark.parametrize("isa", available_isas())
@pytest.mark.parametrize("threads", [1, 3])
def test_every_set_measures_what_a_processor_could_do(isa, threads):
    roof = roofline(threads, isa)
    # A loop that the compiler had dropped would pass these: no core does 2,000 a nanosecond.
    for rate in (roof.gmacs("float32"), roof.gmacs("int8"), roof.gbs(1), roof.gbs(700_000)):
        assert 0 < rate < 2000 * threads


def test_a_figure_is_measured_once():
    first = roofline(1).gbs(70_000), roofline(1).gmacs("int8")
    assert (roofline(1).gbs(100_000), roofline(1).gmacs("int8")) == first


def test_a_step_is_held_against_the_part_of_the_roof_that_bounds_it(monkeypatch):
    peaks = {lib.AL_PEAK_FLOAT32: 50, lib.AL_PEAK_READ: 100, lib.AL_PEAK_COPY: 80}
    monkeypatch.setattr(module, "_measure", lambda roof, peak, nbytes: peaks[peak])
    graph = al.Graph()
    x = graph.input("x", (1, 16, 16, 32), "float32")
    graph.output("y", ops.conv2d(x, np.ones((32, 3, 3, 32), "float32"), padding="same"))
    graph.output("z", ops.abs(x))
    profile = profile_of(graph)
    rates = dict(
        zip((s.operator for s in profile.steps), step_rates(profile, [1e-4, 1e-4]), strict=True)
    )
    assert rates["conv2d"].gmacs == pytest.approx(16 * 16 * 32 * 9 * 32 / 1e5)
    assert rates["conv2d"][2:] == (pytest.approx(0.4718592), "arithmetic", 50, 100, "float32")
    assert rates["abs"][:4] == (0, pytest.approx(0.65536), pytest.approx(0.0065536), "memory")


def test_a_stream_gets_no_credit_for_skipped_rows_and_its_rings_are_in_cache(monkeypatch):
    monkeypatch.setattr(module, "_measure", lambda roof, peak, size: 200 if size < 2**17 else 10)
    graph = al.Graph()
    blurred = ops.gaussian_blur(graph.input("x", (1000, 1000)))
    graph.output("y", ops.scale(blurred, (100, 100), "nearest"))
    blur, scale = step_rates(profile_of(graph, optimize="memory"), [1e-4, 1e-4])
    assert (blur.gbs, scale.gbs) == pytest.approx((2, 1.1))  # a tenth of the rows
    assert scale.peak_gbs == pytest.approx(200)


def test_a_roof_that_a_step_beats_is_measured_again_a_few_times(monkeypatch):
    peaks = iter([1e-9, 1e-9, 1e-8, 1e-10, 1e-8, 1e-10, 1e-7, 1e-10])
    monkeypatch.setattr(module, "_peaks", {})
    monkeypatch.setattr(module, "_retries", Counter())
    monkeypatch.setattr(module, "_measure_now", lambda roof, peak, size: next(peaks) if size else 1)
    graph = al.Graph()
    graph.output("y", ops.erode(graph.input("x", (64, 64))))
    profile = profile_of(graph)
    assert [profile.roofline()[0].peak_gbs for _ in range(5)] == [1e-8, 1e-8, 1e-7, 1e-7, 1e-7]


def test_a_quantised_layer_has_the_integer_roof():
    profile = profile_of(al.sample_model("digits_int8"))
    rates = [rate for rate in profile.roofline() if rate.gmacs]
    assert {(r.arithmetic, r.peak_gmacs) for r in rates} == {("int8", roofline(1).gmacs("int8"))}


def test_the_roof_is_that_of_the_set_that_the_plan_was_compiled_for(monkeypatch):
    monkeypatch.setenv("ARMLAB_ISA", "portable")
    profile = profile_of(al.sample_model("digits"))
    monkeypatch.delenv("ARMLAB_ISA")
    peaks = {rate.peak_gmacs for rate in profile.roofline() if rate.gmacs}
    assert peaks == {roofline(1, "portable").gmacs("float32")}


def test_steps_that_are_not_the_cpus_kernels_have_no_roof():
    class Copier:
        def prepare(self, context, x):
            return x

        def invoke(self, context, inputs, outputs):
            outputs[0][...] = inputs[0]

    class Npu(al.Delegate):
        def supports(self, node):
            return node.operator == "abs" or "only abs"

        def kernel(self, partition):
            return Copier()

    graph = al.Graph()
    x = graph.input("x", (8, 8), "float32")
    graph.output("y", ops.sqrt(al.custom_op("unroofed")(Copier)(ops.abs(x))))
    delegated, custom, own = profile_of(graph, backends=[Npu(), "cpu"]).roofline()
    for rate in (delegated, custom):
        assert rate.gbs > 0
        assert set(rate[2:]) == {None}
    assert own.bound == "memory"


def test_the_core_refuses_what_it_cannot_measure():
    rate, absent = ffi.new("double *"), lib.AL_ISA_COUNT
    with pytest.raises(al.ArmlabError, match="on 0 threads"):
        call(lib.al_measure_peak, lib.AL_PEAK_READ, lib.AL_ISA_PORTABLE, 0, 0, rate)
    with pytest.raises(al.ArmlabError, match="cannot run"):
        call(lib.al_measure_peak, lib.AL_PEAK_READ, absent, 1, 0, rate)
    with pytest.raises(MemoryError):
        call(lib.al_measure_peak, lib.AL_PEAK_READ, lib.AL_ISA_PORTABLE, 1, 2**60, rate)
