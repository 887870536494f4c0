"""Mappings as lists of `KEY=VALUE`, which is how the MCP tools describe them.

Strict clients refuse the schema of an object whose keys are not known in advance.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from knoten.console.flags import Pairs, grouped
from knoten.daily.writing.content_flags import typed_results
from knoten.engine.json_schema import Schema
from knoten.errors import InvalidInput


class PairList(NamedTuple):
    """An argument that may be given as such a list."""

    form: str
    read: Callable[[Pairs], object] | None
    """Makes the operation's argument of the pairs. None if it takes the list as it is."""

    @property
    def schema(self) -> Schema:
        return {"type": "array", "items": {"type": "string"}, "description": f"Each is {self.form}"}


PAIR_LISTS = {
    "where": PairList("like cause=x or loss<0.5", None),
    "sections": PairList("HEADING=TEXT", grouped),
    "links": PairList("RELATION=ID", list),
    "unlink": PairList("RELATION=ID", list),
    "results": PairList("NAME=VALUE", typed_results),
    "fields": PairList("KEY=VALUE", dict),
    "despite": PairList("ID=REASON", dict),
}


def with_pairs_read(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments as the operation takes them. One that is in another form stays as it is."""
    return {name: _read(name, value) for name, value in arguments.items()}


def _read(name: str, value: object) -> object:
    kind = PAIR_LISTS.get(name)
    if kind and kind.read and isinstance(value, list) and all(isinstance(v, str) for v in value):
        return kind.read(tuple(_pair(name, kind, item) for item in value))
    return value


def _pair(name: str, kind: PairList, item: str) -> tuple[str, str]:
    key, equals, text = item.partition("=")
    if not (equals and key.strip()):
        raise InvalidInput(f"each item of '{name}' must be {kind.form}, and not {item!r}")
    return key.strip(), text
