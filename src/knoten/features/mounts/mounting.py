"""Other graphs and bundles, attached read-only. Their views lie in the mounting graph's cache."""

from __future__ import annotations

import copy
import functools
import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput, KnotenError, NotFound
from knoten.features.mounts.composition import Composition
from knoten.features.mounts.prefixes import prefixed_head, prefixed_node
from knoten.features.mounts.stores import lineage, mounted
from knoten.features.mounts.union import Part, Union
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.node import Head, Node
from knoten.model.snapshot import Snapshot, Unreadable
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.cache.view import View
from knoten.store.locate import is_graph
from knoten.store.source import Source

if TYPE_CHECKING:
    from knoten.features.mounts.composition import Mount
    from knoten.store.git.moments import Moment
    from knoten.store.store import Store


class MountRefused(KnotenError):
    """Unlike a mount that is missing, this stops every command."""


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
        """A mount that is missing has the reason in its place."""
        super().__init__(view, source, config, faults)
        self.mounts = {key: each for key, each in mounts.items() if not isinstance(each, str)}
        self._missing = {key: each for key, each in mounts.items() if isinstance(each, str)}
        for name in self.mounts:
            targets = view.link_targets(f"{name}:")
            self._aliases |= {
                to: key for to in targets if (key := self.resolve(to)) not in (None, to)
            }
        states = {name: mount.state for name, mount in self.mounts.items()}
        self._premises = json.dumps([self._premises, self._aliases, states])

    @property
    def missing_mounts(self) -> dict[str, str]:
        inner = (
            (name, each)
            for name, mount in self.mounts.items()
            for each in mount.missing_mounts.items()
        )
        return self._missing | {f"{name}:{key}": why for name, (key, why) in inner}

    @property
    def whole(self) -> Snapshot:
        return self._whole

    @functools.cached_property
    def _whole(self) -> Union:
        return Union(self, [Part(prefix, each) for prefix, each in self.members().items()], None)

    def members(self) -> dict[str, CachedSnapshot]:
        found: dict[str, CachedSnapshot] = {"": self}
        for name, mount in self.mounts.items():
            found |= {f"{name}:{prefix}": each for prefix, each in mount.members().items()}
        return found

    @functools.cached_property
    def wider_config(self) -> Config:
        """With the words of the mounts too. Where both have a word, this graph's meaning counts."""
        config = copy.copy(self.config)
        config.words = self.config.words.beside(
            each.config.words for each in self.members().values()
        )
        return config

    def node(self, node_id: str) -> Node | None:
        mount, prefix, inner = self._route(node_id)
        found = mount.node(inner) if mount else None
        return prefixed_node(found, prefix) if found else super().node(node_id)

    def head(self, node_id: str) -> Head | None:
        mount, prefix, inner = self._route(node_id)
        found = mount.head(inner) if mount else None
        return prefixed_head(found, prefix) if found else super().head(node_id)

    def path(self, node_id: str) -> str | None:
        mount, prefix, inner = self._route(node_id)
        return (found := mount.path(inner)) and prefix + found if mount else super().path(node_id)

    def alias_of(self, name: str) -> str | None:
        mount, prefix, inner = self._route(name)
        if not mount:
            return super().alias_of(name)
        found = mount.candidates(inner)
        return prefix + found[0] if len(found) == 1 else None

    def with_uuid(self, text: str) -> list[str]:
        mount, prefix, inner = self._route(text)
        return (
            [prefix + key for key in mount.with_uuid(inner)] if mount else super().with_uuid(text)
        )

    def with_name(self, name: str) -> list[str]:
        mount, prefix, inner = self._route(name)
        found = mount.with_name(inner) if mount else []
        return [prefix + key for key in found] or super().with_name(name)

    def namesakes(self, node_id: str) -> list[str]:
        mount, prefix, inner = self._route(node_id)
        found = mount.namesakes(inner) if mount else []
        return [prefix + key for key in found] or super().namesakes(node_id)

    def require(self, name: str) -> Node:
        mount, prefix, inner = self._route(self.identify(name) or name)
        if why := self._missing.get(prefix[:-1]):
            raise NotFound(f"the mount '{prefix[:-1]}' is missing: {why}")
        try:
            return prefixed_node(mount.require(inner), prefix) if mount else super().require(name)
        except NotFound as error:
            if mount:
                error.message += f" in the mount '{prefix[:-1]}'"
            elif elsewhere := [
                f"{key}:{name}" for key, each in self.mounts.items() if each.head(name)
            ]:
                error.hint = f"Did you mean '{elsewhere[0]}'?"
            raise

    def attachment(self, node: Node, name: str) -> str:
        mount, prefix, inner = self._route(node.id)
        own = mount.node(inner) if mount else None
        return (
            prefix + mount.attachment(own, name)
            if mount and own
            else super().attachment(node, name)
        )

    def read(self, path: str) -> bytes | None:
        mount, _, inner = self._route(path)
        return mount.read(inner) if mount else super().read(path)

    def size(self, path: str) -> int | None:
        mount, _, inner = self._route(path)
        return mount.size(inner) if mount else super().size(path)

    def _route(self, name: str) -> tuple[CachedSnapshot | None, str, str]:
        mount, colon, inner = name.partition(":")
        return (self.mounts.get(mount), mount + colon, inner) if colon else (None, "", name)


def open_mounts(
    store: Store, config: Config, then: tuple[Moment, str] | None
) -> dict[str, CachedSnapshot | str]:
    """`then` is the moment that the mounting graph is read at, and the role of that snapshot."""
    opened: dict[str, CachedSnapshot | str] = {}
    for name, mount in Composition(config).mounts.items():
        try:
            snapshot = _open(store, name, mount, then)
        except (InvalidInput, NotFound, OSError) as error:
            opened[name] = str(error)
            continue
        faults = [str(file.error()) for file in snapshot.unreadable if file.path == CONFIG_FILE]
        opened[name] = faults[0] if faults else snapshot
    return opened


def _open(store: Store, name: str, mount: Mount, then: tuple[Moment, str] | None) -> CachedSnapshot:
    path = os.path.realpath(os.path.join(store.home, os.path.expanduser(mount.path)))
    above = lineage(store)
    if path in above:
        cycle = [*above[above.index(path) :], path]
        hint = "Take one of these mounts out, and read both from a third graph that mounts each."
        raise MountRefused(f"mounts form a cycle: {' → '.join(cycle)}", hint=hint)
    if os.path.isfile(path):
        from knoten.features.mounts.archive import mounted_bundle

        try:
            return mounted_bundle(mounted(store, name, path), mount.expect, then and then[0].time)
        except InvalidInput as error:
            raise MountRefused(error.message, path=mount.path, hint=error.hint) from None
    if not is_graph(path):
        raise NotFound(f"there is no graph or bundle at {mount.path}")
    if mount.expect:
        raise MountRefused(f"the mount '{name}' expects a bundle, and {mount.path} is a folder")
    inner = mounted(store, name, path)
    if then is None:
        return inner.work_tree()
    from knoten.store.git.moments import commit_by

    moment, role = then
    if (repository := inner.repository()).top != store.repository().top:
        moment = moment._replace(commit=commit_by(repository, moment.time or 0))
    snapshot = inner.at(moment, role, mounts_too=True)
    if snapshot.size(CONFIG_FILE) is None:
        raise NotFound(f"no commit of {mount.path} held a graph by then")
    return snapshot
