"""What a primer is about: the graph, the topic, and who is at work on what."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable
from typing import NamedTuple

from knoten.engine.call import Call
from knoten.model.holds import HELD, Hold
from knoten.model.node import Head
from knoten.model.snapshot import Filter, Match, Snapshot, sorted_heads

_NOTE = "note"


class Pool(NamedTuple):
    """The nodes of one kind: how many there are, and those that could get a line."""

    total: int
    heads: list[Head]


class Focus:
    """The facts by which the sections choose their nodes. None looks at more than `most`."""

    def __init__(self, call: Call, snapshot: Snapshot, about: str | None, most: int) -> None:
        self._workspace = call.workspace
        self.snapshot = snapshot
        self.words = words = snapshot.config.words
        self.most = most
        self.matches = snapshot.search(about) if about else []
        self._ranks = _ranks(self.matches, snapshot) if self.matches else {}
        kinds = words.type
        self.reading = [kinds.source, _NOTE]
        self.background = {*self.reading, kinds.question, kinds.run, snapshot.config.gate_type}
        """The types that state no claim, and so would only crowd out those that do."""

    def topic_rank(self, ids: Iterable[str]) -> int:
        """The best place of these nodes in `query`'s answer. The place after the last, if none."""
        last = len(self._ranks)
        return min((self._ranks.get(node_id, last) for node_id in ids), default=last)

    def matching(self, where: Filter) -> list[Head]:
        """The best matches of the topic among the nodes that pass a filter."""
        heads = self.snapshot.heads(Filter(ids=self._best_matches(where)))
        return sorted(heads, key=lambda head: self._ranks[head.id])

    def _best_matches(self, where: Filter, but_ids: Collection[str] = ()) -> list[str]:
        if not self._ranks:
            return []
        found = (self._ranks.keys() & self.snapshot.statuses(where)).difference(but_ids)
        return sorted(found, key=self._ranks.__getitem__)[: self.most]

    def pool(
        self,
        where: Filter,
        *,
        but_types: Collection[str] = (),
        but_ids: Collection[str] = (),
        also: Iterable[str] = (),
    ) -> Pool:
        """Of the nodes that pass a filter, the newest, those on the topic and those in `also`.

        Those on the topic come first, and then the newest.
        """
        snapshot = self.snapshot
        unwanted = set(snapshot.ids(where._replace(types=but_types))) if but_types else set()
        if but_ids:
            unwanted.update(snapshot.ids(_among(where, but_ids)))
        newest = snapshot.heads(where, limit=self.most + len(unwanted), recent_first=True)
        older = {*self._best_matches(where, unwanted), *also} - {head.id for head in newest}
        found = (*newest, *snapshot.heads(_among(where, older)))
        wanted = [head for head in found if head.id not in unwanted]
        heads = sorted_heads(wanted, limit=None, recent_first=True)
        heads.sort(key=lambda head: self._ranks.get(head.id, len(self._ranks)))
        return Pool(snapshot.count(where) - len(unwanted), heads)

    def meaning(self, status: str) -> Filter:
        """The nodes whose status amounts to this one of the core's."""
        return Filter(statuses=self.words.statuses_meaning(status))

    @functools.cached_property
    def holds(self) -> dict[str, Hold]:
        """The holds on open nodes that have not run out."""
        now = self._workspace.clock()
        found = {key: Hold.of(own) for key, own in self.snapshot.own_values(HELD[1])}
        still_open = self.snapshot.ids(self.meaning(self.words.status.open)._replace(ids=found))
        return {key: hold for key in still_open if (hold := found[key]) and hold.lasts_at(now)}

    @functools.cached_property
    def mine(self) -> list[str]:
        """The nodes that are held in the name that `take` would use."""
        if not self.holds:
            return []
        from knoten.store.git.repository import Repository

        actor = self._workspace.actor or Repository(self._workspace.root).user()
        return [key for key, hold in self.holds.items() if hold.by == actor]

    @functools.cached_property
    def free(self) -> Pool:
        """The open work that nobody holds."""
        waiting = self.meaning(self.words.status.open)
        return self.pool(waiting, but_types=self.background, but_ids=self.holds)


def _ranks(matches: list[Match], snapshot: Snapshot) -> dict[str, int]:
    """Each node's place in `query`'s answer, followed by the runs that it folds into claims."""
    from knoten.daily.query import fold_runs

    folded, _ = fold_runs(matches, snapshot)
    ranked = dict.fromkeys(match.id for match in (*folded, *matches))
    return {node_id: rank for rank, node_id in enumerate(ranked)}


def _among(where: Filter, ids: Collection[str]) -> Filter:
    return where._replace(ids=ids if where.ids is None else set(ids).intersection(where.ids))
