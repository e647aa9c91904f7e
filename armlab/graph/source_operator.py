"""The operator of a .tflite file that a node came from, so that LiteRT can be given the same."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from armlab.memory import TensorInfo


class StoredTensor(NamedTuple):
    """A tensor that is no input of the node: a constant or, without data, a variable."""

    info: TensorInfo
    data: NDArray[Any] | None


@dataclass(frozen=True, eq=False)
class SourceOperator:
    """It holds only while the node has the very `parameters` and `derived` constants."""

    kind: str
    version: int = 1
    table: str = ""  # the schema's name for its options
    options: Mapping[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None
    # A number is that of the node's port. A name is of a value that is known when compiling.
    operands: tuple[int | str | StoredTensor | None, ...] = ()
    derived: Mapping[int, NDArray[Any]] = field(default_factory=dict)  # by port, from stored ones
    intermediates: tuple[TensorInfo, ...] = ()  # they carry the scales inside an integer LSTM
    parameters: Mapping[str, Any] | None = None
