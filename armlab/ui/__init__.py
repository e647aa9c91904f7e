"""The widgets' Python side. Python owns their state; `widgets/` in the repository draws it."""

from armlab.ui.bytes.view import BytesView
from armlab.ui.code.view import CodeView
from armlab.ui.compare.view import CompareView
from armlab.ui.evaluation.view import EvaluationView
from armlab.ui.memory.view import MemoryView
from armlab.ui.microscope.view import MicroscopeView
from armlab.ui.pipeline.view import PipelineView
from armlab.ui.preview.view import PreviewView
from armlab.ui.profile.view import ProfileView
from armlab.ui.shared.selection import Selection

__all__ = [
    "BytesView",
    "CodeView",
    "CompareView",
    "EvaluationView",
    "MemoryView",
    "MicroscopeView",
    "PipelineView",
    "PreviewView",
    "ProfileView",
    "Selection",
]
