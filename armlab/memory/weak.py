"""A weak dictionary that runs no Python code when a value dies.

The standard library's does, and Python ignores a Ctrl-C that lands in that code.
"""

import functools
import weakref
from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class WeakValues(Generic[K, V]):
    def __init__(self) -> None:
        self._references: dict[K, weakref.ref[V]] = {}

    def __setitem__(self, key: K, value: V) -> None:
        self._references[key] = weakref.ref(value, functools.partial(self._references.pop, key))

    def get(self, key: K) -> V | None:
        reference = self._references.get(key)
        return reference() if reference else None

    def pop(self, key: K) -> V | None:
        reference = self._references.pop(key, None)
        return reference() if reference else None

    def setdefault(self, key: K, value: V) -> V:
        """Threads that race for one key all get the same value."""
        forget = functools.partial(self._references.pop, key)
        found = self._references.setdefault(key, weakref.ref(value, forget))()
        if found is None:
            self[key] = found = value
        return found

    def values(self) -> list[V]:
        """Those that are alive, oldest first."""
        found = (reference() for reference in self._references.copy().values())
        return [value for value in found if value is not None]
