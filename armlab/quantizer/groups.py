"""Sets of values that must be treated alike."""

from collections.abc import Iterable, Sequence


def connected(values: Iterable[str], links: Iterable[Sequence[str]]) -> list[list[str]]:
    """The groups of `values` that the links join, each in the order of `values`."""
    leaders = {value: value for value in values}

    def leader(value: str) -> str:
        while leaders[value] != value:
            leaders[value] = leaders[leaders[value]]
            value = leaders[value]
        return value

    for link in links:
        for value in link[1:]:
            leaders[leader(value)] = leader(link[0])
    groups: dict[str, list[str]] = {}
    for value in leaders:
        groups.setdefault(leader(value), []).append(value)
    return list(groups.values())
