"""Small rules that replace operations with cheaper ones. docs/compiler.md says how to add one.

Each row of a table is one sweep: its rule is offered every operation of that primitive, in order.
No rule removes a value that is an output or is watched.
"""

from collections.abc import Callable, Mapping, Sequence
from types import UnionType

from armlab.compiler.backend import Backend, Backends
from armlab.compiler.program import Operation, Program
from armlab.compiler.rewrites.dense_layers import unflatten_dense
from armlab.compiler.rewrites.editor import Editor
from armlab.compiler.rewrites.fusion import fuse_activation, fuse_clamp, fuse_pad, fuse_residual
from armlab.compiler.rewrites.normalization import fuse_normalization
from armlab.compiler.rewrites.programs import (
    inline_constants,
    merge_programs,
    recognize_hard_swish,
    skip_broadcasts,
)
from armlab.compiler.rewrites.scaling import fold_scale_and_shift
from armlab.compiler.rewrites.transposes import merge_transposes, share_transposes, sink_transposes
from armlab.compiler.rewrites.views import compose_views, reduce_before_transpose
from armlab.primitives import Convolution, Elementwise, Lookup, Reduce, Reshape, View

Rule = Callable[[Editor, Operation], None]
Table = Sequence[tuple[type | UnionType, Rule]]

# These run before the operations are placed, so they help every back end.
SIMPLIFICATIONS: Table = (
    (Elementwise, skip_broadcasts),
    (Elementwise, recognize_hard_swish),
    (View | Reshape, compose_views),
    (View, merge_transposes),
    (View, share_transposes),
    (Reduce, reduce_before_transpose),
    (View, sink_transposes),
    (View, merge_transposes),  # those that sinking has brought together
    (Reduce, reduce_before_transpose),  # and those that it has brought to a reduction
    (Elementwise, fold_scale_and_shift),
    (Elementwise, inline_constants),
)

# These run afterwards, and ask the back end whether it has a kernel for the fused step.
FUSIONS: Table = (
    (Reduce, fuse_normalization),
    (Convolution, fuse_pad),
    (Elementwise | Lookup, fuse_clamp),
    (Elementwise | Lookup, fuse_activation),
    (Elementwise, fuse_residual),
    (Elementwise | Lookup, fuse_clamp),  # those after a residual sum
    (Elementwise, merge_programs),  # what no convolution has taken
    (Convolution, unflatten_dense),
)


def rewrite(
    table: Table, program: Program, backends: Backends[Backend], hints: Mapping[str, str]
) -> None:
    """`hints` has the back end that a node asks for."""
    editor = Editor(program, backends, hints)
    for primitive, rule in table:
        for operation in editor.sweep(primitive):
            rule(editor, operation)
    editor.finish()
