"""Image pipelines on a native SIMD runtime that shows its memory and its time."""

from typing import TYPE_CHECKING, Any

from armlab import memory, ops
from armlab.errors import ArmlabError
from armlab.formats.images import imwrite
from armlab.formats.loading import imread, load
from armlab.formats.preprocessing import preprocess
from armlab.formats.samples import sample_image, sample_model
from armlab.graph.graph import Graph
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.memory.devices import devices
from armlab.runtime.comparison import compare
from armlab.runtime.compile import compile
from armlab.runtime.extend.custom_op import custom_op
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.targets.target import Target, targets

if TYPE_CHECKING:
    from armlab.ui.explorer.view import explore
    from armlab.ui.lab.view import Lab

__all__ = [
    "ArmlabError",
    "Delegate",
    "Graph",
    "Lab",
    "Plan",
    "Profile",
    "Quantization",
    "Target",
    "Tensor",
    "TensorInfo",
    "compare",
    "compile",
    "custom_op",
    "devices",
    "explore",
    "imread",
    "imwrite",
    "load",
    "memory",
    "ops",
    "preprocess",
    "sample_image",
    "sample_model",
    "targets",
]


def __getattr__(name: str) -> Any:
    """Imports the widgets on first use, so that `import armlab` loads no Jupyter."""
    if name == "explore":
        from armlab.ui.explorer.view import explore

        return explore
    if name != "Lab":
        raise AttributeError(f"module 'armlab' has no attribute {name!r}")
    from armlab.ui.lab.view import Lab

    return Lab
