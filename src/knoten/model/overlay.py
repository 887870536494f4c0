"""A snapshot with a change laid over it."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from knoten.model.config import Config
from knoten.model.node import Head, Link, Node
from knoten.model.snapshot import ALL, Delta, Filter, Match, Snapshot, Wrapper, file_order
from knoten.model.vocabulary import ENTITY
from knoten.text.values import Value


class Overlay(Wrapper):
    """`base` as it would be with these nodes and files. None stands for a removal."""

    def __init__(
        self,
        base: Snapshot,
        nodes: Mapping[str, Node | None],
        files: Mapping[str, bytes | None] | None = None,
        config: Config | None = None,
    ) -> None:
        super().__init__(base)
        self.config = config or base.config
        self._paths = {node_id: node.path if node else None for node_id, node in nodes.items()}
        self._nodes = {key: None if not n or n.is_deleted else n for key, n in nodes.items()}
        self._listed = self._nodes
        """Those of the laid nodes that belong in its lists. The rest can only be looked up."""
        self._files = files or {}
        self.unreadable = [file for file in base.unreadable if file.path not in self._files]

    @property
    def delta(self) -> Delta:
        return {node_id: self.base.node(node_id) for node_id in self._nodes}

    @property
    def whole(self) -> Snapshot:
        return self if self.base.whole is self.base else self._whole

    @functools.cached_property
    def _whole(self) -> Snapshot:
        return Overlay(self.base.whole, self._nodes, self._files)

    @property
    def missing_mounts(self) -> dict[str, str]:
        added = [name for name in self.config.mounts if name not in self.base.config.mounts]
        unread = dict.fromkeys(added, "it is not read here")
        return unread | self.base.missing_mounts

    def require(self, name: str) -> Node:
        """The base knows best why one of its nodes cannot be had."""
        node_id = self.identify(name)
        is_laid = node_id in self._nodes if node_id else bool(self.base.candidates(name))
        if is_laid or self.base.whole is self.base:
            return super().require(name)
        return self.base.require(node_id or name)

    def attachment(self, node: Node, name: str) -> str:
        if self.config.mount_of(node.id):
            return self.base.attachment(node, name)
        return Snapshot.attachment(self, node, name)

    def node(self, node_id: str) -> Node | None:
        return self._nodes[node_id] if node_id in self._nodes else self.base.node(node_id)

    def head(self, node_id: str) -> Head | None:
        if node_id not in self._nodes:
            return self.base.head(node_id)
        node = self._nodes[node_id]
        return node.head if node else None

    def path(self, node_id: str) -> str | None:
        return self._paths[node_id] if node_id in self._paths else self.base.path(node_id)

    def with_name(self, name: str) -> list[str]:
        from knoten.model.identity import folded, identities

        entities = [kind.type for kind in self.config.kinds.values() if kind.substrate == ENTITY]
        laid = [
            node.id
            for node in self._unmounted
            if node.type in entities and name.strip()
            if any(known == folded(name) for _, known in identities(node))
        ]
        replaced = self._removed | {node.id for node in self._unmounted}
        kept = [key for key in self.base.with_name(name) if key not in replaced]
        return sorted([*kept, *laid], key=file_order)

    def with_uuid(self, text: str) -> list[str]:
        from knoten.model.identity import as_prefix, identities

        # A node that is softly deleted keeps its file, and so its UUID.
        found = {key for key in self.base.with_uuid(text) if self.path(key)}
        found -= {node.id for node in self._unmounted}
        if self.config.kinds and (prefix := as_prefix(text)):
            found |= {
                n.id
                for n in self._unmounted
                if any(key.startswith(prefix) for key, _ in identities(n))
            }
        return sorted(found)

    def alias_of(self, name: str) -> str | None:
        if name in self._other_names:
            return self._other_names[name]
        node_id = self.base.alias_of(name)
        return None if node_id in self._nodes else node_id

    @functools.cached_property
    def _unmounted(self) -> list[Node]:
        """The laid nodes of this graph. A mount's nodes are named by the mount."""
        return [n for n in self._nodes.values() if n and not self.config.mount_of(n.id)]

    @functools.cached_property
    def _other_names(self) -> dict[str, str]:
        return {name: node.id for node in self._nodes.values() if node for name in node.other_names}

    @functools.cached_property
    def _by_folded_id(self) -> dict[str, list[str]]:
        ids = defaultdict(list)
        for node_id in self._nodes:
            ids[node_id.casefold()].append(node_id)
        return ids

    @functools.cached_property
    def _citers(self) -> dict[str, list[str]]:
        citers = defaultdict(list)
        for link in (link for node in self._nodes.values() if node for link in node.links):
            citers[link.to].append(link.source)
        return citers

    def statuses(self, where: Filter = ALL) -> dict[str, str]:
        kept = {
            key: word for key, word in self.base.statuses(where).items() if key not in self._nodes
        }
        return kept | {node.id: node.status for node in self._own(where)}

    def field_values(self, key: str) -> Iterator[tuple[str, Value]]:
        yield from (pair for pair in self.base.field_values(key) if pair[0] not in self._nodes)
        yield from ((node.id, node.fields[key]) for node in self._own(Filter(field=key)))

    def namesakes(self, node_id: str) -> list[str]:
        laid = set(self._by_folded_id.get(node_id.casefold(), ())) - {node_id}
        return sorted(other for other in {*laid, *self.base.namesakes(node_id)} if self.path(other))

    def ids(self, where: Filter = ALL) -> list[str]:
        kept = [node_id for node_id in self.base.ids(where) if node_id not in self._nodes]
        return sorted([*kept, *(node.id for node in self._own(where))], key=file_order)

    def count(self, where: Filter = ALL) -> int:
        covered = [key for key in self._nodes if where.ids is None or key in where.ids]
        hidden = self.base.count(where._replace(ids=covered))
        return self.base.count(where) - hidden + len(self._own(where))

    def heads(
        self, where: Filter = ALL, *, limit: int | None = None, recent_first: bool = False
    ) -> list[Head]:
        enough = None if limit is None else limit + len(self._nodes)
        kept = self.base.heads(where, limit=enough, recent_first=recent_first)
        heads = [head for head in kept if head.id not in self._nodes]
        heads += [node.head for node in self._own(where)]
        heads.sort(key=lambda head: file_order(head.id))
        if recent_first:
            heads.sort(key=lambda head: head.moved, reverse=True)
        return heads[:limit]

    def nodes(self, where: Filter = ALL) -> Iterator[Node]:
        kept = (node for node in self.base.nodes(where) if node.id not in self._nodes)
        return iter(sorted([*kept, *self._own(where)], key=lambda node: file_order(node.id)))

    def links(
        self,
        rels: Collection[str] | None = None,
        *,
        sources: Collection[str] | None = None,
        targets: Collection[str] | None = None,
    ) -> list[Link]:
        kept = self.base.links(rels, sources=sources, targets=targets)
        links = [link for link in kept if link.source not in self._nodes]
        if targets is not None:
            targets = set(targets)
            if sources is None:
                sources = [source for to in targets for source in self._citers.get(to, ())]
        links += [
            link
            for node in self._own(Filter(ids=sources))
            for link in node.links
            if (rels is None or link.rel in rels) and (targets is None or link.to in targets)
        ]
        return sorted(links, key=lambda link: link.source)

    def search(self, text: str, weak_limit: int = 0, without: Collection[str] = ()) -> list[Match]:
        """Searches the nodes as the base has them: a change is looked up once it has landed."""
        matches = self.base.search(text, weak_limit, {*without, *self._removed})
        return [
            match._replace(status=node.status) if (node := self._nodes.get(match.id)) else match
            for match in matches
        ]

    def search_titles(self, text: str, limit: int) -> list[str]:
        found = self.base.search_titles(text, limit + len(self._removed))
        return [key for key in found if key not in self._removed][:limit]

    def closest(self, text: str) -> dict[str, float]:
        found = self.base.closest(text)
        return {key: cosine for key, cosine in found.items() if key not in self._removed}

    @functools.cached_property
    def _removed(self) -> set[str]:
        return {key for key, node in self._nodes.items() if node is None}

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        return self.base.matched_words(text, ids)

    def read(self, path: str) -> bytes | None:
        return self._files[path] if path in self._files else self.base.read(path)

    def size(self, path: str) -> int | None:
        if path not in self._files:
            return self.base.size(path)
        data = self._files[path]
        return None if data is None else len(data)

    def recall(self, name: str) -> tuple[Any, Delta] | None:
        earlier = self.base.recall(name) if self.config is self.base.config else None
        return (earlier[0], self.delta | earlier[1]) if earlier else None

    def _own(self, where: Filter) -> list[Node]:
        nodes = map(self._listed.get, self._listed if where.ids is None else set(where.ids))
        return [node for node in nodes if node and self._passes(node, where)]

    def _passes(self, node: Node, where: Filter) -> bool:
        moved = node.head.moved
        return (
            (where.types is None or node.type in where.types)
            and (where.statuses is None or node.status in where.statuses)
            and node.status != where.except_status
            and (where.tags is None or any(tag in where.tags for tag in node.tags))
            and (where.since is None or moved >= where.since)
            and (where.until is None or "" < moved[: len(where.until)] <= where.until)
            and (where.field is None or where.field in node.fields)
            and not (where.reopenable and not node.says(self.config.words.heading.reopen))
        )
