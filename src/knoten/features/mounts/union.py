"""Some partitions and mounts, read as one graph."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from knoten.errors import NotFound
from knoten.features.mounts.prefixes import (
    prefixed_field,
    prefixed_head,
    prefixed_link,
    prefixed_node,
)
from knoten.model.node import Head, Link, Node
from knoten.model.snapshot import ALL, Answer, Filter, Match, Snapshot, file_order, sorted_heads
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.text.values import Value


class Part(NamedTuple):
    """One graph in a union: the home graph, whose prefix is empty, or a mount."""

    prefix: str
    snapshot: CachedSnapshot
    only: Collection[str] | None = None
    """The ids of the chosen partitions, unless all are chosen."""

    def unprefixed(self, ids: Collection[str] | None) -> list[str] | None:
        """Those of the ids that could be this graph's, as it spells them. None means all."""
        if ids is None:
            return None
        if not self.prefix:
            return list(ids)
        return [node_id[len(self.prefix) :] for node_id in ids if node_id.startswith(self.prefix)]

    def chosen(self, ids: Collection[str] | None) -> Collection[str] | None:
        """Like `unprefixed`, but within the chosen partitions."""
        own = self.unprefixed(ids)
        if own is None:
            return self.only
        if self.only is None:
            return own
        return [node_id for node_id in own if node_id in self.only]

    def links(
        self,
        rels: Collection[str] | None,
        sources: Collection[str] | None,
        targets: Collection[str] | None,
    ) -> list[Link]:
        """The links that start at its chosen nodes. Ids go in and come out with the prefix."""
        sources, targets = self.unprefixed(sources), self.unprefixed(targets)
        if sources == [] or targets == []:
            return []
        links = self.snapshot.links(rels, sources=sources, targets=targets)
        if self.only is not None:
            links = [link for link in links if link.source in self.only]
        if self.prefix:
            links = [prefixed_link(link, self.prefix) for link in links]
        return links

    def left_out(self) -> set[str]:
        """The ids of the graph's nodes that were not chosen."""
        return set() if self.only is None else set(self.snapshot.ids()).difference(self.only)


