"""Where a cursor goes in a recording."""

import numpy as np

from armlab.microscope.recording import Recording
from armlab.microscope.regions import Region


def best_start(recording: Recording) -> int:
    """The first turn of the load that reads the most of an input, or else where it went wrong."""
    log, order = recording._memory, recording.instructions.order
    if recording.fault:
        return len(order) - 1
    is_input = np.array([region.role == "input" for region in log.regions])
    loads = is_input[log.region] & ~log.write
    if not loads.any():
        return 0
    when = log.instruction[loads]
    return int(when[(order[when] == np.bincount(order[when], log.size[loads]).argmax()).argmax()])


def next_access(recording: Recording, index: int) -> int | None:
    """It passes over the stack and the step's parameters."""
    log = recording._memory
    is_data = np.array([region.role != "other" for region in log.regions])
    start = log.at(index).stop
    later = log.instruction[start:][is_data[log.region[start:]]]
    return int(later[0]) if len(later) else None


def next_turn(recording: Recording, index: int) -> int | None:
    """When the same instruction next runs. Outside any loop, when the next loop begins."""
    later = recording.instructions.order[index:]
    if (is_same := later[1:] == later[0]).any():
        return index + 1 + int(is_same.argmax())
    repeats = np.bincount(later)[later] > 1
    return index + int(repeats.argmax()) if repeats.any() else None


def access_to(recording: Recording, region: Region, offset: int, index: int) -> int | None:
    """The last store to an output's byte. For another's, the next access to it, or the first."""
    log = recording._memory
    own = log.of(region)
    own = own[(log.offset[own] <= offset) & (offset < log.offset[own] + log.size[own])]
    when = log.instruction[own[log.write[own]] if region.role == "output" else own]
    if not len(when):
        return None
    return int(when[-1] if region.role == "output" else when[(when > index).argmax()])


def band_round(recording: Recording, name: str, offset: int) -> range | None:
    """As many rows as it has now, with that byte of an output among them, if they differ."""
    rows, count = recording.rows, recording.row_count
    for region in recording._memory.regions:
        if region.name == name and region.role == "output" and not region.ring:
            row = offset * count // region.nbytes
            first = max(0, min((row - len(rows) // 2 + 1) // 2 * 2, row, count - len(rows)))
            first = max(first, row - len(rows) + 1)
            return range(first, first + len(rows)) if count and row not in rows else None
    return None
