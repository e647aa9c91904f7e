"""Runs one primitive on constants, for the pass that folds them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.driver import compile_graph
from armlab.graph.inference import Inference
from armlab.graph.structure import Node, Structure
from armlab.primitives import Term
from armlab.runtime.backends import find_backends
from armlab.runtime.execution.executable import Executable


def compute(term: Term, operands: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """`operands` has the value of each of the term's inputs."""
    given = [Term(s.info, constant=array) for s, array in zip(term.inputs, operands, strict=True)]
    node = Node("folded", "fold", (), ("result",), {})
    lowered = Term(term.info, term.primitive, tuple(given))
    found = Inference({}, order=[node], lowered={node.name: ([], (lowered,))})
    backends = find_backends("cpu")
    compiled = compile_graph(Structure(), found, {"result": None}, backends)
    executable = Executable(compiled, backends, threads=1)
    arena = np.empty(executable.arena_info.nbytes // 8 + 1, np.int64)
    result = np.empty(term.shape, term.dtype)
    executable.run([arena.ctypes.data, result.ctypes.data])
    result.flags.writeable = False
    return result