class Union(Snapshot):
    """A snapshot whose lists hold the nodes of its parts.

    Its lookups are those of the home graph, so any other node can still be found by its id.
    """

    def __init__(self, home: CachedSnapshot, parts: Sequence[Part], name: str | None) -> None:
        """`name` says which parts these are, in messages and in the cache. None means all."""
        self._home, self._parts, self._name = home, parts, name
        self.config = home.config_with_mounts
        self.unreadable = [
            replace(file, path=part.prefix + file.path)
            for part in parts
            for file in part.snapshot.unreadable
        ]

    def candidates(self, name: str) -> list[str]:
        """The ids that a name could mean. Of several, those in its parts count, if any are."""
        found = self._home.candidates(name)
        if len(found) > 1:
            return self.ids(Filter(ids=found)) or found
        return found

    def require(self, name: str) -> Node:
        node = self._home.require(self.identify(name) or name)
        if not self.count(Filter(ids=[node.id])):
            raise NotFound(
                f"'{node.id}' is not in {self._name}", hint="Widen --in, or leave it out."
            )
        return node

    # Lists, gathered from the parts.

    def ids(self, where: Filter = ALL) -> list[str]:
        found = (
            prefix + node_id
            for prefix, graph, narrowed in self._split(where)
            for node_id in graph.ids(narrowed)
        )
        return sorted(found, key=file_order)

    def count(self, where: Filter = ALL) -> int:
        return sum(graph.count(narrowed) for _, graph, narrowed in self._split(where))

    def statuses(self, where: Filter = ALL) -> dict[str, str]:
        return self._gather(where, lambda graph, narrowed: graph.statuses(narrowed))

    def reopen_conditions(self, where: Filter) -> dict[str, str]:
        return self._gather(where, lambda graph, narrowed: graph.reopen_conditions(narrowed))

    def heads(
        self, where: Filter = ALL, *, limit: int | None = None, recent_first: bool = False
    ) -> list[Head]:
        heads = [
            prefixed_head(head, prefix)
            for prefix, graph, narrowed in self._split(where)
            for head in graph.heads(narrowed, limit=limit, recent_first=recent_first)
        ]
        return sorted_heads(heads, limit, recent_first)

    def nodes(self, where: Filter = ALL) -> Iterator[Node]:
        by_part = (
            map(prefixed_node, graph.nodes(narrowed), itertools.repeat(prefix))
            for prefix, graph, narrowed in self._split(where)
        )
        return iter(heapq.merge(*by_part, key=lambda node: file_order(node.id)))

    def field_values(self, key: str) -> Iterator[tuple[str, Value]]:
        for prefix, graph, only in self._parts:
            for node_id, value in graph.field_values(key):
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
            found += part.links(rels, sources, targets)
        return sorted(found, key=lambda link: link.source)

    def search(self, text: str, weak_limit: int = 0, without: Collection[str] = ()) -> list[Match]:
        from knoten.store.cache.search import search

        indexes = {part.prefix: part.snapshot.search_index for part in self._parts}
        left_out = [part.prefix + node_id for part in self._parts for node_id in part.left_out()]
        return search(indexes, text, weak_limit, {*without, *left_out})

    def search_titles(self, text: str, limit: int) -> list[str]:
        """The best of each part in turn, since the scores of two graphs do not compare."""
        ranked: list[tuple[int, str]] = []
        for part in self._parts:
            left_out = part.left_out()
            found = part.snapshot.search_titles(text, limit + len(left_out))
            chosen = [part.prefix + node_id for node_id in found if node_id not in left_out]
            ranked += enumerate(chosen)
        return [node_id for _, node_id in sorted(ranked)[:limit]]

    def closest(self, text: str) -> dict[str, float]:
        cosines = [
            (prefix + node_id, cosine)
            for prefix, graph, only in self._parts
            for node_id, cosine in graph.closest(text).items()
            if only is None or node_id in only
        ]
        return dict(sorted(cosines, key=lambda pair: (-pair[1], pair[0])))

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        def in_graph(graph: Snapshot, narrowed: Filter) -> dict[str, list[str]]:
            matched = graph.matched_words(text, narrowed.ids or ())
            return {node_id: words for node_id, words in matched.items() if words}

        found = self._gather(Filter(ids=ids), in_graph)
        return {node_id: found.get(node_id, []) for node_id in ids}

    def _split(self, where: Filter) -> Iterator[tuple[str, CachedSnapshot, Filter]]:
        """Each part that a filter can match: its prefix, its graph, and the filter to give it."""
        for part in self._parts:
            ids = part.chosen(where.ids)
            if ids != []:
                yield part.prefix, part.snapshot, where._replace(ids=ids)

    def _gather(
        self, where: Filter, ask: Callable[[Snapshot, Filter], dict[str, Answer]]
    ) -> dict[str, Answer]:
        """Ask each part for values by id, and join them under the prefixed ids."""
        return {
            prefix + node_id: value
            for prefix, graph, narrowed in self._split(where)
            for node_id, value in ask(graph, narrowed).items()
        }

    # All else is the home graph's.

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

    def with_uuid(self, text: str) -> list[str]:
        return self._home.with_uuid(text)

    def with_name(self, name: str) -> list[str]:
        return self._home.with_name(name)

    def with_short_id(self, name: str) -> list[str]:
        return self._home.with_short_id(name)

    def namesakes(self, node_id: str) -> list[str]:
        return self._home.namesakes(node_id)

    def attachment(self, node: Node, name: str) -> str:
        return self._home.attachment(node, name)

    def read(self, path: str) -> bytes | None:
        return self._home.read(path)

    def size(self, path: str) -> int | None:
        return self._home.size(path)

    def remarks(self) -> list[str]:
        return self._home.remarks()

    def remember_while(self, name: str, state: str, compute: Callable[[], Answer]) -> Answer:
        return self._home.remember_while(f"{name} in {self._name or '*'}", state, compute)

    def _load_or_compute(self, name: str, compute: Callable[[], Answer]) -> Answer:
        return self._home.remember(f"{name} in {self._name or '*'}", compute)
