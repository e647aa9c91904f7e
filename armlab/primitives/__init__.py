"""The primitives that every operator is written in. Back ends know these and no operator.

Each has a module here, and a folder of the same name in native/primitives.
"""

from armlab.primitives.external import External
from armlab.primitives.features.components import Components
from armlab.primitives.features.edge_thinning import EdgeThinning
from armlab.primitives.features.fast_corners import FastCorners
from armlab.primitives.features.hysteresis import Hysteresis
from armlab.primitives.features.non_max_suppression import NonMaxSuppression
from armlab.primitives.features.optical_flow import OpticalFlow
from armlab.primitives.features.peaks import Peaks
from armlab.primitives.image.box import Box
from armlab.primitives.image.demosaic import Demosaic
from armlab.primitives.image.filter import Filter
from armlab.primitives.image.histogram import Histogram
from armlab.primitives.image.hsv import Hsv
from armlab.primitives.image.mix import Mix
from armlab.primitives.image.rank import Rank
from armlab.primitives.image.resize import Resize
from armlab.primitives.image.scan import Scan
from armlab.primitives.image.stencil import Stencil
from armlab.primitives.image.tile_lookup import TileLookup
from armlab.primitives.image.warp import Warp
from armlab.primitives.image.yuv import Yuv
from armlab.primitives.primitive import Primitive, core_primitives, require_all
from armlab.primitives.tensor.convolution import Convolution
from armlab.primitives.tensor.copy import Concatenate, Copy, Reshape, Transfer, View
from armlab.primitives.tensor.elementwise import Elementwise
from armlab.primitives.tensor.fft import Fft
from armlab.primitives.tensor.filter_bank import FilterBank
from armlab.primitives.tensor.gather import Gather
from armlab.primitives.tensor.gru import Gru
from armlab.primitives.tensor.lookup import Lookup
from armlab.primitives.tensor.lstm import Lstm
from armlab.primitives.tensor.normalize import Normalize
from armlab.primitives.tensor.pad import Pad
from armlab.primitives.tensor.reduce import Reduce
from armlab.primitives.tensor.select import Select
from armlab.primitives.tensor.top_k import TopK
from armlab.primitives.term import Term

__all__ = [
    "Box",
    "Components",
    "Concatenate",
    "Convolution",
    "Copy",
    "Demosaic",
    "EdgeThinning",
    "Elementwise",
    "External",
    "FastCorners",
    "Fft",
    "Filter",
    "FilterBank",
    "Gather",
    "Gru",
    "Histogram",
    "Hsv",
    "Hysteresis",
    "Lookup",
    "Lstm",
    "Mix",
    "NonMaxSuppression",
    "Normalize",
    "OpticalFlow",
    "Pad",
    "Peaks",
    "Primitive",
    "Rank",
    "Reduce",
    "Reshape",
    "Resize",
    "Scan",
    "Select",
    "Stencil",
    "Term",
    "TileLookup",
    "TopK",
    "Transfer",
    "View",
    "Warp",
    "Yuv",
    "core_primitives",
    "require_all",
]
