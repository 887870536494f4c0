"""Some partitions and mounts, read as one graph."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from knoten.errors import NotFound
from knoten.model.mounted import prefixed_field, prefixed_head, prefixed_link, prefixed_node
from knoten.model.node import Head, Link, Node
from knoten.model.snapshot import ALL, Filter, Match, Snapshot, file_order
from knoten.store.cached import CachedSnapshot
from knoten.text.values import Value

if TYPE_CHECKING:
    from knoten.store.search import SearchIndex


class Part(NamedTuple):
    prefix: str
    snapshot: CachedSnapshot
    only: Collection[str] | None = None
    """The ids of the chosen partitions, unless all are chosen."""

    def own(self, ids: Collection[str] | None) -> list[str] | None:
        """Those that could be this graph's, as it spells them."""
        if ids is None or not self.prefix:
            return None if ids is None else list(ids)
        return [key[len(self.prefix) :] for key in ids if key.startswith(self.prefix)]

    def chosen(self, ids: Collection[str] | None) -> Collection[str] | None:
        if (own := self.own(ids)) is None or self.only is None:
            return self.only if own is None else own
        return [key for key in own if key in self.only]


class Union(Snapshot):
    """Its lists hold the nodes of its parts. Any other node can still be looked up by its id."""

    def __init__(self, home: CachedSnapshot, parts: Sequence[Part], name: str | None) -> None:
        """`name` tells its remembered answers apart. With None it is the whole."""
        super().__init__()
        self._home, self._parts, self._name = home, parts, name
        self.config = home.wider_config
        self.unreadable = [
            replace(file, path=part.prefix + file.path)
            for part in parts
            for file in part.snapshot.unreadable
        ]

    @property
    def whole(self) -> Snapshot:
        return self._home.whole

    @property
    def missing_mounts(self) -> dict[str, str]:
        return self._home.missing_mounts

    def node(self, node_id: str) -> Node | None:
        return self._home.node(node_id)

    def head(self, node_id: str) -> Head | None:
        return self._home.head(node_id)

    def path(self, node_id: str) -> str | None:
        return self._home.path(node_id)

    def alias_of(self, name: str) -> str | None:
        return self._home.alias_of(name)

    def namesakes(self, node_id: str) -> list[str]:
        return self._home.namesakes(node_id)

    def identify(self, name: str) -> str | None:
        return self._home.identify(name)

    def attachment(self, node: Node, name: str) -> str:
        return self._home.attachment(node, name)

    def read(self, path: str) -> bytes | None:
        return self._home.read(path)

    def size(self, path: str) -> int | None:
        return self._home.size(path)

    def remarks(self) -> list[str]:
        return self._home.remarks()

    def require(self, name: str) -> Node:
        node = self._home.require(name)
        if not self.count(Filter([node.id])):
            raise NotFound(
                f"'{node.id}' is not in {self._name}", hint="Widen --in, or leave it out."
            )
        return node

    def ids(self, where: Filter = ALL) -> list[str]:
        found = (prefix + key for prefix, each, own in self._asked(where) for key in each.ids(own))
        return sorted(found, key=file_order)

    def count(self, where: Filter = ALL) -> int:
        return sum(each.count(own) for _, each, own in self._asked(where))

    def statuses(self, where: Filter = ALL) -> dict[str, str]:
        return {
            prefix + key: status
            for prefix, each, own in self._asked(where)
            for key, status in each.statuses(own).items()
        }

    def reopen_conditions(self, where: Filter) -> dict[str, str]:
        return {
            prefix + key: text
            for prefix, each, own in self._asked(where)
            for key, text in each.reopen_conditions(own).items()
        }

    def heads(
        self, where: Filter = ALL, *, limit: int | None = None, recent_first: bool = False
    ) -> list[Head]:
        heads = [
            prefixed_head(head, prefix)
            for prefix, each, own in self._asked(where)
            for head in each.heads(own, limit=limit, recent_first=recent_first)
        ]
        heads.sort(key=lambda head: file_order(head.id))
        if recent_first:
            heads.sort(key=lambda head: head.moved, reverse=True)
        return heads[:limit]

    def nodes(self, where: Filter = ALL) -> Iterator[Node]:
        each_part = (
            map(prefixed_node, each.nodes(own), itertools.repeat(prefix))
            for prefix, each, own in self._asked(where)
        )
        return iter(heapq.merge(*each_part, key=lambda node: file_order(node.id)))

    def field_values(self, key: str) -> Iterator[tuple[str, Value]]:
        for prefix, each, only in self._parts:
            for node_id, value in each.field_values(key):
                if only is None or node_id in only:
                    yield prefix + node_id, prefixed_field(key, value, prefix) if prefix else value

    def links(
        self,
        rels: Collection[str] | None = None,
        *,
        sources: Collection[str] | None = None,
        targets: Collection[str] | None = None,
    ) -> list[Link]:
        found: list[Link] = []
        for part in self._parts:
            starts, ends = part.own(sources), part.own(targets)
            if starts != [] and ends != []:
                links = part.snapshot.links(rels, sources=starts, targets=ends)
                links = links if part.only is None else [k for k in links if k.source in part.only]
                found += [prefixed_link(k, part.prefix) for k in links] if part.prefix else links
        return sorted(found, key=lambda link: link.source)

    def search(self, text: str, weak_limit: int = 0) -> list[Match]:
        from knoten.store.search import search

        indexes: dict[str, SearchIndex] = {p.prefix: p.snapshot.search_index for p in self._parts}
        matches = search(indexes, text, weak_limit)
        if any(part.only is not None for part in self._parts):
            chosen = set(self.ids(Filter([match.id for match in matches])))
            return [match for match in matches if match.id in chosen]
        return matches

    def search_titles(self, text: str, limit: int) -> list[str]:
        return self._home.search_titles(text, limit)

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        matched: dict[str, list[str]] = {key: [] for key in ids}
        for prefix, each, own in self._asked(Filter(ids)):
            found = each.matched_words(text, own.ids or ())
            matched |= {prefix + key: words for key, words in found.items() if words}
        return matched

    def _derive(self, name: str, compute: Callable[[], object]) -> object:
        return self._home.remember(f"{name} in {self._name or '*'}", compute)

    def _asked(self, where: Filter) -> Iterator[tuple[str, CachedSnapshot, Filter]]:
        for part in self._parts:
            if (ids := part.chosen(where.ids)) != []:
                yield part.prefix, part.snapshot, where._replace(ids=ids)
