"""Opening the graphs and bundles that a graph mounts."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput, KnotenError, NotFound
from knoten.features.mounts.composition import Composition
from knoten.features.mounts.stores import MountedStore, mounted, mounting_folders
from knoten.model.config import CONFIG_FILE, Config
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.kinds import is_graph

if TYPE_CHECKING:
    from knoten.features.mounts.composition import Mount
    from knoten.store.git.moments import Moment
    from knoten.store.store import Store


class MountRefused(KnotenError):
    """A mount that must not be read. Unlike one that is missing, it stops every command."""


def open_mounts(
    store: Store, config: Config, then: tuple[Moment, str] | None
) -> dict[str, CachedSnapshot | str]:
    """Each mount's snapshot by its name, or else the reason why it is missing.

    `then` is the moment that the mounting graph is read at, and the role of that snapshot.
    """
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
    _refuse_cycle(store, path)
    if os.path.isfile(path):
        return _open_bundle(mounted(store, name, path), mount, then[0].time if then else None)
    if not is_graph(path):
        raise NotFound(f"there is no graph or bundle at {mount.path}")
    if mount.expect:
        raise MountRefused(f"the mount '{name}' expects a bundle, and {mount.path} is a folder")
    inner = mounted(store, name, path)
    if then is None:
        return inner.work_tree()
    return _open_in_the_past(inner, mount, *then)


def _refuse_cycle(store: Store, path: str) -> None:
    above = mounting_folders(store)
    if path in above:
        cycle = [*above[above.index(path) :], path]
        hint = "Take one of these mounts out, and read both from a third graph that mounts each."
        raise MountRefused(f"mounts form a cycle: {' → '.join(cycle)}", hint=hint)


def _open_bundle(store: MountedStore, mount: Mount, as_of: int | None) -> CachedSnapshot:
    from knoten.features.mounts.archive import mounted_bundle

    try:
        return mounted_bundle(store, mount.expect, as_of)
    except InvalidInput as error:
        raise MountRefused(error.message, path=mount.path, hint=error.hint) from None


def _open_in_the_past(
    store: MountedStore, mount: Mount, moment: Moment, role: str
) -> CachedSnapshot:
    """A mounted folder at the same commit or, in another repository, at its last one by then."""
    from knoten.store.git.moments import commit_by

    repository = store.repository()
    if repository.top != store.outer.repository().top:
        moment = moment._replace(commit=commit_by(repository, moment.time or 0))
    snapshot = store.at(moment, role, mounts_too=True)
    if snapshot.size(CONFIG_FILE) is None:
        raise NotFound(f"no commit of {mount.path} held a graph by then")
    return snapshot
