"""Passes from graph to graph, which give a network the plain form that an int8 model has.

The compiler's rewrites work on primitives, for one plan. These keep to operators, so their result
can be quantised and saved. A value that remains keeps its name and, but for rounding, its contents.
"""

from armlab.graph.structure import Structure
from armlab.transforms.channels_last import to_channels_last
from armlab.transforms.fusion import fuse_into_layers
from armlab.transforms.replacements import replace_operators


def simplify(frozen: Structure) -> Structure:
    """Takes what `freeze` gives."""
    return to_channels_last(fuse_into_layers(replace_operators(frozen)))
