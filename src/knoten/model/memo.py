"""Memoising values on an object, in memory and for as long as that object lasts."""

import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Kept = TypeVar("Kept")


class HasMemos:
    """An object on which other code can memoise values that its class knows nothing of.

    For a value that the class itself defines, `functools.cached_property` is the plainer way.
    """

    def keep(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """The value that is kept under `key`. The first call gets it from `make`."""
        if key not in self._kept:
            self._kept.setdefault(key, make())  # two threads of a server must end with one object
        value: Kept = self._kept[key]
        return value

    def kept(self, make: Callable[[], Kept]) -> Kept:
        """The one instance of the class `make` that belongs to this object."""
        return self.keep(make, make)

    @functools.cached_property
    def _kept(self) -> dict[Hashable, Any]:
        return {}
