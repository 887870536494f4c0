"""Who is working on a node, as `knoten take` records it."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.model.node import OWN_KEY
from knoten.text.values import Value, as_text

HELD = (OWN_KEY, "held")


class Hold(NamedTuple):
    """An actor's notice that it is working on a node, until some time."""

    by: str
    until: str
    clone: str = ""
    """Tells apart two agents that go by one name."""

    @classmethod
    def of(cls, records: Value) -> Hold | None:
        """The hold in the value of a node's `knoten` key, if there is one."""
        entry = records.get(HELD[1]) if isinstance(records, dict) else None
        if not isinstance(entry, dict):
            return None
        return cls(*(as_text(entry.get(key)) for key in cls._fields))

    def lasts_at(self, time: datetime) -> bool:
        from knoten.model.validity import instant

        try:
            return time.astimezone() < instant(self.until)
        except InvalidInput:
            return False
