"""A place for a feature's own state on an object of the core."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

Kept = TypeVar("Kept")


class Keeper:
    """Lets a feature keep an object of its own for as long as this one lasts."""

    def kept(self, make: Callable[[], Kept]) -> Kept:
        """The object that `make` made at the first such call. Usually `make` is its class."""
        if make not in self._kept:
            self._kept.setdefault(make, make())  # two threads of a server must end with one object
        kept: Kept = self._kept[make]
        return kept

    @functools.cached_property
    def _kept(self) -> dict[object, Any]:
        return {}
