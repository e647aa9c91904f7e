"""Lets the names in a model's signature stand for its tensors' names."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from armlab.errors import ArgumentError

T = TypeVar("T")


class AliasedDict(dict[str, T]):
    """A dict in which an alias finds the item of the key that it stands for. It lists keys only."""

    def __init__(
        self,
        items: Mapping[str, T] | Iterable[tuple[str, T]] = (),
        aliases: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(items)
        self.aliases = aliases or {}

    def __missing__(self, name: str) -> T:
        if name not in self:
            raise KeyError(name)
        return self[self.aliases[name]]

    def __contains__(self, name: Any) -> bool:
        return super().__contains__(name) or super().__contains__(self.aliases.get(name))

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def with_aliases(items: dict[str, T], aliases: Mapping[str, str]) -> dict[str, T]:
    return AliasedDict(items, aliases) if aliases else items


def resolve_aliases(given: Mapping[str, T], aliases: Mapping[str, str]) -> dict[str, T]:
    """What a user gave by name, with each alias replaced by the name that it stands for."""
    for name in given:
        if aliases.get(name) in given:
            raise ArgumentError(f"{name!r} and {aliases[name]!r} are one tensor; give only one")
    return {aliases.get(name, name): value for name, value in given.items()}
