"""The image kernels against the reference."""

from functools import partial

import numpy as np
import pytest
from gpu.image_cases import IMAGE_CASES, check, compare, kernels_of
from helpers.backends import graph_of, noise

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


def test_perspective_samples_the_same_positions_far_from_the_origin(backend):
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
    assert "edge_thinning" in kernels_of(plan, backend)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_rows_may_run_backwards_and_be_written_into_a_wider_image(dtype, backend):
    def side_by_side(x):
        x = ops.flip(x, "vertical")
        parts = [ops.gaussian_blur(x), ops.median_blur(x), ops.scale(x, (5, 3)), ops.dilate(x)]
        return ops.concatenate(parts, axis=1)

    compare(side_by_side, [noise((5, 7, 3), dtype)], backend, pads=False)


# The most that llvmpipe takes, and then what it must refuse, as its loops would stop silently.
LONGEST = {
    "median": (lambda x, n: ops.median_blur(x, size=n), lambda n: (3, 5), 45, 47),
    "area": (lambda x, n: ops.scale(x, (1, 4), "area"), lambda n: (n, 4 * n), 125, 130),
    "scan": (lambda x, n: ops.integral_image(x), lambda n: (n, 1), 65500, 65600),
}


@pytest.mark.parametrize("name", LONGEST)
def test_the_longest_loops_run_to_their_end_or_are_refused(name, backend):
    function, shape, *sizes = LONGEST[name]
    is_limited = al.devices(backend)[0].limits.loop_iterations < 2**16
    for n in sizes:
        # A float area resize is split into passes, whose loops are all short.
        image = noise(shape(n), "uint8" if name == "area" else "float32")
        graph = graph_of(partial(function, n=n), image)
        plan, reference = (al.compile(graph, backends=[b, "cpu"]) for b in (backend, "reference"))
        refused = any("loop iterations" in step.reason for step in plan.steps)
        assert refused == (is_limited and n == sizes[1])
        np.testing.assert_array_equal(plan.run(image)["0"], reference.run(image)["0"])
