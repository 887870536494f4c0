"""A snapshot with a change laid over it."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from knoten.model.config import Config
from knoten.model.node import OWN_KEY, Head, Link, Node
from knoten.model.short_ids import short_id
from knoten.model.snapshot import (
    ALL,
    Delta,
    Filter,
    Match,
    Restore,
    Rows,
    Snapshot,
    file_order,
    sorted_heads,
    unread_mounts,
)
from knoten.text.values import Value


class PatchedSnapshot(Snapshot):
    """`base` as it would be with these nodes and files changed. None stands for a removal."""

    def __init__(
        self,
        base: Snapshot,
        nodes: Mapping[str, Node | None],
        files: Mapping[str, bytes | None] | None = None,
        config: Config | None = None,
    ) -> None:
        self.base = base
        self.config = config or base.config
        self._paths = {node_id: node.path if node else None for node_id, node in nodes.items()}
        self._changed = {
            node_id: node if node and not node.is_deleted else None
            for node_id, node in nodes.items()
        }
        self._listed = self._changed
        """The changed nodes that belong in its lists. The rest can only be looked up."""
        self._files = files or {}
        self.unreadable = [file for file in base.unreadable if file.path not in self._files]

    @property
    def whole(self) -> Snapshot:
        return self if self.base.whole is self.base else self._whole

    @functools.cached_property
    def _whole(self) -> Snapshot:
        return PatchedSnapshot(self.base.whole, self._changed, self._files)

    @functools.cached_property
    def as_filed(self) -> Snapshot:
        """Its base, if it changes no file and adds nothing, and so only leaves things out."""
        if self._files or self.config is not self.base.config:
            return self
        has_new_nodes = any(self.base.head(node.id) is None for node in self._written)
        return self if has_new_nodes else self.base.as_filed

    @property
    def missing_mounts(self) -> dict[str, str]:
        added = [name for name in self.config.mounts if name not in self.base.config.mounts]
        return unread_mounts(added) | self.base.missing_mounts

    def remarks(self) -> list[str]:
        return self.base.remarks()

    def require(self, name: str) -> Node:
        """The node of this name. For an unchanged one, the base knows best why there is none."""
        node_id = self.identify(name)
        # A name that only the base knows is one that the change took away.
        is_changed = node_id in self._changed if node_id else bool(self.base.candidates(name))
        if is_changed or self.base.whole is self.base:
            return super().require(name)
        return self.base.require(node_id or name)

    def attachment(self, node: Node, name: str) -> str:
        if self.config.mount_of(node.id):
            return self.base.attachment(node, name)
        return super().attachment(node, name)

    def node(self, node_id: str) -> Node | None:
        return self._changed[node_id] if node_id in self._changed else self.base.node(node_id)

    def head(self, node_id: str) -> Head | None:
        if node_id not in self._changed:
            return self.base.head(node_id)
        node = self._changed[node_id]
        return node.head if node else None

    def path(self, node_id: str) -> str | None:
        return self._paths[node_id] if node_id in self._paths else self.base.path(node_id)

    def with_name(self, name: str) -> list[str]:
        from knoten.model.identity import folded, identities

        replaced = self._removed | {node.id for node in self._unmounted}
        found = [node_id for node_id in self.base.with_name(name) if node_id not in replaced]
        if name.strip():
            wanted, entity_types = folded(name), self.config.entity_types
            found += [
                node.id
                for node in self._unmounted
                if node.type in entity_types
                and any(known == wanted for _, known in identities(node))
            ]
        return sorted(found, key=file_order)

    def with_uuid(self, text: str) -> list[str]:
        from knoten.model.identity import as_prefix, identities

        # A node that is softly deleted keeps its file, and so its UUID.
        found = {node_id for node_id in self.base.with_uuid(text) if self.path(node_id)}
        found -= {node.id for node in self._unmounted}
        if self.config.kinds and (prefix := as_prefix(text)):
            found |= {
                node.id
                for node in self._unmounted
                if any(uuid.startswith(prefix) for uuid, _ in identities(node))
            }
        return sorted(found)

    def with_short_id(self, name: str) -> list[str]:
        added = (node.id for node in self._unmounted if short_id(node) == name)
        return sorted(filter(self.head, {*self.base.with_short_id(name), *added}))

    def alias_of(self, name: str) -> str | None:
        if name in self._other_names:
            return self._other_names[name]
        node_id = self.base.alias_of(name)
        return None if node_id in self._changed else node_id

    def namesakes(self, node_id: str) -> list[str]:
        changed = set(self._by_folded_id.get(node_id.casefold(), ())) - {node_id}
        others = changed.union(self.base.namesakes(node_id))
        return sorted(other for other in others if self.path(other))

    def statuses(self, where: Filter = ALL) -> dict[str, str]:
        kept = {
            node_id: status
            for node_id, status in self.base.statuses(where).items()
            if node_id not in self._changed
        }
        return kept | {node.id: node.status for node in self._matching(where)}

    def field_values(self, key: str) -> Iterator[tuple[str, Value]]:
        for node_id, value in self.base.field_values(key):
            if node_id not in self._changed:
                yield node_id, value
        for node in self._matching(Filter(field=key)):
            yield node.id, node.fields[key]

    def own_values(self, *keys: str) -> Iterator[tuple[str, dict[str, Value]]]:
        for node_id, own in self.base.own_values(*keys):
            if node_id not in self._changed:
                yield node_id, own
        for node in self._matching(Filter(field=OWN_KEY)):
            if not node.mapping(OWN_KEY).keys().isdisjoint(keys):
                yield node.id, node.mapping(OWN_KEY)

    def may_lack_attachments(self) -> Collection[str]:
        if None in self._files.values():
            return super().may_lack_attachments()
        suspects = {*self.base.may_lack_attachments(), *self._changed}
        return self.ids(Filter(ids=suspects, field="attachments"))

    def ids(self, where: Filter = ALL) -> list[str]:
        kept = [node_id for node_id in self.base.ids(where) if node_id not in self._changed]
        return sorted([*kept, *(node.id for node in self._matching(where))], key=file_order)

    def count(self, where: Filter = ALL) -> int:
        covered = [
            node_id for node_id in self._changed if where.ids is None or node_id in where.ids
        ]
        hidden = self.base.count(where._replace(ids=covered))
        return self.base.count(where) - hidden + len(self._matching(where))

    def heads(
        self, where: Filter = ALL, *, limit: int | None = None, recent_first: bool = False
    ) -> list[Head]:
        enough = None if limit is None else limit + len(self._changed)
        kept = self.base.heads(where, limit=enough, recent_first=recent_first)
        heads = [head for head in kept if head.id not in self._changed]
        heads += [node.head for node in self._matching(where)]
        return sorted_heads(heads, limit, recent_first)

    def nodes(self, where: Filter = ALL) -> Iterator[Node]:
        kept = (node for node in self.base.nodes(where) if node.id not in self._changed)
        return iter(sorted([*kept, *self._matching(where)], key=lambda node: file_order(node.id)))

    def links(
        self,
        rels: Collection[str] | None = None,
        *,
        sources: Collection[str] | None = None,
        targets: Collection[str] | None = None,
    ) -> list[Link]:
        kept = self.base.links(rels, sources=sources, targets=targets)
        links = [link for link in kept if link.source not in self._changed]
        if targets is not None:
            targets = set(targets)
            if sources is None:
                sources = [source for to in targets for source in self._citers.get(to, ())]
        links += [
            link
            for node in self._matching(Filter(ids=sources))
            for link in node.links
            if (rels is None or link.rel in rels) and (targets is None or link.to in targets)
        ]
        return sorted(links, key=lambda link: link.source)

    def search(self, text: str, weak_limit: int = 0, without: Collection[str] = ()) -> list[Match]:
        """Search the nodes as the base has them: a change's text is found once it is written."""
        matches = self.base.search(text, weak_limit, {*without, *self._removed})
        return [
            match._replace(status=node.status) if (node := self._changed.get(match.id)) else match
            for match in matches
        ]

    def search_titles(self, text: str, limit: int) -> list[str]:
        found = self.base.search_titles(text, limit + len(self._removed))
        return [node_id for node_id in found if node_id not in self._removed][:limit]

    def closest(self, text: str) -> dict[str, float]:
        found = self.base.closest(text)
        return {
            node_id: cosine for node_id, cosine in found.items() if node_id not in self._removed
        }

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        return self.base.matched_words(text, ids)

    def read(self, path: str) -> bytes | None:
        return self._files[path] if path in self._files else self.base.read(path)

    def size(self, path: str) -> int | None:
        if path not in self._files:
            return self.base.size(path)
        data = self._files[path]
        return None if data is None else len(data)

    def stamp(self, path: str) -> str:
        return super().stamp(path) if path in self._files else self.base.stamp(path)

    def recall(self, name: str) -> tuple[Any, Delta] | None:
        earlier = self.base.recall(name) if self.config is self.base.config else None
        if earlier is None:
            return None
        answer, base_delta = earlier
        delta = {node_id: self.base.node(node_id) for node_id in self._changed}
        return answer, delta | base_delta

    def recall_rows(self, name: str, restore: Restore) -> tuple[Rows, set[str] | None] | None:
        earlier = self.base.recall_rows(name, restore) if self.config is self.base.config else None
        if earlier is None:
            return None
        rows, stale = earlier
        return rows, None if stale is None else {*stale, *self._changed}

    @functools.cached_property
    def _written(self) -> list[Node]:
        """The changed nodes, without those that are removed."""
        return [node for node in self._changed.values() if node]

    @functools.cached_property
    def _removed(self) -> set[str]:
        return {node_id for node_id, node in self._changed.items() if node is None}

    @functools.cached_property
    def _unmounted(self) -> list[Node]:
        """The written nodes of this graph. The names of a mount's nodes are left to the mount."""
        return [node for node in self._written if not self.config.mount_of(node.id)]

    @functools.cached_property
    def _other_names(self) -> dict[str, str]:
        return {name: node.id for node in self._written for name in node.other_names}

    @functools.cached_property
    def _by_folded_id(self) -> dict[str, list[str]]:
        ids = defaultdict(list)
        for node_id in self._changed:
            ids[node_id.casefold()].append(node_id)
        return ids

    @functools.cached_property
    def _citers(self) -> dict[str, list[str]]:
        """The sources of the written nodes' links, by target."""
        citers = defaultdict(list)
        for node in self._written:
            for link in node.links:
                citers[link.to].append(link.source)
        return citers

    def _matching(self, where: Filter) -> list[Node]:
        """The changed nodes that belong in a list with this filter."""
        ids = self._listed if where.ids is None else set(where.ids)
        return [node for node in map(self._listed.get, ids) if node and self._passes(node, where)]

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
            and (not where.reopenable or bool(node.says(self.config.words.heading.reopen)))
        )
