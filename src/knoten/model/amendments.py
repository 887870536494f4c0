"""Corrections of a slip, which a node keeps beside what they replaced."""

from __future__ import annotations

from collections import defaultdict

from knoten.model.node import OWN_KEY, Node
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_missing, same

AMENDED = (OWN_KEY, "amended")


def amendments(node: Node) -> list[dict[str, Value]]:
    """The recorded corrections to a node.

    Each has `was`, `reason`, and one of `result`, `section`, `field` and `title` to say what it
    is of.
    """
    return node.own_entries(AMENDED[1])


def describe_amendment(entry: dict[str, Value], limit: int | None) -> str:
    what = as_text(entry.get("result") or entry.get("section") or entry.get("field")) or "the title"
    was = one_line(as_text(entry.get("was")), limit)
    return f"{what} was '{was}' until {as_text(entry.get('date'))}: {as_text(entry.get('reason'))}"


def amended_status(node: Node) -> str | None:
    """The status that an amendment last gave a node, if one did."""
    entries = [entry for entry in amendments(node) if entry.get("field") == "status"]
    return as_text(entries[-1].get("now")) if entries else None


def explains_status(old: Node, new: Node) -> bool:
    """Whether a new amendment, with a reason, accounts for the status that a node has now."""
    return amended_status(new) == new.status and any(
        entry.get("field") == "status" and not is_missing(entry.get("reason"))
        for entry in amendments_missing_from(new, old)
    )


def amendments_missing_from(node: Node, other: Node | None) -> list[dict[str, Value]]:
    """The amendments that `node` has and `other` lacks."""
    known: dict[tuple[str, ...], list[Value]] = defaultdict(list)
    if other:
        for entry in amendments(other):
            known[_bucket_key(entry)].append(entry)
    return [
        entry
        for entry in amendments(node)
        if not any(same(entry, old) for old in known[_bucket_key(entry)])
    ]


def _bucket_key(entry: dict[str, Value]) -> tuple[str, ...]:
    """A key that equal entries share, so that not every pair of entries is compared."""
    return tuple(sorted(value for value in entry.values() if isinstance(value, str)))


def replaced_results(old: Node, new: Node) -> list[str]:
    """The results that were changed or removed. Filling in a missing one is neither."""
    return [
        key for key, value in old.results.items() if not _is_preserved(value, new.results.get(key))
    ]


def rewritten_results(old: Node, new: Node) -> list[str]:
    """The results replaced with no amendment to account for it, or whose amendment is gone."""
    added = defaultdict(list)
    for entry in amendments_missing_from(new, old):
        name = entry.get("result")
        if isinstance(name, str) and not is_missing(entry.get("reason")):
            added[name].append(entry)
    unexplained = [
        name
        for name in replaced_results(old, new)
        if not _is_preserved(_amended(old.results[name], added[name]), new.results.get(name))
    ]
    struck = [
        as_text(entry["result"]) for entry in amendments_missing_from(old, new) if "result" in entry
    ]
    return list(dict.fromkeys([*unexplained, *struck]))


def _amended(value: Value, entries: list[dict[str, Value]]) -> Value:
    """A result after each of these amendments that starts from the value that it then had."""
    for entry in entries:
        if _is_preserved(value, entry.get("was")):
            value = entry.get("now")
    return value


def _is_preserved(old: Value, new: Value) -> bool:
    """Whether `new` says all that `old` did. It may fill in what was missing."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_is_preserved(value, new.get(name)) for name, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return (len(old) == len(new) and all(map(_is_preserved, old, new))) or is_missing(old)
    return is_missing(old) or same(old, new)
