"""Checks the arrays that a caller gives a run to write its outputs into."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArgumentError, ArgumentTypeError, DTypeError, ShapeError
from armlab.graph.aliases import resolve_aliases
from armlab.memory import TensorInfo

Array = NDArray[Any]
Out: TypeAlias = Array | Sequence[Array] | Mapping[str, Array]


def bind_outputs(
    infos: Mapping[str, TensorInfo], out: Out, aliases: Mapping[str, str]
) -> dict[str, Array]:
    """By output name. A mapping may leave some out."""
    listed: Sequence[Any] = out if isinstance(out, list | tuple) else [out]
    if isinstance(out, Mapping):
        given = resolve_aliases(out, aliases)
    elif len(listed) == len(infos):
        given = dict(zip(infos, listed, strict=True))
    else:
        raise ArgumentTypeError(f"out needs an array for each of the outputs {list(infos)}")
    for name, array in given.items():
        if name not in infos:
            raise ArgumentError(f"out names {name!r}, but the outputs are {list(infos)}")
        if not isinstance(array, np.ndarray) or not array.flags.writeable:
            raise ArgumentTypeError(f"out needs a writable NumPy array for {name!r}")
        if array.shape != infos[name].shape:
            raise ShapeError(f"output {name!r} is {infos[name].shape}, but out has {array.shape}")
        if array.dtype != infos[name].dtype:
            raise DTypeError(f"output {name!r} is {infos[name].dtype}, but out has {array.dtype}")
    for (first, a), (second, b) in combinations(given.items(), 2):
        if np.shares_memory(a, b):
            raise ArgumentError(f"in out, the arrays for {first!r} and {second!r} overlap")
    return dict(given)


def can_be_written_directly(array: Array, inputs: Sequence[object]) -> bool:
    """Otherwise the run writes an array of its own, which is then copied."""
    apart = all(isinstance(x, np.ndarray) and not np.may_share_memory(array, x) for x in inputs)
    return apart and array.flags.c_contiguous and array.flags.aligned
