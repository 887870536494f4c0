"""Other graphs and bundles, attached read-only. Their views lie in the mounting graph's cache."""

from __future__ import annotations

import copy
import functools
import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

from knoten.errors import NotFound
from knoten.features.mounts.prefixes import (
    prefixed_head,
    prefixed_ids,
    prefixed_node,
    prefixed_path,
)
from knoten.features.mounts.union import Part, Union
from knoten.model.config import Config
from knoten.model.node import Head, Node
from knoten.model.snapshot import Snapshot, Unreadable
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.cache.view import View
from knoten.store.source import Source

if TYPE_CHECKING:
    pass

Found = TypeVar("Found")


class Mounting(CachedSnapshot):
    """A graph with mounts. Its lists hold its own nodes, and `NAME:ID` can be looked up too."""

    def __init__(
        self,
        view: View,
        source: Source,
        config: Config,
        faults: list[Unreadable],
        mounts: Mapping[str, CachedSnapshot | str],
    ) -> None:
        """`mounts` has each mount's snapshot by its name, or else the reason why it is missing."""
        super().__init__(view, source, config, faults)
        self.mounts: dict[str, CachedSnapshot] = {}
        self._missing: dict[str, str] = {}
        for name, mount in mounts.items():
            if isinstance(mount, str):
                self._missing[name] = mount
            else:
                self.mounts[name] = mount
        for name in self.mounts:
            self._aliases |= self._aliases_among(view.link_targets(f"{name}:"))
        states = {name: mount.state for name, mount in self.mounts.items()}
        self._premises = json.dumps([self._premises, self._aliases, states])

    def _aliases_among(self, targets: list[str]) -> dict[str, str]:
        """The targets that name a node otherwise than by its id, each with that id."""
        aliases = {}
        for target in targets:
            node_id = self.resolve(target)
            if node_id is not None and node_id != target:
                aliases[target] = node_id
        return aliases

    @property
    def missing_mounts(self) -> dict[str, str]:
        nested = {
            f"{name}:{inner}": reason
            for name, mount in self.mounts.items()
            for inner, reason in mount.missing_mounts.items()
        }
        return self._missing | nested

    @functools.cached_property
    def whole(self) -> Snapshot:
        return Union(self, [Part(prefix, graph) for prefix, graph in self.members().items()], None)

    def members(self) -> dict[str, CachedSnapshot]:
        found: dict[str, CachedSnapshot] = {"": self}
        for name, mount in self.mounts.items():
            found |= {f"{name}:{prefix}": graph for prefix, graph in mount.members().items()}
        return found

    @functools.cached_property
    def config_with_mounts(self) -> Config:
        config = copy.copy(self.config)
        config.words = self.config.words.extended_with(
            graph.config.words for graph in self.members().values()
        )
        return config

    def _route(self, name: str) -> tuple[CachedSnapshot | None, str, str]:
        """Split `bio:x` into the mount `bio`, if it is open, the prefix `bio:` and the name `x`."""
        mount, colon, inner = name.partition(":")
        return (self.mounts.get(mount), mount + colon, inner) if colon else (None, "", name)

    def _from_mount(
        self,
        name: str,
        look_up: Callable[[Snapshot, str], Found | None],
        prefixed: Callable[[Found, str], Found],
    ) -> Found | None:
        """Look a name up in the mount that it starts with, and put the prefix on what is found."""
        mount, prefix, inner = self._route(name)
        found = look_up(mount, inner) if mount else None
        return prefixed(found, prefix) if found else None

    # An id or a name of this graph's own may have a colon too, so these lookups try both.

    def node(self, node_id: str) -> Node | None:
        found = self._from_mount(node_id, lambda mount, inner: mount.node(inner), prefixed_node)
        return found or super().node(node_id)

    def head(self, node_id: str) -> Head | None:
        found = self._from_mount(node_id, lambda mount, inner: mount.head(inner), prefixed_head)
        return found or super().head(node_id)

    def with_uuid(self, text: str) -> list[str]:
        found = self._from_mount(text, lambda mount, inner: mount.with_uuid(inner), prefixed_ids)
        return found or super().with_uuid(text)

    def with_name(self, name: str) -> list[str]:
        found = self._from_mount(name, lambda mount, inner: mount.with_name(inner), prefixed_ids)
        return found or super().with_name(name)

    def with_short_id(self, name: str) -> list[str]:
        found = self._from_mount(name, lambda mount, rest: mount.with_short_id(rest), prefixed_ids)
        return found or super().with_short_id(name)

    def namesakes(self, node_id: str) -> list[str]:
        found = self._from_mount(node_id, lambda mount, inner: mount.namesakes(inner), prefixed_ids)
        return found or super().namesakes(node_id)

    def attachment(self, node: Node, name: str) -> str:
        def in_mount(mount: Snapshot, inner: str) -> str | None:
            owner = mount.node(inner)
            return mount.attachment(owner, name) if owner else None

        return self._from_mount(node.id, in_mount, prefixed_path) or super().attachment(node, name)

    # For these, a name that starts with a mount's prefix is that mount's alone.

    def path(self, node_id: str) -> str | None:
        mount, prefix, inner = self._route(node_id)
        if not mount:
            return super().path(node_id)
        found = mount.path(inner)
        return prefix + found if found else None

    def alias_of(self, name: str) -> str | None:
        mount, prefix, inner = self._route(name)
        if not mount:
            return super().alias_of(name)
        found = mount.with_lasting_name(inner)
        return prefix + found[0] if len(found) == 1 else None

    def read(self, path: str) -> bytes | None:
        mount, _, inner = self._route(path)
        return mount.read(inner) if mount else super().read(path)

    def size(self, path: str) -> int | None:
        mount, _, inner = self._route(path)
        return mount.size(inner) if mount else super().size(path)

    def require(self, name: str) -> Node:
        mount, prefix, inner = self._route(self.identify(name) or name)
        mount_name = prefix.removesuffix(":")
        if reason := self._missing.get(mount_name):
            raise NotFound(f"the mount '{mount_name}' is missing: {reason}")
        if not mount:
            return self._require_own(name)
        try:
            return prefixed_node(mount.require(inner), prefix)
        except NotFound as error:
            error.message += f" in the mount '{mount_name}'"
            raise

    def _require_own(self, name: str) -> Node:
        """A node of this graph. If only a mount has that id, the error suggests it."""
        try:
            return super().require(name)
        except NotFound as error:
            owners = [mount_name for mount_name, mount in self.mounts.items() if mount.head(name)]
            if owners:
                error.hint = f"Did you mean '{owners[0]}:{name}'?"
            raise
