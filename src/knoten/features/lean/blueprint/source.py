"""A blueprint as a source of nodes, which `blueprint:` in graph.yaml turns on."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput, NotFound
from knoten.extensions import NodeSource
from knoten.features.claims.source import PACK as CLAIMS_PACK
from knoten.features.lean.blueprint.files import (
    USUAL_ROOT,
    find_blueprint,
    no_blueprint,
    project_around,
    relative_path,
    require_file,
    shares_project,
)
from knoten.features.lean.blueprint.model import NEEDED_BY, READY, REMARK_PREFIX, UNBLOCKS
from knoten.features.lean.blueprint.version import Version
from knoten.model.snapshot import Filter
from knoten.model.violation import Violation
from knoten.text.values import as_text

if TYPE_CHECKING:
    from knoten.extensions import ProvidedNodes
    from knoten.model.config import Config
    from knoten.model.node import Node
    from knoten.model.snapshot import Snapshot
    from knoten.model.vocabulary import Vocabulary
    from knoten.store.cache.view import ProvidedDocuments
    from knoten.store.git.moments import Moment
    from knoten.store.store import Place, Store
    from knoten.text.values import Value

SETTING = "blueprint"


class BlueprintNodes(NodeSource):
    """Provides a node for each statement that has a label."""

    pack = "blueprint"

    def schema(self) -> dict[str, Value]:
        return {SETTING: {"type": "string"}}

    def check_settings(self, config: Config) -> None:
        path = config.settings[SETTING]
        if not path or not isinstance(path, str) or not path.isprintable():
            hint = f"Write it from the graph's folder, such as `blueprint: ../{USUAL_ROOT}`."
            raise config.error(SETTING, "`blueprint` must be a path", hint)

    def open(self, store: Store, config: Config, at: Moment | None) -> Version:
        return blueprint_version(store, config, at)

    def joined(
        self, store: Store, earlier: ProvidedDocuments, own: ProvidedNodes, words: Vocabulary
    ) -> ProvidedDocuments:
        if not earlier[0]:
            return super().joined(store, earlier, own, words)
        from knoten.features.lean.blueprint.joining import with_claims

        assert isinstance(own, Version)
        return with_claims(own.blueprint, earlier, store.pack(CLAIMS_PACK))

    def ready(self, snapshot: Snapshot) -> dict[str, str]:
        from knoten.features.lean.blueprint.doubts import NO_DOUBT, doubts

        doubted = doubts(snapshot)

        def rank(node: Node) -> tuple[int, int, int, str]:
            needed_by, unblocks = (int(as_text(node.fields[key])) for key in (NEEDED_BY, UNBLOCKS))
            return doubted.get(node.id, NO_DOUBT).weight, -needed_by, -unblocks, node.id

        nodes = snapshot.nodes(Filter(field=UNBLOCKS))
        statements = [node for node in nodes if node.origin and not node.path]
        return {
            node.id: doubted.get(node.id, NO_DOUBT).reason or _readiness(node)
            for node in sorted(statements, key=rank)
        }

    def warning(self, remark: str) -> Violation | None:
        if not remark.startswith(REMARK_PREFIX):
            return None
        return Violation(SETTING, "tex", remark.removeprefix(REMARK_PREFIX), warning=True)

    def refusal(
        self,
        store: Store,
        node: Node,
        status: str | None = None,
        links: Sequence[tuple[str, str]] = (),
        *,
        drops_link: bool = False,
    ) -> InvalidInput | None:
        if not node.origin:
            return None
        quoted = shlex.quote(f"kn:tests={node.id}")
        return InvalidInput(
            f"'{node.id}' is a statement of the blueprint, and has no node file to change",
            hint=f"Edit it at {node.origin}. To record an approach to it, file a node of "
            f"another id with --link {quoted}.",
        )

    def settings_as_last_resort(self, place: Place) -> dict[str, Value]:
        root = place.blueprint or (None if place.fixture else _found(place))
        return {SETTING: root} if root else {}

    def passed_over(self, place: Place) -> str | None:
        root = None if place.blueprint or place.fixture else _found(place)
        if not root:
            return None
        from knoten.store.directions import directions

        folders = dict.fromkeys([project_around(root), place.root])
        return next(filter(None, map(directions, folders)), None)

    def nothing_found(self, place: Place) -> NotFound | None:
        root = self.settings_as_last_resort(place).get(SETTING)
        return NotFound(f"the blueprint {root} has no statement with a label") if root else None


def blueprint_version(store: Store, config: Config | None, at: Moment | None) -> Version:
    return Version(blueprint_root(store, config, must_exist=at is None), store, at)


def blueprint_root(store: Store, config: Config | None, *, must_exist: bool = True) -> str:
    """The blueprint that was asked for, else the one in graph.yaml, else the usual one nearby."""
    place = store.place
    if place.has_files and not place.blueprint and config and SETTING in config.settings:
        return _named_root(store, config, must_exist=must_exist)
    root = place.blueprint or _found(place)
    if not root:
        raise no_blueprint(place.start or place.root)
    if must_exist:
        require_file(root)
    return root


def setting_for(graph: str, root: str) -> str:
    """What `blueprint:` must say in a new graph's folder, to name this file."""
    require_file(root)
    root, graph = os.path.realpath(root), os.path.realpath(graph)
    if not shares_project(root, graph):
        hint = f"Start the graph in {project_around(root)}, or below it."
        raise InvalidInput(f"{root} is in no project that would hold the graph", hint=hint)
    return relative_path(root, graph)


def _readiness(statement: Node) -> str:
    ready, needed_by = f"ready to {statement.fields[READY]}", statement.fields[NEEDED_BY]
    return f"{ready}, and needed by {needed_by}" if needed_by else ready


def _found(place: Place) -> str | None:
    return find_blueprint(place.start or place.root)


def _named_root(store: Store, config: Config, *, must_exist: bool) -> str:
    """The file that `blueprint:` names, which must be in the project that holds the graph."""
    path = str(config.settings[SETTING])
    root = os.path.normpath(os.path.join(store.home, path))
    if os.path.isabs(path) or not shares_project(root, store.home):
        hint = "Write a path from the graph's folder. --blueprint PATH reads one from anywhere."
        raise config.error(SETTING, f"`blueprint: {path}` leads out of the project", hint)
    if must_exist and not os.path.isfile(root):
        hint = "Name its .tex or .json file, from the graph's folder."
        raise config.error(SETTING, f"`blueprint: {path}` is no file", hint)
    return root
