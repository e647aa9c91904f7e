"""Image pipelines on a native SIMD runtime that shows its memory and its time."""

from armlab import memory, ops
from armlab.errors import ArmlabError
from armlab.formats.images import imread, imwrite
from armlab.formats.pipeline import load
from armlab.graph.graph import Graph
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.runtime.compile import compile
from armlab.runtime.plan import Plan
from armlab.runtime.profile import Profile

__all__ = [
    "ArmlabError",
    "Graph",
    "Plan",
    "Profile",
    "Quantization",
    "Tensor",
    "TensorInfo",
    "compile",
    "imread",
    "imwrite",
    "load",
    "memory",
    "ops",
]
