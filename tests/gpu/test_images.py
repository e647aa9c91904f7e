"""The image kernels against the reference."""

import numpy as np
import pytest
from gpu.image_cases import IMAGE_CASES, check, kernels_of
from targets import graph_of, noise

import armlab as al
from armlab import ops
from armlab.runtime.gpu.programs import build


@pytest.mark.parametrize("primitive", IMAGE_CASES)
def test_kernel_matches_the_reference(primitive, backend):
    check(primitive, backend)


SLIDERS = {
    "blur": lambda x, n: ops.gaussian_blur(x, size=n, border="reflect" if n > 3 else "constant"),
    "box": lambda x, n: ops.box_blur(x, size=n),
    "median": lambda x, n: ops.median_blur(x, size=n),
    "scale": lambda x, n: ops.scale(x, factor=3 / n),
    "warp": lambda x, n: ops.warp_perspective(x, ((1, n, 0), (0, 1, 0), (0, n // 5 / 99, 1))),
    "histogram": lambda x, n: ops.histogram(x, bins=n**4, high=20 * n),
    "canny": lambda x, n: ops.canny(x, n, 20 * n),
}


@pytest.mark.parametrize("name", SLIDERS)
def test_another_parameter_or_size_builds_no_program(name, backend):
    def builds_until(n):
        graph = graph_of(lambda x: SLIDERS[name](x, n), noise((4 * n, 36 * n)))
        al.compile(graph, backends=[backend, "cpu"])
        return build.cache_info().misses

    assert builds_until(5) == builds_until(3) == builds_until(9)


def test_perspective_picks_the_same_pixels_far_from_the_origin(backend):
    """Out here, a quotient's last bit is a 256th of a pixel."""
    image, matrix = noise((1, 65536)), ((29.7, 301.3, 2e4), (0, 0, 0), (1e-5, 3e-4, 0.77))
    graph = graph_of(lambda x: ops.warp_perspective(x, matrix, (40, 500), inverse=True), image)
    ours, expected = (al.compile(graph, backends=[b]).run(image) for b in (backend, "reference"))
    np.testing.assert_array_equal(ours["0"], expected["0"])


def test_irregular_work_stays_on_the_cpu_and_says_why(backend):
    plan = al.compile(
        graph_of(lambda x: ops.canny(x, 40, 90), noise((9, 9))), backends=[backend, "cpu"]
    )
    (step,) = (step for step in plan.steps if step.kernel.startswith("hysteresis"))
    assert step.backend == "cpu" and "pixel to pixel" in step.reason
    assert "ridges" in kernels_of(plan, backend)


def test_a_window_past_the_devices_loop_limit_is_left_to_the_cpu(backend):
    image = noise((3, 5), "float32")
    graph = graph_of(lambda x: ops.median_blur(x, size=47), image)
    plan, reference = (al.compile(graph, backends=[b, "cpu"]) for b in (backend, "reference"))
    is_past = al.devices(backend)[0].limits.loop_iterations < 32 * 47 * 47
    assert any("loop iterations" in step.reason for step in plan.steps) == is_past
    np.testing.assert_array_equal(plan.run(image)["0"], reference.run(image)["0"])
