"""What knoten records in a node about amendments and holds."""

from __future__ import annotations

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.model.node import OWN_KEY, Node
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_missing, same

ALIASES = (OWN_KEY, "aliases")
AMENDED = (OWN_KEY, "amended")
HELD = (OWN_KEY, "held")


class Hold(NamedTuple):
    by: str
    until: str
    clone: str = ""
    """Tells apart two agents that go by one name."""

    @classmethod
    def of(cls, records: Value) -> Hold | None:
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


def amendments(node: Node) -> list[dict[str, Value]]:
    """Each has `was`, `reason`, and one of `result`, `section` and `title` to say what it is of."""
    entries = node.mapping(OWN_KEY).get(AMENDED[1])
    return [e for e in entries if isinstance(e, dict)] if isinstance(entries, list) else []


def describe_amendment(entry: dict[str, Value], limit: int | None) -> str:
    what = as_text(entry.get("result") or entry.get("section")) or "the title"
    was = one_line(as_text(entry.get("was")), limit)
    return f"{what} was '{was}' until {as_text(entry.get('date'))}: {as_text(entry.get('reason'))}"


def entries_beyond(node: Node, other: Node | None) -> list[dict[str, Value]]:
    """The amendments that `node` has and `other` lacks."""
    known: dict[tuple[str, ...], list[Value]] = defaultdict(list)
    for entry in amendments(other) if other else ():
        known[_texts(entry)].append(entry)
    return [e for e in amendments(node) if not any(same(e, old) for old in known[_texts(e)])]


def _texts(entry: dict[str, Value]) -> tuple[str, ...]:
    """A key that equal entries share, so that not every pair of entries is compared."""
    return tuple(sorted(value for value in entry.values() if isinstance(value, str)))


def replaced_results(old: Node, new: Node) -> list[str]:
    """The results that were changed or removed. Filling in a missing one is neither."""
    return [key for key, value in old.results.items() if not _kept(value, new.results.get(key))]


def rewritten_results(old: Node, new: Node) -> list[str]:
    """Those that no amendment accounts for, and those whose amendment was struck out."""
    fresh = defaultdict(list)
    for entry in entries_beyond(new, old):
        if isinstance(name := entry.get("result"), str) and not is_missing(entry.get("reason")):
            fresh[name].append(entry)
    rewritten = []
    for name in replaced_results(old, new):
        value = old.results[name]
        for entry in fresh[name]:
            value = entry.get("now") if _kept(value, entry.get("was")) else value
        if not _kept(value, new.results.get(name)):
            rewritten.append(name)
    struck = (as_text(entry["result"]) for entry in entries_beyond(old, new) if "result" in entry)
    return list(dict.fromkeys([*rewritten, *struck]))


def _kept(old: Value, new: Value) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_kept(value, new.get(name)) for name, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return (len(old) == len(new) and all(map(_kept, old, new))) or is_missing(old)
    return is_missing(old) or same(old, new)
