"""What Linux says of a machine's Arm cores, and which of them are the big ones."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

_CPU = "/sys/devices/system/cpu/cpu{}/"
_CAPACITY, _KILOHERTZ = _CPU + "cpu_capacity", _CPU + "cpufreq/cpuinfo_max_freq"
FILES = ("/proc/cpuinfo", _CAPACITY.format("*"), _KILOHERTZ.format("*"))

_ARM = 0x41  # as an implementer
_NAMES = {
    0xC05: "a5",
    0xC07: "a7",
    0xC08: "a8",
    0xC09: "a9",
    0xC0E: "a17",
    0xC0F: "a15",
    0xD03: "a53",
    0xD04: "a35",
    0xD05: "a55",
    0xD07: "a57",
    0xD08: "a72",
    0xD09: "a73",
    0xD0A: "a75",
    0xD0B: "a76",
    0xD0D: "a77",
    0xD41: "a78",
    0xD46: "a510",
    0xD47: "a710",
    0xD4D: "a715",
    0xD80: "a520",
    0xD81: "a720",
}
_IN_ORDER = {f"cortex-{name}" for name in ("a5", "a7", "a8", "a35", "a53", "a55", "a510", "a520")}
# Of the strongest core's capacity. The middle of three kinds is worth using, and a little one not.
_LEAST_BIG_SHARE = 0.65


class LinuxCore(NamedTuple):
    number: int
    name: str
    features: frozenset[str]
    capacity: int | None  # the scheduler's measure of its speed
    hertz: int | None

    @property
    def is_in_order(self) -> bool:
        return self.name in _IN_ORDER


def cores_in(files: Mapping[str, str]) -> list[LinuxCore]:
    """`files` has the text of those of FILES that exist."""
    text, cores = files.get(FILES[0], ""), []
    _, *records = re.split(r"^processor\s*:\s*(\d+)\s*$", text, flags=re.MULTILINE)
    for number, record in zip(records[::2], records[1::2], strict=True):
        fields = _fields(text) | _fields(record)  # old kernels describe all cores once, at the end
        maker, part = (int(fields.get(f"CPU {key}", "0"), 16) for key in ("implementer", "part"))
        is_named = maker == _ARM and part in _NAMES
        capacity, kilohertz = (
            files.get(each.format(number), "") for each in (_CAPACITY, _KILOHERTZ)
        )
        cores.append(
            LinuxCore(
                int(number),
                f"cortex-{_NAMES[part]}" if is_named else f"core {maker:#x}/{part:#x}",
                frozenset(fields.get("Features", "").split()),
                int(capacity) if capacity.strip().isdigit() else None,
                int(kilohertz) * 1000 if kilohertz.strip().isdigit() else None,
            )
        )
    return cores


def big_cores(cores: Sequence[LinuxCore]) -> list[LinuxCore]:
    """All of them, if they are of one kind. Not every kernel knows its cores' capacities."""
    wide = [core for core in cores if not core.is_in_order] or cores
    least = _LEAST_BIG_SHARE * max((core.capacity or 0 for core in wide), default=0)
    return [core for core in wide if (core.capacity or least) >= least]


def _fields(text: str) -> dict[str, str]:
    return dict(re.findall(r"^(\w[\w ]*?)\s*: *(.*)$", text, re.MULTILINE))
