"""Some partitions and mounts, read as one graph."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from knoten.errors import NotFound
from knoten.features.mounts.prefixes import (
    prefixed_field,
    prefixed_head,
    prefixed_link,
    prefixed_node,
)
from knoten.model.node import Head, Link, Node
from knoten.model.snapshot import ALL, Filter, Match, Wrapper, file_order
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.text.values import Value

if TYPE_CHECKING:
    from knoten.store.cache.search import SearchIndex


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

    def left_out(self) -> set[str]:
        """The ids of the graph's nodes that were not chosen."""
        return set() if self.only is None else set(self.snapshot.ids()).difference(self.only)


class Union(Wrapper):
    """Its lists hold the nodes of its parts. Any other node can still be looked up by its id."""

    def __init__(self, home: CachedSnapshot, parts: Sequence[Part], name: str | None) -> None:
        """`name` tells its remembered answers apart. With None it is the whole."""
        super().__init__(home)
        self._parts, self._name = parts, name
        self.config = home.wider_config
        self.unreadable = [
            replace(file, path=part.prefix + file.path)
            for part in parts
            for file in part.snapshot.unreadable
        ]

    def candidates(self, name: str) -> list[str]:
        """Of several nodes with one name, those in its parts count, if there are any."""
        found = self.base.candidates(name)
        return (self.ids(Filter(found)) or found) if len(found) > 1 else found

    def require(self, name: str) -> Node:
        node = self.base.require(self.identify(name) or name)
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

    def search(self, text: str, weak_limit: int = 0, without: Collection[str] = ()) -> list[Match]:
        from knoten.store.cache.search import search

        indexes: dict[str, SearchIndex] = {p.prefix: p.snapshot.search_index for p in self._parts}
        left_out = [part.prefix + key for part in self._parts for key in part.left_out()]
        return search(indexes, text, weak_limit, {*without, *left_out})

    def search_titles(self, text: str, limit: int) -> list[str]:
        """The best of each part in turn, since the scores of two graphs do not compare."""
        ranked: list[tuple[int, str]] = []
        for part in self._parts:
            left_out = part.left_out()
            found = part.snapshot.search_titles(text, limit + len(left_out))
            ranked += enumerate(part.prefix + key for key in found if key not in left_out)
        return [key for _, key in sorted(ranked)[:limit]]

    def closest(self, text: str) -> dict[str, float]:
        cosines = [
            (prefix + key, cosine)
            for prefix, each, only in self._parts
            for key, cosine in each.closest(text).items()
            if only is None or key in only
        ]
        return dict(sorted(cosines, key=lambda pair: (-pair[1], pair[0])))

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        matched: dict[str, list[str]] = {key: [] for key in ids}
        for prefix, each, own in self._asked(Filter(ids)):
            found = each.matched_words(text, own.ids or ())
            matched |= {prefix + key: words for key, words in found.items() if words}
        return matched

    def _derive(self, name: str, compute: Callable[[], object]) -> object:
        return self.base.remember(f"{name} in {self._name or '*'}", compute)

    def _asked(self, where: Filter) -> Iterator[tuple[str, CachedSnapshot, Filter]]:
        for part in self._parts:
            if (ids := part.chosen(where.ids)) != []:
                yield part.prefix, part.snapshot, where._replace(ids=ids)
