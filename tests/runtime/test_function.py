import numpy as np
import pytest
from helpers.backends import assert_same, noise
from helpers.counters import allocations

import armlab as al
from armlab import memory, ops

IMAGE = noise((20, 30))


def declare(shape, dtype="uint8"):
    return al.Tensor(al.TensorInfo(shape, dtype))


def test_configure_then_allocate_then_run_with_no_allocation():
    source, target = declare((20, 30)), declare((10, 15))
    halve = ops.scale.configure(source, out=target, factor=0.5)
    with pytest.raises(al.ArmlabError, match="no memory"):
        halve.run()
    source.allocate()
    target.allocate()
    for seed in range(3):
        source.copy_from(image := noise((20, 30), seed=seed))
        before = allocations()
        halve.run()
        assert allocations() == before
        assert_same(target.numpy(), ops.scale(image, factor=0.5).numpy())


@pytest.mark.parametrize("debug", [False, True])
def test_padding_added_after_configuring_is_respected_and_never_written(debug):
    source, target = declare((20, 30)), declare((20, 30))
    blur = ops.gaussian_blur.configure(source, out=target, debug=debug)
    for tensor in (source, target):
        tensor.auto_padding()
        tensor.allocate()
        tensor.fill_border("constant", 77)
    source.copy_from(IMAGE)
    blur.run()
    assert_same(target.numpy(), ops.gaussian_blur(IMAGE).numpy())
    assert target.format("full").splitlines()[0].split() == ["77"] * 70


def test_functions_write_into_sub_tensors_with_any_strides():
    canvas = np.zeros((20, 30, 3), np.uint8)
    blur = ops.gaussian_blur.configure(IMAGE, out=al.Tensor.from_numpy(canvas)[:, :, 1])
    blur.run()
    assert "needs contiguous memory" in blur.steps[-1].reason
    assert_same(canvas[..., 1], ops.gaussian_blur(IMAGE).numpy())
    assert not canvas[..., ::2].any()


def test_functions_run_over_a_pool():
    pool, middle, target = memory.Pool(), declare((20, 30)), declare((20, 30))
    middle.manage(pool)
    steps = [
        ops.gaussian_blur.configure(IMAGE, out=middle),
        ops.threshold.configure(middle, 128, out=target),
    ]
    middle.allocate()
    target.allocate()
    with pool.acquire():
        for step in steps:
            step.run()
    assert_same(target.numpy(), ops.threshold(ops.gaussian_blur(IMAGE), 128).numpy())
    with pytest.raises(al.ArmlabError, match="acquire"):
        steps[0].run()


def test_only_an_elementwise_function_may_overwrite_its_input():
    image = al.Tensor.from_numpy(IMAGE.copy())
    ops.threshold.configure(image, 128, out=image).run()
    assert_same(image.numpy(), np.uint8(IMAGE > 128) * 255)
    with pytest.raises(al.ArmlabError, match="overlaps"):
        ops.gaussian_blur.configure(image, out=image).run()
    with pytest.raises(al.ArmlabError, match="overlaps"):
        ops.add.configure(image[1:], 1, out=image[:-1]).run()


def test_a_wrong_output_is_refused_when_configuring():
    with pytest.raises(ValueError, match=r"it gives \(10, 15\), but out .* is \(9, 9\)"):
        ops.scale.configure(IMAGE, out=declare((9, 9)), factor=0.5)
    with pytest.raises(TypeError, match=r"a Tensor for each of sobel\.dx, sobel\.dy"):
        ops.sobel.configure(IMAGE, out=declare((20, 30), "int16"))
