"""The widgets' Python side. Python owns their state; `widgets/` in the repository draws it."""

from armlab.ui.bytes_view import BytesView
from armlab.ui.code_view import CodeView
from armlab.ui.compare_view import CompareView
from armlab.ui.memory_view import MemoryView
from armlab.ui.pipeline_view import PipelineView
from armlab.ui.preview_view import PreviewView
from armlab.ui.profile_view import ProfileView
from armlab.ui.selection import Selection

__all__ = [
    "BytesView",
    "CodeView",
    "CompareView",
    "MemoryView",
    "PipelineView",
    "PreviewView",
    "ProfileView",
    "Selection",
]
