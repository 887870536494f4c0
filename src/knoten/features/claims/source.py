"""A history of commits as a source of nodes, which `commits:` in graph.yaml turns on."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput, NotFound
from knoten.extensions import NodeSource
from knoten.features.claims.history.history import History
from knoten.store.git.moments import Moment, commit_by
from knoten.store.git.repository import Repository
from knoten.store.locate import no_graph

if TYPE_CHECKING:
    from knoten.model.config import Config
    from knoten.model.node import Node
    from knoten.store.store import Place, Store
    from knoten.text.values import Value

SETTING = "commits"
PACK = "ckc"


class CommitClaims(NodeSource):
    """Provides a node for each claim that a commit makes."""

    pack = PACK

    def schema(self) -> dict[str, Value]:
        return {SETTING: {"type": "string"}}

    def check_settings(self, config: Config) -> None:
        path = config.settings[SETTING]
        if not path or not isinstance(path, str):
            hint = (
                "Write `commits: .` for the graph's own repository, or `..` for the one around it."
            )
            raise config.error(SETTING, "`commits` must be a path", hint)

    def open(self, store: Store, config: Config, at: Moment | None) -> History:
        place = store.place
        if place.fixture:
            return History(place.fixture, place.registry, store.pack(PACK))
        repository = _named_repository(store, config)
        if at and repository.top != store.repository().top:
            at = _same_time_in(repository, at)
        return History(repository, place.registry, store.pack(PACK), at)

    def refusal(
        self,
        store: Store,
        node: Node,
        status: str | None = None,
        links: Sequence[tuple[str, str]] = (),
        *,
        drops_link: bool = False,
    ) -> InvalidInput | None:
        from knoten.features.claims.refusals import cannot_drop_dependency, cannot_edit

        if node.origin and not node.listed("commits"):
            return None
        if drops_link:
            return cannot_drop_dependency(node)
        return cannot_edit(node, store.pack(PACK), status, links)

    def settings_without_graph(self, place: Place) -> dict[str, Value]:
        return {} if place.is_bare_folder else {SETTING: "."}

    def nothing_found(self, place: Place) -> NotFound | None:
        if place.last_resort():
            return None  # its source knows better what is lacking
        if place.fixture:
            return NotFound(f"no commit in {place.fixture} makes a claim")
        return no_graph(place.root, ", and no commit there makes a claim")


def history_of(store: Store, config: Config, at: Moment | None = None) -> History | None:
    """The history whose claims are nodes of this graph, if it has one."""
    return CommitClaims().open(store, config, at) if SETTING in config.settings else None


def _same_time_in(repository: Repository, moment: Moment) -> Moment | None:
    """The moment in another repository that has the same time."""
    if moment.time is None:
        return None
    return moment._replace(commit=commit_by(repository, moment.time))


def _named_repository(store: Store, config: Config) -> Repository:
    """The repository that `commits:` names, which must hold the graph's folder."""
    path = str(config.settings[SETTING])
    folder = os.path.realpath(os.path.join(store.home, path))
    encloses_graph = os.path.join(store.home, "").startswith(os.path.join(folder, ""))
    repository = Repository.around(folder) if encloses_graph else None
    if not repository:
        message = f"`commits: {path}` is not the graph's repository or one around it"
        raise config.error(SETTING, message)
    return repository
