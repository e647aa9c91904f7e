"""Bytes, times and names as people write them. widgets/src/shared/format.ts writes them alike."""

from collections.abc import Iterable
from decimal import Decimal
from os.path import commonprefix


def rounded(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:.0f}" if value >= 100 else f"{Decimal(f'{value:.3g}'):f}"


def format_bytes(count: float) -> str:
    return _scaled(count, ("B", "kB", "MB", "GB"))


def format_seconds(seconds: float) -> str:
    return _scaled(seconds * 1e6, ("µs", "ms", "s"))


def format_count(count: float) -> str:
    return _scaled(count, ("", "k", "M", "G")).replace(" ", "")


def short_name(name: str, most: int = 40) -> str:
    """A converter names a layer after all that it fused. The first part's end says most."""
    first = name if len(name) <= most else name.partition(";")[0] or name
    return first if len(first) <= most else f"…{first[1 - most :]}"


def short_names(names: Iterable[str], most: int = 40) -> dict[str, str]:
    """Like `short_name`, but names that would come out alike lose their common end instead."""
    alike: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        alike.setdefault(short_name(name, most), []).append(name)
    short = {}
    for text, group in alike.items():
        end = len(commonprefix([name[::-1] for name in group]))  # noqa: RUF071 - these are no paths
        for name in group:
            is_clear = len(group) == 1 or len(name) <= most
            short[name] = text if is_clear else f"…{name[: len(name) - end][2 - most :]}…"
    return short


def _scaled(value: float, units: tuple[str, ...]) -> str:
    if value < 999.5 or len(units) == 1:
        return f"{rounded(value)} {units[0]}"
    return _scaled(value / 1000, units[1:])
