"""Seeded cases for each image kernel: a function, and its inputs."""

from functools import partial

import numpy as np
from helpers.backends import BORDERS, graph_of, noise

import armlab as al
from armlab import ops

# A pixel, less than a window, odd rows of each count of channels, and a batch wider than a group.
SHAPES = [(1, 1), (2, 3, 2), (7, 13), (5, 9, 3), (3, 6, 4), (2, 2, 53, 5)]
YUV = ("yuyv", "uyvy", "nv12", "nv21", "i420")
TURN = ((0.9, 0.4, -2.3), (-0.4, 0.9, 1.6))
KEYSTONE = ((1.1, 0.2, -1), (0.1, 0.9, 0.5), (-0.13, 0.07, 0.9))  # its horizon crosses the image


def spoiled(image):
    """With values that a tap of weight 0, a rank and a pick must each treat in their own way."""
    image.flat[3::17] = np.resize([np.nan, np.inf, -0.0, -np.inf], len(image.flat[3::17]))
    return image


def on_every_border(*functions, dtypes=("uint8", "float32")):
    for seed, function in enumerate(functions):
        for dtype in dtypes:
            for k, shape in enumerate(SHAPES):
                border = list(BORDERS)[(seed + k) % 3]
                image = noise(shape, dtype, seed)
                if dtype == "float32" and k % 2:
                    image = spoiled(image)
                yield partial(function, border=border, border_value=7), image


def filters():
    yield from on_every_border(
        partial(ops.gaussian_blur, size=5),
        partial(ops.sobel, size=5),
        partial(ops.separable_filter, vertical=(1, 0, -2), horizontal=(3, 0, 1, -1, 2)),
    )
    yield partial(ops.gaussian_blur, size=63, border="reflect"), noise((2, 70, 4))
    yield partial(ops.gaussian_blur, size=3), noise((2, 3, 131))  # too wide for a group


def stencils():
    kernel = ((1, 0, -3, 2, 0), (0, 5, 0, 0, -1), (2, 0, 0, -4, 1))
    yield from on_every_border(
        partial(ops.filter2d, kernel=kernel), partial(ops.box_blur, size=3), ops.laplacian
    )
    yield partial(ops.filter2d, kernel=np.array(kernel) / 4, dtype="int16"), noise((5, 9))
    yield partial(ops.filter2d, kernel=np.zeros((3, 3))), noise((2, 2, 131))


def ranks():
    yield from on_every_border(
        partial(ops.erode, size=5, shape="ellipse"),
        partial(ops.dilate, mask=((1, 0, 0), (0, 1, 1), (0, 1, 0))),
        ops.median_blur,
    )
    for dtype in ("uint8", "float32"):
        yield partial(ops.median_blur, size=5, border="reflect"), noise((4, 7, 2), dtype)
        yield partial(ops.median_blur, shape="cross"), noise((4, 7), dtype)
    yield partial(ops.median_blur, size=5), spoiled(noise((4, 9), "float32"))


def resizes():
    yield from on_every_border(
        partial(ops.scale, size=(9, 7)),
        partial(ops.scale, size=(2, 5)),
        partial(ops.scale, size=(2, 3), interpolation="area"),
    )
    picking = partial(ops.scale, size=(4, 7), interpolation="nearest")
    yield from on_every_border(picking, dtypes=("int8", "int16", "float32", "int64"))


def warps():
    camera, lens = ((9, 0, 6), (0, 8, 3), (0, 0, 1)), (-0.3, 0.1, 0.01, 0.02, 0, 0.1)
    yield partial(ops.undistort, camera_matrix=camera, coefficients=lens), noise((7, 13, 3))
    yield (
        lambda x, box: ops.crop_box(x, box, size=(5, 6))[0],
        noise((7, 13)),
        np.int32([[1, 2, 6, 15]]),
    )
    yield from on_every_border(
        partial(ops.warp_affine, matrix=TURN, size=(5, 7)),
        partial(ops.warp_perspective, matrix=KEYSTONE, size=(6, 11), inverse=True),
        partial(ops.warp_affine, matrix=((1, 0, 2), (0, 1, -1))),
    )
    picking = partial(ops.warp_perspective, matrix=KEYSTONE, interpolation="nearest")
    yield from on_every_border(picking, dtypes=("uint8", "float16", "int64"))
    maps = [spoiled(noise((5, 11), "float32", seed) / 8) for seed in (1, 2)]
    for function, image in on_every_border(ops.remap):
        yield function, image, *maps


def mixes():
    for source, target in (("rgb", "gray"), ("bgra", "gray"), ("rgb", "bgra"), ("rgba", "bgr")):
        yield partial(ops.convert_color, source=source, target=target), noise((5, 7, len(source)))
    yield partial(ops.convert_color, source="rgb", target="gray"), noise((2, 3, 9, 3), "float32")
    for count in (2, 4):
        planes = [noise((3, 5), seed=seed) for seed in range(count)]
        yield lambda *images: ops.combine_channels(images), *planes


