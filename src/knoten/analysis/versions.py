"""Pairs the nodes of an earlier state with those of a later one, and finds where they differ."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from knoten.model.node import Link, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import Value, same

Key = TypeVar("Key")


class Versions(NamedTuple):
    """One node before and after. None means that it was not there."""

    old: Node | None
    new: Node | None


def versions_between(before: Snapshot, after: Snapshot, changed: Collection[str]) -> list[Versions]:
    """The earlier and the later version of each changed node.

    A file that cannot be read on either side is left out, and is not taken for absent.
    """
    olds = {node.id: node for node in before.nodes(Filter(ids=changed))}
    news = {node.id: node for node in after.nodes(Filter(ids=changed))}
    readable = {
        key
        for key in changed
        if (key in olds or not before.is_unreadable(key))
        and (key in news or not after.is_unreadable(key))
    }
    return paired(
        [old for old in olds.values() if old.id in readable],
        [new for new in news.values() if new.id in readable],
    )


def paired(olds: Iterable[Node], news: Iterable[Node]) -> list[Versions]:
    """Pair nodes by id, else by a former id, else by content: a file may be renamed by hand."""
    earlier, later = {old.id: old for old in olds}, {new.id: new for new in news}
    by_alias = {name: new for new in later.values() for name in new.other_names}
    by_content = {_content(new): new for new in later.values() if new.id not in earlier}
    pairs = [
        Versions(old, later.get(key) or by_alias.get(key) or by_content.pop(_content(old), None))
        for key, old in earlier.items()
    ]
    continued = {new.id for _, new in pairs if new}
    return [*pairs, *(Versions(None, new) for key, new in later.items() if key not in continued)]


def renames(pairs: Iterable[Versions]) -> dict[str, str]:
    """Each earlier id that changed, with the later one."""
    return {old.id: new.id for old, new in pairs if old and new and old.id != new.id}


def merges(pairs: Collection[Versions]) -> dict[str, str]:
    """Those renames that lead to a node which was there already."""
    stayed = {new.id for old, new in pairs if old and new and old.id == new.id}
    return {old: new for old, new in renames(pairs).items() if new in stayed}


def changed_keys(one: Mapping[Key, Value], other: Mapping[Key, Value]) -> list[Key]:
    """The keys whose values differ, with those of `one` first. An absent key counts as null."""
    return [key for key in {**one, **other} if not same(one.get(key), other.get(key))]


def links_as_written(node: Node) -> Iterator[tuple[Link, dict[str, Value]]]:
    """Each link of a node, with its whole entry in the frontmatter."""
    for link, entry in zip(node.links, node.listed("links"), strict=True):
        assert isinstance(entry, dict)
        yield link, entry


def _content(node: Node) -> tuple[str, str, str]:
    return node.type, node.status, node.body.strip()
