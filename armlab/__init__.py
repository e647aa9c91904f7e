"""Image pipelines on a native SIMD runtime that shows its memory and its time."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from armlab import memory, ops
from armlab.errors import ArmlabError
from armlab.formats.loading import imread, load
from armlab.formats.preprocessing import preprocess
from armlab.graph.graph import Graph
from armlab.memory import Quantization, Tensor, TensorInfo
from armlab.memory.devices import devices
from armlab.runtime.compile import compile
from armlab.runtime.extend.delegate import Delegate
from armlab.runtime.plan import Plan
from armlab.runtime.profiling.profile import Profile
from armlab.targets.target import Target, targets

if TYPE_CHECKING:
    from armlab.evaluation.accuracy import evaluate
    from armlab.evaluation.comparison import compare
    from armlab.formats.clips.sound import read_sound
    from armlab.formats.clips.video import read_video
    from armlab.formats.clips.video_writer import write_video
    from armlab.formats.images import imwrite
    from armlab.formats.samples import sample_digits, sample_image, sample_model
    from armlab.quantizer.quantize import quantize
    from armlab.runtime.extend.custom_op import custom_op
    from armlab.targets.board import Board
    from armlab.ui.explorer.view import explore
    from armlab.ui.lab.view import Lab

__all__ = [
    "ArmlabError",
    "Board",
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
    "evaluate",
    "explore",
    "imread",
    "imwrite",
    "load",
    "memory",
    "ops",
    "preprocess",
    "quantize",
    "read_sound",
    "read_video",
    "sample_digits",
    "sample_image",
    "sample_model",
    "targets",
    "write_video",
]

# Running a model needs none of these, nor Pillow or Jupyter, so each is imported on first use.
_MODULE_OF = {
    "Board": "targets.board",
    "Lab": "ui.lab.view",
    "compare": "evaluation.comparison",
    "custom_op": "runtime.extend.custom_op",
    "evaluate": "evaluation.accuracy",
    "explore": "ui.explorer.view",
    "imwrite": "formats.images",
    "quantize": "quantizer.quantize",
    "read_sound": "formats.clips.sound",
    "read_video": "formats.clips.video",
    "sample_digits": "formats.samples",
    "sample_image": "formats.samples",
    "sample_model": "formats.samples",
    "write_video": "formats.clips.video_writer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'armlab' has no attribute {name!r}")
    return getattr(import_module(f"armlab.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