def conversions():
    for height, width in ((2, 2), (6, 10)):
        shapes = {"gray": (height, width), "rgb": (height, width, 3), "bgra": (height, width, 4)}
        shapes |= dict.fromkeys(YUV[:2], (height, width, 2))
        shapes |= dict.fromkeys(YUV[2:], (height * 3 // 2, width))
        for source, shape in shapes.items():
            for target in shapes if source in YUV else YUV:
                if source != target:
                    yield partial(ops.convert_color, source=source, target=target), noise(shape)


def hues():
    for source, shape in (("rgb", (9, 41, 3)), ("bgra", (2, 3, 7, 4))):
        for image in (noise(shape), noise(shape) // 64 * 4):  # few levels give ties and grays
            yield partial(ops.convert_color, source=source, target="hsv"), image


def histograms():
    for shape in (*SHAPES, (37, 181, 3)):
        yield ops.histogram, noise(shape)
        yield partial(ops.histogram, bins=7, low=-50, high=80), spoiled(noise(shape, "float32"))
    yield partial(ops.histogram, bins=1500, low=3.5, high=200), noise((9, 11))
    yield partial(ops.histogram, bins=2, low=-1, high=1), np.array([[-1e-42, -0.0, 1, -1]], "f4")
    yield partial(ops.hog, cell=4), noise((13, 18))


def scans():
    for dtype in ("uint8", "float32"):
        for shape in SHAPES:
            yield ops.integral_image, noise(shape, dtype)
    yield ops.equalize_histogram, noise((7, 13)) // 3


def edge_thinning():
    yield from on_every_border(
        partial(ops.canny, low=100, high=500),
        partial(ops.canny, low=900, high=5000, size=5, norm="l2"),
        dtypes=("uint8",),
    )
    yield partial(ops.canny, low=1, high=4), noise((15, 21)) // 128  # many ties


def fast_corners():
    for border in BORDERS:
        yield partial(ops.fast_corners, threshold=9, suppress=False, border=border), noise((9, 13))
    yield partial(ops.fast_corners, threshold=30, suppress=False), noise((23, 29))


def demosaics():
    yield partial(ops.convert_color, source="bayer_grbg", target="rgb"), noise((7, 13))
    yield partial(ops.convert_color, source="bayer_rggb", target="bgr"), noise((2, 3, 6, 1), "u2")


def boxes():
    yield from on_every_border(partial(ops.box_blur, size=4, width=19), dtypes=("uint8",))


def tile_lookups():
    yield partial(ops.clahe, tiles=(2, 3)), noise((9, 31))


IMAGE_CASES = {
    "demosaic": demosaics,
    "box": boxes,
    "tile_lookup": tile_lookups,
    "filter": filters,
    "stencil": stencils,
    "rank": ranks,
    "resize": resizes,
    "warp": warps,
    "hsv": hues,
    "mix": mixes,
    "yuv": conversions,
    "histogram": histograms,
    "scan": scans,
    "edge_thinning": edge_thinning,
    "fast_corners": fast_corners,
}


def kernels_of(plan, backend):
    """The image primitives that ran there. A kernel's name starts with its primitive's."""
    kernels = [step.kernel for step in plan.steps if step.backend == backend]
    return {name for name in IMAGE_CASES for kernel in kernels if kernel.startswith(f"{name}_")}


def padded(array):
    """Its rows have an odd pitch and start in the middle of a word, among bytes that stand out."""
    layout = {2: "HW", 3: "HWC", 4: "NHWC"}[array.ndim]
    info = al.TensorInfo(array.shape, array.dtype, layout=layout).extend_padding(1, 2, 1, 1)
    tensor = al.Tensor(info)
    tensor.import_memory(np.full(info.nbytes, 0xEE, np.uint8))
    tensor.copy_from(array)
    return tensor


def compare(function, arrays, backend, pads):
    """Returns the kinds of kernel that ran on the device. Integers have the reference's bits."""
    graph = graph_of(function, *arrays)
    expected = al.compile(graph, backends=["reference"]).run(*arrays)
    given = [padded(array) for array in arrays] if pads else arrays
    shapes = {f"in{k}": tensor.info for k, tensor in enumerate(given) if pads}
    plan = al.compile(graph, backends=[backend, "cpu"], shapes=shapes)
    label = f"{function} of {arrays[0].dtype}{arrays[0].shape}, padded: {pads}"
    assert not kernels_of(plan, "cpu") & set(IMAGE_CASES), label
    for ours, theirs in zip(plan.run(*given).values(), expected.values(), strict=True):
        if theirs.dtype.kind == "f":
            within = 2e-6 * float(np.abs(theirs[np.isfinite(theirs)]).max(initial=1))
            np.testing.assert_allclose(ours, theirs, 0, within, err_msg=label, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, label, strict=True)
    return kernels_of(plan, backend)


def check(primitive, backend):
    ran = set()
    for function, *arrays in IMAGE_CASES[primitive]():
        for pads in (False, True):
            ran |= compare(function, arrays, backend, pads)
    assert primitive in ran
