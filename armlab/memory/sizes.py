"""Sizes as people write them."""

import re
from decimal import Decimal
from numbers import Real

from armlab.errors import ArgumentError, ArgumentTypeError

_MOST_BYTES = 1 << 50
_SIZE = re.compile(
    r"(?P<number>\d{1,3}(?:[, ]\d{3}){1,5}|[\d_]{0,20}\.?\d{1,20}(?:e\d{1,2})?) *"
    r"(?:(?P<prefix>[kmg])(?P<binary>i)?)?(?:b|bytes?)?",
    re.ASCII,
)


def parse_bytes(size: object, subject: str = "a budget") -> int:
    """A number of bytes, or text such as "512 kB" (512,000) or "0.5 MiB" (524,288)."""
    if isinstance(size, bool) or not isinstance(size, str | Real):
        raise ArgumentTypeError(f'{subject} is a number of bytes or like "512 kB", not {size!r}')
    found = _SIZE.fullmatch(" ".join(str(size).lower().split()))
    if found is None:
        raise ArgumentError(f"{size!r} is not a size; write it like 512 kB, 1.5 MB or 256 KiB")
    unit = (1024 if found["binary"] else 1000) ** " kmg".index(found["prefix"] or " ")
    count = int(Decimal(re.sub("[, _]", "", found["number"])) * unit)
    if not 1 <= count <= _MOST_BYTES:
        raise ArgumentError(f"{subject} is from 1 byte to {_MOST_BYTES:,}, not {size!r}")
    return count
