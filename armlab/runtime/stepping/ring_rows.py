"""Follows rows through the rings of a stepped run, in which band b is in lane b % lanes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from armlab.compiler.driver import Compiled
from armlab.compiler.streaming.rings import Ring
from armlab.memory.tensor import backing
from armlab.runtime.stepping.workspace import Workspace


def rows_held(compiled: Compiled, storage: str, turns: NDArray[Any]) -> NDArray[np.int64]:
    """The row that those turns last wrote to each slot of each lane, or else -1."""
    ring, _ = compiled.program.rings[storage]
    held = np.full(ring.lanes * ring.rows, -1)
    for _, band, begin, end in turns[np.isin(turns["step"], _writers(compiled, storage))].tolist():
        held[_slots(ring, band, begin, end)] = range(begin, end)
    return held.reshape(ring.lanes, ring.rows)


def gather_rows(
    compiled: Compiled, workspace: Workspace, stream: int
) -> dict[str, NDArray[np.uint8] | None]:
    """Runs a stream again, for the bytes of each ring's whole tensor; None if rows are skipped."""
    wholes: dict[str, NDArray[np.uint8] | None] = {}
    copies: dict[int, tuple[Ring, NDArray[np.uint8], NDArray[np.uint8]]] = {}
    turns = compiled.program.streams[stream].turns
    for storage in compiled.program.streams[stream].rings:
        (ring, info), writers = compiled.program.rings[storage], _writers(compiled, storage)
        buffer, first = backing(workspace.tensor(storage))
        slots = buffer[first : first + info.nbytes].reshape(-1, ring.row_bytes)
        whole = np.zeros(ring.whole.nbytes, np.uint8).reshape(-1, ring.row_bytes)
        copies |= dict.fromkeys(writers, (ring, slots, whole))
        written = (_rows_written(turns[turns["step"] == writer]) for writer in writers)
        wholes[storage] = whole if all(rows == len(whole) for rows in written) else None
    for step, band, begin, end in workspace.replay(stream):
        if step in copies:
            ring, slots, whole = copies[step]
            whole[begin:end] = slots[_slots(ring, band, begin, end)]
    return wholes


def _writers(compiled: Compiled, storage: str) -> list[int]:
    """Several, if it is a concatenation."""
    tensors, operations = compiled.tensors, compiled.program.operations
    steps = range(tensors[storage].start, tensors[storage].end)
    busy = (index for index in steps if not operations[index].idle)
    return [index for index in busy if tensors[operations[index].output].storage == storage]


def _slots(ring: Ring, band: int, begin: int, end: int) -> NDArray[Any]:
    return band % ring.lanes * ring.rows + np.arange(begin, end) % ring.height % ring.rows


def _rows_written(turns: NDArray[Any]) -> int:
    return len({row for _, _, begin, end in turns.tolist() for row in range(begin, end)})
