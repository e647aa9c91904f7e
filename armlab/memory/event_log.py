"""The core's record of what happened to tensor handles and pools."""

from typing import NamedTuple

from armlab._native import ffi, lib, text
from armlab.errors import ArgumentError

_KINDS = {
    number: name.removeprefix("AL_MEMORY_").lower()
    for number, name in ffi.typeof("al_memory_event_kind").elements.items()
}


class Event(NamedTuple):
    sequence: int  # from 1; a gap means that the core's ring has moved on
    time_ns: int  # on the clock of the profiles
    kind: str  # allocate, manage, import, map, unmap, copy, free, acquire or release
    tensor: str  # the name of the tensor, group or pool
    handle: int
    address: int  # 0 while there is no memory
    nbytes: int
    backend: str
    detail: str


def events(since: int = 0) -> list[Event]:
    """The events after sequence number `since`, oldest first. The latest 4,096 are kept."""
    if not isinstance(since, int) or since < 0:
        raise ArgumentError(f"since must be an event's sequence number or 0, not {since!r}")
    wanted = min(latest_sequence() - since, lib.AL_MEMORY_EVENT_CAPACITY)
    if wanted <= 0:
        return []
    records = ffi.new("al_memory_event[]", wanted)
    count = lib.al_memory_events_read(since, records, wanted)
    return [
        Event(
            record.sequence,
            record.time_ns,
            _KINDS[record.kind],
            text(record.name),
            record.handle,
            record.address,
            record.bytes,
            text(record.backend),
            text(record.detail),
        )
        for record in records[0:count]
    ]


def latest_sequence() -> int:
    return int(lib.al_memory_events_latest())
