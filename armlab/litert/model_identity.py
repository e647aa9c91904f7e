"""Whether an interpreter holds a given file.

LiteRT does not hand its model to a delegate, but its tensors' names and weights point into it. They
say where the model starts, and from there it is compared with the file byte by byte.
"""

from typing import Any

import numpy as np
import tflite

from armlab._native import CData
from armlab._native.litert_abi import address, memory_holds
from armlab.errors import FormatError
from armlab.formats.tflite.reader import decoding

_NAME_SLOT = 10
Landmarks = list[tuple[int, str, int]]  # a tensor's index, its field, and the offset in the file


class ModelIdentity:
    def __init__(self, data: bytes) -> None:
        self._data = data
        with decoding("its subgraphs"):
            self._root = root = tflite.Model.GetRootAs(data)
            graphs = [root.Subgraphs(index) for index in range(root.SubgraphsLength())]
            self._landmarks = [self._names(graph) or self._weights(graph) for graph in graphs]
        if not self._landmarks[0]:
            raise FormatError("it has neither names nor weights to recognise it by inside LiteRT")

    def subgraph_of(self, context: CData) -> int | None:
        """The number in the file of the context's subgraph, or None if it is another model's."""
        for number, landmarks in enumerate(self._landmarks):
            if landmarks and landmarks[-1][0] < context.tensors_size:
                starts = {
                    address(getattr(context.tensors[index], field)) - offset
                    for index, field, offset in landmarks
                }
                if len(starts) == 1 and min(starts) > 0 and memory_holds(min(starts), self._data):
                    return number
        return None

    def _names(self, graph: Any) -> Landmarks:
        tables = (graph.Tensors(index)._tab for index in range(graph.TensorsLength()))
        return [
            (index, "name", table.Vector(slot))
            for index, table in enumerate(tables)
            if (slot := table.Offset(_NAME_SLOT))
        ]

    def _weights(self, graph: Any) -> Landmarks:
        start, found = np.frombuffer(self._data, np.uint8).ctypes.data, []
        for index in range(graph.TensorsLength()):
            buffer = self._root.Buffers(graph.Tensors(index).Buffer())
            if buffer.DataLength():
                found.append((index, "data", buffer.DataAsNumpy().ctypes.data - start))
        return found
