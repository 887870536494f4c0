"""A graph as `--as-of` reads it, kept in memory and moved on from commit to commit."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from knoten.analysis.doubt import excused_falls, grounds_of, withdrawn_by
from knoten.analysis.effective import limits
from knoten.analysis.grounds import Fall, Grounds
from knoten.errors import InvalidInput
from knoten.features.claims.history.replay import Facts, Replay, Step
from knoten.features.claims.source import SETTING
from knoten.features.page.turns import Turn
from knoten.model import names
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.node import OWN_KEY, Link, Node
from knoten.model.snapshot import Snapshot
from knoten.store.git.revisions import Revision
from knoten.store.store import Store
from knoten.text.values import as_text

if TYPE_CHECKING:
    from knoten.features.claims.history.earlier import EarlierClaims
    from knoten.features.claims.history.log import Commit


class State(NamedTuple):
    """How a node stands."""

    status: str
    """Its own, or `retracted` if another node retracts it."""
    in_question: bool
    effective: tuple[str, str | None] | None
    """Its effective status, if that is weaker, and the node that holds it back."""


def states_in(snapshot: Snapshot) -> dict[str, State]:
    return _states(snapshot.statuses(), grounds_of(snapshot, whole=True))


def _states(statuses: Mapping[str, str], grounds: Grounds) -> dict[str, State]:
    retracted = grounds.words.status.retracted
    doubted, weakened = grounds.in_question(), limits(grounds)
    states = {}
    for key, status in statuses.items():
        if kinds := grounds.fallen.get(key):
            states[key] = State(retracted if retracted in kinds else status, False, None)
        else:
            states[key] = State(status, key in doubted, weakened.get(key))
    return states


class PastGraph:
    """The files, the settings and the claims that a graph had after some turns."""

    def __init__(
        self, store: Store, claims: EarlierClaims | None, id_today: Callable[[str], str]
    ) -> None:
        self._store, self._claims, self._id_today = store, claims, id_today
        self._nodes: dict[str, Node] = {}
        self._files: set[str] = set()
        """The ids that have a file. One that cannot be read still hides a claim of its id."""
        self._settings: dict[str, str | None] = {}
        """The blobs of graph.yaml and of the graph's own packs."""
        self._replay: Replay | None = None
        self._log: list[Commit] = []
        self._earlier_log: list[Commit] = []
        self.config = self._config()
        self.titles: dict[str, str] = {}
        """The last title of each node that there has been, as far as it was read."""

    def advance(self, turns: Sequence[Turn]) -> None:
        revisions = [turn.revision for turn in turns if turn.revision]
        blobs = {file.path: file.after for revision in revisions for file in revision.files}
        for path, blob in blobs.items():
            if names.is_node_path(path):
                self._take_in(path, blob)
        if settings := {path: blobs[path] for path in blobs if not names.is_node_path(path)}:
            self._settings |= settings
            self.config = self._config()
        self._earlier_log = self._log
        positions = [turn.position for turn in turns if turn.position is not None]
        if self._claims and positions:
            self._log, self._replay = self._claims.log(positions[-1]), None
            with contextlib.suppress(InvalidInput):  # a broken registry leaves no claims
                self._replay = self._claims.replay(positions[-1], self._log)

    def states(self) -> dict[str, State]:
        """The state of each node, by the id that it had then."""
        words, nodes = self.config.words, self._nodes.values()
        has_claims = SETTING in self.config.settings
        facts = self._replay.facts() if self._replay and has_claims else Facts({}, [], {})
        statuses = {key: word for key, word in facts.statuses.items() if key not in self._files}
        statuses |= {node.id: node.status for node in nodes}
        id_then = self._resolver(statuses)
        links = [link for link in facts.links if link.source not in self._files]
        links += [
            link if link.to in statuses else Link(link.source, link.rel, id_then(link.to))
            for node in nodes
            for link in node.links
        ]
        stated = {key: word for key, word in facts.stated.items() if key not in self._files}
        despite: dict[str, list[Fall]] = {}
        for node in nodes:
            if own := node.mapping(OWN_KEY):
                falls = excused_falls(own, words.falls)
                despite[node.id] = [fall._replace(id=id_then(fall.id)) for fall in falls]
                if "stated" in own:
                    stated[node.id] = as_text(own["stated"])
        return _states(statuses, Grounds(words, statuses, links, despite, stated))

    def claims_felled(self) -> dict[str, Step]:
        """The claims that the last turns broke, by today's id, each with the step that did."""
        if not self._replay:
            return {}
        earlier = set(self._earlier_log)
        return {
            self._id_today(claim.id): claim.death
            for claim in self._replay.claims.values()
            if claim.death and claim.death.commit not in earlier
        }

    def files_felled(self, revision: Revision) -> set[str]:
        """The nodes that one commit kills or retracts, by today's id."""
        before = ((file.path, blob) for file in revision.files for blob in file.before)
        after = ((file.path, file.after) for file in revision.files)
        return self._fallen_by(after) - self._fallen_by(before)

    def _take_in(self, path: str, blob: str | None) -> None:
        key = names.node_id(path)
        self._nodes.pop(key, None)
        self._files.discard(key)
        if blob:
            self._files.add(key)
        if node := self._node(path, blob):
            self._nodes[key], self.titles[key] = node, node.title

    def _fallen_by(self, versions: Iterable[tuple[str, str | None]]) -> set[str]:
        words, fallen = self.config.words, set()
        for path, blob in versions:
            if node := self._node(path, blob):
                fallen |= {node.id} if node.status in words.fallen else withdrawn_by(node, words)
        return set(map(self._id_today, fallen))

    def _resolver(self, present: Mapping[str, str]) -> Callable[[str], str]:
        """Gives the id that a name stood for, which is known by the id that both have today."""
        by_today = {self._id_today(key): key for key in present}
        return lambda name: name if name in present else by_today.get(self._id_today(name), name)

    def _node(self, path: str, blob: str | None) -> Node | None:
        """One version of a file, if it is a node that can be read."""
        if blob and names.is_node_path(path):
            with contextlib.suppress(InvalidInput):
                return Node(names.node_id(path), path, self._store.committed_document(blob))
        return None

    def _config(self) -> Config:
        if not self._store.place.has_files:
            return self._store.config_without_files()
        try:
            return self._store.documents().config(self._read(CONFIG_FILE) or b"", self._read)
        except InvalidInput:
            return Config(None, {}, self._store.pack)

    def _read(self, path: str) -> bytes | None:
        blob = self._settings.get(path)
        return self._store.committed_file(blob) if blob else None
