"""The kernels of the image primitives.

Sizes, channels, borders and weights are given at run time, so a program depends on types alone.
"""

from armlab.runtime.gpu.kernels.images.camera import box, demosaic, tile_lookup
from armlab.runtime.gpu.kernels.images.color import hsv, mix, yuv
from armlab.runtime.gpu.kernels.images.features import edge_thinning, fast_corners
from armlab.runtime.gpu.kernels.images.sampling import resize, warp
from armlab.runtime.gpu.kernels.images.statistics import histogram, scan
from armlab.runtime.gpu.kernels.images.windows import rank, separable_filter, stencil
from armlab.runtime.gpu.launch import KernelBuilder

IMAGE_KERNELS: dict[str, list[KernelBuilder]] = {
    "box": [box],
    "demosaic": [demosaic],
    "fast_corners": [fast_corners],
    "filter": [separable_filter],
    "histogram": [histogram],
    "hsv": [hsv],
    "mix": [mix],
    "rank": [rank],
    "resize": [resize],
    "edge_thinning": [edge_thinning],
    "scan": [scan],
    "stencil": [stencil],
    "tile_lookup": [tile_lookup],
    "warp": [warp],
    "yuv": [yuv],
}
